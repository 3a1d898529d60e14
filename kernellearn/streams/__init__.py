"""Tables through time: `Monitor` watches new batches, and `change_points` looks back at a history.

A check goes through batches.py (reading), channels.py (a batch as a few numbers), baseline.py (how
surprising they are) and findings.py (words). A history goes through segmentation.py, which chooses
between scan.py, for independent rows, and breaks.py, for series. Both use the kernels of noise.py.
"""
