"""The search for the modules of a correlation matrix."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import attrgetter

import numpy as np
from scipy import linalg

from ..likelihoods._correlations import FactorModel, FactorModule, fit_module
from ._limits import BlockLimits

# Each step tries to remove this many modules. More are slower, and seldom better.
N_CANDIDATES = 8
# The first search, which only serves to estimate the number of rows, assumes this one.
PROVISIONAL_ROWS = 200


class ModuleSearch:
    """Removes or adds one module at a time, and moves variables between the others."""

    def __init__(self, matrix: np.ndarray, limits: BlockLimits) -> None:
        self.matrix, self.limits = matrix, limits
        self.found: dict[int, FactorModel] = {}  # The best for each number of modules.
        self._module = lru_cache(maxsize=2048)(self._fit_module)

    def run(self, labels: np.ndarray) -> FactorModel:
        """Return the best model that is allowed, starting from finer blocks."""
        self._search(self._model(labels, self._estimate_rows(labels)))
        return self.best()

    def allowed(self) -> list[FactorModel]:
        return [self.found[k] for k in self.found if k in self.limits.numbers]

    def best(self) -> FactorModel:
        return _best(self.allowed())

    def _estimate_rows(self, labels: np.ndarray) -> float:
        """Return the most rows that the residuals of any number of modules show.

        Too few modules leave structure in them, and too many leave few to measure.
        """
        path = self._descend(self._model(labels, PROVISIONAL_ROWS))
        bounds, finest = [model.least_rows(self.matrix) for model in path], path[0]
        while bounds[0] > max(bounds[1:], default=0):
            if len(finest.modules) == len(labels):
                break
            finest = self._settled(_best(self._finer(finest)))
            bounds.insert(0, finest.least_rows(self.matrix))
        return max(bounds)

    def _descend(self, model: FactorModel) -> list[FactorModel]:
        path = [self._settled(model)]
        while len(path[-1].modules) > 1:
            path.append(self._settled(_best(self._coarser(path[-1]))))
        return path

    def _search(self, start: FactorModel) -> None:
        self.found = {}
        finest, model = self._descend(start)[0], None
        while len(finest.modules) < self.limits.fewest:
            finest = self._settled(_best(self._finer(finest)))
        while model is not (model := self.best()):
            if len(model.modules) < len(self.matrix):
                finer = _best(map(self._settled, self._finer(model)))
                self._settled(_best(self._coarser(finer)))
            if len(model.modules) > 1:
                self._settled(_best(self._coarser(model)))

    def _coarser(self, model: FactorModel) -> Iterator[FactorModel]:
        """Merge a module with its closest one, or share out its variables."""
        closeness = model.between - 3 * np.eye(len(model.modules))
        for block in np.argsort(-closeness.max(axis=1))[:N_CANDIDATES]:
            others = model.affinities.copy()
            others[block] = -np.inf
            for targets in closeness[block].argmax(), others.argmax(axis=0):
                labels = np.where(model.labels == block, targets, model.labels)
                yield self._model(labels - (labels > block), model.n_rows)

    def _finer(self, model: FactorModel) -> Iterator[FactorModel]:
        """Cut a module along its residuals, or set apart the weakest variables."""
        cuts = []
        for module in model.modules:
            members = module.members
            if len(members) > 1:
                explained = module.correlations[members]
                rest = self.matrix[np.ix_(members, members)]
                rest -= np.outer(explained, explained)
                last = [len(members) - 1] * 2
                leading = linalg.eigh(rest, subset_by_index=last)[1][:, 0]
                cuts.append(members[_lower_group(leading * np.sign(leading[0]))])
        cuts.append(_lower_group(abs(model.correlations).max(axis=0)))
        for leavers in cuts:
            labels = model.labels.copy()
            labels[leavers] = len(model.modules)
            if np.bincount(labels).all():
                yield self._model(labels, model.n_rows)

    def _settled(self, model: FactorModel) -> FactorModel:
        """Move variables to the modules that they prefer, while the ICL improves."""
        start = None
        while model is not start:
            start, preferred = model, model.affinities.argmax(axis=0)
            for node in np.flatnonzero(preferred != model.labels):
                if len(model.modules[model.labels[node]].members) > 1:
                    labels = model.labels.copy()
                    labels[node] = preferred[node]
                    model = _best([model, self._model(labels, model.n_rows)])
        rival = self.found.setdefault(len(model.modules), model)
        if model.score > rival.score + 1e-6:
            self.found[len(model.modules)] = model
        return model

    def _model(self, labels: np.ndarray, n_rows: float) -> FactorModel:
        masks = labels == np.arange(labels.max() + 1)[:, None]
        modules = [self._module(mask.tobytes()) for mask in masks]
        return FactorModel(labels, modules, n_rows)

    def _fit_module(self, mask: bytes) -> FactorModule:
        return fit_module(self.matrix, np.flatnonzero(np.frombuffer(mask, bool)))


def _best(models: Iterable[FactorModel]) -> FactorModel:
    return max(models, key=attrgetter("score"))


def _lower_group(values: np.ndarray) -> np.ndarray:
    """Return the positions of the lower of the two groups with the least variance."""
    order, sizes = values.argsort(), np.arange(1, len(values))
    sums = (values - values.mean())[order].cumsum()[:-1]
    return order[: (sums**2 / sizes / sizes[::-1]).argmax() + 1]
