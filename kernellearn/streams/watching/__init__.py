"""The monitor.

A check goes from monitor.py through batches.py (reading), channels.py (a batch as a list of
readings), baseline.py (how surprising they are) and symptoms.py (words). ordinary.py fits them all.
"""
