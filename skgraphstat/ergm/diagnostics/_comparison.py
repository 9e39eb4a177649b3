"""Several fits side by side, as a journal prints them."""

import math
import os
import re
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from ..._base import check_number, check_option
from ..._runtime import errors_about
from .._estimator import LogisticERGM

_STARS = 0.05, 0.01, 0.001  # a p-value has a star for each of these that it is below
_MAX_DECIMALS = 12
_CRITERIA = {"Log-likelihood": "loglik_", "AIC": "aic_", "BIC": "bic_"}
# Under some constraints the criteria are known only up to a constant, so they have rows
# of their own, in which nobody would compare them with the others.
_RELATIVE = {f"{name} (relative)": key for name, key in _CRITERIA.items()}
_FACTS = {*_CRITERIA, *_RELATIVE, "Pairs", "Ties", "Method", "Constraints", "Converged"}
_METHODS = {"exact": "MLE", "monte_carlo": "MLE", "mple": "MPLE"}
_CELL = re.compile(r"(-?)([\d.]+|inf)(?: \((.*)\))?(\**)")
_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"$\sim$",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',  # the default font would print a closing quotation mark
    "[": "{[}",  # at the start of a row, these two would be options of the line break
    "*": "{*}",
}


class ModelTable(pd.DataFrame):
    """The DataFrame of text that :func:`compare_models` returns.

    Rename, drop or reorder its rows and columns as in any other, and then print it.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import LogisticERGM, compare_models
    >>> table = compare_models([LogisticERGM().fit(nx.karate_club_graph())])
    >>> lines = table.rename(index={"edges": "Ties & more"}).to_latex().splitlines()
    >>> print(lines[4])
    Ties \\& more & \\llap{$-$}$1.82$\\rlap{$^{***}$} \\\\
    """

    @property
    def _constructor(self) -> type["ModelTable"]:
        return ModelTable

    def __repr__(self) -> str:
        return self.to_string()  # pandas would leave out the middle models

    def to_latex(
        self,
        buf: Any = None,
        *,
        caption: str | None = None,
        label: str | None = None,
    ) -> str | None:
        """Write the table for LaTeX's booktabs package, with all its text escaped.

        Each standard error stands below its estimate.

        Parameters
        ----------
        buf : path or text file, default=None
            Where to write. By default, the LaTeX is returned.
        caption : str, default=None
            Plain text. With a caption or a label, the table floats.
        label : str, default=None
            The key for references to the table.

        Returns
        -------
        str or None
        """
        if label is not None and re.search(r"[\\{}%#~]", label):
            raise ValueError(
                f"A LaTeX label cannot hold any of \\{{}}%#~; got {label!r}. Use a key "
                "such as 'tab:models'."
            )
        n_columns = self.shape[1]
        rows = [_latex_row(name, cells) for name, *cells in self.itertuples(name=None)]
        n_terms = 1 + max(
            (k for k, name in enumerate(self.index) if name not in _FACTS), default=-1
        )
        if 0 < n_terms < len(rows):
            rows.insert(n_terms, r"\midrule")
        stars = ", ".join(f"$^{{{'*' * k}}}p<{p}$" for k, p in enumerate(_STARS, 1))
        note = rf"\footnotesize Standard errors in parentheses. {stars}."
        if self.index.isin(_RELATIVE).any():
            note += " Relative criteria compare only fits with the same constraints."
        lines = [
            rf"\begin{{tabular}}{{l*{{{n_columns}}}{{c@{{\qquad}}}}}}",
            r"\toprule",
            " & ".join(["", *map(_escape, self.columns)]) + r" \\",
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\par\smallskip{{{note}\par}}",
        ]
        head = [] if caption is None else [rf"\caption{{{_escape(caption)}}}\smallskip"]
        head += [] if label is None else [rf"\label{{{label}}}"]
        if head:
            lines = [r"\begin{table}", r"\centering", *head, *lines, r"\end{table}"]
        text = "\n".join(lines) + "\n"
        if buf is None:
            return text
        if isinstance(buf, str | os.PathLike):
            Path(buf).write_text(text, encoding="utf-8")
        else:
            buf.write(text)
        return None


def compare_models(
    models: Any, *, marginal_effects: bool = False, decimals: int = 2
) -> ModelTable:
    """Set several fits side by side, as in a journal.

    Parameters
    ----------
    models : dict or list of fitted LogisticERGM or TemporalERGM
        A dict's keys head the columns.
    marginal_effects : bool, default=False
        Whether to give average marginal effects in place of the coefficients.
    decimals : int, default=2
        The decimals of each estimate. It has more if its error would round to zero.

    Returns
    -------
    ModelTable
        A DataFrame with each estimate, its standard error in parentheses, and a star
        for each of 0.05, 0.01 and 0.001 that its p-value is below. The criteria and the
        size of the data follow. Its ``to_latex`` escapes the text.

    Examples
    --------
    >>> import networkx as nx
    >>> from skgraphstat.ergm import LogisticERGM, compare_models
    >>> formulas = {"Null": "edges", "Clubs": 'edges + nodematch("club")'}
    >>> G = nx.karate_club_graph()
    >>> compare_models({name: LogisticERGM(f).fit(G) for name, f in formulas.items()})
                               Null            Clubs
    edges           -1.82 (0.12)***  -3.23 (0.31)***
    nodematch.club                    2.11 (0.34)***
    Log-likelihood           -226.2           -198.6
    AIC                       454.4            401.2
    BIC                       458.7            409.8
    Pairs                       561              561
    Ties                         78               78
    """
    check_number("decimals", decimals, 0, _MAX_DECIMALS, integer=True)
    fits = named_fits(models)
    estimates = estimates_by_model(fits, marginal_effects)
    cells = estimates.apply(_cell, axis=1, args=(decimals,))
    terms = merged_terms(cells.index)
    table = pd.DataFrame({name: cells[name].reindex(terms) for name in fits})
    facts = pd.DataFrame({name: _facts(model) for name, model in fits.items()})
    is_usual = facts.isin(["MLE", "none", "yes", ""]).all(axis=1)
    whole = pd.concat([table.droplevel("repeat").fillna(""), facts[~is_usual]])
    return ModelTable(whole.rename_axis(None))


def named_fits(models: Any) -> dict[Any, LogisticERGM]:
    """Return the models by name. Those of a list are numbered."""
    if isinstance(models, list | tuple):
        models = {f"Model {k}": model for k, model in enumerate(models, 1)}
    if not (isinstance(models, Mapping) and models):
        raise TypeError(
            "models must be a dict or list of fitted ERGMs, such as {'Null': first, "
            f"'Full': second}}; got {models!r:.100}."
        )
    for name, model in models.items():
        if not isinstance(model, LogisticERGM):
            raise TypeError(
                f"{name!r} must be a fitted ERGM; got {type(model).__name__}. For a "
                "search, pass its best_estimator_."
            )
    return dict(models)


def estimates_by_model(
    fits: Mapping[Any, LogisticERGM], marginal_effects: bool, level: float = 0.95
) -> pd.DataFrame:
    """Stack the summaries by model, term, and the term's repeats in one model."""
    check_option("marginal_effects", marginal_effects, (False, True))
    tables = []
    for name, model in fits.items():
        if not hasattr(model, "coef_"):
            raise ValueError(f"{name!r} is not fitted yet. Call its fit first.")
        with errors_about(f"In {name!r}"):
            report = model.marginal_effects if marginal_effects else model.summary
            table = report(level)
        repeats = table.groupby(level="term").cumcount().rename("repeat")
        tables.append(table.set_index(repeats, append=True))
    keys = pd.Index(list(fits), tupleize_cols=False)
    return pd.concat(tables, keys=keys, names=["model"])


def merged_terms(index: pd.Index) -> pd.MultiIndex:
    """Return each term once. A new one goes before the next that its model shares."""
    terms: list[Any] = []
    for _, rows in groupby(index, key=lambda row: row[0]):
        place = len(terms)
        for term in reversed([row[1:] for row in rows]):
            if term in terms:
                place = terms.index(term)
            else:
                terms.insert(place, term)
    return pd.MultiIndex.from_tuples(terms, names=["term", "repeat"])


def _cell(row: pd.Series, decimals: int) -> str:
    estimate, stderr = row["estimate"], row["stderr"]
    if math.isnan(estimate):  # the marginal effect of an infinite coefficient
        return "n/a"
    if not stderr > 0:
        note = "fixed" if stderr == 0 else "n/a"
        return f"{estimate:z.{decimals}f}" + f" ({note})" * math.isfinite(estimate)
    decimals = min(max(decimals, -math.floor(math.log10(stderr))), _MAX_DECIMALS)
    stars = "*" * sum(row["pvalue"] < limit for limit in _STARS)
    return f"{estimate:z.{decimals}f} ({stderr:.{decimals}f}){stars}"


def _facts(model: LogisticERGM) -> dict[str, str]:
    network = model._result.model.network
    criteria = _RELATIVE if network.space.is_dependent else _CRITERIA
    values = dict.fromkeys([*_CRITERIA, *_RELATIVE], math.nan)
    values |= {name: getattr(model, key, math.nan) for name, key in criteria.items()}
    facts = {name: "" if math.isnan(x) else f"{x:.1f}" for name, x in values.items()}
    is_observed = model._result.targets is None
    return facts | {
        "Pairs": str(network.n_observed),
        "Ties": str(len(network.free_edges)) * is_observed,
        "Method": _METHODS[model.method_],
        "Constraints": str(model.constraints) if model._constraints else "none",
        "Converged": "yes" if model.converged_ else "no",
    }


def _escape(text: Any) -> str:
    return "".join(_LATEX.get(c, c) for c in " ".join(str(text).split()))


def _latex_row(name: Any, cells: list[Any]) -> str:
    """Return a line of estimates and, if they have any, a line of their errors."""
    estimates, errors = zip((_escape(name), ""), *map(_latex_cell, cells), strict=True)
    lines = [estimates, errors] if any(errors) else [estimates]
    return "\n".join(" & ".join(line) + r" \\" for line in lines)


def _latex_cell(cell: Any) -> tuple[str, str]:
    """Return a cell's estimate and error. Signs and stars overhang, so digits align."""
    match = _CELL.fullmatch(str(cell))
    if match is None:
        return _escape(cell), ""
    sign, number, error, stars = match.groups()
    estimate = "${}$".format(number.replace("inf", r"\infty"))
    estimate = r"\llap{$-$}" * bool(sign) + estimate
    estimate += rf"\rlap{{$^{{{stars}}}$}}" * bool(stars)
    return estimate, "" if error is None else f"({_escape(error)})"
