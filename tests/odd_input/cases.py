"""Seeded graphs, tables and parameters with which to try every estimator.

A kind of case is a generator that takes a `Case`, and yields results that must be
finite. Each family's file has its kinds, marked with `odd_kind`. A valid case must
succeed. An odd one may also end in an error that the package wrote for the user.
"""

import re
import traceback
import warnings
from importlib import import_module
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import skgraphstat as sg

_KINDS = {}


def odd_kind(function):
    _KINDS[function.__name__] = function
    return function


def all_kinds():
    """Return the kinds of every file in this folder, by name."""
    for file in sorted(Path(__file__).parent.glob("*.py")):
        if not file.stem.startswith("test_"):
            import_module(f"tests.odd_input.{file.stem}")
    return _KINDS


class Case:
    """One seed's choices of graphs, tables and parameters, which may be invalid."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.log = []

    def odd(self, valid, *invalid):
        """Choose among values of which only the first is sure to be accepted."""
        return self.pick(valid, *invalid)

    def pick(self, *options):
        """Favour the first option, which is the ordinary one."""
        index = 0 if self.rng.random() < 0.45 else self.rng.integers(len(options))
        return options[index]

    def any(self, *options):
        return options[self.rng.integers(len(options))]

    def matrix(self, spoil):
        n = (
            self.any(2, 3, 4, 5, 7, 9, 12, 20)
            if self.rng.random() > spoil / 3
            else self.any(0, 1)
        )
        side = np.arange(n) % self.any(2, 3)
        ties = self.any(
            self.rng.random((n, n)) < self.rng.random(),
            self.rng.random((n, n)) < 0.3,
            self.rng.random((n, n)) < 0.1,
            np.full((n, n), self.any(False, True)),
            (np.arange(n) == 0)[:, None] * np.ones(n, bool),
            (side[:, None] == side) ^ self.any(False, True),
            np.eye(n, k=1, dtype=bool),
        )
        weights = self.pick(1.0, self.rng.integers(1, 5, (n, n)) / self.any(1, 7))
        if self.rng.random() < 2 * spoil:
            wild = 10.0 ** self.rng.uniform(-8, 8, (n, n))
            signed = self.rng.normal(size=(n, n))
            weights = self.any(wild, wild, signed, 1e300, 1e-300, 1e40, 2.0**62)
        matrix = np.triu(ties * weights, 1)
        if self.rng.random() > spoil:
            matrix = matrix + matrix.T
        if n and self.rng.random() < spoil:
            row, column = self.rng.integers(n, size=2)
            matrix[row, column] = matrix[column, row] = self.any(
                np.nan, np.nan, np.inf, 1
            )
        return matrix

    def graph(self, spoil=0.12):
        matrix = self.matrix(spoil)
        labels = [f"${index}<" for index in range(len(matrix))]
        kind = (
            nx.Graph if np.array_equal(matrix, matrix.T, equal_nan=True) else nx.DiGraph
        )
        return self.any(
            lambda: matrix,
            lambda: sparse.coo_array(matrix),
            lambda: pd.DataFrame(matrix, labels, labels),
            lambda: nx.from_numpy_array(matrix, create_using=kind),
        )()

    def graphs(self, count):
        return [self.graph(0.15 / count) for _ in range(count)]

    @np.errstate(invalid="ignore")  # spoiled columns may be added together
    def table(self, n_columns=None):
        n_rows = self.any(2, 4, 5, 8, 15, 15, 40, 40, 100, 100)
        table = self.rng.normal(
            size=(n_rows, n_columns or self.any(1, 2, 3, 4, 6, 9, 12))
        )
        for _ in range(self.any(0, 1, 2)):
            column = self.rng.integers(table.shape[1])
            table[:, column] = self.any(
                table[:, 0],
                -table[:, 0] + 1e-9 * table[:, -1],
                table.sum(axis=1),
                table[:, column] * self.any(1e-150, 1e-8, 1e8, 1e100),
                table[:, column] + 1e12,
                table[:, column].cumsum(),
                table[:, column].round(),
                np.arange(n_rows) == 0,
                self.any(0.1, np.nan, np.inf, np.arange(n_rows)),
            )
        return self.any(np.asarray, np.asfortranarray, pd.DataFrame)(table)

    def make(self, kind, *args, **options):
        """Build an estimator. A tuple is a choice of values, the usual one first."""
        chosen = {
            k: self.pick(*v) if isinstance(v, tuple) else v for k, v in options.items()
        }
        estimator = kind(*args, **chosen)
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=0)
        self.log.append(repr(estimator))
        return estimator


class ValidCase(Case):
    """Choices that every estimator must accept, in any container and unit."""

    def __init__(self, seed):
        super().__init__(seed)
        self.n_nodes = self.any(16, 20, 24)

    def odd(self, valid, *invalid):
        return valid

    def matrix(self, spoil):
        ties = self.rng.random((self.n_nodes,) * 2) < self.rng.uniform(0.25, 0.4)
        matrix = np.triu(ties, 1).astype(float)
        return matrix + matrix.T

    def table(self, n_columns=None):
        shape = (self.any(40, 100), n_columns or self.any(3, 4, 6, 9))
        table = self.rng.normal(size=shape) + self.rng.normal(size=(shape[0], 1))
        table *= self.pick(1, 1e-8, 10.0 ** self.rng.uniform(-4, 4, shape[1]))
        return self.any(np.asarray, np.asfortranarray, pd.DataFrame)(table)


def run_case(kind, case):
    """Return "finite" or, for an odd case, "refused". Raise on anything else."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        for expected in UserWarning, ConvergenceWarning:
            warnings.simplefilter("ignore", expected)
        try:
            for results in kind(case):
                for result in results if isinstance(results, tuple) else [results]:
                    assert np.isfinite(np.asarray(result, dtype=float)).all(), result
        except Exception as error:
            if not isinstance(case, ValidCase) and is_for_the_user(error):
                return "refused"
            error.add_note(f"In {kind.__name__}: {case.log}")
            raise
    return "finite"


def is_for_the_user(error):
    """Whether we refused the input on purpose, or scikit-learn did so for us.

    Our message must have a cause and a remedy: two sentences, or one that says what
    the input must be.
    """
    if not isinstance(error, ValueError | TypeError | sg.ergm.DegeneracyError):
        return False
    frame = traceback.extract_tb(error.__traceback__)[-1]
    path = Path(frame.filename)
    if "sklearn" in path.parts:
        return path.stem in ("validation", "_split")
    ours = Path(sg.__file__).parent in path.parents and frame.line.startswith("raise")
    return ours and bool(re.search(r"[.?]\s+\S|\b(must|needs?)\b", str(error)))
