"""The table of components, which is how a model is described to the kernels.

Each term is a sum of components. A component has a kind, which selects a function in
`_change`, and fields that tell this function where its data are. A new formula is thus
only a new table, and compiles nothing but any long walk of `_walks` that it uses.
"""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from ._views import TieView, ViewLayout

# The kinds of component. `change` calls a function for each, which gives its meaning.
COUNT, NODE_SUM, DIFFERENCE, DENSE_COVARIATE, SPARSE_COVARIATE, PRODUCTS = range(6)
RECIPROCITY, TWO_PATHS, CLOSURE, DEGREES, OWN_PARTNERS, PARTNERS, CUSTOM = range(6, 13)
END_DEGREES, NEIGHBOR_DEGREES, TRIADS, CYCLES = range(13, 17)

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
    cells: np.ndarray | None = None  # each pair's block of columns: see `cell_codes`
    groups: np.ndarray | None = None  # each node's group, if only one group is counted
    level: int | None = None  # that group, if not the other end's; or a cycle's length
    layer: int = 0  # the neighbours to take of a pair's first node
    other_layer: int | None = None  # the neighbours to take of its second node
    reverse_layer: int = 0  # `other_layer` with the ties reversed
    tie_layer: int = 0  # the layer that says whether a pair counts as tied
    pairs: int = ALL  # whether the partners of tied, untied or all pairs count
    function: Any = None  # for a user's term, returns the address of its compiled code
    hidden: bool = False  # whether its columns are the scratch ones, for PRODUCTS
    source: int = 0  # the first of the scratch columns that PRODUCTS reads
    tie_view: TieView | None = None  # what it counts in, if not the whole graph
    origin: int = 0  # that view's first row, which packing adds to each layer
    is_conditional: bool = False  # set by packing, if any of `_CONDITIONS` is given


_CONDITIONS = "within", "slots", "cells", "tie_view"
COMPONENT_RECORD = np.dtype([(f.name, np.int64) for f in fields(TermComponent)], True)


class ComponentTable(NamedTuple):
    """The components of a model. Inside kernels, the two pools are pointers."""

    components: Any  # an array of COMPONENT_RECORD
    numbers: Any  # the components' float64 arrays, end to end
    codes: Any  # their int64 arrays, end to end
    scratch: Any  # float64, and zero between calls. Each thread needs its own.
    n_columns: int
    n_nodes: int


def cell_codes(rows: np.ndarray, columns: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Encode a table of slots, whose row and column come from the two ends of a tie.

    A node whose row or column is -1 is skipped, and so is a cell that holds -1.
    """
    padded = np.pad(table, (0, 1), constant_values=-1)
    height, width = padded.shape
    starts = 2 * len(rows) + rows % height * width
    return np.concatenate([starts, columns % width, padded.ravel()])


def pack(
    components: list[TermComponent], n_columns: int, n_nodes: int, layout: ViewLayout
) -> ComponentTable:
    """Return the kernels' table of components whose columns count from the first."""
    records, numbers, codes = [], _ArrayPool(np.float64), _ArrayPool(np.int64)
    for c in components:
        record: dict[str, Any] = vars(c) | {
            "function": None,
            "numbers": numbers.add(c.numbers),
        }
        conditions = [record[name] is not None for name in _CONDITIONS]
        record["is_conditional"] = c.hidden or any(conditions)
        for name in "codes", "within", "slots", "cells", "groups":
            record[name] = codes.add(record[name])
        if c.tie_view is not None:
            record["tie_view"], record["origin"] = layout.places[c.tie_view]
            for name in "layer", "other_layer", "reverse_layer", "tie_layer":
                if record[name] is not None:
                    record[name] += record["origin"]
        records.append(tuple(-1 if x is None else x for x in record.values()))
    ends = [c.source + c.width for c in components if c.kind == PRODUCTS]
    scratch = np.zeros(max(ends, default=1))
    arrays = np.array(records, COMPONENT_RECORD), numbers.array(), codes.array()
    return ComponentTable(*arrays, scratch, n_columns, n_nodes)


class _ArrayPool:
    """Concatenates arrays, and stores an array that is added twice only once."""

    def __init__(self, dtype: Any) -> None:
        self.arrays = [np.zeros(1, dtype)]
        self.starts: dict[int, int] = {id(None): -1}
        self.size = 1

    def add(self, array: Any) -> int:
        if id(array) not in self.starts:
            self.starts[id(array)] = self.size
            self.arrays.append(array.ravel())
            self.size += array.size
        return self.starts[id(array)]

    def array(self) -> np.ndarray:
        return np.concatenate(self.arrays, dtype=self.arrays[0].dtype)
