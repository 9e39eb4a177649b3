"""The table of components, which is how a model is described to the kernels.

Each term is a sum of components. A component has a kind, which selects a function in
`_change`, and fields that tell this function where its data are. A new formula is thus
only a new table, and compiles nothing.
"""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

# The kinds of component. `_change` has a function for each, which gives its meaning.
COUNT, NODE_SUM, DIFFERENCE, MIXING, DENSE_COVARIATE, SPARSE_COVARIATE = range(6)
RECIPROCITY, TWO_PATHS, CLOSURE, DEGREES, OWN_PARTNERS, PARTNERS, CUSTOM = range(6, 13)

TAIL, HEAD = 0, 1  # the sender and the receiver of a tie
UNTIED, TIED, ALL = 0, 1, 2  # the pairs whose shared partners are counted


@dataclass(frozen=True)
class TermComponent:
    """One component of a term.

    In the kernels' table, an array is replaced by the position where it starts in
    `ComponentTable.numbers` or `ComponentTable.codes`, and None by -1. A layer is given
    by its first row in the `NeighborLists`.
    """

    kind: int
    column: int = 0  # the first statistic that it adds to, counted within its term
    width: int = 1  # the number of columns in its table of weights or of levels
    end: int = TAIL  # the end of the tie that `slots` and the layers refer to
    numbers: np.ndarray | None = None  # a covariate, or weights with a row per count
    codes: np.ndarray | None = None  # integers that index `numbers` or the columns
    within: np.ndarray | None = None  # each node's group; ties across groups add zero
    slots: np.ndarray | None = None  # each node's block of columns; -1 skips the node
    layer: int = 0  # the neighbours to take of a pair's first node
    other_layer: int | None = None  # the neighbours to take of its second node
    reverse_layer: int = 0  # `other_layer` with the ties reversed
    tie_layer: int = 0  # the layer that says whether a pair counts as tied
    pairs: int = ALL  # whether the partners of tied, untied or all pairs count
    function: Any = None  # for a user's term, returns the address of its compiled code


COMPONENT_RECORD = np.dtype([(f.name, np.int64) for f in fields(TermComponent)], True)


class ComponentTable(NamedTuple):
    """The components of a model. Inside kernels, the two pools are pointers."""

    components: Any  # an array of COMPONENT_RECORD
    numbers: Any  # the components' float64 arrays, end to end
    codes: Any  # their int64 arrays, end to end
    n_columns: int
    n_nodes: int
