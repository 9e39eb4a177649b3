"""Check `SBMClusterer`'s parameters, alone, together and against the graph."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg
from sklearn.utils import check_array

from .._base import _binarize, check_graph, check_number, check_option
from .._runtime import as_seed
from ..graph import GraphData
from .inference._criteria import SBMSettings
from .inference._memberships import EMStopping
from .likelihoods._distributions import DISTRIBUTIONS
from .search._limits import BlockLimits

# The results have matrices with an entry for each two blocks, of 200 MB at this size.
MAX_BLOCKS = 5000
# Criteria other than the description length copy such matrices at every step.
MAX_DENSE_BLOCKS = 1000
# The limit on nodes times blocks, at which the memberships take 4 GB.
MAX_MEMBERSHIPS = 2**29
MAX_RESTARTS = 10_000
# Graphs with more edges, or a lower density, get one restart by default, because their
# local optima differ less for the time that a restart takes. So does the description
# length.
RESTART_EDGES, RESTART_DENSITY = 20_000, 0.01
# A matrix without negative weights may hold correlations if this share is positive.
LEAST_FULL = 0.95
# The distributions that have a description length, covariates and belief propagation.
SIMPLE = "bernoulli", "poisson"


def check_parameters(sbm: Any) -> None:
    """Refuse a parameter of the estimator `sbm` that is invalid by itself."""
    if isinstance(sbm.n_clusters, tuple | list) and len(sbm.n_clusters) == 2:
        for number in sbm.n_clusters:
            check_number("Each of n_clusters", number, 1, MAX_BLOCKS, integer=True)
    else:
        check_number(
            "n_clusters", sbm.n_clusters, 1, MAX_BLOCKS, integer=True, also=[None]
        )
    check_number(
        "max_clusters", sbm.max_clusters, 1, MAX_BLOCKS, integer=True, also=[None]
    )
    check_number("min_clusters", sbm.min_clusters, 1, MAX_BLOCKS, integer=True)
    if sbm.min_clusters > (sbm.max_clusters or MAX_BLOCKS):
        raise ValueError(
            f"min_clusters={sbm.min_clusters} is above "
            f"max_clusters={sbm.max_clusters}. Lower min_clusters, or raise "
            "max_clusters."
        )
    check_option("criterion", sbm.criterion, ["auto", "icl", "mdl", "bic", "aic"])
    check_option("degree_corrected", sbm.degree_corrected, [False, True])
    check_option("hierarchical", sbm.hierarchical, [False, True])
    check_option("distribution", sbm.distribution, list(DISTRIBUTIONS))
    check_number("n_init", sbm.n_init, 1, MAX_RESTARTS, integer=True, also=["auto"])
    check_number("max_iter", sbm.max_iter, 1, integer=True)
    check_number("tol", sbm.tol, 0)
    covariate_names(sbm)


def covariate_names(sbm: Any) -> list[str]:
    names = [sbm.covariates] if isinstance(sbm.covariates, str) else sbm.covariates
    if names is None:
        return []
    if not isinstance(names, list | tuple) or not all(
        isinstance(n, str) for n in names
    ):
        raise ValueError(
            "covariates must be a list of names in the graph's pair_data; got "
            f"{type(names).__name__}. Attach the matrices with as_graph(G, "
            "pair_data={'distance': matrix}), and pass covariates=['distance']."
        )
    return list(names)


def has_correlation_diagonal(sbm: Any, X: Any) -> bool:
    """Return whether `X` is a multiple of a correlation matrix, diagonal included."""
    if sbm.distribution != "gaussian" or not isinstance(X, np.ndarray | pd.DataFrame):
        return False
    matrix = np.asarray(X)
    if matrix.dtype.kind != "f" or matrix.shape != (len(matrix),) * 2:
        return False
    if len(matrix) < 2 or not (np.isfinite(matrix).all() and matrix[0, 0] > 0):
        return False
    matrix = matrix / matrix[0, 0]
    if not (np.allclose(matrix.diagonal(), 1) and np.allclose(matrix, matrix.T)):
        return False
    # Rounding to two decimals can make an eigenvalue about this negative.
    return bool(linalg.eigvalsh(matrix)[0] > -0.01 * len(matrix) ** 0.5)


def read_graph_for(sbm: Any, X: Any) -> GraphData:
    """Convert `X`, and refuse it if the estimator's distribution cannot give it."""
    if isinstance(X, np.ndarray) and X.ndim == 2:
        # Raise scikit-learn's usual errors for a table that is not a graph. In a square
        # matrix NaN marks an unobserved pair.
        check_array(np.asarray(X), ensure_all_finite=len(X) != X.shape[1])
    graph = check_graph(
        X,
        weight=sbm.weight,
        allow_directed=True,
        allow_unobserved=True,
        allow_bipartite=True,
    )
    if sbm.distribution == "bernoulli" and graph.weighted:
        try:
            graph = _binarize(graph, "The graph")
        except ValueError as error:
            remedy = "To model the weights, use distribution='gaussian'."
            raise ValueError(f"{error} {remedy}") from None
    DISTRIBUTIONS[sbm.distribution].check(graph._csr.weights)
    if graph.modes is not None and graph.directed:
        raise ValueError(
            "A two-mode graph cannot also be directed in a block model. Drop the "
            "directions with as_graph(G, directed=False)."
        )
    if graph.modes is not None and np.ptp(graph.modes) == 0:
        raise ValueError("One mode of the graph has no nodes. Give rows and columns.")
    return graph


def settings_for(sbm: Any, graph: GraphData) -> SBMSettings:
    """Resolve the automatic choices, and refuse options that do not go together."""
    automatic, simple = sbm.criterion == "auto", sbm.distribution in SIMPLE
    facts = {
        f"distribution={sbm.distribution!r}": not simple,
        "covariates": bool(covariate_names(sbm)),
        "unobserved pairs (NaN)": len(graph.unobserved) > 0,
    }
    undescribed = [fact for fact, holds in facts.items() if holds]
    criterion = sbm.criterion
    if automatic:
        described = sbm.hierarchical or (sbm.degree_corrected and not undescribed)
        criterion = "mdl" if described else "icl"

    chosen = f"criterion={criterion!r}"
    if sbm.hierarchical and criterion != "mdl":
        _refuse("hierarchical=True", chosen, "Use criterion='mdl'.")
    if criterion == "mdl" and undescribed:
        option = "hierarchical=True" if sbm.hierarchical else chosen
        _refuse(option, undescribed[0], f"Leave out {option}, to choose by ICL.")
    distribution = f"distribution={sbm.distribution!r}"
    if sbm.degree_corrected and not DISTRIBUTIONS[sbm.distribution].correctable:
        _refuse(
            "degree_corrected=True", distribution, "Use 'lognormal', or no correction."
        )
    if facts["covariates"]:
        if not simple:
            _refuse("covariates", distribution, "Use 'bernoulli' or 'poisson'.")
        if sbm.degree_corrected:
            _refuse("covariates", "degree_corrected=True", "Leave out one of them.")
        if criterion != "icl":
            _refuse("covariates", chosen, "Use criterion='icl'.")

    limits = _limits(sbm, graph, MAX_BLOCKS if criterion == "mdl" else MAX_DENSE_BLOCKS)
    small = RESTART_DENSITY * graph.n_nodes**2 / 2 <= graph.n_edges <= RESTART_EDGES
    restarts = 2 if small and criterion != "mdl" else 1
    plain = not (undescribed or graph.bipartite or sbm.hierarchical)
    return SBMSettings(
        limits,
        criterion,
        may_propagate=automatic and plain and limits.most > 1,
        may_factor=automatic and sbm.distribution == "gaussian" and _is_full(graph),
        nested=bool(sbm.hierarchical),
        n_init=restarts if sbm.n_init == "auto" else int(sbm.n_init),
        stopping=EMStopping(int(sbm.max_iter), float(sbm.tol)),
        seed=as_seed(sbm.random_state),
        n_jobs=sbm.n_jobs,
        verbose=sbm.verbose,
    )


def _is_full(graph: GraphData) -> bool:
    """Return whether the graph is symmetric, and any zeros may be due to rounding."""
    if graph.directed or graph.bipartite or graph.n_nodes < 3:
        return False
    n_pairs = graph.n_nodes * (graph.n_nodes - 1) // 2
    if graph._csr.weights.min(initial=0) < 0:
        return 2 * graph.n_edges > n_pairs
    return graph.n_edges > max(
        LEAST_FULL * n_pairs - len(graph.unobserved), n_pairs / 2
    )


def _refuse(option: str, other: str, remedy: str) -> None:
    raise ValueError(f"SBMClusterer does not support {option} with {other}. {remedy}")


def _limits(sbm: Any, graph: GraphData, most_blocks: int) -> BlockLimits:
    n_modes, by_mode, exact = 1 + graph.bipartite, None, sbm.n_clusters
    if isinstance(exact, tuple | list):
        if graph.modes is None:
            raise ValueError(
                f"n_clusters={exact} gives blocks of rows and of columns, but the "
                "graph has one mode. Pass one number, or "
                "as_graph(table, bipartite=True)."
            )
        by_mode, sizes = tuple(map(int, exact)), np.bincount(graph.modes)
        if (sizes < by_mode).any():
            raise ValueError(
                f"n_clusters={exact}, but the graph has {sizes[0]:,} rows and "
                f"{sizes[1]:,} columns. Ask for fewer."
            )
        exact = sum(by_mode)
    limit = min(graph.n_nodes, most_blocks, MAX_MEMBERSHIPS // graph.n_nodes)
    name = "min_clusters" if exact is None else "n_clusters"
    fewest = int(exact or max(sbm.min_clusters, n_modes))
    if fewest > limit:
        raise ValueError(
            f"{name}={getattr(sbm, name)}, but a graph of n_samples={graph.n_nodes:,} "
            f"nodes can be fitted with at most {limit:,} blocks. Ask for fewer"
            + (", or use criterion='mdl'." if limit == MAX_DENSE_BLOCKS else ".")
        )
    most = int(exact or min(sbm.max_clusters or limit, limit))
    if most < n_modes:
        raise ValueError(
            "A two-mode graph has at least two blocks, one of rows and one of columns. "
            "n_clusters and max_clusters count both kinds; n_clusters may be a pair."
        )
    return BlockLimits(fewest, most, by_mode)
