"""The numba kernels: the graph structure, change statistics and the sampler's loop."""
