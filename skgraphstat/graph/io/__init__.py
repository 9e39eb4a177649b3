"""Readers of graph files. `_read_graph.py` chooses among the formats."""
