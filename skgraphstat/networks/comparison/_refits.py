"""Prepare a network estimator to be refitted on resampled rows."""

from typing import Any

from numpy.random import SeedSequence
from sklearn.base import clone

from .._base import NetworkEstimator

# Each task holds a few copies of the table, and every resample is a whole fit.
MAX_VARIABLES = 20_000
MAX_REFITS = 1_000_000
# One parallel task does this many resamples. More would balance the workers worse.
RESAMPLES_PER_TASK = 10


def refittable(estimator: Any, seed: SeedSequence) -> NetworkEstimator:
    """Return a copy of an estimator that is silent, serial and repeatable."""
    if not isinstance(estimator, NetworkEstimator):
        raise TypeError(
            "estimator must be a CorrelationNetwork, PartialCorrelationNetwork or "
            f"GraphicalLassoNetwork; got {type(estimator).__name__}."
        )
    given = estimator.get_params()
    if given.get("covariance") is not None:
        raise ValueError(
            "The estimator has covariance='precomputed', and resampling needs the "
            "table's rows. Pass the table, with covariance=None."
        )
    settings: dict[str, Any] = {"n_jobs": 1, "verbose": 0}
    if given.get("random_state") is None or hasattr(given["random_state"], "bytes"):
        settings["random_state"] = seed  # A generator would be shared between threads.
    shared = settings.keys() & given.keys()
    return clone(estimator).set_params(**{name: settings[name] for name in shared})
