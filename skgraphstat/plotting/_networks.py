"""Figures of networks from tables: the search for a penalty, and edges' intervals."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from .._base import check_number
from ..networks import GraphicalLassoNetwork
from ._common import BLUE, GREY, ORANGE, check_fitted, escape, get_axes
from ._graph import STRENGTHS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LINES = 2000
MAX_LABELLED_EDGES = 60
CRITERIA = {
    "ebic": "Extended BIC",
    "mean_test_score": "Held-out log-likelihood",
    "instability": "Instability",
}


def plot_lasso_path(
    estimator: GraphicalLassoNetwork, *, ax: "Axes | None" = None
) -> "Axes":
    """Plot each edge's partial correlation as the penalty falls.

    Edges of the chosen network are coloured by sign, and the others are grey. If there
    are more than 2,000 edges, only the strongest are drawn, and the legend says so.

    Parameters
    ----------
    estimator : GraphicalLassoNetwork
        Fitted with ``alpha="ebic"``, ``"cv"`` or ``"stars"``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skgraphstat import GraphicalLassoNetwork
    >>> from skgraphstat.plotting import plot_lasso_path
    >>> net = GraphicalLassoNetwork().fit(load_diabetes().data)
    >>> plot_lasso_path(net).get_ylabel()
    'Partial correlation'
    """
    ax = _path_axes(estimator, ax)
    alphas = estimator.path_["alpha"].to_numpy()
    uppers = [
        sparse.triu(m, format="csr") for m in estimator.path_partial_correlations_
    ]
    sizes = sparse.coo_array(sum(map(abs, uppers)))
    drawn = np.argsort(-sizes.data)[:MAX_LINES]
    title = (
        f"Strongest {len(drawn):,} of {sizes.nnz:,}" if sizes.nnz > MAX_LINES else ""
    )
    if len(drawn):
        ends = sizes.row[drawn], sizes.col[drawn]
        paths = np.array([np.asarray(upper[ends]).ravel() for upper in uppers])
        signs = np.sign(estimator.partial_correlation_[ends])
        style = {"linewidth": 0.8, "alpha": min(1.0, 0.15 + 10 / np.sqrt(len(drawn)))}
        groups = [
            (0, GREY, "Left out"),
            (1, ORANGE, "Positive"),
            (-1, BLUE, "Negative"),
        ]
        for sign, color, label in groups:
            for line in ax.plot(alphas, paths[:, signs == sign], c=color, **style)[:1]:
                line.set_label(label)
    ax.set_ylabel("Partial correlation")
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.3 * (high - low))  # room for the legend
    ax.legend(title=title, loc="upper left", ncols=2, fontsize="small")
    return ax


def plot_lasso_criterion(
    estimator: GraphicalLassoNetwork, *, ax: "Axes | None" = None
) -> "Axes":
    """Plot the criterion that chose the penalty, as the penalty falls.

    Parameters
    ----------
    estimator : GraphicalLassoNetwork
        Fitted with ``alpha="ebic"``, ``"cv"`` or ``"stars"``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skgraphstat import GraphicalLassoNetwork
    >>> from skgraphstat.plotting import plot_lasso_criterion
    >>> net = GraphicalLassoNetwork().fit(load_diabetes().data)
    >>> plot_lasso_criterion(net).get_ylabel()
    'Extended BIC'
    """
    ax = _path_axes(estimator, ax)
    path = estimator.path_
    (criterion,) = CRITERIA.keys() & path.columns
    ax.plot(path["alpha"], path[criterion], marker=".", color=BLUE)
    ax.set_ylabel(CRITERIA[criterion])
    ax.legend()
    return ax


def plot_edge_intervals(
    edges: pd.DataFrame, *, max_edges: int | None = 30, ax: "Axes | None" = None
) -> "Axes":
    """Plot each edge's strength, its bootstrap interval and how often it is selected.

    Edges are in order of strength, and coloured by sign. A pair that only the resamples
    selected is grey.

    Parameters
    ----------
    edges : pandas.DataFrame
        The result of :func:`~skgraphstat.bootstrap_edges`, or some of its rows.
    max_edges : int or None, default=30
        Only this many of the first rows are drawn, which are those selected most often,
        and the title says so. None draws all. More than 60 are not labelled.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skgraphstat import CorrelationNetwork, bootstrap_edges
    >>> from skgraphstat.plotting import plot_edge_intervals
    >>> table = load_diabetes(as_frame=True).data
    >>> edges = bootstrap_edges(CorrelationNetwork(), table, n_resamples=39)
    >>> plot_edge_intervals(edges).get_xlabel()
    'Correlation'
    """
    check_number("max_edges", max_edges, 1, integer=True, also=[None])
    columns = set(edges.columns) if isinstance(edges, pd.DataFrame) else set()
    strength = next((name for name in STRENGTHS if name in columns), None)
    if not strength or {"source", "target", "frequency", "lower", "upper"} - columns:
        raise TypeError(
            "This plot needs the table that bootstrap_edges(estimator, table) returns, "
            "with all its columns."
        )
    shown = edges.iloc[:max_edges].sort_values([strength, "upper", "lower"])
    labelled = len(shown) <= MAX_LABELLED_EDGES
    ax = get_axes(ax, figsize=(6.4, 1.5 + 0.17 * len(shown) if labelled else 6))
    rows = np.arange(len(shown))
    signs = np.sign(shown[strength].to_numpy()).astype(int)
    shades = np.array([GREY, ORANGE, BLUE])[signs].tolist()
    ax.axvline(0, color="black", linewidth=0.6)
    width, size = (1.5, 16) if labelled else (0.6, 3)
    ax.hlines(rows, shown["lower"], shown["upper"], colors=shades, linewidth=width)
    ax.scatter(shown[strength], rows, c=shades, s=size, zorder=3)
    ax.set_xlabel(strength.replace("_", " ").capitalize())
    ax.set_ylim(-1, len(shown))
    if len(shown) < len(edges):
        ax.set_title(f"The first {len(shown):,} of {len(edges):,} pairs")
    if not labelled:
        ax.set(yticks=[], ylabel="Pairs, in order of strength")
        return ax
    ends = zip(shown["source"], shown["target"], strict=True)
    ax.set_yticks(rows, [f"{escape(a)} \N{EN DASH} {escape(b)}" for a, b in ends])
    right = ax.secondary_yaxis("right")
    right.set_ticks(rows, [escape(f"{share:.0%}") for share in shown["frequency"]])
    right.set_ylabel("Selected in resamples")
    for side in (ax, right):
        side.tick_params(axis="y", labelsize="small", length=0)
    return ax


def _path_axes(estimator: GraphicalLassoNetwork, ax: "Axes | None") -> "Axes":
    """Return axes with the penalty decreasing to the right, and its choice marked."""
    ax = get_axes(ax)
    check_fitted(estimator, GraphicalLassoNetwork)
    if not hasattr(estimator, "path_"):
        raise ValueError(
            "This network was fitted with a fixed alpha, so it has no path to plot. "
            "Fit it with alpha='ebic', 'cv' or 'stars'; alphas= sets the penalties."
        )
    from matplotlib import ticker

    label = f"Chosen: {estimator.alpha_:.3g}, {estimator.graph_.n_edges:,} edges"
    ax.axvline(estimator.alpha_, color="black", linestyle="--", lw=1, label=label)
    ax.set_xscale("log")
    ax.xaxis.set_inverted(True)
    alphas = estimator.path_["alpha"]
    digits = (1, 2, 5) if alphas.max() > 10 * alphas.min() else (1, 1.5, 2, 3, 5, 7)
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=digits))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    ax.set_xlabel("Penalty (alpha)")
    return ax
