"""Plots of spectral densities, model fits and tests."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from .._base import check_number
from ..spectral import (
    GraphParameterEstimator,
    JSBootstrapTest,
    SpectralAssociationTest,
    SpectralDensity,
    SpectralModelSelector,
)
from ._common import (
    BLUE,
    GREY,
    LINE_STYLES,
    ORANGE,
    PALETTE,
    check_fitted,
    colors,
    escape,
    get_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MODELS = {
    "erdos_renyi": ("Erdős-Rényi", "Number of edges"),
    "gilbert": ("Gilbert", "Edge probability"),
    "geometric": ("Geometric", "Radius"),
    "barabasi_albert": ("Barabási-Albert", "Scaling exponent"),
    "watts_strogatz": ("Watts-Strogatz", "Rewiring probability"),
    "k_regular": ("k-regular", "Degree"),
}
# A few huge eigenvalues would squeeze all the others into a spike. So if this share of
# the mass lies in less than a quarter of the grid, the plot shows only that part.
BULK = 0.98
# Heavy-tailed weights leave a spike even then. If that part of the axis is this many
# times the interquartile range, nonlinear axes show the peak and the tails together.
HEAVY_TAILS = 8


def plot_spectral_density(
    estimator: SpectralDensity | JSBootstrapTest | SpectralAssociationTest,
    *,
    level: float = 0.95,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the mean spectral density, or each group's with a confidence band.

    For a score, it plots the fitted densities at one standard deviation below and above
    the mean score, with bands from the slope's standard error.

    Where a few far eigenvalues would squeeze the rest, the view is cut to the central
    98% of the mass; ``ax.autoscale()`` shows everything. Heavy tails, as in weighted
    connectomes, get an inverse hyperbolic sine scale of eigenvalues and a square-root
    scale of density. The axes say which was done.

    Parameters
    ----------
    estimator : fitted SpectralDensity, JSBootstrapTest or SpectralAssociationTest
    level : float, default=0.95
        The confidence level, at each point, of the band around a group's mean.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SpectralDensity
    >>> from skgraphstat.plotting import plot_spectral_density
    >>> density = SpectralDensity().fit(nx.karate_club_graph())
    >>> plot_spectral_density(density).get_ylabel()
    'Spectral density'
    """
    check_fitted(estimator, (SpectralDensity, JSBootstrapTest, SpectralAssociationTest))
    check_number("level", level, 0, 1, strict=True)
    ax, grid = get_axes(ax), estimator.grid_
    if isinstance(estimator, SpectralDensity):
        densities = estimator.density_[None]
        ax.plot(grid, densities[0], color=colors(len(ax.lines) + 1)[-1])
    else:
        densities, errors, names = _compared_densities(estimator)
        margins = ndtri((1 + level) / 2) * errors
        lines = _draw_lines(ax, grid, densities, names)
        for line, mean, margin in zip(lines, densities, margins, strict=True):
            low, high = np.maximum(mean - margin, 0), mean + margin
            ax.fill_between(grid, low, high, color=line.get_color(), alpha=0.25, lw=0)
        ax.legend(title=f"Mean and {100 * level:g}% band", frameon=False)
    _frame_densities(ax, grid, densities, estimator.matrix, estimator.scale)
    return ax


def _compared_densities(
    test: JSBootstrapTest | SpectralAssociationTest,
) -> tuple[np.ndarray, np.ndarray, Iterable[Any]]:
    """Return the densities that a test compares, their standard errors and names."""
    if isinstance(test, JSBootstrapTest):
        return test.densities_, test.density_stderr_, test.classes_
    steps = np.array([[-1], [1]]) * test._score_deviation
    densities = np.maximum(test.density_ + steps * test.slope_, 0)
    return densities, abs(steps) * test.slope_stderr_, ["Score -1 SD", "Score +1 SD"]


def plot_model_densities(
    selector: SpectralModelSelector, *, ax: "Axes | None" = None
) -> "Axes":
    """Plot the observed spectral density against each fitted candidate's, best first.

    Parameters
    ----------
    selector : fitted SpectralModelSelector
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SpectralModelSelector
    >>> from skgraphstat.plotting import plot_model_densities
    >>> selector = SpectralModelSelector(["gilbert"], random_state=0)
    >>> ax = plot_model_densities(selector.fit(nx.karate_club_graph()))
    >>> ax.get_legend().get_texts()[0].get_text()
    'Observed'
    """
    check_fitted(selector, SpectralModelSelector)
    ax, table = get_axes(ax), selector.densities()
    grid, densities = table.index.to_numpy(), table.to_numpy().T
    ax.fill_between(grid, densities[0], color=GREY, alpha=0.5, lw=0, label="Observed")
    names = [
        f"{MODELS.get(name, [name])[0]} (KL {selector.results_.loc[name, 'kl']:.2g})"
        for name in table.columns[1:]
    ]
    _draw_lines(ax, grid, densities[1:], names)[0].set(linewidth=2.5, zorder=3)
    ax.legend(frameon=False)
    _frame_densities(ax, grid, densities, selector.matrix, "auto")
    return ax


def plot_kl_profile(
    estimator: GraphParameterEstimator,
    *,
    parameters: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot the KL divergence of the graphs from a model, against its parameter.

    Parameters
    ----------
    estimator : fitted GraphParameterEstimator
        Its model must have one parameter.
    parameters : array-like, optional
        The values to try; by default some around the estimate.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import GraphParameterEstimator
    >>> from skgraphstat.plotting import plot_kl_profile
    >>> estimator = GraphParameterEstimator("gilbert", random_state=0)
    >>> plot_kl_profile(estimator.fit(nx.karate_club_graph())).get_xlabel()
    'Edge probability'
    """
    check_fitted(estimator, GraphParameterEstimator)
    if np.ndim(estimator.parameter_):
        raise ValueError(
            "This plot is for models with one parameter. For a table of several, use "
            "estimator.kl_profile(parameters)."
        )
    ax = get_axes(ax)
    profile = estimator.kl_profile(parameters).sort_values("parameter")
    ax.plot(profile["parameter"], profile["kl"], "o-", color=BLUE, markersize=4)
    label = f"Estimate: {estimator.parameter_:.4g}"
    ax.axvline(estimator.parameter_, color=ORANGE, linestyle="--", label=label)
    name = estimator.model_.name
    ax.set_xlabel(MODELS[name][1] if name in MODELS else f"Parameter of {escape(name)}")
    ax.set_ylabel("KL divergence from the model (nats)")
    ax.legend(frameon=False)
    return ax


def plot_null_distribution(
    test: JSBootstrapTest | SpectralAssociationTest, *, ax: "Axes | None" = None
) -> "Axes":
    """Plot a test's statistic against its resampled values under the null hypothesis.

    Parameters
    ----------
    test : fitted JSBootstrapTest or SpectralAssociationTest
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import JSBootstrapTest
    >>> from skgraphstat.plotting import plot_null_distribution
    >>> graphs = [nx.gnp_random_graph(30, 0.3, seed) for seed in range(10)]
    >>> test = JSBootstrapTest(random_state=0).fit(graphs, [0, 1] * 5)
    >>> plot_null_distribution(test).get_ylabel()
    'Resamples'
    """
    check_fitted(test, (JSBootstrapTest, SpectralAssociationTest))
    ax = get_axes(ax)
    null, observed = test.null_distribution_, test.statistic_
    null = null[np.isfinite(null)]
    bins: Any = 40
    # A statistic far beyond the resamples would leave them all in one bar.
    if (
        len(null)
        and null.min() > 0
        and max(observed, null.max()) > 20 * np.median(null)
    ):
        ax.set_xscale("log")
        bins = np.geomspace(0.999 * null.min(), 1.001 * null.max(), bins)
    ax.hist(null, bins, color=GREY, label="Under the null hypothesis")
    label = f"Observed: {observed:.3g} (p = {test.pvalue_:.3g})"
    if np.isfinite(observed):
        ax.axvline(observed, ymax=0.8, color=ORANGE, linewidth=2, label=label)
    else:
        ax.plot([], [], " ", label=label)
    ax.set_xlabel(_statistic_label(test))
    ax.set_ylabel("Resamples")
    ax.margins(y=0.3)  # room for the legend
    ax.legend(frameon=False, loc="upper right")
    return ax


def _statistic_label(test: JSBootstrapTest | SpectralAssociationTest) -> str:
    if test.statistic == "combined":
        return "Combined statistic"
    is_js = test.statistic == "js"
    if isinstance(test, SpectralAssociationTest) or test._study.by_regression:
        return f"Standardized effect on the {'density' if is_js else 'entropy'}"
    name = "JS divergence" if is_js else "difference in entropy"
    return f"Studentized {name}" if test.studentize else name[0].upper() + name[1:]


def _draw_lines(
    ax: "Axes", grid: np.ndarray, densities: np.ndarray, names: Iterable[Any]
) -> list[Any]:
    lines = []
    rows = zip(densities, names, colors(len(densities)), strict=True)
    for index, (density, name, color) in enumerate(rows):
        style = LINE_STYLES[index // len(PALETTE) % len(LINE_STYLES)]
        lines += ax.plot(grid, density, style, color=color, label=escape(name))
    return lines


def _frame_densities(
    ax: "Axes", grid: np.ndarray, densities: np.ndarray, matrix: str, scale: str | None
) -> None:
    """Label the axes, and keep far eigenvalues from squeezing the bulk."""
    if matrix == "adjacency":
        label = r"Eigenvalue / $\sqrt{n}$" if scale else "Eigenvalue"
    else:
        label = f"Eigenvalue of the {matrix.replace('_', ' ').replace('lap', 'Lap')}"
    ylabel = "Spectral density"
    inside, outside = _central_range(grid, densities, BULK)
    lower, upper = _central_range(grid, densities, 0.5)
    if outside - inside > HEAVY_TAILS * (upper - lower) or ax.get_xscale() == "asinh":
        ax.set_xscale("asinh", linear_width=upper - lower)
        # matplotlib's own ticks would overlap where the scale is linear.
        powers = 10.0 ** (np.ceil(np.log10(upper - lower)) + np.arange(8))
        ax.set_xticks([*-powers[::-1], 0, *powers])
        ax.set_yscale("function", functions=(_signed_root, _signed_square))
        ax.set_xlim(grid[0], grid[-1])
        label, ylabel = f"{label} (asinh scale)", f"{ylabel} (square-root scale)"
    elif 4 * (outside - inside) < np.ptp(grid):
        margin = (outside - inside) / 10
        ax.set_xlim(inside - margin, outside + margin)
        label += f" (central {BULK:.0%})"
    ax.set(xlabel=label, ylabel=ylabel)
    ax.set_ylim(bottom=0, auto=True)


def _central_range(
    grid: np.ndarray, densities: np.ndarray, share: float
) -> tuple[float, float]:
    """Return an interval that holds this central share of each density's mass."""
    mass = np.cumsum(densities, axis=1) / densities.sum(axis=1, keepdims=True)
    first = (mass > (1 - share) / 2).argmax(axis=1).min()
    last = (mass >= (1 + share) / 2).argmax(axis=1).max()
    return grid[max(first - 1, 0)], grid[max(last, 1)]


def _signed_root(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.sqrt(np.abs(values))


def _signed_square(values: np.ndarray) -> np.ndarray:
    return values * np.abs(values)
