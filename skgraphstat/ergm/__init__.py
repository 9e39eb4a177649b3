"""Exponential random graph models, with statnet's formulas and coefficient names."""

from . import terms
from ._errors import DegeneracyError
from ._estimator import LogisticERGM
from ._transformer import ChangeStatistics, statistics
from .terms import *  # noqa: F403

__all__ = ["ChangeStatistics", "LogisticERGM"]
__all__ += ["DegeneracyError", "statistics"]
__all__ += terms.__all__
