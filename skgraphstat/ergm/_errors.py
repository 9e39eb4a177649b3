"""The ways in which a model can fail to have an estimate."""

import numpy as np

from ._model import BoundERGM
from .formula._arguments import abridged


class DegeneracyError(ValueError):
    """The model puts its weight on graphs that are nothing like the observed one.

    Examples
    --------
    >>> from skgraphstat.ergm import DegeneracyError
    >>> issubclass(DegeneracyError, ValueError)
    True
    """


class SeparationError(ValueError):
    """The likelihood increases without bound along a combination of coefficients."""

    direction: np.ndarray  # scaled so that one tie moves the log-odds by at most 1


def degeneracy(model: BoundERGM, *, elsewhere: bool = False) -> DegeneracyError:
    """Name the terms that most likely make the model degenerate, and their remedy.

    With `elsewhere`, the chains stayed near the observed graph, but should not have.
    """
    suspects = {term.term_name: term.safer for term in model.terms if term.safer}
    if suspects:
        cause = f"Ties reinforce each other through {' and '.join(suspects)}."
        swaps = [f"{old} with {new}(0.25, fixed=TRUE)" for old, new in suspects.items()]
        remedy = f"Replace {' and '.join(swaps)}, whose effect levels off."
    else:
        names = model.names[model.is_dependent | ~model.is_dependent.any()]
        cause = f"The cause is among the terms {abridged(names)}."
        remedy = "Use smaller fixed decays, or add attributes that explain the ties."
    finding = "the graphs that it generates are"
    if elsewhere:
        finding = "it has a second phase, whose graphs are"
    return DegeneracyError(
        f"The model is degenerate: {finding} far from the observed one. "
        f"{cause} {remedy}"
    )


def unreached_targets(model: BoundERGM) -> DegeneracyError:
    """Say that no coefficients were found whose mean statistics are the targets."""
    where = " under the constraints" if model.network.space.is_constrained else ""
    message = (
        f"The targets for {abridged(model.names[~model.is_offset])} were not reached. "
        f"Check that a graph on these nodes can have all of target_stats{where}."
    )
    if model.is_dependent.any():
        message += f" If it can, the fault is the model's. {degeneracy(model)}"
    return DegeneracyError(message)


def separation(names: np.ndarray, direction: np.ndarray) -> SeparationError:
    error = SeparationError(
        f"No finite estimate exists: a combination of {abridged(names)} is as extreme "
        "as it can be, so it separates the ties from the other pairs. Drop one of "
        "these terms, merge rare levels or change the reference level, or use "
        "method='mple' with a ridge penalty alpha."
    )
    error.direction = direction
    return error


def collinearity(names: np.ndarray) -> ValueError:
    if len(names) == 1:
        return ValueError(
            f"No tie changes the statistic {names[0]!r} on this graph, so its "
            "coefficient cannot be estimated. Drop the term."
        )
    return ValueError(
        f"The statistics {abridged(names)} are collinear on this graph, so their "
        "coefficients cannot be told apart. Drop one of them."
    )


def involved(direction: np.ndarray) -> np.ndarray:
    """Return which entries of a direction, in comparable units, are not negligible."""
    return np.abs(direction) > 1e-3 * np.abs(direction).max()
