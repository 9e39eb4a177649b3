"""Do single graphs share a model's parameter?"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._base import check_number, check_option
from ..._stats import monte_carlo_pvalue
from ..fitting._fitter import observe
from ..fitting._goodness_of_fit import refuse_plain_misfit
from ..fitting._moment_search import MomentSearch
from ..fitting._parameter_estimator import GraphParameterEstimator
from ..simulation._simulator import MAX_DRAWS, Purpose


@dataclass(frozen=True)
class ParameterTestResult:
    """The result of :func:`parameter_test`.

    Attributes
    ----------
    statistic : float
        The sum of squared, standardised differences of the estimates from their mean.
    pvalue : float
    estimates, stderr : ndarray of shape (n_graphs,) or (n_graphs, n_parameters)
        Each graph's estimate, and its standard error if all share one parameter.
    null_distribution : ndarray of shape (n_resamples,)
    """

    statistic: float
    pvalue: float
    estimates: np.ndarray = field(repr=False)
    stderr: np.ndarray = field(repr=False)
    null_distribution: np.ndarray = field(repr=False)


def parameter_test(
    graphs: Any,
    model: Any,
    *,
    n_resamples: int = 199,
    check_fit: bool = True,
    **options: Any,
) -> ParameterTestResult:
    """Test whether graphs, one from each group, share a model's parameter.

    Graphs of the same sizes are drawn at the pooled estimate, and their estimates show
    how much the observed ones should differ. That is true only if the model fits, so
    the test first checks it, as :meth:`SpectralModelSelector.goodness_of_fit` does.

    Parameters
    ----------
    graphs : collection of graphs
    model : str, GraphModel or callable
    n_resamples : int, default=199
    check_fit : bool, default=True
        Whether to refuse a model that the graphs plainly reject. Under such a model,
        the p-value means nothing.
    **options
        Parameters of :class:`GraphParameterEstimator`, such as `random_state`.

    Returns
    -------
    ParameterTestResult
        With ``statistic``, ``pvalue``, ``estimates`` and ``stderr``.

    Raises
    ------
    skgraphstat.models.IncompatibleModelError
        If the model does not fit.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import parameter_test
    >>> graphs = [nx.watts_strogatz_graph(100, 8, p, seed=0) for p in (0.05, 0.3)]
    >>> parameter_test(graphs, "watts_strogatz", random_state=0).pvalue
    0.005
    """
    check_number("n_resamples", n_resamples, 2, MAX_DRAWS, integer=True)
    check_option("check_fit", check_fit, (True, False))
    fitted = GraphParameterEstimator(model, **options).fit(graphs)
    if len(fitted._graphs) < 2:
        raise ValueError("Got one graph. Pass a list with one graph from each group.")
    if check_fit:
        observed = observe(fitted._graphs, True, fitted.n_jobs, fitted.verbose)
        searches = [MomentSearch.run(fitted._fitter.simulator, g) for g in observed]
        refuse_plain_misfit(searches, fitted.verbose)
    null = []
    for index, graph in enumerate(fitted._graphs):
        sizes = [(graph.n_nodes, graph.n_edges)] * n_resamples
        key = (Purpose.PARAMETER_TEST, index)
        null += [fitted._fitter.bootstrap(sizes, fitted._pooled, key, fitted.verbose)]
    # The table is indexed by replicate, graph and parameter. Standardising the observed
    # replicate along with the others keeps them exchangeable.
    table = np.concatenate([fitted._estimates[None], np.stack(null, axis=1)])
    precision = 1 / np.maximum(table.var(axis=0), 1e-20)
    table -= table[:, :1].copy()
    mean = (precision * table).sum(axis=1, keepdims=True) / precision.sum(axis=0)
    statistics = (precision * (table - mean) ** 2).sum(axis=(1, 2))
    return ParameterTestResult(
        float(statistics[0]),
        float(monte_carlo_pvalue(statistics[0], statistics[1:])),
        fitted.estimates_,
        np.std(null, axis=1, ddof=1).reshape(fitted.estimates_.shape),
        statistics[1:],
    )
