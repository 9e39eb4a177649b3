"""Read the right side of a formula for R's ``lm``, and build its design matrix."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ._arguments import check_width
from ._syntax import COMPARISONS, SyntaxTree

Effect = tuple[SyntaxTree, ...]  # the variables to multiply; none for the intercept
NamedColumns = list[tuple[str, np.ndarray]]


@dataclass(frozen=True)
class LinearPredictors:
    """The effects of a linear model, lowest order first, and its offsets."""

    effects: list[Effect]
    offsets: list[SyntaxTree]

    @classmethod
    def read(cls, tree: SyntaxTree) -> "LinearPredictors":
        effects: list[Effect] = [()]
        offsets = []
        is_sum = tree.kind == "chain" and tree.operator in "+-"
        for key, part in tree.items() if is_sum else [("", tree)]:
            if part.operator == "-" and part.kind == "prefix":
                key, part = "-", part.parts[0]
            if (part.kind, part.text) == ("call", "offset") and len(part.parts) == 1:
                offsets.append(part.parts[0])
                continue
            is_zero = part.kind == "number" and float(part.text) == 0
            named = [()] if is_zero else _effects(part)
            if (key == "-") != is_zero:
                effects = [x for x in effects if set(x) not in map(set, named)]
            else:
                effects = _distinct(effects + named)
        order = sorted((x for e in effects for x in e), key=lambda x: x.position)
        effects = [tuple(sorted(effect, key=order.index)) for effect in effects]
        return cls(sorted(effects, key=len), offsets)

    def design(
        self, size: int, columns_of: Callable[[SyntaxTree], tuple[NamedColumns, bool]]
    ) -> NamedColumns:
        """Return the columns, given each variable's own and whether it is a factor.

        As in R, a factor loses its first level if an earlier effect has the others.
        """
        design: NamedColumns = []
        has_intercept = () in self.effects
        for count, effect in enumerate(self.effects):
            product = [("", np.ones(size))]
            for variable in effect:
                columns, is_factor = columns_of(variable)
                rest = set(effect) - {variable}
                is_spanned = any(rest <= set(x) for x in self.effects[:count])
                if is_factor and (is_spanned if rest else has_intercept):
                    columns = columns[1:]
                has_intercept |= is_factor and not rest  # all its levels sum to one
                check_width(len(design) + len(product) * len(columns))
                product = [(f"{a}:{b}", x * y) for b, y in columns for a, x in product]
            design += [(name[1:] or "1", values) for name, values in product]
        return design


def _effects(tree: SyntaxTree) -> list[Effect]:
    if tree.kind == "group":
        return _effects(tree.parts[0])
    if tree.kind == "number" and float(tree.text) == 1:
        return [()]
    if tree.kind in ("name", "call") or tree.operator in COMPARISONS:
        return [(tree,)]
    if tree.kind != "chain" or not set(tree.keys) <= {"", "+", ":", "*"}:
        raise ValueError(
            "predictors are joined by +, : and *. For arithmetic, "
            f"write I({tree.written(' '):.60})."
        )
    effects = _effects(tree.parts[0])
    for key, part in list(tree.items())[1:]:
        more = _effects(part)
        check_width(len(effects) * len(more))
        crossed = [tuple(dict.fromkeys(a + b)) for a in effects for b in more]
        effects = _distinct((effects + more) * (key != ":") + crossed * (key != "+"))
    return effects


def _distinct(effects: list[Effect]) -> list[Effect]:
    first: dict[frozenset[SyntaxTree], Effect] = {}
    for effect in effects:
        first.setdefault(frozenset(effect), effect)
    check_width(len(first))
    return list(first.values())
