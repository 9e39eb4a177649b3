"""`SpectralModelSelector`: which random graph model fits?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.exceptions import FitFailedWarning
from sklearn.utils.validation import check_is_fitted

from ..._base import GraphEstimator, check_number, check_option
from ..._runtime import RandomStateLike, as_seed, errors_about, progress, warn
from ...models import GraphModel, IncompatibleModelError, as_model
from ...models._catalogue import MODELS_BY_NAME
from ..density._grid import DensityGrid
from ..density._spectrum import Spectrum
from ..simulation._simulator import MAX_DRAWS
from ._fitter import ModelFitter, check_model_graphs, observe
from ._goodness_of_fit import goodness_of_fit
from ._moment_search import MomentSearch, ObservedGraph

# One graph cannot tell Erdős-Rényi from Gilbert, so the second stands for both.
_DEFAULT_MODELS = [name for name in MODELS_BY_NAME if name != "erdos_renyi"]
_CANNOT_PRODUCE = (ValueError, nx.NetworkXException)  # or a user's model failed


@dataclass(frozen=True)
class _CandidateFit:
    """One candidate's fit to all the graphs."""

    fitter: ModelFitter
    searches: list[MomentSearch]
    parameter: np.ndarray
    log_likelihood: float
    kl: float


class SpectralModelSelector(GraphEstimator):
    """Rank random graph models by how well they describe graphs.

    Any positive weight counts as an edge. The best model is only the best of those
    tried: :meth:`goodness_of_fit` says whether it fits.

    Parameters
    ----------
    models : list or dict, optional
        The candidates, as :class:`GraphParameterEstimator` takes them; a dict names
        them. By default Gilbert (which also stands for Erdős-Rényi), geometric,
        Barabási-Albert, Watts-Strogatz and k-regular.
    criterion : {"likelihood", "kl"}, default="likelihood"
        "likelihood" is the synthetic likelihood of ten spectral summaries, given the
        edge count and averaged over the parameter. "kl" is twice the least KL
        divergence plus twice the number of parameters, as in Takahashi and others
        (2012); under it a model with an extra parameter hardly ever wins.
    n_draws, bandwidth, matrix, solver
        As in :class:`GraphParameterEstimator`.
    random_state : int, numpy random generator or None, default=None
    n_jobs : int, optional
    verbose : int, default=0
        Whether to show progress bars.

    Attributes
    ----------
    best_model_ : str
    best_parameter_ : number, or ndarray for a model with several
    results_ : pandas.DataFrame
        One row a model, best first: ``parameter``; ``log_likelihood``, summed over the
        graphs; ``kl``, their mean divergence at the estimate; ``kl_criterion``; and
        ``note``, which says why if the model cannot produce such graphs, or failed.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat import SpectralModelSelector
    >>> graph = nx.watts_strogatz_graph(80, 6, 0.1, seed=0)
    >>> selector = SpectralModelSelector(random_state=0).fit(graph)
    >>> selector.best_model_
    'watts_strogatz'
    >>> selector.goodness_of_fit().query("pvalue > 0.05").index.tolist()
    ['watts_strogatz']
    """

    def __init__(
        self,
        models: Any = None,
        *,
        criterion: str = "likelihood",
        n_draws: int | None = None,
        bandwidth: str | float = "silverman",
        matrix: str = "adjacency",
        solver: str = "auto",
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.models = models
        self.criterion = criterion
        self.n_draws = n_draws
        self.bandwidth = bandwidth
        self.matrix = matrix
        self.solver = solver
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit and rank the candidates.

        Parameters
        ----------
        X : graph or collection of graphs
        y : ignored

        Returns
        -------
        self
        """
        check_option("criterion", self.criterion, ("likelihood", "kl"))
        seed, by_kl = as_seed(self.random_state), self.criterion == "kl"
        fitters = {
            name: ModelFitter.configure(model, self, seed, by_kl=by_kl)
            for name, model in _candidates(self.models).items()
        }
        graphs = check_model_graphs(X)
        observed = observe(graphs, True, self.n_jobs, self.verbose)
        solver = next(iter(fitters.values())).solver
        spectra = solver.spectra(graphs, self.n_jobs, self.verbose)

        fits, rows, ruled_out = {}, {}, set()
        for name, fitter in progress(fitters.items(), self.verbose, "Models"):
            try:
                fit = fits[name] = _fit(fitter, observed, spectra)
            except _CANNOT_PRODUCE as error:
                rows[name] = (np.nan, -np.inf, np.inf, np.inf, _note(name, error))
                if isinstance(error, IncompatibleModelError):
                    ruled_out.add(name)
            else:
                criterion = _kl_criterion(fit.parameter, fit.kl)
                parameter = fitter.model.plain(fit.parameter)
                rows[name] = (parameter, fit.log_likelihood, fit.kl, criterion, "")
        if not fits:
            raise _no_candidate([row[-1] for row in rows.values()])

        columns = ["parameter", "log_likelihood", "kl", "kl_criterion", "note"]
        results = pd.DataFrame(rows.values(), pd.Index(rows, name="model"), columns)
        ranking = "kl_criterion" if by_kl else "log_likelihood"
        self.results_ = results.sort_values(ranking, ascending=by_kl, kind="stable")
        self.best_model_ = self.results_.index[0]
        self.best_parameter_ = rows[self.best_model_][0]
        self._fitters, self._fits, self._spectra = fitters, fits, spectra
        self._ruled_out = ruled_out
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Name the best model for each graph. Graphs of similar size share draws.

        Parameters
        ----------
        X : graph or collection of graphs

        Returns
        -------
        ndarray of str, of shape (n_graphs,)
        """
        check_is_fitted(self)
        graphs, any_fitter = check_model_graphs(X), self._fits[self.best_model_].fitter
        observed = observe(graphs, True, self.n_jobs, self.verbose)
        spectra, names = any_fitter.kl_spectra(graphs, self.verbose), []
        for index in progress(range(len(graphs)), self.verbose, "Graphs"):
            losses, notes = {}, []
            for name, fitter in self._fitters.items():
                try:
                    losses[name] = _loss(fitter, observed[index], spectra[index])
                except _CANNOT_PRODUCE as error:
                    notes.append(f"Graph {index}: {_note(name, error)}")
            if not losses:
                raise _no_candidate(notes)
            names.append(min(losses, key=losses.__getitem__))
        return np.array(names, dtype=object)

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the mean KL divergence of graphs from the selected model.

        Parameters
        ----------
        X : graph or collection of graphs
        y : ignored

        Returns
        -------
        float
        """
        check_is_fitted(self)
        best = self._fits[self.best_model_]
        return -best.fitter.mean_divergence(check_model_graphs(X), best.parameter)

    def goodness_of_fit(self, n_resamples: int = 199) -> pd.DataFrame:
        """Test each fitted model against the graphs, by a parametric bootstrap.

        Parameters
        ----------
        n_resamples : int, default=199
            Graphs to draw from each model.

        Returns
        -------
        pandas.DataFrame
            One row a model: the Mahalanobis ``distance`` of the graphs' summaries from
            the model's, and its ``pvalue``, which is small if the model does not fit.
            A model that cannot produce such graphs has a p-value of 0, and one whose
            function failed has NaN.
        """
        check_is_fitted(self)
        check_number("n_resamples", n_resamples, 1, MAX_DRAWS, integer=True)
        rows = [
            goodness_of_fit(self._fits[name].searches, n_resamples, self.verbose)
            if name in self._fits
            else ((np.inf, 0.0) if name in self._ruled_out else (np.nan, np.nan))
            for name in self.results_.index
        ]
        return pd.DataFrame(rows, self.results_.index, ["distance", "pvalue"])

    def densities(self) -> pd.DataFrame:
        """Return the graphs' mean spectral density beside each fitted model's.

        Returns
        -------
        pandas.DataFrame
            Indexed by scaled eigenvalue. The columns are ``"observed"``, and then the
            models that can produce such graphs, best first.
        """
        check_is_fitted(self)
        spectra = {"observed": self._spectra}
        for name in self.results_.index.intersection(list(self._fits), sort=False):
            fit = self._fits[name]
            draws_at, spectra[name] = fit.fitter.divergence.draws_at, []
            for search in fit.searches:
                spectra[name] += draws_at(*search.observed[:2], fit.parameter)
        bandwidth = self._fits[self.best_model_].fitter.solver.bandwidth
        everything = [spectrum for group in spectra.values() for spectrum in group]
        grid = DensityGrid.covering(everything, [bandwidth], min_size=512)
        means = {
            name: grid.densities(group, bandwidth).mean(axis=0)
            for name, group in spectra.items()
        }
        return pd.DataFrame(means, pd.Index(grid.points, name="eigenvalue"))


def _candidates(models: Any) -> dict[str, GraphModel]:
    models = _DEFAULT_MODELS if models is None else models
    if not isinstance(models, Mapping | list | tuple) or not models:
        raise ValueError(
            f"models must be a list or dict of candidates; got {models!r}."
        )
    if isinstance(models, Mapping):
        return {name: as_model(model) for name, model in models.items()}
    named = {model.name: model for model in map(as_model, models)}
    if len(named) < len(models):
        raise ValueError(
            "Two of the models have the same name. Pass a dict that names each."
        )
    return named


def _fit(
    fitter: ModelFitter, observed: list[ObservedGraph], spectra: list[Spectrum]
) -> _CandidateFit:
    searches, log_likelihood = [], 0.0
    for index, graph in enumerate(observed):
        with errors_about(f"Graph {index}"):
            searches.append(MomentSearch.run(fitter.simulator, graph))
            log_likelihood += searches[-1].log_likelihood()
    n_nodes, kl_search = [graph.n_nodes for graph in observed], fitter.divergence
    pairs = list(zip(observed, spectra, strict=True))
    if fitter.by_kl:
        estimates, kls = zip(*(kl_search.minimize(*p) for p in pairs), strict=True)
        parameter = fitter.pool(n_nodes, np.array(estimates))
    else:
        parameter = fitter.pool(n_nodes, np.array([s.estimate() for s in searches]))
        kls = tuple(kl_search.at(g.n_nodes, g.n_edges, s, parameter) for g, s in pairs)
    mean_kl = float(np.mean(kls))
    return _CandidateFit(fitter, searches, parameter, log_likelihood, mean_kl)


def _loss(fitter: ModelFitter, observed: ObservedGraph, spectrum: Spectrum) -> float:
    """Return the selection criterion for one graph. Smaller is better."""
    if fitter.by_kl:
        return _kl_criterion(*fitter.divergence.minimize(observed, spectrum))
    return -MomentSearch.run(fitter.simulator, observed).log_likelihood()


def _kl_criterion(parameter: np.ndarray, kl: float) -> float:
    return 2 * kl + 2 * len(parameter)


def _note(name: str, error: Exception) -> str:
    """Return why a candidate is left out, and warn if its function failed."""
    if isinstance(error, IncompatibleModelError):
        return str(error)
    note = " ".join([str(error).strip(), *getattr(error, "__notes__", ())])
    warn(
        f"Candidate {name!r} failed, and is left out of the ranking: {note} Its "
        "function must work everywhere within its bounds.",
        FitFailedWarning,
    )
    return note


def _no_candidate(notes: list[str]) -> ValueError:
    return ValueError("No candidate model can produce these graphs. " + " ".join(notes))
