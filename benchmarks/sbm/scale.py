"""A million nodes, ten million edges and ten blocks, against a tenth of that.

Run ``python -m benchmarks.sbm.scale``. Peak memory is the whole process's, and
includes drawing the graph.
"""

from sklearn.metrics import adjusted_rand_score

from benchmarks._harness import peak_memory, show, start, timed
from skgraphstat import SBMClusterer
from tests.sbm.planted import communities


def main():
    SBMClusterer(random_state=0).fit(communities(500, 2, 20, 0.8, seed=0)[0])  # compile
    rows = []
    for n_nodes in (100_000, 1_000_000):
        ties, blocks = communities(n_nodes, 10, 20, 0.625, seed=0)
        model = SBMClusterer(random_state=0)
        seconds, _ = timed(lambda m=model, X=ties: m.fit(X))
        rows.append(
            {
                "nodes": n_nodes,
                "edges": ties.nnz // 2,
                "blocks": model.n_clusters_,
                "ARI": adjusted_rand_score(blocks, model.labels_),
                "CPU s": seconds,
                "ratio": seconds / rows[0]["CPU s"] if rows else 1.0,
                "peak GB": peak_memory(),
            }
        )
    show("Block models at scale", rows)


if __name__ == "__main__":
    start()
    main()
