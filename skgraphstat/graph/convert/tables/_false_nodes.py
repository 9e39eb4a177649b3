"""Refuse what would become a node but is none: a total, a code for nobody, or a list.

A roster says what the nodes are, so none of this is checked if there is one.
"""

import re

import numpy as np
import pandas as pd

from .._assemble import plain
from ._edge_columns import MISSING

# Ecologists put such a row or column beside the cells of an incidence matrix.
MARGIN_NAME = re.compile(
    r"\W*((grand )?totals?|sum|abundances?|frequency|(num\w*|no)\.? of .*"
    r"|(source|note)s?: .*)\W*",
    re.IGNORECASE,
)
# Questionnaires and statistical packages write these where nobody was named.
NOBODY = re.compile(r"0|-\d+|9{2,}|\W+|none|nobody|n/?a", re.IGNORECASE)
LIST_MARK = re.compile(r"\s*[,;|]\s*")
# In fewer rows than this, cells may be 1, 2, 3, ... by chance.
MIN_COUNTED_ROWS = 3
REMEDY = "or, if it is a node, list the nodes in nodes=."


def refuse_margins(cells: np.ndarray, sides: tuple[pd.Index, pd.Index]) -> None:
    """Refuse a labelled matrix with a row or column that sums or describes the rest."""
    cells = np.nan_to_num(cells.real.astype(np.float64), posinf=0, neginf=0)
    two_mode = sides[0] is not sides[1]
    for kind, labels, lines in (
        ("row", sides[0], cells),
        ("column", sides[1], cells.T),
    ):
        found = [(i, "is the sum of the others") for i in _sums(lines)]
        if two_mode and len(labels):
            named = [i for i in (0, -1) if MARGIN_NAME.fullmatch(str(labels[i]))]
            found += [(i, "is named like a total or a note") for i in named]
            counter = np.arange(1, max(lines.shape[1], MIN_COUNTED_ROWS) + 1)
            if kind == "column" and np.array_equal(lines[0], counter):
                found.append((0, "numbers the rows"))
        for i, reason in found:
            raise ValueError(
                f"The matrix's {kind} {plain(labels[i])!r} {reason}. Remove it {REMEDY}"
            )


def _sums(lines: np.ndarray) -> np.ndarray:
    """Return the positions of the rows that are the sum of all the other rows."""
    # A sum of one term is no evidence: two rows may just be alike.
    n_terms = np.count_nonzero(lines, axis=0) - 1
    if not (n_terms > 1).any() or np.count_nonzero(n_terms > 0) < 2:
        return np.empty(0, dtype=np.intp)
    with np.errstate(over="ignore", invalid="ignore"):
        halves, fullest = lines.sum(axis=0) / 2, n_terms.argmax()
        rows = np.flatnonzero(np.isclose(lines[:, fullest], halves[fullest], atol=0))
        return rows[np.isclose(lines[rows], halves, atol=0).all(axis=1)]


def without_missing_marks(sources: pd.Series, targets: pd.Series) -> pd.Series:
    """Blank the NA that R writes for no nomination, if the ids are numbers."""
    if targets.dtype.kind != "O" or not (marked := targets.isin(MISSING)).any():
        return targets
    numbers = pd.to_numeric(sources, errors="coerce").notna().all()
    return targets.mask(marked) if numbers else targets


def refuse_codes(
    sources: np.ndarray, targets: np.ndarray, labels: pd.Index, n_columns: int
) -> None:
    """Refuse a nominee without a row who is named like a code, or twice in one row.

    The ends are positions in `labels`, with the columns of targets one after another.
    """
    rows = np.sort(targets.reshape(n_columns, -1), axis=0)
    repeated = set(rows[1:][rows[1:] == rows[:-1]].tolist())
    nominees = np.setdiff1d(targets[targets >= 0], sources)
    ids = [x[1] if isinstance(x, tuple) else x for x in labels[nominees].tolist()]
    for position, text in zip(nominees.tolist(), map(str, ids), strict=True):
        # Where 98 is an id, 99 is likely to be one too.
        in_run = text.isdecimal() and int(text) > 0 and int(text) - 1 in labels
        named = text in MISSING or (NOBODY.fullmatch(text) and not in_run)
        if named or position in repeated:
            raise ValueError(
                f"The nominee {text!r} looks like a code for no nomination. Leave its "
                f"cells blank {REMEDY}"
            )


def refuse_lists(labels: pd.Index) -> None:
    """Refuse an id such as "Ann; Bo", which lists other ids."""
    if labels.inferred_type != "string":
        return
    texts = labels.tolist()
    if not any(map("".join(texts).__contains__, ",;|")):
        return
    known = set(texts)
    for text in texts:
        if len(parts := LIST_MARK.split(text)) > 1 and known.issuperset(parts):
            raise ValueError(
                f"The id {text!r} looks like a list of nodes. Give each its own row, "
                f"or its own column in target=, {REMEDY}"
            )
