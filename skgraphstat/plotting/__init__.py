"""Figures of graphs and fitted estimators. Each function takes and returns axes."""

from ._edges import plot_edge_matrix, plot_edge_network
from ._ergm import plot_ergm_coefficients, plot_ergm_goodness_of_fit, plot_ergm_traces
from ._graph import plot_network
from ._networks import plot_edge_intervals, plot_lasso_criterion, plot_lasso_path
from ._sbm import (
    plot_block_adjacency,
    plot_block_criterion,
    plot_block_degrees,
    plot_block_hierarchy,
    plot_block_probabilities,
)
from ._spectral import (
    plot_kl_profile,
    plot_model_densities,
    plot_null_distribution,
    plot_spectral_density,
)

__all__ = [
    "plot_block_adjacency",
    "plot_block_criterion",
    "plot_block_degrees",
    "plot_block_hierarchy",
    "plot_block_probabilities",
    "plot_edge_intervals",
    "plot_edge_matrix",
    "plot_edge_network",
    "plot_ergm_coefficients",
    "plot_ergm_goodness_of_fit",
    "plot_ergm_traces",
    "plot_kl_profile",
    "plot_lasso_criterion",
    "plot_lasso_path",
    "plot_model_densities",
    "plot_network",
    "plot_null_distribution",
    "plot_spectral_density",
]
