"""`read_graph`, which recognises a file's format and calls the reader for it."""

import bz2
import gzip
import inspect
import io
import lzma
import os
import re
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ..._runtime import errors_about
from .._csr import check_declared_nodes
from .._data import GraphData
from ..convert._as_graph import as_graph, check_options
from ..convert._assemble import plain
from ..convert._modes import joined_labels
from ..convert._rosters import join_roster
from ..convert.tables._edge_columns import TableOptions, edge_columns
from ..convert.tables._edge_lists import from_edge_list
from ._delimited import Blocks, TextTable, typed_ids
from ._networkx_formats import GML_START, networkx_edge_list, read_with_networkx
from ._pajek import read_pajek
from ._text_files import read_roster, read_text_graph

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Text is read in blocks of this many characters, which fit in the processor's cache.
BLOCK_SIZE = 2**17
MAX_QUOTED_LINES = 10_000
# These patterns identify a format from the first block of a file, and are tried in
# order. A file that matches none of them is read as delimited text.
SIGNATURES = {
    "Matrix Market": re.compile(r"\A\s*%+MatrixMarket", re.IGNORECASE),
    "GEXF": re.compile(r"\A\s*(<[?!][^>]*>\s*)*<gexf\b"),
    "GraphML": re.compile(r"\A\s*<.*<?graphml\b", re.DOTALL),
    "Pajek": re.compile(r"^[ \t]*\*vertices[ \t]", re.IGNORECASE | re.MULTILINE),
    "GML": GML_START,
    "networkx": re.compile(r"\A(#.*\n|\n)*\S+ \S+ \{.*\}$", re.MULTILINE),
}
# The formats that we do not read, by the start of the file and by its suffix.
FOREIGN_STARTS = {
    "XML or HTML": r"\s*(<\?xml|<!|<html)",
    "JSON": r'\s*(\[\s*)?\{\s*"',
    "Graphviz DOT": r"\s*((//.*|/\*[^*]*\*/)\s*)*(strict\s+)?(di)?graph\b.*\s*\{",
    "UCINET DL": r"(?i)\s*dl\b[\s,]*(n[rcm]?\s*[=\s]\s*\d|format)",
    "Netdraw VNA": r"(?i)\s*\*(node|tie) data",
    "GDF": r"(?i)\s*nodedef>",
    "LEDA": r"\s*LEDA\.GRAPH",
    "Tulip": r"\s*\(tlp ",
    "DIMACS": r"(c\b.*\n)*p [a-z]+ \d+ \d+\s",
    "Trivial Graph Format": r"(\d+( +[^\d\s].*)?\n)++#\n\d+ \d+",
    # Each node is a comment, above its neighbours and their weights.
    "LGL": r"# \S+\n([^#\s]\S*( [-+.\de]+)?\n)+# \S+\n(# \S+\n|\S+( [-+.\de]+)?\n)*+\Z",
}
FOREIGN_SUFFIXES = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls"), "Excel"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "R data"),
    **dict.fromkeys((".npy", ".npz"), "NumPy"),
    ".lgl": "LGL",
    ".tgf": "Trivial Graph Format",
    ".ods": "OpenDocument",
    ".parquet": "Parquet",
    ".gephi": "Gephi project",
    ".zip": "ZIP",
}
KONECT = re.compile(r"%\s*(sym|asym|bip)\b(\s+[a-z]+)?\s*", re.IGNORECASE)
SNAP = re.compile(r"(?m)^#\s*(un)?directed (?:graph|network)\b(.*)", re.IGNORECASE)


def read_graph(
    path: str | os.PathLike[str],
    nodes: Any = None,
    directed: bool | None = None,
    *,
    weight: str | int | None = "weight",
    bipartite: bool | None = None,
    source: Any = None,
    target: Any = None,
    relation: str | int | None = None,
    sep: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> GraphData:
    """Read a graph from a file.

    The format is recognised from the contents. It may be an edge list, an adjacency
    matrix or an incidence matrix in delimited text, or GML, GraphML, GEXF, Pajek or
    Matrix Market. If the file is ambiguous, the error names the option that resolves
    the ambiguity.

    Parameters
    ----------
    path : path
        The file. One whose name ends in ``.gz``, ``.bz2`` or ``.xz`` is decompressed.
    nodes : path, list of labels or DataFrame, optional
        The roster, as for :func:`as_graph`, or a delimited file that holds it.
    directed : bool, optional
        As for :func:`as_graph`. By default a format that states a direction keeps it.
    weight : str, int or None, default="weight"
        The edge attribute that holds weights, or the name or position of such a column.
        In an edge list without a header it is the third column, if that holds numbers.
    bipartite : bool, optional
        As for :func:`as_graph`. By default a format that states two modes keeps them.
    source, target : column name or position, optional
        An edge list's ends, as for :func:`as_graph`. `target` may be a list.
    relation : str or int, optional
        The name or number of the relation to read, in a Pajek file that has several.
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
    check_options(directed, weight, bipartite)
    directed, bipartite = map(plain, (directed, bipartite))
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

    options = TableOptions(nodes, directed, weight, bipartite, source, target)
    with errors_about(Path(path).name):
        blocks = partial(_blocks, path, encoding)
        start = next(blocks(), "")
        kind = next((k for k, form in SIGNATURES.items() if form.search(start)), None)
        if relation is not None and kind != "Pajek":
            raise ValueError("Only Pajek files have relations. Leave out relation=.")
        if kind is not None:
            graph = _read_format(kind, "".join(blocks()), options, relation)
        else:
            for name, pattern in FOREIGN_STARTS.items():
                if sep is None and re.match(pattern, start):
                    raise _foreign(name)
            graph = _read_delimited(blocks, options, sep, header, decimal)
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
    """Yield a file's text in blocks of whole lines, which end outside quotes."""
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix in FOREIGN_SUFFIXES:
        raise _foreign(FOREIGN_SUFFIXES[suffix])
    try:
        with OPENERS.get(suffix, open)(path, "rt", encoding=encoding) as stream:
            while text := stream.read(BLOCK_SIZE) + stream.readline():
                if '"' in text and text.count('"') % 2:
                    text += "".join(_until_quote_closes(stream))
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


def _until_quote_closes(lines: Iterator[str]) -> Iterator[str]:
    """Yield the rest of a quoted value. A stray quote has none, so stop at a limit."""
    for line in islice(lines, MAX_QUOTED_LINES):
        yield line
        if line.count('"') % 2:
            return


def _foreign(name: str) -> ValueError:
    return ValueError(
        f"The file's format is {name}, which read_graph does not read. Export the "
        "graph as GraphML or as an edge list in CSV, or load it with pandas, "
        "networkx or igraph and pass the result to as_graph."
    )


def _read_delimited(
    blocks: Blocks,
    options: TableOptions,
    sep: str | None,
    header: bool | None,
    decimal: str | None,
) -> GraphData:
    """Read delimited text, with what KONECT's or SNAP's opening comments declare."""
    table, given = TextTable(blocks, sep), options
    if sep is None and options.lists_targets and table.sep not in table.head:
        table = TextTable(blocks, " ")  # Lists of neighbours differ in length.
    snap = SNAP.search("\n".join(table.preamble))
    stated = None if snap is None else not snap[1]
    if konect := KONECT.fullmatch("".join(table.preamble[:1])):
        table, header = TextTable(blocks, " "), False
        stated, two_mode = konect[1].lower() == "asym", konect[1].lower() == "bip"
        options = replace(
            options, source=0, target=1, bipartite=two_mode or given.bipartite
        )
        if table.width > 2 and options.weight == "weight":
            options = replace(options, weight=2)
    if stated is not None:
        options = replace(options, directed=stated and given.directed is not False)
    graph = read_text_graph(table, options, header, decimal)
    # SNAP calls its undirected graphs directed too, and lists their edges both ways.
    if snap and "unordered pair" in snap[2] and given.directed is None:
        mutual = (graph.adjacency != graph.adjacency.T).nnz == 0
        return as_graph(graph, directed=False) if mutual else graph
    return as_graph(graph, directed=given.directed, bipartite=given.bipartite)


def _read_format(
    kind: str, text: str, options: TableOptions, relation: str | int | None
) -> GraphData:
    directed, weight, bipartite = options.directed, options.weight, options.bipartite
    if options.names_ends or isinstance(weight, int):
        raise ValueError(
            f"A {kind} file has no columns. Leave out source= and target=, and give "
            "weight= an attribute's name."
        )
    if kind == "networkx":
        edges = networkx_edge_list(text)
        columns = edge_columns(list(edges), list, options, headed=True)
        return from_edge_list(edges, columns, options, typed_ids)
    if kind == "Pajek":
        graph, labelled = read_pajek(text, directed, weight, relation)
        graph = as_graph(graph, bipartite=bipartite)
    elif kind == "Matrix Market":
        matrix, labelled = _matrix_market(text), False
        rows, columns = (pd.RangeIndex(1, size + 1) for size in matrix.shape)
        two_mode = bool(bipartite) or len(rows) != len(columns)
        graph = as_graph(matrix, directed=directed, weight=weight, bipartite=two_mode)
        graph = graph._replace(nodes=joined_labels(rows, columns) if two_mode else rows)
        graph = as_graph(graph, bipartite=bipartite)
    else:
        graph = read_with_networkx(kind, text, directed, weight, bipartite)
        labelled = True
    return join_roster(graph, options.nodes, numbered=not labelled)


def _matrix_market(text: str) -> Any:
    from scipy.io import mminfo, mmread

    # Newer versions of SciPy warn unless they are told which sparse type to return.
    can_be_told = "spmatrix" in inspect.signature(mmread).parameters
    as_array = {"spmatrix": False} if can_be_told else {}
    data = b"%%" + text.lstrip().lstrip("%").encode() + b"\n"
    try:
        n_rows, n_columns, n_entries, _, field, _ = mminfo(io.BytesIO(data))
        check_declared_nodes(max(n_rows, n_columns))
        if n_entries > 2 * len(data):
            raise ValueError(f"It declares {n_entries:,} entries, but is cut short.")
        matrix = mmread(io.BytesIO(data), **as_array)
    except (OverflowError, RuntimeError) as error:
        raise ValueError(f"The file is not valid Matrix Market: {error}") from None
    # In a pattern, a repeated entry must stay 1.
    return matrix.astype(bool) if field == "pattern" else matrix
