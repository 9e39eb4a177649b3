"""The steps of a fit, and the warnings that it may end with."""

from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._runtime import child_seed, warn
from ..graph import GraphData
from ._fitted_model import FittedBlockModel
from .inference._averaging import PartitionAverage
from .inference._covariates import select_with_covariates
from .inference._criteria import SBMSettings, SelectedSBM
from .inference._description import select_by_description
from .inference._modules import select_modules
from .inference._selection import select_by_likelihood
from .likelihoods._graph import SBMGraph
from .likelihoods._residuals import excess_kurtosis, overdispersion
from .search._partition import Partition


def fit_block_model(
    graph: GraphData,
    distribution: str,
    degree_corrected: bool,
    covariates: list[str],
    settings: SBMSettings,
    correlations: bool,
) -> tuple[FittedBlockModel, SelectedSBM]:
    """Choose the blocks, and return their model and the record of the choice.

    `correlations` says whether the input had the diagonal of a correlation matrix.
    """
    network = SBMGraph.from_graph(graph, distribution, degree_corrected)
    effects = average = excess = kurtosis = None
    if covariates:
        selection, effects = select_with_covariates(
            graph, network, covariates, settings
        )
    elif settings.criterion == "mdl":
        selection = select_by_description(network, settings)
    elif settings.may_factor:
        weights, (i, j) = graph._csr.to_scipy().toarray(), graph.unobserved.T
        weights[i, j] = weights[j, i] = np.nan
        selection = select_modules(weights, network, settings, correlations)
    else:
        selection = select_by_likelihood(network, settings)
    model = FittedBlockModel.from_fit(graph, network, selection.fit)
    if len(graph.unobserved) and not (covariates or network.distribution.signed):
        best = Partition(network, selection.labels, law=selection.fit.law)
        average = PartitionAverage(
            best, settings.limits.most, child_seed(settings.seed, 2)
        )
    labels = selection.labels
    if distribution == "poisson" and effects is not None:
        excess = effects.overdispersion
    elif distribution == "poisson":
        excess = overdispersion(network, labels, model.rates)
    elif distribution == "negative_binomial":
        excess = overdispersion(network, labels, model.rates, model.dispersion)
    elif distribution == "gaussian" and selection.criterion != "wishart":
        kurtosis = excess_kurtosis(network, labels, model.rates)
    elif distribution == "lognormal":
        kurtosis = excess_kurtosis(network, labels, model.mean_marks)
    model = replace(model, effects=effects, average=average)
    return replace(model, overdispersion=excess, kurtosis=kurtosis), selection


def warn_about(
    model: FittedBlockModel, selection: SelectedSBM, settings: SBMSettings, capped: bool
) -> None:
    """Warn of a fit's faults. It is `capped` if the most blocks are not the user's."""
    if not selection.fit.converged:
        message = (
            f"EM did not converge in max_iter={settings.stopping.max_iter} sweeps, so "
            "memberships_ and connectivity_ are approximate. Raise max_iter."
        )
        if model.effects is not None:
            message = (
                "coef_ did not converge, because the covariates separate the ties from "
                "the other pairs. Leave out the covariate that has the largest effect."
            )
        warn(message, ConvergenceWarning)
    most = settings.limits.most
    if capped and selection.fit.n_blocks == most < model.graph.n_nodes:
        warn(
            f"The search stopped at its limit of {most:,} blocks, and more might fit "
            "better. Set max_clusters to accept a coarser model, or try "
            "degree_corrected=True, which needs fewer blocks.",
            ConvergenceWarning,
        )
    has_blocks = len(model.rates) > 1 + model.graph.bipartite
    if model.overdispersion is not None and model.distribution.n_dispersions:
        if has_blocks:
            warn(
                f"Within blocks the counts vary {model.overdispersion:.3g} times as "
                "much as the negative binomial allows, so some blocks may only fit a "
                "few extreme counts. Use distribution='lognormal'.",
            )
    elif model.overdispersion is not None:
        remedy = (
            "Use distribution='negative_binomial', or 'lognormal' if most pairs have 0 "
            "and the others have counts well above 1."
        )
        if model.effects or model.degree_corrected or settings.criterion == "mdl":
            remedy = (
                "distribution='negative_binomial' allows for that, in a flat model "
                "without covariates or degree correction. 'bernoulli' ignores counts."
            )
        warn(
            f"The counts are overdispersed: within blocks they vary "
            f"{model.overdispersion:.3g} times as much as Poisson counts do, so the "
            f"model can take noise for blocks. {remedy}",
        )
    if model.kurtosis is not None and has_blocks:
        values, remedy, suffix = "log weights", "Replace", ", exponentiated"
        if model.distribution.signed:
            values, suffix = "weights", ""
            remedy = "Use 'lognormal' if no weight is negative. Otherwise replace"
        warn(
            f"The {values} have heavier tails within blocks than a Gaussian "
            f"distribution (excess kurtosis {model.kurtosis:.3g}), so some blocks may "
            f"only fit a few extreme weights. {remedy} the weights by the normal "
            f"scores of their ranks{suffix}.",
        )
