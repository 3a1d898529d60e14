"""Tables through time: watching/ checks new batches, and segmenting/ looks back at a history.

Both allow for noise that remembers its past by the kernels of noise.py.
"""
