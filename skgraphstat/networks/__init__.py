"""Networks from data: correlation, partial correlation and the graphical lasso."""

from ._builder import GraphBuilder
from .comparison._bootstrap import bootstrap_edges
from .comparison._test import NetworkComparisonTest
from .correlation._marginal import CorrelationNetwork
from .correlation._partial import PartialCorrelationNetwork
from .joint._estimator import JointGraphicalLasso
from .lasso._estimator import GraphicalLassoNetwork

__all__ = [
    "CorrelationNetwork",
    "GraphBuilder",
    "GraphicalLassoNetwork",
    "JointGraphicalLasso",
    "NetworkComparisonTest",
    "PartialCorrelationNetwork",
    "bootstrap_edges",
]
