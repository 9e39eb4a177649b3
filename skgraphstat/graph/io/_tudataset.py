"""Read the TUDataset format, which stores many graphs in a few text files."""

import os
import zipfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._runtime import errors_about
from .._csr import CSR
from .._data import GraphData
from ..convert._assemble import EdgeArrays, assemble


def read_tudataset(
    folder: str | os.PathLike[str],
) -> tuple[list[GraphData], np.ndarray | None]:
    """Read a collection of graphs in the TUDataset text format.

    Parameters
    ----------
    folder : path
        The folder, or zip archive, that holds ``<name>_A.txt`` and
        ``<name>_graph_indicator.txt``.

    Returns
    -------
    graphs : list of GraphData
        Undirected and unweighted. Where the files have them, nodes and edges have the
        attributes ``label`` and ``attribute_0``, ``attribute_1`` and so on.
    y : ndarray of shape (n_graphs,) or None
        The graphs' classes or, without those, their regression targets.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skgraphstat import read_tudataset
    >>> files = {"A": "1,2 2,1 3,4 4,5", "graph_indicator": "1 1 2 2 2"}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for part, text in files.items():
    ...         path = pathlib.Path(folder, f"TOY_{part}.txt")
    ...         _ = path.write_text(text.replace(" ", "\\n"))
    ...     graphs, y = read_tudataset(folder)
    >>> graphs[1]
    GraphData(3 nodes, 2 edges, undirected)
    """
    path = Path(folder).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"There is no folder or archive called {path}.")
    if not zipfile.is_zipfile(path):
        return _read(_TUDatasetFiles(path))
    with zipfile.ZipFile(path) as archive:
        return _read(_TUDatasetFiles(zipfile.Path(archive)))


class _TUDatasetFiles:
    """The files of one data set, in a folder or in the one folder inside it."""

    def __init__(self, root: Any) -> None:
        found = _edge_files(root)
        if not found and root.is_dir():
            found = [file for child in root.iterdir() for file in _edge_files(child)]
        if len(found) != 1:
            raise ValueError(
                f"{root} holds {len(found)} files called <name>_A.txt. Give the folder "
                "or zip archive of one TUDataset."
            )
        self.folder, self.name = found[0].parent, found[0].name.removesuffix("_A.txt")

    def path(self, part: str) -> Any:
        return self.folder / f"{self.name}_{part}.txt"

    def table(self, part: str, n_rows: int | None = None) -> np.ndarray:
        """Read a file of numbers, which must have `n_rows` lines if that is given."""
        file = self.path(part)
        if not file.exists():
            raise FileNotFoundError(f"The data set lacks its file {file.name}.")
        try:
            with errors_about(f"Cannot read {file.name}"), file.open("rb") as stream:
                values = pd.read_csv(stream, header=None, skipinitialspace=True)
        except pd.errors.EmptyDataError:
            values = pd.DataFrame(np.empty((0, 2), dtype=np.int64))
        if any(dtype.kind not in "iuf" for dtype in values.dtypes):
            raise ValueError(f"{file.name} must hold only numbers, between commas.")
        if n_rows not in (None, len(values)):
            raise ValueError(
                f"{file.name} has {len(values):,} lines, but the other files call for "
                f"{n_rows:,}. Get a complete copy."
            )
        return values.to_numpy()

    def attributes(self, kind: str, n_rows: int) -> dict[str, np.ndarray]:
        """Return the labels and attributes of each "node" or "edge", by column."""
        columns = {}
        for name in ("label", "attribute"):
            if self.path(f"{kind}_{name}s").exists():
                table = self.table(f"{kind}_{name}s", n_rows)
                for k, column in enumerate(table.T):
                    single = name == "label" and table.shape[1] == 1
                    columns[name if single else f"{name}_{k}"] = column
        return columns


def _edge_files(folder: Any) -> list[Any]:
    """Return the files in a folder that are called <name>_A.txt and are not hidden."""
    files = folder.iterdir() if folder.is_dir() else ()
    return [f for f in files if f.name.endswith("_A.txt") and f.name[0] != "."]


def _read(files: _TUDatasetFiles) -> tuple[list[GraphData], np.ndarray | None]:
    """Build one graph of all the nodes, and cut it into its diagonal blocks."""
    owners, ends = files.table("graph_indicator")[:, 0], files.table("A")
    n_nodes = len(owners)
    if owners.dtype.kind != "i" or not n_nodes or not 1 <= owners.min() <= n_nodes:
        raise ValueError(f"{files.name}_graph_indicator.txt must number graphs from 1.")
    in_range = ((ends >= 1) & (ends <= n_nodes)).all()
    if ends.shape[1] != 2 or ends.dtype.kind != "i" or not in_range:
        raise ValueError(
            f"Each line of {files.name}_A.txt must be two node numbers from 1 to "
            f"{n_nodes:,}."
        )
    ends = ends - 1
    for row in np.flatnonzero(owners[ends[:, 0]] != owners[ends[:, 1]])[:1]:
        raise ValueError(
            f"Line {row + 1} of {files.name}_A.txt joins nodes of two different graphs."
        )

    order = np.argsort(owners, kind="stable")
    node_data = {k: v[order] for k, v in files.attributes("node", n_nodes).items()}
    sources, targets = np.argsort(order)[ends].T
    edges = EdgeArrays(sources, targets, None, files.attributes("edge", len(ends)))
    union = assemble(n_nodes, edges, directed=False)
    indptr, indices, weights = union._csr
    edge_data = union._edge_data or {}

    n_graphs = int(owners.max())
    if n_graphs > n_nodes:
        raise ValueError(
            f"{files.name}_graph_indicator.txt has more graphs than nodes."
        )
    graphs = []
    starts = owners[order].searchsorted(np.arange(1, n_graphs + 2)).tolist()
    for start, stop in pairwise(starts):
        begin, end = indptr[start], indptr[stop]
        offsets = indptr[start : stop + 1] - begin
        csr = CSR(offsets, indices[begin:end] - np.int32(start), weights[begin:end])
        of_nodes = {k: v[start:stop] for k, v in node_data.items()}
        of_edges = {k: v[begin // 2 : end // 2] for k, v in edge_data.items()}
        graphs.append(GraphData(csr, node_data=of_nodes, edge_data=of_edges))
    for part in ("graph_labels", "graph_attributes"):
        if files.path(part).exists():
            y = files.table(part, n_graphs)
            return graphs, y[:, 0].copy() if y.shape[1] == 1 else y.copy()
    return graphs, None
