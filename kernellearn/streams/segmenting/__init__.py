"""Change points.

From changes.py, a history goes to segmentation.py. That gives independent rows to search.py, and
each column that follows its own past to series.py. accounts.py puts the changes into words.
"""
