"""Terms under which pairs are independent: edges, node attributes, pair covariates."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from ..._base import check_number
from ...graph import GraphData
from ..formula._arguments import (
    as_counts,
    as_flag,
    as_list,
    check_width,
    choose,
    label,
    places,
)
from ..kernels._components import (
    COUNT,
    DENSE_COVARIATE,
    DIFFERENCE,
    HEAD,
    MIXING,
    NODE_SUM,
    SPARSE_COVARIATE,
    TAIL,
    TermComponent,
)
from ._attributes import TermData
from ._base import BoundTerm, Term, register


@register()
class edges(Term):
    """The number of ties: the model's intercept.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import edges, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, edges()).to_dict()
    {'edges': 5.0}
    """

    def bind(self, data: TermData) -> BoundTerm:
        return BoundTerm(["edges"], [TermComponent(COUNT)], counts=True)


class _CovariateTerm(Term):
    attr: Any
    ends: ClassVar[tuple[int, ...]] = (TAIL, HEAD)

    def bind(self, data: TermData) -> BoundTerm:
        names = as_list(self.attr)
        values = [data.numeric(name) for name in names]
        used = [[TAIL in self.ends], [HEAD in self.ends]]
        components = [
            TermComponent(NODE_SUM, column, numbers=x * np.array(used))
            for column, x in enumerate(values)
        ]
        names = [f"{self.label}.{name}" for name in names]
        return BoundTerm(names, components, node_keys=values)


@register("nodemain")
class nodecov(_CovariateTerm):
    """The sum over ties of a numeric attribute at both ends.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import nodecov, statistics
    >>> G = nx.Graph([(0, 1), (1, 2)])
    >>> nx.set_node_attributes(G, {0: 20, 1: 30, 2: 50}, "age")
    >>> statistics(G, nodecov("age")).to_dict()
    {'nodecov.age': 130.0}
    """


@register()
class nodeicov(_CovariateTerm):
    """The sum over ties of the receiver's numeric attribute.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import nodeicov, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 2)])
    >>> nx.set_node_attributes(G, {0: 20, 1: 30, 2: 50}, "age")
    >>> statistics(G, nodeicov("age")).to_dict()
    {'nodeicov.age': 80.0}
    """

    directed, counterpart, ends = True, "nodecov", (HEAD,)


@register()
class nodeocov(_CovariateTerm):
    """The sum over ties of the sender's numeric attribute.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import nodeocov, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 2)])
    >>> nx.set_node_attributes(G, {0: 20, 1: 30, 2: 50}, "age")
    >>> statistics(G, nodeocov("age")).to_dict()
    {'nodeocov.age': 50.0}
    """

    directed, counterpart, ends = True, "nodecov", (TAIL,)


def _dropping(base: Any, levels: Any) -> Any:
    return levels if base is None else (-as_counts("base", base, 0)).tolist()


class _FactorTerm(Term):
    attr: Any
    base: Any = None
    levels: Any = -1
    ends: ClassVar[tuple[int, ...]] = (TAIL, HEAD)

    def bind(self, data: TermData) -> BoundTerm:
        factor = data.factor(self.attr)
        slots, labels = factor.slots(_dropping(self.base, self.levels))
        return BoundTerm(
            [f"{self.label}.{factor.name}.{text}" for text in labels],
            [TermComponent(COUNT, end=end, slots=slots) for end in self.ends],
            node_keys=[slots],
            counts=True,
        )


@register()
class nodefactor(_FactorTerm):
    """The number of tie ends at each level of an attribute but the first.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import nodefactor, statistics
    >>> G = nx.Graph([(0, 1), (1, 2)])
    >>> nx.set_node_attributes(G, {0: "a", 1: "b", 2: "b"}, "team")
    >>> statistics(G, nodefactor("team")).to_dict()
    {'nodefactor.team.b': 3.0}
    """


@register()
class nodeifactor(_FactorTerm):
    """The number of ties received at each level of an attribute but the first.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import nodeifactor, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 2)])
    >>> nx.set_node_attributes(G, {0: "a", 1: "b", 2: "b"}, "team")
    >>> statistics(G, nodeifactor("team")).to_dict()
    {'nodeifactor.team.b': 2.0}
    """

    directed, counterpart, ends = True, "nodefactor", (HEAD,)


@register()
class nodeofactor(_FactorTerm):
    """The number of ties sent from each level of an attribute but the first.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import nodeofactor, statistics
    >>> G = nx.DiGraph([(0, 1), (1, 2)])
    >>> nx.set_node_attributes(G, {0: "a", 1: "b", 2: "b"}, "team")
    >>> statistics(G, nodeofactor("team")).to_dict()
    {'nodeofactor.team.b': 1.0}
    """

    directed, counterpart, ends = True, "nodefactor", (TAIL,)


@dataclass(frozen=True)
class AttributeMatch:
    """The restriction of a count to nodes that match on an attribute, if any."""

    suffixes: list[str]
    within: np.ndarray | None = None
    slots: np.ndarray | None = None

    @classmethod
    def on(cls, data: TermData, attr: Any, diff: Any, levels: Any) -> "AttributeMatch":
        diff = as_flag("diff", diff)
        if attr is None:
            if diff or levels is not None:
                raise ValueError("diff and levels need an attribute.")
            return cls([""])
        factor = data.factor(attr)
        if not diff and levels is None:
            return cls([f".{factor.name}"], factor.codes)
        slots, labels = factor.slots(levels)
        if diff:
            return cls(
                [f".{factor.name}.{text}" for text in labels], factor.codes, slots
            )
        return cls([f".{factor.name}"], factor.codes, np.minimum(slots, 0))

    def component(self, kind: int, **fields: Any) -> TermComponent:
        return TermComponent(kind, within=self.within, slots=self.slots, **fields)

    def count(
        self, name: str, components: list[TermComponent], **facts: Any
    ) -> BoundTerm:
        names = [name + suffix for suffix in self.suffixes]
        keys = [] if self.within is None else [self.within]
        return BoundTerm(names, components, node_keys=keys, counts=True, **facts)


@register("match")
class nodematch(Term):
    """The number of ties whose ends have the same level of an attribute.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import nodematch, statistics
    >>> G = nx.Graph([(0, 1), (1, 2)])
    >>> nx.set_node_attributes(G, {0: "a", 1: "b", 2: "b"}, "team")
    >>> statistics(G, nodematch("team")).to_dict()
    {'nodematch.team': 1.0}
    """

    attr: Any
    diff: bool = False
    keep: Any = None
    levels: Any = None

    def bind(self, data: TermData) -> BoundTerm:
        if self.attr is None:
            raise ValueError("it needs an attribute's name.")
        levels = self.levels if self.keep is None else self.keep
        matching = AttributeMatch.on(data, self.attr, self.diff, levels)
        return matching.count("nodematch", [matching.component(COUNT)])


@register()
class nodemix(Term):
    """The number of ties between each pair of levels of an attribute but the first.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import nodemix, statistics
    >>> G = nx.Graph([(0, 1), (1, 2)])
    >>> nx.set_node_attributes(G, {0: "a", 1: "b", 2: "b"}, "team")
    >>> statistics(G, nodemix("team")).to_dict()
    {'mix.team.a.b': 1.0, 'mix.team.b.b': 1.0}
    """

    attr: Any
    base: Any = None
    levels: Any = None
    levels2: Any = -1

    def bind(self, data: TermData) -> BoundTerm:
        factor = data.factor(self.attr)
        slots, labels = factor.slots(self.levels)
        size, directed = len(labels), data.network.directed
        check_width(size * (size + 1) // 2)
        cells = [
            (a, b) for b in range(size) for a in range(size if directed else b + 1)
        ]
        names = [f"{labels[a]}.{labels[b]}" for a, b in cells]
        kept = choose(names, _dropping(self.base, self.levels2))
        table = np.full((size + 1, size + 1), -1)  # the last level is for the rest
        for (a, b), slot in zip(cells, places(kept, len(cells)), strict=True):
            table[a, b] = slot
            if not directed:
                table[b, a] = slot
        codes = np.concatenate([slots % (size + 1), table.ravel()])
        return BoundTerm(
            [f"mix.{factor.name}.{names[k]}" for k in kept],
            [TermComponent(MIXING, width=size + 1, codes=codes)],
            node_keys=[slots],
            counts=True,
        )


@register()
class absdiff(Term):
    """The sum over ties of the absolute difference in a numeric attribute.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import absdiff, statistics
    >>> G = nx.Graph([(0, 1), (1, 2)])
    >>> nx.set_node_attributes(G, {0: 20, 1: 30, 2: 50}, "age")
    >>> statistics(G, absdiff("age")).to_dict()
    {'absdiff.age': 30.0}
    """

    attr: Any
    pow: float = 1

    def bind(self, data: TermData) -> BoundTerm:
        check_number("pow", self.pow, 0, 100, strict=True)
        values = data.numeric(self.attr)
        return BoundTerm(
            [f"absdiff{'' if self.pow == 1 else label(self.pow)}.{self.attr}"],
            [TermComponent(DIFFERENCE, numbers=np.append(values, self.pow))],
            node_keys=[values],
        )


@register()
class edgecov(Term):
    """The sum over ties of a covariate of pairs.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import edgecov, statistics
    >>> G = nx.diamond_graph()
    >>> statistics(G, edgecov(2 * nx.to_numpy_array(G))).to_dict()
    {'edgecov.x': 10.0}
    """

    x: Any
    name: str | None = None

    def bind(self, data: TermData) -> BoundTerm:
        network, named = data.network, isinstance(self.x, str)
        given = data.matrices(self.x) if named else [self.x] * len(network.graphs)
        matrices = list(map(_check_matrix, given, network.graphs))
        names = [f"edgecov.{self.name or (self.x if named else 'x')}"]
        if all(map(sparse.issparse, matrices)):
            matrix = sparse.csr_array(sparse.block_diag(matrices))
            matrix.sum_duplicates()
            codes = np.concatenate([matrix.indptr, matrix.indices])
            return BoundTerm(
                names,
                [TermComponent(SPARSE_COVARIATE, numbers=matrix.data, codes=codes)],
                pattern=np.column_stack(matrix.nonzero()).astype(np.int64),
            )
        flat = [(m.toarray() if sparse.issparse(m) else m).ravel() for m in matrices]
        lengths = network.sizes[network.membership]
        rows = np.cumsum(lengths) - lengths - network.starts[network.membership]
        numbers = np.concatenate(flat)
        component = TermComponent(DENSE_COVARIATE, numbers=numbers, codes=rows)
        return BoundTerm(names, [component], per_pair=True)


def _check_matrix(matrix: Any, graph: GraphData) -> Any:
    """Return the matrix as floats, in the graph's order, with no diagonal."""
    if isinstance(matrix, pd.DataFrame):
        nodes = graph.nodes
        if not (nodes.isin(matrix.index).all() and nodes.isin(matrix.columns).all()):
            raise ValueError(
                "the table's rows and columns must be labelled by the graph's nodes. "
                "To match by position, pass table.to_numpy()."
            )
        matrix = matrix.loc[nodes, nodes]
    if getattr(matrix, "shape", None) != graph.shape:
        raise ValueError(f"it needs a name, or a matrix of shape {graph.shape}.")
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(sparse.triu(matrix, 1) + sparse.tril(matrix, -1))
        matrix = matrix.astype(float)
    else:
        matrix = np.array(matrix, dtype=float)
        np.fill_diagonal(matrix, 0)
    largest = abs(matrix).max()
    if not largest < 1e100:
        raise ValueError("the matrix has missing or infinite entries. Fill them in.")
    if graph.directed:
        return matrix
    if abs(matrix - matrix.T).max() > 1e-6 * largest:
        raise ValueError(
            "the graph is undirected, and the matrix is not symmetric. Use x + x.T."
        )
    return (matrix + matrix.T) / 2
