"""Tests between groups of graphs, between single graphs and between series."""
