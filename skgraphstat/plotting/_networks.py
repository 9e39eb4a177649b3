"""Figures of a graphical lasso's search for its penalty."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ..networks import GraphicalLassoNetwork
from ._common import BLUE, GREY, ORANGE, check_fitted, get_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_lasso_criterion", "plot_lasso_path"]

MAX_LINES = 2000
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
