"""Helpers that all plots share, for axes, colours and the escaping of users' text."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sklearn.utils.validation import check_is_fitted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette, whose colours stay apart under each common colour blindness.
PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#F0E442",
    "#000000",
)
BLUE, ORANGE = PALETTE[:2]
GREY = "#999999"
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"
# Colours repeat once the palette is used up, so line styles and markers vary too.
LINE_STYLES = ("-", "--", "-.", ":")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")

MAX_TICK_LABELS = 40
MAX_LABEL_LENGTH = 60


def get_axes(
    ax: "Axes | None", *, figsize: tuple[float, float] | None = None
) -> "Axes":
    """Return `ax`, or the axes of a new figure."""
    try:
        from matplotlib.axes import Axes
    except ImportError as error:
        raise ImportError(
            "Plotting needs matplotlib. Run `pip install matplotlib`, or install "
            'skgraphstat with its plot extra: `pip install ".[plot]"` in its folder.'
        ) from error
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(figsize=figsize, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes; got {type(ax).__name__}.")
    return ax


def check_fitted(estimator: Any, kind: type | tuple[type, ...]) -> None:
    """Refuse anything but a fitted estimator of this kind."""
    if not isinstance(estimator, kind):
        kinds = kind if isinstance(kind, tuple) else (kind,)
        wanted = " or ".join(option.__name__ for option in kinds)
        raise TypeError(
            f"This plot needs a fitted {wanted}; got {type(estimator).__name__}. For a "
            "pipeline, pass the fitted step. For a search, pass its best_estimator_."
        )
    check_is_fitted(estimator)


def colors(n_colors: int) -> list[str]:
    """Return colour-blind-safe colours, which repeat after the eighth."""
    return [PALETTE[index % len(PALETTE)] for index in range(n_colors)]


def escape(text: Any) -> str:
    """Return a label that matplotlib shows as it is, and does not take for maths."""
    from matplotlib import rcParams

    text = " ".join(str(text).split())
    if len(text) > MAX_LABEL_LENGTH:
        text = text[: MAX_LABEL_LENGTH - 1] + "…"
    if rcParams["text.usetex"]:
        return "".join(
            rf"\symbol{{{ord(c)}}}" if c in "\\{}$&#^_%~" else c for c in text
        )
    # A legend leaves out labels that start with an underscore.
    return " " * text.startswith("_") + text.replace("$", r"\$")


def set_tick_labels(axis: Any, labels: Iterable[Any], rotation: float = 0) -> None:
    """Label the positions 0, 1, ... of an axis, skipping some if there are many."""
    labels = list(labels)
    shown = range(0, len(labels), max(math.ceil(len(labels) / MAX_TICK_LABELS), 1))
    style: dict[str, Any] = {"rotation": rotation}
    if 0 < rotation < 90:
        style |= {"horizontalalignment": "right", "rotation_mode": "anchor"}
    axis.set_ticks(list(shown), [escape(labels[i]) for i in shown], **style)
