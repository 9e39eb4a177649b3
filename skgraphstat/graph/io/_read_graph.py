"""`read_graph`, which recognises a file's format and calls the reader for it.

To add a format, write its reader in a file of this folder, add the pattern that
identifies it to `SIGNATURES`, and call the reader from `_read_format`.
"""

import bz2
import gzip
import io
import lzma
import os
import re
import unicodedata
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np
import pandas as pd

from ..._runtime import errors_about
from .._data import GraphData, check_declared_nodes
from ..convert._as_graph import as_graph, check_options
from ..convert._rosters import join_roster
from ._delimited import typed_ids
from ._pajek import read_pajek
from ._text_files import read_roster, read_text_graph

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Text is read in blocks of this many characters, which fit in the processor's cache.
BLOCK_SIZE = 2**17
# These patterns identify a format from the first block of a file, and are tried in
# order. "other" matches formats that we cannot read, such as GEXF, JSON and DOT. A file
# that matches none of them is read as delimited text.
SIGNATURES = {
    "mtx": re.compile(r"\A\s*%+MatrixMarket", re.IGNORECASE),
    "graphml": re.compile(r"\A\s*<.*<?graphml\b", re.DOTALL),
    "pajek": re.compile(r"^[ \t]*\*vertices[ \t]", re.IGNORECASE | re.MULTILINE),
    "gml": re.compile(r"(?:^|\" )[ \t]*graph\s*\[", re.MULTILINE),
    "other": re.compile(r"\A\s*(<\?xml|<!|<html|<gexf|\[?\s*\{|(di)?graph[^\n]*\{)"),
}


# networkx raises any of these on a malformed GML or GraphML file.
PARSER_ERRORS = nx.NetworkXError, ParseError, LookupError, TypeError, AttributeError


def read_graph(
    path: str | os.PathLike[str],
    nodes: Any = None,
    directed: bool | None = None,
    *,
    weight: str | None = "weight",
    sep: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> GraphData:
    """Read a graph from a file.

    The format is recognised from the contents. It may be an edge list or an adjacency
    matrix in delimited text, GML, GraphML, Pajek or Matrix Market. If the file is
    ambiguous, the error names the option that resolves the ambiguity.

    Parameters
    ----------
    path : path
        The file. One whose name ends in ``.gz``, ``.bz2`` or ``.xz`` is decompressed.
    nodes : path, list of labels or DataFrame, optional
        The roster, as for :func:`as_graph`, or a delimited file that holds it.
    directed : bool, optional
        As for :func:`as_graph`. By default a format that states a direction keeps it.
    weight : str or None, default="weight"
        The column or edge attribute that holds weights. In an edge list without a
        header it is the third column, if that holds numbers.
    sep : str, optional
        The character between fields, with ``" "`` for any whitespace. By default it is
        whichever of tab, semicolon, comma, bar and whitespace fits the first lines.
    header : bool, optional
        Whether the table's first row names the columns. By default it is inferred.
    decimal : {".", ","}, optional
        The decimal mark. By default it is inferred.
    encoding : str, default="utf-8-sig"
        The encoding of both files: by default UTF-8, with or without a byte order mark.

    Returns
    -------
    GraphData
        The labels are integers if every id is an integer. Otherwise they are kept as
        text, exactly as typed, including ids such as ``007`` and ``NA``.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skgraphstat import read_graph
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "calls.csv")
    ...     _ = path.write_text("From;To;Weight\\n007;M;2,5\\nM;NA;1\\n")
    ...     graph = read_graph(path)
    >>> graph.edges
      source target  weight
    0    007      M     2.5
    1      M     NA     1.0
    """
    check_options(directed, weight)
    _check_text_options(sep, header, decimal)
    if not isinstance(path, str | os.PathLike):
        raise TypeError(
            f"path must name a file; got {type(path).__name__}. For a graph or table "
            "in memory, use as_graph."
        )
    doubtful = None
    if isinstance(nodes, str | os.PathLike):
        with errors_about(Path(nodes).name):
            nodes, doubtful = read_roster(partial(_blocks, nodes, encoding), decimal)

    with errors_about(Path(path).name):
        blocks = partial(_blocks, path, encoding)
        start = next(blocks(), "")
        kind = next((k for k, form in SIGNATURES.items() if form.search(start)), None)
        if kind is None:
            graph = read_text_graph(
                blocks, nodes, directed, weight, sep=sep, header=header, decimal=decimal
            )
        else:
            graph = _read_format(kind, "".join(blocks()), nodes, directed, weight)
    # If the first node has no edges, the line that named it may have been a header.
    if doubtful is not None and not (graph._csr.indptr[1] or 0 in graph._csr.indices):
        raise ValueError(
            f"The roster starts with {doubtful!r}, which could be a header or an "
            "isolated node. Start the file with the header id."
        )
    return graph


def _check_text_options(sep: Any, header: Any, decimal: Any) -> None:
    if sep is not None and not (
        isinstance(sep, str)
        and len(sep) == 1
        and sep.isascii()
        and sep not in '"\r\n\0'
    ):
        raise ValueError(f"sep must be one character, or None; got {sep!r}.")
    if not isinstance(header, bool | None):
        raise TypeError(f"header must be True, False or None; got {header!r}.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.', ',' or None; got {decimal!r}.")


def _blocks(path: str | os.PathLike[str], encoding: str) -> Iterator[str]:
    """Yield a file's text in blocks of whole lines."""
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".zip"):
        raise ValueError(
            "This is not a text file. Unpack it or save it as CSV, or read it with "
            "pandas and pass the table to as_graph."
        )
    try:
        with OPENERS.get(suffix, open)(path, "rt", encoding=encoding) as stream:
            while text := stream.read(BLOCK_SIZE) + stream.readline():
                if "\0" in text:
                    raise UnicodeError("it holds NUL characters")
                # Unicode has two ways to write a letter such as é. Use one of them.
                yield unicodedata.normalize("NFC", text)
    except UnicodeError as error:
        raise ValueError(
            f"The file is not {encoding} text ({error}). Save it as UTF-8, or pass its "
            "encoding, such as encoding='cp1252' or 'utf-16'."
        ) from None
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"The archive is damaged ({error}). Get it again.") from None


def _read_format(
    kind: str, text: str, nodes: Any, directed: bool | None, weight: str | None
) -> GraphData:
    if kind == "other":
        raise ValueError(
            "This is not an edge list, a matrix, GML, GraphML, Pajek or Matrix Market. "
            "Read it with networkx, and pass the graph to as_graph."
        )
    if kind == "mtx":
        matrix = _matrix_market(text)
        nodes = range(1, matrix.shape[0] + 1) if nodes is None else nodes
        return as_graph(matrix, nodes=nodes, directed=directed, weight=weight)
    if kind == "pajek":
        graph, labelled = read_pajek(text, directed, weight)
        return graph if nodes is None else join_roster(graph, nodes, labelled)
    try:
        G, is_directed = _gml(text) if kind == "gml" else _graphml(text)
    except PARSER_ERRORS as error:
        name = "GML" if kind == "gml" else "GraphML"
        raise ValueError(f"The file is not valid {name}: {error}") from None
    graph = as_graph(G, directed=is_directed and directed is not False, weight=weight)
    return as_graph(_relabelled(graph, kind), nodes=nodes, directed=directed)


# Both readers load the edges as arcs that may repeat. networkx would otherwise refuse
# repeats, or forget which edges were only listed both ways.
def _gml(text: str) -> tuple[nx.Graph, bool]:
    directed = re.search(r"\bdirected\s+1\b", re.sub(r'"[^"]*"|#.*', "", text))
    text = SIGNATURES["gml"].sub(r"\g<0> multigraph 1 directed 1 ", text, count=1)
    return nx.parse_gml(text, label=None), directed is not None


def _graphml(text: str) -> tuple[nx.Graph, bool]:
    n_changed = 0
    if not re.search(r"\sdirected\s*=", text):
        text, n_changed = re.subn(r"(edgedefault\s*=\s*.)un", r"\1", text)
    G = nx.parse_graphml(text.lstrip())
    for kind, items in (("node", G.nodes(data=True)), ("edge", G.edges(data=True))):
        for name, value in G.graph.get(f"{kind}_default", {}).items():
            for *_, attributes in items:
                attributes.setdefault(name, value)
    return G, G.is_directed() and not n_changed


def _relabelled(graph: GraphData, kind: str) -> GraphData:
    """Use GML's labels as ids if they are distinct, and convert integer ids."""
    ids, table = graph.nodes, graph.node_data
    names = table.get("label") if kind == "gml" else None
    if names is not None and names.notna().all() and names.astype(str).is_unique:
        ids = pd.Index(table.pop("label"))
    typed = typed_ids(ids.astype(str))
    return graph._replace(nodes=typed if typed.is_unique else ids, node_data=table)


def _matrix_market(text: str) -> Any:
    from scipy.io import mminfo, mmread

    data = b"%%" + text.lstrip().lstrip("%").encode() + b"\n"
    try:
        n_rows, n_columns, n_entries, *_ = mminfo(io.BytesIO(data))
        check_declared_nodes(max(n_rows, n_columns))
        if n_entries > 2 * len(data):
            raise ValueError(f"It declares {n_entries:,} entries, but is cut short.")
        matrix = mmread(io.BytesIO(data))
    except (OverflowError, RuntimeError) as error:
        raise ValueError(f"The file is not valid Matrix Market: {error}") from None
    if re.match(
        rb".*\bpattern\b", data, re.IGNORECASE
    ):  # A repeated entry must stay 1.
        matrix = matrix.astype(np.bool_)
    return matrix
