"""Edge-by-edge statistics of graphs on the same nodes."""

from ._edge_test import EdgeTest
from ._features import EdgeFeatures
from ._threshold import GraphThreshold

__all__ = ["EdgeFeatures", "EdgeTest", "GraphThreshold"]
