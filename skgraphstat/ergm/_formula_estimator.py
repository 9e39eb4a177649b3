"""The base class of the estimators that take a formula."""

from typing import Any

from .._base import GraphEstimator
from .terms._base import REGISTRY, as_terms, with_variables
from .terms._custom import user_definitions


class FormulaEstimator(GraphEstimator):
    """Base of the estimators that take a formula."""

    formula: Any
    variables: Any

    def __getstate__(self) -> dict[str, Any]:
        # A worker process has not run the user's decorators, yet a grid search may
        # hand it any formula, so their terms travel with the estimator.
        state = dict(super().__getstate__())
        if definitions := user_definitions():
            state["_user_terms"] = list(
                dict.fromkeys([*state.get("_user_terms", []), *definitions])
            )
        return state

    def _terms(self) -> list[Any]:
        carried = [d.term_class() for d in getattr(self, "_user_terms", [])]
        known = REGISTRY | {cls.__name__: cls for cls in carried}
        return with_variables(as_terms(self.formula, known), self.variables)
