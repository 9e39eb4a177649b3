"""What both kinds of EM share: when to stop, the result, and its hard labels."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from ..likelihoods._graph import SBMGraph
from ..likelihoods._scores import TieLaw
from ..likelihoods._statistics import BlockTally
from ..search._partition import Partition


@dataclass(frozen=True)
class EMStopping:
    """EM stops after `max_iter` sweeps, or when one gains under `tol` per node."""

    max_iter: int
    tol: float


@dataclass(frozen=True)
class MembershipFit:
    """Memberships, their statistics, and the likelihood with the labels summed out."""

    memberships: np.ndarray
    tally: BlockTally
    law: TieLaw
    history: list[float]  # The log-likelihood's bound or estimate after each sweep.
    converged: bool
    method: str

    @property
    def n_blocks(self) -> int:
        return self.memberships.shape[1]

    @property
    def log_likelihood(self) -> float:
        return self.history[-1]


def labels_in_use(memberships: np.ndarray) -> np.ndarray:
    """Return each node's most probable block, making sure that no block is empty.

    An empty block takes the node that is most likely to belong to it. That node's
    leading probabilities are averaged in place, so that they agree with its new label.
    """
    labels = memberships.argmax(axis=1)
    sizes = np.bincount(labels, minlength=memberships.shape[1])
    for block in np.flatnonzero(sizes == 0):
        node = np.where(sizes[labels] > 1, memberships[:, block], -1).argmax()
        row = memberships[node]
        rivals = row >= row[block]
        row[rivals] = row[rivals].mean()
        row[block] *= 1 + 1e-12
        sizes[labels[node]] -= 1
        labels[node], sizes[block] = block, 1
    return labels


def memberships_around(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Turn log-probabilities into probabilities, of which each label's is the largest.

    A block that scores above a node's own is taken to be as probable as that.
    """
    own = np.arange(len(labels)), labels
    scores = np.minimum(scores - scores[own][:, None], -1e-9)
    scores[own] = 0
    return softmax(scores, axis=1)


def order_by_size(labels: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """List the blocks by mode, then by decreasing size, then by their first node."""
    _, earliest, sizes = np.unique(labels, return_index=True, return_counts=True)
    return np.lexsort((earliest, -sizes, modes[earliest]))


def labels_by_size(labels: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """Return the labels with the blocks numbered as `order_by_size` lists them."""
    return np.argsort(order_by_size(labels, modes))[labels]


def number_by_size(
    network: SBMGraph, fit: MembershipFit
) -> tuple[MembershipFit, Partition]:
    """Renumber the blocks as `order_by_size` lists them."""
    labels = labels_in_use(fit.memberships)
    order = order_by_size(labels, network.modes)
    labels = np.argsort(order)[labels]
    memberships = np.take(fit.memberships, order, axis=1)
    tied = np.flatnonzero(memberships.argmax(axis=1) != labels)
    memberships[tied, labels[tied]] *= 1 + 1e-12
    tally = fit.tally.take(order)
    fit = replace(fit, memberships=memberships, tally=tally)
    return fit, Partition(network, labels, law=fit.law)
