"""Data sets from the R package sand (Kolaczyk and Csárdi)."""

import os
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from ..graph import GraphData, as_graph
from ._download import cached_file

BASE_URL = (
    "https://raw.githubusercontent.com/cran/sand/"
    "9162d265a331d643fae667004f8a24bbabd0a451/data"
)
SHA256 = {
    "Ecoli.data": "51dcebc37095e9cff08ffe5fb1cda862bd9e43a801f7ac1de21373da42d4050e",
    "elist.lazega": "e131f71a2c0433bd16c278cff5dcccdc32c4df68ba48a9171d42852f72600792",
    "fblog": "345e59da7393462f35b71c16c14cb588e611d5759d6ff44314ae5cdd1630b2b1",
    "v.attr.lazega": "555edd81c4265b6d134bb8f3cde2cb6c9d9f2357224c30c4bacd77e850dfdf36",
}


def fetch_lazega(*, data_home: str | os.PathLike[str] | None = None) -> GraphData:
    """Load the collaboration network of Lazega's 36 law partners.

    Parameters
    ----------
    data_home : path, optional
        The cache folder; see :func:`get_data_home`.

    Returns
    -------
    GraphData
        Undirected, with 115 edges between the nodes ``"V1"`` to ``"V36"``. Their
        attributes are ``Seniority`` (rank), ``Status`` (1 for all: partner),
        ``Gender`` (1 man, 2 woman), ``Office`` (1 Boston, 2 Hartford, 3 Providence),
        ``Years`` with the firm, ``Age``, ``Practice`` (1 litigation, 2 corporate) and
        ``School`` (1 Harvard or Yale, 2 University of Connecticut, 3 other).

    Notes
    -----
    Collected by Emmanuel Lazega: *The Collegial Phenomenon*, Oxford University Press,
    2001. Distributed by Eric Kolaczyk and Gábor Csárdi in the R package sand (GPL-3).

    Examples
    --------
    >>> from skgraphstat.datasets import fetch_lazega
    >>> lawyers = fetch_lazega()  # doctest: +SKIP
    >>> lawyers.n_nodes, lawyers.n_edges  # doctest: +SKIP
    (36, 115)
    """
    edges = _load("elist.lazega", data_home)["elist.lazega"].astype(str)
    roster = _load("v.attr.lazega", data_home)["v.attr.lazega"]
    names = _text(roster.pop("Name"))
    roster = roster.astype(np.int64).set_axis(names).rename(columns=str)
    return as_graph(edges.set_axis(["source", "target"], axis=1), nodes=roster)


def fetch_fblog(*, data_home: str | os.PathLike[str] | None = None) -> GraphData:
    """Load the links among 192 French political blogs in October 2006.

    Parameters
    ----------
    data_home : path, optional
        The cache folder; see :func:`get_data_home`.

    Returns
    -------
    GraphData
        Undirected, with 1,431 edges. Nodes are named by their web addresses, and the
        attribute ``party`` has nine values.

    Notes
    -----
    Collected by the Observatoire Présidentielle project. Distributed by Eric Kolaczyk
    and Gábor Csárdi in the R package sand (GPL-3), which accompanies *Statistical
    Analysis of Network Data with R*.

    Examples
    --------
    >>> from skgraphstat.datasets import fetch_fblog
    >>> fetch_fblog().node_data["party"].nunique()  # doctest: +SKIP
    9
    """
    # R saves an igraph object as a plain list, and the checksum fixes its layout.
    _, _, sources, targets, *_, attributes, _ = _load("fblog", data_home)["fblog"]
    names = _text(attributes[2]["name"])
    roster = pd.DataFrame({"party": _text(attributes[2]["PolParty"])}, index=names)
    edges = pd.DataFrame(
        {"source": names[sources.astype(int)], "target": names[targets.astype(int)]}
    )
    return as_graph(edges, nodes=roster, directed=False)


def fetch_ecoli(*, data_home: str | os.PathLike[str] | None = None) -> Bunch:
    """Load the expression of 153 E. coli transcription factors under 40 conditions.

    Parameters
    ----------
    data_home : path, optional
        The cache folder; see :func:`get_data_home`.

    Returns
    -------
    sklearn.utils.Bunch
        ``expression`` is a DataFrame of log expression, conditions by genes.
        ``known_network`` is a :class:`~skgraphstat.GraphData` on the same genes, in
        the same order, with RegulonDB's 209 regulatory links, direction dropped.

    Notes
    -----
    Measured by Faith, Hayete, Thaden, Mogno, Wierzbowski, Cottarel, Kasif, Collins and
    Gardner: *PLoS Biology* 5(1):e8, 2007. The links are from RegulonDB. Distributed by
    Eric Kolaczyk and Gábor Csárdi in the R package sand (GPL-3).

    Examples
    --------
    >>> from skgraphstat.datasets import fetch_ecoli
    >>> fetch_ecoli().expression.shape  # doctest: +SKIP
    (40, 153)
    """
    objects = _load("Ecoli.data", data_home)
    table = objects["Ecoli.expr"].to_pandas()
    genes = _text(table.columns)
    expression = pd.DataFrame(table.to_numpy(), _text(table.index), genes)
    links = objects["regDB.adj"].to_numpy() != 0
    np.fill_diagonal(links, False)
    return Bunch(
        expression=expression,
        known_network=as_graph(links, nodes=genes, directed=False),
    )


def _load(name: str, data_home: str | os.PathLike[str] | None) -> dict[str, Any]:
    """Return the R objects in one of the package's files."""
    try:
        import rdata
    except ImportError as error:
        raise ImportError(
            "This data set is an R file, and reading it needs the rdata package. Run "
            "`pip install rdata`, or install skgraphstat with its `datasets` extra."
        ) from error

    path = cached_file(f"{BASE_URL}/{name}.rda", data_home, SHA256[name])
    constructors = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "igraph": lambda fields, attributes: fields,
    }
    return rdata.read_rda(path, constructor_dict=constructors, default_encoding="utf-8")


def _text(values: Any) -> pd.Index:
    """Return R strings as Python strings, without the padding that some have."""
    return pd.Index([str(value).strip() for value in values])
