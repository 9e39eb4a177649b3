"""From what users pass as ``model`` to a `GraphModel`."""

from typing import Any

from ._catalogue import MODELS_BY_NAME
from ._model import CustomModel, GraphModel


def as_model(model: Any, bounds: Any = None) -> GraphModel:
    """Return the model that a name, an object or a function stands for.

    Parameters
    ----------
    model : str, GraphModel or callable
        ``"erdos_renyi"``, ``"gilbert"``, ``"geometric"``, ``"barabasi_albert"``,
        ``"watts_strogatz"`` or ``"k_regular"``; a model; or a function as
        :class:`CustomModel` describes.
    bounds : (low, high) or a list of them, optional
        The range of a function's parameters, unless it has a ``bounds`` attribute.

    Returns
    -------
    GraphModel

    Examples
    --------
    >>> from skgraphstat.models import as_model
    >>> as_model("watts_strogatz")
    WattsStrogatz(n_neighbors=None)
    """
    if isinstance(model, GraphModel):
        return model
    if isinstance(model, str) and model in MODELS_BY_NAME:
        return MODELS_BY_NAME[model]
    if isinstance(model, type) or not callable(model):
        raise ValueError(
            f"model must be one of {list(MODELS_BY_NAME)}, an instance from "
            "skgraphstat.models, or a function (n_nodes, parameter, rng); got "
            f"{model!r}."
        )
    bounds = getattr(model, "bounds", None) if bounds is None else bounds
    if bounds is None:
        raise ValueError(
            "A function needs bounds for its parameter to serve as a model. Pass "
            "skgraphstat.models.CustomModel(function, bounds=(low, high))."
        )
    return CustomModel(model, bounds)
