"""Covariates of pairs that are given to `as_graph`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from skgraphstat import as_graph

TIES = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]})
GAPS = pd.DataFrame(np.arange(9).reshape(3, 3), list("abc"), list("abc"))


@pytest.mark.parametrize(
    "value",
    [
        GAPS.to_numpy(),
        sparse.coo_array(GAPS.to_numpy()),
        GAPS.loc[list("cab"), list("bca")],
        GAPS.reindex(index=list("dcba"), columns=list("abcd")),
        GAPS[::-1].reset_index(),
        GAPS.iloc[::-1, ::-1].reset_index(drop=True),
    ],
)
def test_tables_are_matched_by_label_and_arrays_by_position(value):
    matrix = as_graph(TIES, pair_data={"gap": value}).pair_data["gap"]
    np.testing.assert_array_equal(sparse.csr_array(matrix).toarray(), GAPS)


@pytest.mark.parametrize("columns", [["x", "y", "z"], [1, 2, 3]])
def test_a_two_mode_covariate_has_the_shape_of_the_table(columns):
    table = pd.DataFrame([[1, 2, 3], [4, 5, 6]], pd.Index([1, 2], name="id"), columns)
    given = {"table": table.iloc[::-1, ::-1], "array": table.to_numpy()}
    graph = as_graph(table, bipartite=True, pair_data=given)
    for matrix in graph.pair_data.values():
        np.testing.assert_array_equal(matrix.toarray(), graph.adjacency.toarray())


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.eye(2), r"gap.*shape \(2, 2\).*needs \(3, 3\)"),
        (GAPS.drop("b"), "no row for the node 'b'"),
        (GAPS.loc[list("abca")], "two rows labelled 'a'"),
        (GAPS.replace(4, "far"), "only numbers"),
    ],
)
def test_a_covariate_that_does_not_fit_is_refused(value, message):
    with pytest.raises(ValueError, match=message):
        as_graph(TIES, pair_data={"gap": value})
