"""Graphs for the spectral simulations, from networkx wherever it has the generator."""

import math

import networkx as nx

from skgraphstat import as_graph
from skgraphstat.models import BarabasiAlbert, Geometric

MODELS = [
    "erdos_renyi",
    "gilbert",
    "geometric",
    "barabasi_albert",
    "watts_strogatz",
    "k_regular",
]


def draw(model, n_nodes, parameter, seed, degree=16):
    """`degree` is the lattice's neighbours, and twice the links of a new node."""
    seed = int(seed)
    if model == "barabasi_albert" and parameter != 1:
        return BarabasiAlbert(degree // 2).sample(n_nodes, parameter, random_state=seed)
    generators = {
        "erdos_renyi": lambda: nx.gnm_random_graph(n_nodes, round(parameter), seed),
        "gilbert": lambda: nx.fast_gnp_random_graph(n_nodes, parameter, seed),
        "geometric": lambda: nx.random_geometric_graph(n_nodes, parameter, seed=seed),
        "barabasi_albert": lambda: nx.barabasi_albert_graph(n_nodes, degree // 2, seed),
        "watts_strogatz": lambda: nx.watts_strogatz_graph(
            n_nodes, degree, parameter, seed
        ),
        "k_regular": lambda: nx.random_regular_graph(round(parameter), n_nodes, seed),
    }
    return as_graph(generators[model]())


def published_parameters(n_nodes):
    """Those of Tables 6.1 and 6.2 in Santos and others (2016)."""
    values = math.comb(n_nodes, 2) // 2, 0.5, 0.5, 1, 0.07, n_nodes // 4
    return dict(zip(MODELS, values, strict=True))


def parameters_at_degree(n_nodes, degree):
    n_edges = n_nodes * degree // 2
    radius = Geometric().parameter_for(n_nodes, n_edges)
    values = n_edges, degree / (n_nodes - 1), radius, 1, 0.07, degree
    return dict(zip(MODELS, values, strict=True))
