"""Panels of waves, and the operators' statistics from their definitions."""

import networkx as nx
import pandas as pd

from skgraphstat import as_graph
from tests.ergm.slow import as_data, random_matrix

# What each operator counts its terms in, and the sign of its statistics.
OPERATORS = {
    "Form": (lambda before, after: before | after, 1),
    "Persist": (lambda before, after: before & after, 1),
    "Diss": (lambda before, after: before & after, -1),
    "Cross": (lambda before, after: after, 1),
    "Change": (lambda before, after: before ^ after, 1),
}


def random_matrices(n, directed, count=3, density=0.3, seed=0):
    """Return waves that each keep about two thirds of the ties before."""
    waves = [random_matrix(n, density, directed, seed)]
    for k in range(1, count):
        redrawn = random_matrix(n, 0.5, directed, (seed, k, 0))
        fresh = random_matrix(n, density, directed, (seed, k, 1))
        waves.append(redrawn * fresh + (1 - redrawn) * waves[-1])
    return waves


def random_waves(n, directed, **options):
    return [as_data(A, directed) for A in random_matrices(n, directed, **options)]


def sampson_waves(folder):
    ties = pd.read_csv(folder / "sampson_waves" / "edges.csv")
    roster = pd.read_csv(folder / "sampson_waves" / "nodes.csv")
    return [
        as_graph(wave[["source", "target"]], nodes=roster, directed=True)
        for _, wave in ties.groupby("wave")
    ]


def households(folder):
    nodes = pd.read_csv(folder / "households" / "nodes.csv", index_col="id")
    ties = nx.from_pandas_edgelist(pd.read_csv(folder / "households" / "edges.csv"))
    graphs = []
    for _, members in nodes.groupby("household"):
        G = nx.Graph(weekday=members["weekday"].iloc[0])
        G.add_nodes_from(members.to_dict("index").items())
        G.add_edges_from(ties.subgraph(G).edges)
        graphs.append(G)
    return graphs
