"""The tables that `EdgeTest` reports."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._stats._design import StudyDesign
from .._stats._monte_carlo import monte_carlo_pvalues
from ._aligned import NodePairs
from ._linear_model import EdgeFits, pvalues_and_margins


def edge_results(
    pairs: NodePairs,
    fits: EdgeFits,
    design: StudyDesign,
    confidence_level: float,
    equal_var: bool,
) -> dict[str, np.ndarray | pd.Index]:
    """Return the columns of the edges' table that need no resampling."""
    pvalues, margins = pvalues_and_margins(fits, design, confidence_level, equal_var)
    estimates = {
        "effect": fits.effect,
        "lower": fits.effect - margins,
        "upper": fits.effect + margins,
        "stderr": fits.stderr,
        "robust_stderr": fits.robust_stderr,
    }
    if design.classes is None or len(design.classes) == 2:
        suffixes = [""]
        statistics = np.copysign(np.sqrt(fits.f_statistic), fits.effect[:, 0])
    else:
        suffixes = [f"_{label}" for label in design.classes[1:]]
        statistics = fits.f_statistic
    return {
        "source": pairs.nodes[pairs.ends[:, 0]],
        "target": pairs.nodes[pairs.ends[:, 1]],
        **{
            name + suffix: values[:, column]
            for column, suffix in enumerate(suffixes)
            for name, values in estimates.items()
        },
        "statistic": statistics,
        "pvalue": pvalues,
    }


def node_results(
    pairs: NodePairs,
    partial_r2: np.ndarray,
    significant: np.ndarray,
    nulls: list[np.ndarray],
) -> pd.DataFrame:
    """Test each node's sum of partial R squared, against each of these null sums.

    Nodes differ in their number of edges and in how these are correlated, so the sums
    are standardised before their maximum is taken. The data count as one resample in
    that too, which keeps the test exact.
    """

    def totals(values: np.ndarray) -> np.ndarray:
        return np.bincount(pairs.ends.ravel(), np.repeat(values, 2), len(pairs.nodes))

    observed, n_edges = totals(partial_r2), totals(np.ones(len(partial_r2)))
    pvalues, adjusted = [], []
    for null in nulls:
        table = np.column_stack([observed, null])
        pvalues.append((table >= observed[:, None]).mean(axis=1))
        table -= table.mean(axis=1, keepdims=True)
        # The floor keeps a node whose sum varies by rounding alone out of the maximum.
        table /= np.maximum(table.std(axis=1), 1e-3 * observed + 1e-9)[:, None]
        adjusted.append(monte_carlo_pvalues(table[:, 0], table[:, 1:].max(axis=0)))
    columns = {
        "n_edges": n_edges.astype(int),
        "n_significant": totals(significant).astype(int),
        "statistic": observed / np.maximum(n_edges, 1),
        "pvalue": np.max(pvalues, axis=0),
        "adjusted_pvalue": np.max(pvalues + adjusted, axis=0),
    }
    return pd.DataFrame(columns, index=pairs.nodes)


def component_results(
    pairs: NodePairs, included: np.ndarray, adjusted: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame]:
    """Return each edge's component, or -1, and the components, largest first."""
    ends, shape = pairs.ends[included], (len(pairs.nodes),) * 2
    matrix = sparse.csr_matrix((np.ones(len(ends)), tuple(ends.T)), shape=shape)
    node_labels = connected_components(matrix, directed=False)[1]
    labels = node_labels[ends[:, 0]]
    sizes = np.bincount(labels, minlength=node_labels.max() + 1)
    order = np.argsort(-sizes, kind="stable")
    components = np.full(len(included), -1)
    components[included] = np.argsort(order)[labels]

    smallest = np.ones(len(sizes))
    np.minimum.at(smallest, labels, adjusted[included])
    order = order[: np.count_nonzero(sizes)]
    counts = np.bincount(node_labels)
    members = np.split(np.argsort(node_labels, kind="stable"), counts.cumsum())
    columns = {
        "n_edges": sizes[order],
        "n_nodes": counts[order],
        "adjusted_pvalue": smallest[order],
        "nodes": [pairs.nodes[members[label]].tolist() for label in order],
    }
    return components, pd.DataFrame(columns).rename_axis("component")
