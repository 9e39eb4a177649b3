"""Exponential random graph models, with statnet's formulas and coefficient names."""

# The terms come from `terms.__all__`, and are listed below for type checkers.
# ruff: noqa: F403, F405

from ._errors import DegeneracyError
from ._estimator import LogisticERGM
from ._transformer import ChangeStatistics, statistics
from .terms import *

__all__ = ["ChangeStatistics", "LogisticERGM"]
__all__ += [
    "DegeneracyError",
    "Formula",
    "I",
    "Term",
    "absdiff",
    "altkstar",
    "asymmetric",
    "change_statistic",
    "concurrent",
    "ctriple",
    "degree",
    "dsp",
    "edgecov",
    "edges",
    "esp",
    "gwd",
    "gwdegree",
    "gwdsp",
    "gwesp",
    "gwidegree",
    "gwnsp",
    "gwodegree",
    "idegree",
    "isolates",
    "istar",
    "kstar",
    "ktriangle",
    "match",
    "mutual",
    "nodecov",
    "nodefactor",
    "nodeicov",
    "nodeifactor",
    "nodemain",
    "nodematch",
    "nodemix",
    "nodeocov",
    "nodeofactor",
    "nsp",
    "odegree",
    "offset",
    "ostar",
    "statistics",
    "triangle",
    "ttriple",
    "twopath",
]
