"""Statistics of graphs through their spectra."""

from .comparison._association_test import SpectralAssociationTest
from .comparison._group_test import JSBootstrapTest
from .comparison._parameter_test import parameter_test
from .comparison._radius import spectral_radius
from .comparison._series import graph_autocorrelation, graph_correlation
from .density._measures import (
    js_divergence,
    kl_divergence,
    spectral_distances,
    spectral_entropy,
    spectrum,
)
from .density._spectral_density import SpectralDensity
from .features._estimator import SpectralFeatures
from .fitting._mixture import GraphMixture
from .fitting._model_selector import SpectralModelSelector
from .fitting._parameter_estimator import GraphParameterEstimator

__all__ = [
    "GraphMixture",
    "GraphParameterEstimator",
    "JSBootstrapTest",
    "SpectralAssociationTest",
    "SpectralDensity",
    "SpectralFeatures",
    "SpectralModelSelector",
    "graph_autocorrelation",
    "graph_correlation",
    "js_divergence",
    "kl_divergence",
    "parameter_test",
    "spectral_distances",
    "spectral_entropy",
    "spectral_radius",
    "spectrum",
]
