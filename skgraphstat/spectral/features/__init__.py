"""Features of graphs, from spectral densities by class of node."""
