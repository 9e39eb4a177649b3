"""Figures of a fitted exponential random graph model."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..ergm import LogisticERGM
from ..ergm.diagnostics._comparison import (
    estimates_by_model,
    merged_terms,
    named_fits,
)
from ._common import (
    BLUE,
    GREY,
    MARKERS,
    ORANGE,
    check_fitted,
    colors,
    escape,
    get_axes,
    set_tick_labels,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_ergm_coefficients", "plot_ergm_goodness_of_fit", "plot_ergm_traces"]

_AXIS_LABELS = {
    "degree": ("Degree", "Nodes"),
    "idegree": ("In-degree", "Nodes"),
    "odegree": ("Out-degree", "Nodes"),
    "esp": ("Shared partners", "Ties"),
    "dsp": ("Shared partners", "Pairs"),
    "triadcensus": ("Type of triad", "Triads"),
    "distance": ("Geodesic distance", "Pairs"),
}
_AXIS_LABELS |= {
    f"b{mode}{name}": (
        _AXIS_LABELS[name][0],
        f"{_AXIS_LABELS[name][1]} of the {ordinal} mode",
    )
    for mode, ordinal in ((1, "first"), (2, "second"))
    for name in ("degree", "idegree", "odegree", "dsp")
}
_BAND = 0.7  # the share of a row over which several models are spread
_MAX_MARKERS = 60  # values of a distribution that can each have one
_TRACE_POINTS = 500  # of each chain
_LANE = 8  # standard deviations between the traces of two statistics


def plot_ergm_coefficients(
    estimator: Any,
    *,
    level: float = 0.95,
    marginal_effects: bool = False,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot each coefficient with its confidence interval, for one fit or several.

    A fixed coefficient is hollow, and an infinite one is an arrow at the margin.

    Parameters
    ----------
    estimator : LogisticERGM or TemporalERGM, or a dict or list of them
        The fitted models. A dict's keys name them in the legend.
    level : float, default=0.95
        The coverage of the intervals.
    marginal_effects : bool, default=False
        Whether to draw average marginal effects in place of the coefficients.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import LogisticERGM
    >>> from skgraphstat.plotting import plot_ergm_coefficients
    >>> model = LogisticERGM('edges + nodematch("club")').fit(nx.karate_club_graph())
    >>> plot_ergm_coefficients(model).get_xlabel()
    'Estimate, with its 95% interval'
    """
    is_several = isinstance(estimator, Mapping | list | tuple)
    if not is_several:
        check_fitted(estimator, LogisticERGM)
    fits = named_fits(estimator if is_several else [estimator])
    table = estimates_by_model(fits, marginal_effects, level)
    # A term has one row, about which the models that have it are spread.
    terms = merged_terms(table.index)
    rows = terms.get_indexer(table.index.droplevel("model"))
    places = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    offsets = (places - (np.bincount(rows)[rows] - 1) / 2) * _BAND / len(fits)
    table["row"] = rows + offsets
    ax = get_axes(ax, figsize=_rows_figure(len(terms) * (1 + len(fits)) // 2))
    ax.axvline(0, color=GREY, linewidth=1)
    styles = zip(colors(len(fits)), cycle(MARKERS))
    for name, (color, marker) in zip(fits, styles, strict=True):
        _draw_estimates(ax, table.loc[[name]], escape(name), color, marker)
    _label_rows(ax, terms.get_level_values(0))
    quantity = "Average marginal effect" if marginal_effects else "Estimate"
    ax.set_xlabel(f"{quantity}, with its {100 * level:g}% interval")
    if is_several:
        above: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1)}
        ax.legend(ncols=min(len(fits), 3), frameon=False, **above)
    return ax


def _draw_estimates(
    ax: "Axes", table: pd.DataFrame, label: str, color: str, marker: str
) -> None:
    rows, values = table["row"].to_numpy(), table["estimate"].to_numpy()
    estimated = table["stderr"].to_numpy() > 0
    fixed = ~estimated & np.isfinite(values)
    ax.hlines(rows, table["lower"], table["upper"], color=color, linewidth=2)
    ax.plot(values[estimated], rows[estimated], marker, color=color, label=label)
    ax.plot(values[fixed], rows[fixed], marker, color=color, markerfacecolor="white")
    for value, margin, arrow in ((-np.inf, 0.015, "<"), (np.inf, 0.985, ">")):
        if len(beyond := rows[values == value]):
            place = np.full(len(beyond), margin)
            style: dict[str, Any] = {"transform": ax.get_yaxis_transform()}
            ax.plot(place, beyond, arrow, color=color, **style)


def plot_ergm_goodness_of_fit(
    estimator: LogisticERGM | pd.DataFrame,
    statistic: str | None = None,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plot a distribution of the observed graph against that of simulated graphs.

    Parameters
    ----------
    estimator : LogisticERGM or pandas.DataFrame
        A fitted model, or what its ``goodness_of_fit()`` returned, which lets several
        panels share one simulation.
    statistic : str, optional
        What to compare: one of the `statistics` of ``goodness_of_fit``, such as
        "degree", "esp", "dsp", "triadcensus" or "model". By default the first.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import LogisticERGM
    >>> from skgraphstat.plotting import plot_ergm_goodness_of_fit
    >>> model = LogisticERGM("edges", random_state=0).fit(nx.karate_club_graph())
    >>> plot_ergm_goodness_of_fit(model, "esp").get_xlabel()
    'Shared partners'
    """
    ax = get_axes(ax)
    if isinstance(estimator, pd.DataFrame) and "statistic" in estimator.index.names:
        table = estimator
    else:
        check_fitted(estimator, LogisticERGM)
        table = estimator.goodness_of_fit(statistics=statistic)
    choices = list(table.index.unique("statistic"))
    statistic = choices[0] if statistic is None else statistic
    if statistic not in choices:
        raise ValueError(f"statistic must be one of {choices}; got {statistic!r}.")
    part: Any = table.xs(statistic, level="statistic")
    if statistic == "model":
        _draw_model_statistics(ax, part)
    else:
        (_draw_census if statistic == "triadcensus" else _draw_distribution)(ax, part)
        ax.set(xlabel=_AXIS_LABELS[statistic][0], ylabel=_AXIS_LABELS[statistic][1])
    ax.legend(fontsize="small", loc="upper right")
    return ax


def _draw_distribution(ax: "Axes", part: pd.DataFrame) -> None:
    from matplotlib.ticker import MaxNLocator

    values = part.index.to_numpy(float)
    seen = (part[["observed", "upper"]] > 0).any(axis=1).to_numpy()
    last = values[seen & np.isfinite(values)].max(initial=1)
    part, values = part[seen | (values <= last)], values[seen | (values <= last)]
    apart = np.isinf(values)  # unreachable pairs stand to the right, on their own
    x = np.where(apart, last + max(2, last // 8), values)
    _draw_counts(ax, x, part, joined=~apart)
    ticks = MaxNLocator(7, integer=True).tick_values(x[0], last)
    ticks = [tick for tick in ticks if x[0] <= tick <= last]
    labels = [f"{tick:g}" for tick in ticks] + ["∞"] * int(apart.sum())
    ax.set_xticks([*ticks, *x[apart]], labels)


def _draw_census(ax: "Axes", part: pd.DataFrame) -> None:
    _draw_counts(ax, np.arange(len(part)), part, joined=np.zeros(len(part), dtype=bool))
    set_tick_labels(ax.xaxis, part.index, rotation=90 * (len(part) > 4))


def _draw_counts(
    ax: "Axes", x: np.ndarray, part: pd.DataFrame, joined: np.ndarray
) -> None:
    """Draw observed and simulated counts, with a line through the `joined` ones."""
    ax.vlines(
        x,
        part["lower"],
        part["upper"],
        color=BLUE,
        alpha=0.35,
        linewidth=min(7, 200 / len(x)),
        label="Simulated, central 95%",
    )
    ax.plot(x, part["median"], "_", color=BLUE, label="Simulated, median")
    observed = part["observed"].to_numpy()
    size = 4 if len(x) <= _MAX_MARKERS else 0
    style: dict[str, Any] = {"color": ORANGE, "markersize": size}
    ax.plot(x[joined], observed[joined], "o-", label="Observed", **style)
    ax.plot(x[~joined], observed[~joined], "o", color=ORANGE, markersize=4)
    heights = np.sort(np.maximum(observed, part["upper"].to_numpy()))
    top = 1.3 * max(heights[-1], 1)  # room for the legend
    # One count, such as that of unreachable pairs, may dwarf all the others.
    if heights[-1] > 3 * heights[-2:][0] or not joined.any():
        ax.set_yscale("symlog", linthresh=10)
        ax.set_ylim(-1, 10 * top)
    else:
        ax.set_ylim(top=top)
        ax.locator_params(axis="y", integer=True)


def _draw_model_statistics(ax: "Axes", part: pd.DataFrame) -> None:
    columns = part[["lower", "upper", "observed"]].sub(part["mean"], axis=0)
    lower, upper, observed = columns.div(part["std"].replace(0, 1), axis=0).to_numpy().T
    rows = np.arange(len(part))
    ax.hlines(
        rows,
        lower,
        upper,
        BLUE,
        alpha=0.35,
        linewidth=7,
        label="Simulated, central 95%",
    )
    ax.plot(observed, rows, "o", color=ORANGE, label="Observed")
    _label_rows(ax, part.index)
    ax.set_ylim(top=-0.5 - 0.25 * len(rows))  # room for the legend
    ax.set_xlabel("Standard deviations from the simulated mean")


def plot_ergm_traces(estimator: LogisticERGM, *, ax: "Axes | None" = None) -> "Axes":
    """Plot the last chains of a Monte Carlo fit, one lane for each statistic.

    Each chain has a colour. Chains that mix overlap, with no trend, around the line
    that marks the observed value.

    Parameters
    ----------
    estimator : LogisticERGM
        A model fitted by Monte Carlo maximum likelihood.
    ax : matplotlib.axes.Axes, default=None
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import LogisticERGM
    >>> from skgraphstat.plotting import plot_ergm_traces
    >>> model = LogisticERGM("edges + gwesp(0.2, fixed=TRUE)", random_state=0)
    >>> plot_ergm_traces(model.fit(nx.karate_club_graph())).get_xlabel()
    'Draw'
    """
    check_fitted(estimator, LogisticERGM)
    spreads = estimator.diagnostics()["std"].replace(0, 1).to_numpy()
    ax = get_axes(ax, figsize=_rows_figure(2 * len(spreads)))
    rows = np.arange(len(spreads))
    chains = estimator.traces_.groupby(level="chain")
    for (_, chain), color in zip(chains, colors(chains.ngroups), strict=True):
        draws = np.arange(0, len(chain), -(-len(chain) // _TRACE_POINTS))
        lanes = rows - chain.to_numpy()[draws] / spreads / _LANE
        ax.plot(draws, lanes, color=color, linewidth=0.6, alpha=0.7)
    ax.hlines(rows, 0, draws[-1], color="black", linewidth=0.8, zorder=3)
    _label_rows(ax, estimator.term_names_)
    ax.set(xlabel="Draw", ylabel="Standardised gap from the observed")
    ax.margins(x=0)
    return ax


def _rows_figure(n_rows: int) -> tuple[float, float]:
    return 7, float(np.clip(1.2 + 0.32 * n_rows, 3.6, 11))


def _label_rows(ax: "Axes", names: Any) -> None:
    set_tick_labels(ax.yaxis, names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.set_ylabel("Term")
