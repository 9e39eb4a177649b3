"""The terms of a model, with statnet's names and arguments.

Examples
--------
>>> import networkx as nx
>>> from skgraphstat.ergm import edges, kstar, nodematch, statistics
>>> statistics(nx.karate_club_graph(), edges() + kstar([2, 3]) + nodematch("club"))
edges               78.0
kstar2             528.0
kstar3            1764.0
nodematch.club      67.0
dtype: float64
"""

# ruff: noqa: F403, F405

from ..formula._arguments import LARGEST, SMALLEST, I
from ._base import Formula, Term, offset
from ._custom import change_statistic
from .dependent._degrees import *
from .dependent._partners import *
from .dependent._paths import *
from .dependent._stars import *
from .dependent._triads import *
from .dependent._two_mode import *
from .independent._covariates import *
from .independent._differences import *
from .independent._mixing import *
from .independent._nodes import *
from .operators._arithmetic import *
from .operators._filter import *
from .operators._networks import *

nodemain = nodecov
match = nodematch

__all__ = [
    "LARGEST",
    "SMALLEST",
    "F",
    "Formula",
    "I",
    "Interaction",
    "N",
    "Sum",
    "Term",
    "absdiff",
    "absdiffcat",
    "altkstar",
    "asymmetric",
    "b1concurrent",
    "b1cov",
    "b1degrange",
    "b1degree",
    "b1dsp",
    "b1factor",
    "b1mindegree",
    "b1nodematch",
    "b1sociality",
    "b1star",
    "b1starmix",
    "b1twostar",
    "b2concurrent",
    "b2cov",
    "b2degrange",
    "b2degree",
    "b2dsp",
    "b2factor",
    "b2mindegree",
    "b2nodematch",
    "b2sociality",
    "b2star",
    "b2starmix",
    "b2twostar",
    "balance",
    "change_statistic",
    "concurrent",
    "concurrentties",
    "ctriple",
    "cycle",
    "cyclicalties",
    "degrange",
    "degree",
    "degree1_5",
    "density",
    "diff",
    "dsp",
    "edgecov",
    "edges",
    "esp",
    "gwb1degree",
    "gwb1dsp",
    "gwb2degree",
    "gwb2dsp",
    "gwd",
    "gwdegree",
    "gwdsp",
    "gwesp",
    "gwidegree",
    "gwnsp",
    "gwodegree",
    "idegrange",
    "idegree",
    "idegree1_5",
    "intransitive",
    "isolatededges",
    "isolates",
    "istar",
    "kstar",
    "ktriangle",
    "m2star",
    "match",
    "meandeg",
    "mm",
    "mutual",
    "nearsimmelian",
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
    "odegrange",
    "odegree",
    "odegree1_5",
    "offset",
    "opentriad",
    "ostar",
    "receiver",
    "sender",
    "simmelian",
    "smalldiff",
    "sociality",
    "threetrail",
    "transitive",
    "transitiveties",
    "triadcensus",
    "triangle",
    "ttriple",
    "twopath",
]
