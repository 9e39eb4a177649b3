"""Exponential random graph models, with statnet's formulas and coefficient names."""

from . import terms
from ._errors import DegeneracyError
from ._estimator import LogisticERGM
from ._transformer import ChangeStatistics, statistics
from .diagnostics._comparison import ModelTable, compare_models
from .temporal._estimator import TemporalERGM
from .temporal._operators import Change, Cross, Diss, Form, Persist
from .temporal._waves import transitions
from .terms import *  # noqa: F403

__all__ = ["ChangeStatistics", "LogisticERGM", "TemporalERGM"]
__all__ += [
    "DegeneracyError",
    "ModelTable",
    "compare_models",
    "statistics",
    "transitions",
]
__all__ += ["Change", "Cross", "Diss", "Form", "Persist"]
__all__ += terms.__all__
