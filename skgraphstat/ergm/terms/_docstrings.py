"""Complete a term's docstring with its parameters, and its example's graph."""

import inspect
import textwrap
from collections.abc import Iterable

# The type and the meaning of each argument of any term.
_PARAMETERS = {
    "alpha": "float: The power, from 0 to 1, of each matching pair's shared partners.",
    "attr": "str or list of str: Name of a node attribute, or an expression such as "
    '``"~log(age)"``. Several categorical ones are crossed.',
    "attrname": "str: The edge attribute to take, if the covariate is a graph.",
    "attrs": 'str: An attribute, or ``"rows ~ columns"``, where a dot gives the '
    "margin.",
    "b1attr": "str: A node attribute of the first mode.",
    "b1levels": "list, int or bool: Levels of the first mode, chosen like `levels`.",
    "b2attr": "str: A node attribute of the second mode.",
    "b2levels": "list, int or bool: Levels of the second mode, chosen like `levels`.",
    "base": "int or list of int: Positions to drop, from 1: ergm's older form.",
    "beta": "float: The power, from 0 to 1, of each tie's matching two-paths.",
    "by": "str: A node attribute: count the nodes of each of its levels apart.",
    "byb1attr": "str: An attribute of the first mode, whose levels count apart.",
    "byb2attr": "str: An attribute of the second mode, whose levels count apart.",
    "coef": "float or list of float: The fixed coefficients.",
    "cutoff": "float: For smalldiff, the largest difference that counts. Other terms "
    "accept it as in ergm, and ignore it: no count is ever cut off.",
    "d": "int or list of int: The counts, with one statistic for each.",
    "decay": "float: The decay, or where its estimate starts.",
    "diff": "bool: Whether each level has its own statistic.",
    "dir": "{'t-h', 'h-t', 'b1-b2', 'b2-b1'}: Which end is subtracted from which.",
    "filter": "str or term: One dyad-independent term, alone or in a condition.",
    "first": "str or terms: The first factor.",
    "fixed": "bool: Whether the decay is given, rather than estimated.",
    "formula": "str or terms: The terms to count.",
    "formulas": "list: Formulas to add, each alone or as ``(weights, formula)``.",
    "from_": "int or list of int: The least degree of each range.",
    "homophily": "bool: Whether only ties within a level of `by` count.",
    "k": "int or list of int: The sizes, with one statistic for each.",
    "keep": "int or list of int: Positions to keep, from 1: ergm's older form.",
    "label": "str or list of str: The name of the statistics.",
    "levels": "list, int or bool: Levels to keep: text labels, positions from 1, "
    "negative positions to drop, ``I(values)``, LARGEST, SMALLEST, or True "
    "for all.",
    "levels2": "list, int or bool: Pairs of levels to keep, chosen like `levels`.",
    "lm": "str: The graph-level predictors, as in R's ``lm``. `n` is a graph's size.",
    "name": "str: The name in the coefficient's label.",
    "nodes": "list, int or bool: The nodes to keep, chosen like `levels`.",
    "offset": "str: A graph-level value that is added to each coefficient.",
    "pow": "float: The power of the difference.",
    "same": "str: A node attribute: count only pairs that match on it.",
    "second": "str or terms: The second factor.",
    "semi": "bool: Whether the directions of ties are ignored.",
    "sign_action": "{'identity', 'abs', 'posonly', 'negonly'}: What the sign does.",
    "subset": "str: A condition on graph-level values: only those graphs count.",
    "term": "term: The term whose coefficients are fixed.",
    "to": "int or list of int: The first degree past each range.",
    "type": "{'OTP', 'ITP', 'OSP', 'ISP', 'RTP'}: The kind of shared partner, if the "
    "graph is directed.",
    "x": "str, matrix, DataFrame or graph: The covariate, or its name in `variables` "
    "or ``G.graph``.",
}
_UNDIRECTED = "nx.diamond_graph()"
_DIRECTED = "nx.DiGraph([(0, 1), (1, 0), (1, 2), (2, 0), (2, 3)])"
_TWO_MODE = "nx.complete_bipartite_graph(2, 3)"
_ATTRIBUTES = {"age": "[20, 30, 50, 50, 60]", "team": '"aaabb"'}


def document(cls: type, parameters: Iterable[str]) -> str:
    """Return the numpydoc of a term whose docstring is a summary and an example.

    The example may use ``G``: a small graph of the kind that the term is for.
    """
    text, prompt, example = inspect.cleandoc(cls.__doc__ or "").partition(">>> ")
    lines = [text.rstrip(), ""]
    listed = []
    for name in parameters:
        kind, _, meaning = _PARAMETERS[name].partition(": ")
        listed += [f"{name} : {kind}", textwrap.indent(textwrap.fill(meaning), "    ")]
    if listed:
        lines += ["Parameters", "-" * 10, *listed, ""]
    graph = _DIRECTED if getattr(cls, "directed", None) else _UNDIRECTED
    if getattr(cls, "side", "").startswith("b"):
        graph = _TWO_MODE
    setup = ["import networkx as nx"]
    setup += [
        f"from skgraphstat.ergm import statistics, {cls.__name__}",
        f"G = {graph}",
    ]
    setup += [
        f'nx.set_node_attributes(G, dict(enumerate({values})), "{name}")'
        for name, values in _ATTRIBUTES.items()
        if name in example
    ]
    lines += ["Examples", "-" * 8, *(prompt + line for line in setup), prompt + example]
    return "\n".join(lines)
