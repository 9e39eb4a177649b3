"""Networks from data: correlation, partial correlation and the graphical lasso."""

from ._builder import GraphBuilder
from .correlation._marginal import CorrelationNetwork
from .correlation._partial import PartialCorrelationNetwork
from .lasso._estimator import GraphicalLassoNetwork

__all__ = [
    "CorrelationNetwork",
    "GraphBuilder",
    "GraphicalLassoNetwork",
    "PartialCorrelationNetwork",
]
