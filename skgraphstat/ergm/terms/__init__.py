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

from ..formula._arguments import I
from ._base import Formula, Term, offset
from ._custom import change_statistic
from ._degrees import (
    altkstar,
    concurrent,
    degree,
    gwd,
    gwdegree,
    gwidegree,
    gwodegree,
    idegree,
    isolates,
    istar,
    kstar,
    odegree,
    ostar,
)
from ._independent import (
    absdiff,
    edgecov,
    edges,
    nodecov,
    nodefactor,
    nodeicov,
    nodeifactor,
    nodematch,
    nodemix,
    nodeocov,
    nodeofactor,
)
from ._triads import (
    asymmetric,
    ctriple,
    dsp,
    esp,
    gwdsp,
    gwesp,
    gwnsp,
    ktriangle,
    mutual,
    nsp,
    triangle,
    ttriple,
    twopath,
)

nodemain = nodecov
match = nodematch

__all__ = [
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
    "triangle",
    "ttriple",
    "twopath",
]
