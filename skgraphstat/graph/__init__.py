"""The package's representation of a graph, and its converters and file readers."""

from ._data import GraphData
from ._dyads import Dyads
from .convert._as_graph import as_graph
from .io._read_graph import read_graph
from .io._tudataset import read_tudataset

__all__ = ["Dyads", "GraphData", "as_graph", "read_graph", "read_tudataset"]
