"""The effect of groups or a score on many features at once, by a linear model.

Let H be the hat matrix of the tested terms, and K the Gram matrix of the residuals that
the strata and covariates leave. The explained sum of squares is the sum of all
H_ij K_ij. Its terms with i = j are noise, whatever each graph's variance, so the
statistic leaves them out, and divides the rest by its standard deviation::

    sum(H_ij K_ij) / sqrt(2 sum(H_ij^2 K_ij^2)),  over i != j.

Its mean and variance under the null hypothesis then do not depend on which graphs vary
most, nor in how many directions. That keeps a permutation test nearly valid where a
small group varies more than a large one.

The tested terms are permuted, after the covariates are regressed out of them (Smith's
method, in Winkler and others, 2014). Permuting the residuals of the data instead, as
Freedman and Lane do, is far too cautious if they vary in about as many directions as
there are graphs, as the spectra of weighted connectomes do.

A permutation parts each graph's term from its variance, which still matters in small
studies. Flipping the terms' signs keeps the two together, but assumes symmetric errors.
So both null distributions are offered, and a test can ask that both reject.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from ..._runtime import batches
from ..._stats._design import RANK_TOLERANCE, StudyDesign

# The standard deviation rests on the fourth powers of the singular values, so the
# leading principal components are enough for it.
_LEADING_COMPONENTS = 16
_LEAST_SPREAD = 1e-7  # Identical graphs differ by rounding, which is not evidence.
_BLOCK_CELLS = 2**17  # of one step, to stay in the processor's cache


@dataclass(frozen=True)
class RegressionStatistic:
    """The statistic above, for one block of features."""

    design: StudyDesign
    components: np.ndarray  # the residuals' principal components
    variances: np.ndarray  # each graph's: K_ii / (1 - leverage)
    squared_gram: np.ndarray  # F such that F F' holds the squares of K, on that scale

    @classmethod
    def of(cls, design: StudyDesign, features: np.ndarray) -> "RegressionStatistic":
        """Prepare the statistic for rows of `features` whose length is about 1."""
        residuals = design.residuals(features)
        vectors, lengths, _ = np.linalg.svd(residuals, full_matrices=False)
        kept = lengths > _LEAST_SPREAD * np.sqrt(design.n_rows)
        components = vectors[:, kept] * lengths[kept] / max(lengths[0], _LEAST_SPREAD)
        leverage = design.leverages - (design.effect_basis**2).sum(axis=1)
        rows = components / np.sqrt(np.maximum(1 - leverage, 1e-6))[:, None]
        squared_gram = _pair_products(rows.T[:_LEADING_COMPONENTS]).T
        return cls(design, components, (rows**2).sum(axis=1), squared_gram)

    def __call__(self, orders: np.ndarray) -> np.ndarray:
        """Return a column with the statistic of each row order."""
        terms = self.design.effect_basis.T[:, np.argsort(orders, axis=1)]
        if self.design.covariate_basis.size:
            terms = self._orthonormal(terms)
        return self._of_bases(terms)

    def flipped(self, signs: np.ndarray) -> np.ndarray:
        """Return a column with the statistic of each row of signs for the terms."""
        terms = self.design.effect_basis.T[:, None] * signs
        centred = self.design.centre(terms.reshape(-1, self.design.n_rows).T)
        return self._of_bases(self._orthonormal(centred.T.reshape(terms.shape)))

    def _of_bases(self, bases: np.ndarray) -> np.ndarray:
        """Take orthonormal terms, which are indexed by term, resample and graph."""
        n_effects, n_resamples, n_rows = bases.shape
        runs = batches([n_rows * n_effects**2] * n_resamples, _BLOCK_CELLS)
        return np.concatenate([self._block(bases[:, run]) for run in runs])[:, None]

    def _block(self, basis: np.ndarray) -> np.ndarray:
        diagonal = (basis**2).sum(axis=0)  # H_ii
        explained = ((basis @ self.components) ** 2).sum(axis=(0, 2))
        squares = ((_pair_products(basis) @ self.squared_gram) ** 2).sum(axis=(0, 2))
        squares -= diagonal**2 @ (self.squared_gram**2).sum(axis=1)
        deviation = np.sqrt(2 * np.maximum(squares, 1e-12 / self.design.n_rows**2))
        return (explained - diagonal @ self.variances) / deviation

    def _orthonormal(self, terms: np.ndarray) -> np.ndarray:
        """Return a basis of what each resample's terms add to the covariates."""
        covariates = self.design.covariate_basis
        terms = terms - terms @ covariates @ covariates.T
        # Gram and Schmidt's method takes all the resamples at once, unlike LAPACK.
        for index, term in enumerate(terms):
            for earlier in terms[:index]:
                term -= earlier * (earlier * term).sum(axis=1, keepdims=True)
            length = np.linalg.norm(term, axis=1, keepdims=True)
            term /= np.where(length > RANK_TOLERANCE, length, np.inf)
        return terms


def _pair_products(vectors: np.ndarray) -> np.ndarray:
    """Return products of pairs of `vectors`, whose Gram matrix is theirs, squared."""
    first, second = np.triu_indices(len(vectors))
    products = vectors[first] * vectors[second]
    products[first != second] *= np.sqrt(2)
    return products


def with_curved_covariates(design: StudyDesign) -> StudyDesign:
    """Add a cubic in the ranks of the covariates' linear prediction of `y`.

    A confounder moves the peaks of a density, so its effect at any one point is far
    from linear. The test is still valid if the covariates fully explain the mean of
    `y`, and for groups that mean is an S-shaped function of the linear prediction.
    """
    if not design.covariate_basis.size:
        return design
    columns = design.effect_columns / np.ptp(design.effect_columns, axis=0)
    predictions = columns - columns.mean(axis=0) - design.residuals(columns)
    ranks = rankdata(predictions.round(9), axis=0) / design.n_rows - 0.5
    terms = [design.covariates, ranks, ranks**2, ranks**3]
    curved = replace(design, covariates=np.hstack(terms))
    # A very small study cannot spare the degrees of freedom.
    affordable = 2 * curved.residual_freedom >= design.residual_freedom
    estimable = curved.effect_basis.shape == design.effect_basis.shape
    return curved if affordable and estimable else design
