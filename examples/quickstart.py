"""Run a first analysis on graphs that ship with networkx, or on a file of yours.

python examples/quickstart.py
python examples/quickstart.py edges.csv --nodes nodes.csv
python examples/quickstart.py visits.csv --bipartite
"""

import argparse

import networkx as nx
import pandas as pd

from skgraphstat import (
    GraphParameterEstimator,
    SBMClusterer,
    SpectralModelSelector,
    as_graph,
    read_graph,
    spectral_distances,
)

OPTION_HINT = (
    "On this command line, write header=False as --no-header, bipartite=True as "
    "--bipartite, and target=[1, 2] as --target 1 2. See --help.\n"
)


def choose_model(graph):
    """Rank the random graph models, and say whether the best one fits."""
    selector = SpectralModelSelector(random_state=0).fit(graph)
    table = selector.results_[["parameter", "log_likelihood"]].join(
        selector.goodness_of_fit()["pvalue"]
    )
    print("\nWhich random graph model fits?\n")
    print(table.dropna().to_string(float_format="{:.3g}".format))
    best = selector.best_model_
    estimator = GraphParameterEstimator(best, random_state=0).fit(graph)
    if table.loc[best, "pvalue"] < 0.05:
        print(f"\nThe best is {best}, but even that does not fit (p < 0.05).")
    else:
        low, high = estimator.confidence_interval(0.95)
        print(f"\n{best} fits. 95% interval of its parameter: {low:.3g} to {high:.3g}.")


def find_blocks(graph):
    """Group the nodes by whom they are tied to."""
    blocks = SBMClusterer(random_state=0).fit(graph)
    nodes = pd.DataFrame({"label": graph.nodes, "degree": graph.adjacency.sum(axis=1)})
    table = nodes.groupby(pd.Series(blocks.labels_, name="block")).agg(
        nodes=("label", "size"),
        mean_degree=("degree", "mean"),
        first_members=("label", lambda labels: ", ".join(map(str, labels.iloc[:5]))),
    )
    print("\nWhich nodes play the same role?\n")
    print(table.round(1).to_string())


def compare_graphs():
    """Measure how far apart some graphs' spectra are."""
    graphs = {
        "karate": nx.karate_club_graph(),
        "novel": nx.les_miserables_graph(),
        "marriages": nx.florentine_families_graph(),
        "events": nx.davis_southern_women_graph(),
    }
    distances = spectral_distances(list(graphs.values()), weight=None, scale=None)
    print("\nWhich social networks are built alike? Jensen-Shannon distances:\n")
    print(pd.DataFrame(distances, list(graphs), list(graphs)).round(2).to_string())


def name_or_position(text):
    return int(text) if text.isdecimal() else text


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", help="an edge list, or another graph file")
    parser.add_argument("--nodes", help="a table of the nodes and their attributes")
    for flag in ("--header", "--bipartite"):
        parser.add_argument(flag, action=argparse.BooleanOptionalAction)
    column = {"type": name_or_position, "help": "a column's name, or position from 0"}
    parser.add_argument("--source", **column)
    parser.add_argument("--target", nargs="+", **column)
    parser.add_argument(
        "--weight", **column | {"help": "a column that is 0 for no tie"}
    )
    parser.add_argument("--relation", help="one of a Pajek file's relations")
    parser.add_argument("--sep", help="the character between fields")
    parser.add_argument("--decimal", choices=[".", ","])
    parser.add_argument("--encoding", default="utf-8-sig")
    options = vars(parser.parse_args())
    path = options.pop("file")
    if len(options["target"] or ()) == 1:
        options["target"] = options["target"][0]
    try:
        if path is None:
            graph = as_graph(nx.karate_club_graph(), weight=None)
        else:
            graph = as_graph(read_graph(path, directed=False, **options), weight=None)
        name = path or "Zachary's karate club"
        print(f"{name}: {graph.n_nodes:,} nodes and {graph.n_edges:,} edges.")
        print("Weights and directions are left out. A first run also compiles code.")
        if not graph.bipartite:  # The random graph models are one-mode.
            choose_model(graph)
        find_blocks(graph)
    except (OSError, ValueError, LookupError) as error:
        parser.exit(1, f"{error}\n{OPTION_HINT if '=' in str(error) else ''}")
    if path is None:
        compare_graphs()


if __name__ == "__main__":
    main()
