"""Convert DataFrames, which hold an edge list, or an adjacency or incidence matrix."""
