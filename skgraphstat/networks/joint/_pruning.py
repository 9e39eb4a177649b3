"""Drop the values that the joint lasso added only to compensate for shrinking others.

Patterns are those of `_kernels`: 0 is no edge, and groups with equal values have the
number of the first such group, counting from 1.
"""

from dataclasses import dataclass

import numpy as np

from ..lasso._pruning import EdgePruner, drop_predictors, neighbourhoods
from ..lasso._solver import edge_positions


@dataclass(frozen=True)
class PatternPruner:
    """Backward elimination, as in the single lasso, in all groups' regressions at once.

    A value that several groups share pools their evidence, and is dropped from all of
    them together. Each pair pays the cost of the search once.
    """

    groups: list[EdgePruner]

    def prune(self, pattern: np.ndarray) -> np.ndarray:
        """Keep the values that stay in the regression of either of their variables."""
        kept = np.zeros(pattern.shape, dtype=bool)
        for members, _ in neighbourhoods(*joined_pairs(pattern)):
            # Padding repeats the response, and the pattern's diagonal is 0.
            pairs = np.s_[:, members[:, :1], members[:, 1:]]
            kept[pairs] = self._eliminate(members, pattern[pairs]) > 0
        return pattern * (kept | kept.transpose(0, 2, 1))

    def _eliminate(self, members: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Set the labels of the dropped values to 0, by group, regression and term."""
        parts = zip(self.groups, labels > 0, strict=True)
        precisions = np.array([group.precisions(members, own) for group, own in parts])
        going = np.arange(len(members))
        while len(going):
            worth = self._worth(precisions, members[going], labels[:, going])
            weakest = worth.min(axis=0).argmin(axis=1)
            worth = worth[:, np.arange(len(going)), weakest]
            dropped = worth <= np.minimum(worth.min(axis=0), 0)
            groups, rows = np.nonzero(dropped)
            labels[groups, going[rows], weakest[rows]] = 0
            smaller = precisions[dropped]
            drop_predictors(smaller, weakest[rows])
            precisions[dropped] = smaller
            changed = dropped.any(axis=0)
            going, precisions = going[changed], precisions[:, changed]
        return labels

    def _worth(
        self, precisions: np.ndarray, members: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """Return the gain over cost of each value, or of its pair if that is less."""
        present = labels > 0
        parts = zip(self.groups, precisions, present, strict=True)
        gains = np.array([group.gains(T, members, own) for group, T, own in parts])
        z = np.sqrt(np.where(present, gains, 0).clip(0))
        z *= np.sign(precisions[:, :, 0, 1:])
        # Stouffer's weighted sum is the z score of a value that the groups share.
        sizes = np.array([group.n_samples for group in self.groups])
        same = labels[:, None] == labels
        samples = np.einsum("k,vkre->vre", sizes, same)
        total = np.einsum("k,kre,vkre->vre", np.sqrt(sizes), z, same)
        surplus = np.where(present, total**2 / samples - np.log(samples), -np.inf)
        first = labels == np.arange(1, len(labels) + 1)[:, None, None]
        # A pair has the surplus of the values that pay, or else that of its best one.
        pair = surplus.clip(0).sum(axis=0, where=first) - self.groups[0].search_cost
        pair += surplus.max(axis=0).clip(max=0)
        return np.where(present, np.minimum(surplus, pair), np.inf)


def joined_pairs(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs that have a nonzero entry in any group."""
    return edge_positions(np.asarray(matrices.any(axis=0)))
