"""Read GML, GraphML, GEXF and edge lists with dicts, all of which networkx parses.

Every file is loaded as arcs that may repeat. networkx would otherwise refuse repeats,
or forget which edges were only listed both ways.
"""

import copy
import io
import re
from xml.etree import ElementTree

import networkx as nx
import pandas as pd

from .._data import GraphData
from ..convert._as_graph import as_graph
from ..convert._modes import with_declared_modes
from ..convert.tables._edge_columns import WEIGHT_NAME
from ._delimited import typed_ids

GML_START = re.compile(r"(?:^|\" )[ \t]*graph\s*\[", re.MULTILINE)
# networkx raises any of these on a malformed file.
PARSER_ERRORS = (
    nx.NetworkXError,
    ElementTree.ParseError,
    LookupError,
    TypeError,
    AttributeError,
)


def read_with_networkx(
    kind: str,
    text: str,
    directed: bool | None,
    weight: str | None,
    bipartite: bool | None,
) -> GraphData:
    """Read a file whose `kind` is "GML", "GraphML" or "GEXF"."""
    try:
        G, is_directed = {"GML": _gml, "GraphML": _graphml, "GEXF": _gexf}[kind](text)
    except PARSER_ERRORS as error:
        raise ValueError(f"The file is not valid {kind}: {error}") from None
    if weight == "weight":
        _find_weights(G, kind)
    lacking = [(u, v) for u, v, record in G.edges(data=True) if weight not in record]
    # In GEXF, an edge without a weight is defined to weigh 1.
    if 0 < len(lacking) < G.number_of_edges() and kind != "GEXF":
        raise ValueError(
            f"The edge {lacking[0]!r} has no {weight}, though others have. Give it "
            "one, or pass weight=None."
        )
    arcs = is_directed and directed is not False
    graph = _relabelled(
        as_graph(G, directed=arcs, weight=weight, bipartite=False), kind
    )
    graph = with_declared_modes(graph, bipartite, ("bipartite", "type"))
    return as_graph(graph, directed=directed)


def networkx_edge_list(text: str) -> pd.DataFrame:
    """Read what ``networkx.write_edgelist`` writes: two ids and a dict of literals."""
    lines = re.findall(r"(?m)^(?:#\S*+ \S+ \{.*|[^#\n].*)", text)
    advice = "Each line must be two ids without spaces, and a dict."
    try:
        G = nx.parse_edgelist(lines, comments=None, create_using=nx.MultiDiGraph)
    except TypeError as error:
        raise ValueError(f"{error} {advice}") from None
    if G.number_of_edges() < sum(not line.isspace() for line in lines):
        raise ValueError(f"A line has only one field. {advice}")
    return nx.to_pandas_edgelist(G, source="from node", target="to node")


def _gml(text: str) -> tuple[nx.Graph, bool]:
    bare = re.sub(r'"[^"]*"|#.*', "", text)
    text = re.sub(r'(?m)^[ \t]*Creator[ \t]+[^"\s].*', "", text)  # Gephi omits quotes.
    if re.search(r"\s[-+]?\d+[eE]", bare):  # networkx would read 1e-05 as 1.
        exponent = r'"[^"]*"|#.*|(?<=\s)([-+]?\d+)(?=[eE][-+]?\d)'
        text = re.sub(exponent, lambda m: m[0] + (".0" if m[1] else ""), text)
    text = GML_START.sub(r"\g<0> multigraph 1 directed 1 ", text, count=1)
    G = nx.parse_gml(text, label=None)
    if text.startswith('Creator "igraph'):  # GML has no booleans, so it writes 0 and 1.
        types = nx.get_node_attributes(G, "type")
        if all(value in (0, 1) for value in types.values()):
            nx.set_node_attributes(G, {k: bool(x) for k, x in types.items()}, "type")
    return G, re.search(r"\bdirected\s+1\b", bare) is not None


def _graphml(text: str) -> tuple[nx.Graph, bool]:
    n_groups = text.count('yfiles.foldertype="group"')  # networkx reads yEd's groups.
    if len(re.findall(r"<(?:\w+:)?graph[\s>]", text)) > 1 + n_groups:
        raise ValueError(
            "The file holds several graphs, or nested graphs. Save one graph in it, "
            "with all its nodes and edges on one level."
        )
    if re.search(r"\sdirected\s*=|<default", text):
        root = ElementTree.fromstring(text.lstrip())
        for key in root.findall("{*}key"):  # networkx skips the defaults for "all".
            if key.get("for", "all") == "all":
                root.insert(0, twin := copy.deepcopy(key))
                twin.attrib |= {"id": f"{key.get('id')} of nodes", "for": "node"}
                key.set("for", "edge")
        directed = _make_arcs(root, "edgedefault", "directed")
        text = ElementTree.tostring(root, encoding="unicode")
    else:
        directed = bool(re.search(r"edgedefault\s*=\s*.directed", text))
        text = re.sub(r"(edgedefault\s*=\s*.)un", r"\1", text)
    G = nx.parse_graphml(text.lstrip())
    for kind, items in (("node", G.nodes(data=True)), ("edge", G.edges(data=True))):
        for name, value in G.graph.get(f"{kind}_default", {}).items():
            for *_, attributes in items:
                attributes.setdefault(name, value)
    return G, directed


def _gexf(text: str) -> tuple[nx.Graph, bool]:
    root = ElementTree.fromstring(text.lstrip())
    directed = _make_arcs(root, "defaultedgetype", "type")
    return nx.read_gexf(io.BytesIO(ElementTree.tostring(root))), directed


def _make_arcs(root: ElementTree.Element, default: str, own: str) -> bool:
    """Turn an XML graph's edges into arcs, and return whether the graph is directed.

    The graph's attribute `default` gives the direction of the edges that lack their
    `own`. If any edge is directed, each of the others gets its reverse.
    """
    graph = root.findall("{*}graph")[0]
    stated = graph.get(default, "undirected")
    for part in root.iterfind(".//{*}graph"):
        part.set(default, "directed")
    is_arc = {
        edge: edge.attrib.pop(own, stated) in ("directed", "true", "1")
        for edge in graph.iterfind(".//{*}edge")
    }
    directed = any(is_arc.values()) if is_arc else stated == "directed"
    holder = (graph.findall("{*}edges") or [graph])[0]
    for edge in is_arc:
        if directed and not is_arc[edge]:
            holder.append(reverse := copy.deepcopy(edge))
            reverse.set("source", edge.attrib["target"])
            reverse.set("target", edge.attrib["source"])
    return directed


def _find_weights(G: nx.Graph, kind: str) -> None:
    """Rename to weight an attribute such as Weight or, in GML, value."""
    records = [record for *_, record in G.edges(data=True)]
    names = list(dict.fromkeys(name for record in records for name in record))
    found = [name for name in names if WEIGHT_NAME.fullmatch(str(name))]
    if kind == "GML" and "value" in names:
        texts = any(isinstance(record.get("value"), str) for record in records)
        found += [] if texts else ["value"]
    for record in records if found and "weight" not in found else ():
        if found[0] in record:
            record["weight"] = record.pop(found[0])


def _relabelled(graph: GraphData, kind: str) -> GraphData:
    """Use GML's labels as ids if they are distinct, and convert integer ids."""
    ids, table = graph.nodes, graph.node_data
    names = table.get("label") if kind == "GML" else None
    if names is not None and names.notna().all() and names.astype(str).is_unique:
        ids = pd.Index(table.pop("label"))
    typed = typed_ids(ids.astype(str))
    return graph._replace(nodes=typed if typed.is_unique else ids, node_data=table)
