"""Conversion of graphs that are in memory: graph objects, matrices and DataFrames."""
