"""The operator that counts terms among only some of the ties."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...formula._parser import FormulaReader
from ...formula._syntax import COMPARISONS, SyntaxTree, read_syntax
from ...formula._values import compute
from ...kernels._views import TieView
from .._attributes import TermData
from .._base import INDEPENDENT, REGISTRY, BoundTerm, as_terms, bind, register
from .._compose import in_view, subgraph
from ._wrapper import TermWrapper, prefixed

_STATISTIC = SyntaxTree("name", "the statistic")


@dataclass(frozen=True, repr=False)
class TieFilter:
    """Terms with one statistic, and the condition that its change must meet."""

    terms: list[Any]
    condition: SyntaxTree
    text: str

    def __repr__(self) -> str:
        return f"~{self.text}"

    def view(self, data: TermData) -> TieView:
        parts = [bind(term, data) for term in self.terms]
        if [(len(part.names), part.reach) for part in parts] != [(1, INDEPENDENT)]:
            raise ValueError(
                "the filter must be one dyad-independent term with one statistic, such "
                'as ~nodematch("a"), ~!nodematch("a") or ~absdiff("x") < 3.'
            )

        def test(values: np.ndarray) -> np.ndarray:
            def look_up(name: str) -> Any:
                is_own = name == _STATISTIC.text
                return values if is_own else data.value(SyntaxTree("name", name))

            return np.asarray(compute(self.condition, look_up)) != 0

        return subgraph(parts[0], test, data.network)


@register()
class F(TermWrapper):
    """Terms counted in the subgraph of the ties that pass a filter.

    >>> statistics(G, F("triangle", 'nodematch("team")')).to_dict()
    {'F(nodematch("team"))~triangle': 1.0}
    """

    filter: Any

    @staticmethod
    def read_filter(reader: FormulaReader, tree: SyntaxTree) -> TieFilter:
        terms: list[Any] = []

        def condition(tree: SyntaxTree) -> SyntaxTree:
            if tree.kind == "group" or tree.operator in ("!", *COMPARISONS):
                return replace(tree, parts=(condition(tree.parts[0]), *tree.parts[1:]))
            terms.extend(reader.terms(tree))
            return _STATISTIC

        tree = tree.parts[-1] if tree.operator == "~" else tree
        return TieFilter(terms, condition(tree), tree.written())

    def wrap(self, part: BoundTerm, data: TermData) -> BoundTerm:
        given = self.filter
        if isinstance(given, str):
            given = self.read_filter(FormulaReader(given, REGISTRY), read_syntax(given))
        elif not isinstance(given, TieFilter):
            given = TieFilter(
                as_terms(given), _STATISTIC, repr(given).replace("'", '"')
            )
        # The terms of one operator share a view, which the sampler then updates once.
        view = next((view for key, view in data.views if key is self.filter), None)
        if view is None:
            view = given.view(data)
            data.views.append((self.filter, view))
        prefix = f"F({given.text.replace(' ', '')})"
        return prefixed(in_view(part, view, data.network), prefix)
