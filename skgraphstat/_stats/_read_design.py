"""Read and check what a user says of each subject: `y`, strata and covariates."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype
from scipy.special import gammaln

from .._runtime import warn
from ._design import StudyDesign

TARGETS = ("auto", "groups", "score")

# With fewer arrangements of y, a two-sided p-value cannot reach 0.05.
_MIN_ARRANGEMENTS = 40
# Strata in which y varies must hold this share of the rows. Less is the mark of a
# continuous column among the strata, which would silently discard the study.
_MIN_PERMUTED_SHARE = 0.1


def read_design(
    X: Any,
    y: Any,
    strata: Any = None,
    covariates: Any = None,
    *,
    n_rows: int,
    target: str = "auto",
    unit: str = "graph",
) -> StudyDesign:
    """Return the design of a study, or an error that says why it cannot be tested.

    Parameters
    ----------
    X : object
        The data as the user passed them. Only their pandas index, if any, is read.
    y : array-like of shape (n_rows,)
    strata, covariates : array-like, Series, DataFrame or dict of columns, optional
        Text, boolean and categorical covariates become indicator columns. Covariates
        that repeat one another or the strata are harmless, and are allowed.
    n_rows : int
    target : {"auto", "groups", "score"}, default="auto"
        "auto" reads text, categoricals, booleans and any two values as groups, and
        fractional numbers as a score. It refuses three or more whole numbers.
    unit : str, default="graph"
        What error messages call a row.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [30, 41, 52, 38, 47, 29], "sex": list("fmfmmf")})
    >>> design = read_design(None, list("aaabbb"), covariates=table, n_rows=6)
    >>> design.classes.tolist(), design.covariate_basis.shape, design.residual_freedom
    (['a', 'b'], (6, 2), 2)
    """
    if not (isinstance(target, str) and target in TARGETS):
        listed = ", ".join(map(repr, TARGETS))
        raise ValueError(f"target must be one of {listed}; got {target!r}.")
    if y is None:
        raise ValueError(f"y must have one label for each of the {n_rows} {unit}s.")
    _check_same_subjects(X, y=y, strata=strata, covariates=covariates)
    y_columns = _read_columns("y", y, n_rows, unit)
    if len(y_columns) != 1:
        raise ValueError(
            f"y must have one label for each of the {n_rows} {unit}s; got shape "
            f"{np.shape(y)}. Pass its other columns as covariates."
        )
    stratum_columns = _read_columns("strata", strata, n_rows, unit)
    covariate_columns = _read_columns("covariates", covariates, n_rows, unit)
    check_indexes(X=X, y=y, strata=strata, covariates=covariates)

    classes, values = _read_target(y_columns[0], target, unit)
    codes = np.zeros(n_rows, dtype=np.intp)
    for column in stratum_columns:
        crossed = codes * n_rows + _factorize(column)[1]
        codes = np.unique(crossed, return_inverse=True)[1]
    design = StudyDesign(classes, values, codes, np.empty((n_rows, 0)))
    if codes.any():
        _check_strata(design, unit)
    if not covariate_columns:
        return design
    blocks = [_covariate_block(column, unit) for column in covariate_columns]
    design = replace(design, covariates=np.hstack(blocks))
    _check_estimable(design, covariate_columns, blocks, unit)
    return design


def check_indexes(**arguments: Any) -> None:
    """Refuse pandas objects whose indexes show that their rows do not correspond.

    Rows are matched by position. An index that only numbers the rows says nothing
    against that, unless the other index has the same numbers in another order.
    """
    indexes = [
        (name, value.index)
        for name, value in arguments.items()
        if isinstance(value, pd.Series | pd.DataFrame)
    ]
    for (first, index), (second, other) in itertools.combinations(indexes, 2):
        labels, others = list(map(str, index)), list(map(str, other))
        if labels == others or index.equals(other):
            continue
        remedy = (
            f"Pass {second}.loc[{first}.index] to match them by label, or "
            f"{second}.set_axis({first}.index) to match them by position."
        )
        if set(labels) == set(others):
            raise ValueError(
                f"{first} and {second} have the same index in different orders. "
                + remedy
            )
        comparable = is_integer_dtype(index) == is_integer_dtype(other)
        if comparable and not (_numbers_rows(index) or _numbers_rows(other)):
            row = int(np.argmax(np.array(labels) != np.array(others)))
            raise ValueError(
                f"The index of {second} does not match that of {first}: row {row} is "
                f"{others[row]!r} in {second} and {labels[row]!r} in {first}. {remedy}"
            )


def _check_same_subjects(X: Any, **arguments: Any) -> None:
    """Name the labels that only one side has, if a table is not as long as `X`."""
    tables = pd.Series | pd.DataFrame
    if not isinstance(X, tables) or _numbers_rows(X.index):
        return
    for name, value in arguments.items():
        if isinstance(value, tables) and len(value) != len(X):
            odd = X.index.symmetric_difference(value.index, sort=False)
            if len(odd) and X.index.isin(value.index).any():
                raise ValueError(
                    f"X has {len(X)} rows and {name} has {len(value)}: only one of "
                    f"them has {odd[:3].tolist()}. Keep the labels that both have, "
                    f"with .loc[X.index.intersection({name}.index)] on each."
                )


def _numbers_rows(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))


def _read_columns(name: str, value: Any, n_rows: int, unit: str) -> list[pd.Series]:
    """Return the complete columns of an argument, each named as messages call it."""
    if value is None:
        return []
    if isinstance(value, Mapping):
        check_indexes(**{f"{name}[{key!r}]": part for key, part in value.items()})
        parts: dict[Any, Any] = {
            key: getattr(part, "array", part)  # Rows are matched by position.
            for key, part in value.items()
        }
        value = pd.DataFrame(parts) if all(map(np.ndim, parts.values())) else None
    elif isinstance(value, pd.MultiIndex):
        value = value.to_frame(index=False)
    shape = np.shape(value)
    if len(shape) not in (1, 2) or shape[0] != n_rows:
        entry = "row" if name == "covariates" else "label"
        raise ValueError(
            f"{name} must have one {entry} for each of the {n_rows} {unit}s; got shape "
            f"{shape}. Pass the values themselves, in the order of the {unit}s."
        )
    table = pd.DataFrame(pd.Series(value) if len(shape) == 1 else value).infer_objects()
    columns = []
    for key, column in table.items():
        is_named = len(table.columns) > 1 or (name == "covariates" and key != 0)
        title = f"Column {key!r} of {name}" if is_named else name
        missing = column.isna().to_numpy()
        if not is_numeric_dtype(column):
            missing = missing | [isinstance(v, str) and not v.strip() for v in column]
        if missing.any():
            raise ValueError(
                f"{title} is missing for {unit} {column.index[missing.argmax()]} "
                f"({missing.sum()} of {n_rows} in all). Fill it in, or drop those "
                f"{unit}s."
            )
        columns.append(column.rename(title))
        _warn_of_spellings(columns[-1])
    return columns


def _warn_of_spellings(column: pd.Series) -> None:
    """Point out labels such as "M" and "m ". Genotypes such as Aa may be meant so."""
    if is_numeric_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return
    seen: dict[str, str] = {}
    for label in (value for value in column.unique() if isinstance(value, str)):
        if (first := seen.setdefault(label.strip().casefold(), label)) != label:
            warn(
                f"{column.name} has both {first!r} and {label!r}, which count as two "
                'categories. Correct one, or confirm them with astype("category").'
            )
            return


def _factorize(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct labels, sorted or in a categorical's order, and the codes."""
    codes, distinct = pd.factorize(column, sort=True)
    return np.asarray(distinct), codes.astype(np.intp)


def _is_numbers(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def _finite_numbers(column: pd.Series, unit: str) -> np.ndarray:
    numbers = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float)
    if not np.isfinite(numbers).all():
        row = int(np.argmin(np.isfinite(numbers)))
        raise ValueError(
            f"{column.name} is {str(column.iloc[row])!r} for {unit} "
            f"{column.index[row]}, which is not a finite number. Correct it, or drop "
            f"the {unit}."
        )
    return numbers


def _read_target(
    column: pd.Series, target: str, unit: str
) -> tuple[np.ndarray | None, np.ndarray]:
    """Return the groups' labels and codes, or None and the score."""
    classes, codes = _factorize(column)
    if len(classes) < 2:
        found = "value" if target == "score" else "group"
        raise ValueError(f"y has only one {found}, {classes[0]}. Pass two or more.")
    if target == "auto" and len(classes) > 2 and _is_numbers(column):
        if (_finite_numbers(column, unit) % 1 == 0).all():
            raise ValueError(
                f"y has {len(classes)} different whole numbers, which could name "
                'groups or be a score. Pass target="groups" or target="score".'
            )
        target = "score"
    if target == "score":
        return None, _finite_numbers(column, unit)
    sizes = np.bincount(codes)
    if sizes.min() < 2:
        raise ValueError(
            f"Group {classes[sizes.argmin()]} has one {unit}, so its variance is "
            "unknown. Drop it, or merge it with another group."
        )
    return classes, codes


def _covariate_block(column: pd.Series, unit: str) -> np.ndarray:
    """Return a covariate as one column of numbers, or as indicator columns."""
    levels, codes = _factorize(column)
    if len(levels) < 2:
        raise ValueError(
            f"{column.name} is constant ({levels[0]}), so it adjusts for nothing. Drop "
            "it; the model already has an intercept."
        )
    if column.dtype.kind in "mM":
        return (column - column.min()).dt.total_seconds().to_numpy()[:, None]
    if _is_numbers(column):
        return _finite_numbers(column, unit)[:, None]
    if not isinstance(column.dtype, pd.CategoricalDtype) and len(levels) > 2:
        # One "n/a" or a decimal comma makes text of a whole column of numbers.
        text = pd.Series(levels).astype(str).str.replace(",", ".")
        is_number = pd.to_numeric(text, errors="coerce").notna().to_numpy()
        if is_number.mean() > 0.5:
            raise ValueError(
                f"{column.name} holds numbers as text, such as "
                f"{str(levels[is_number.argmin()])!r}. Convert it with pd.to_numeric, "
                'or with astype("category") if its values name categories.'
            )
    if len(levels) == len(column):
        raise ValueError(
            f"{column.name} has a different label for each {unit}, like an identifier. "
            "Drop it, or make it the index."
        )
    return (codes[:, None] == np.arange(1, len(levels))).astype(float)


def _check_strata(design: StudyDesign, unit: str) -> None:
    """Refuse strata within which `y` can hardly be rearranged."""
    values = np.unique(design.target, return_inverse=True)[1]
    cells, counts = np.unique(
        design.strata * design.n_rows + values, return_counts=True
    )
    sizes = np.bincount(design.strata)
    n_permuted = int(sizes[np.bincount(cells // design.n_rows) > 1].sum())
    kind = "value of y" if design.classes is None else "group"
    if n_permuted == 0:
        raise ValueError(
            f"No stratum holds more than one {kind}, so the effect of y is confounded "
            "with the strata. Pass sites or pairs within which y varies."
        )
    log_arrangements = gammaln(sizes + 1).sum() - gammaln(counts + 1).sum()
    if log_arrangements < math.log(_MIN_ARRANGEMENTS - 0.5):
        found = f"y has only {math.exp(log_arrangements):.0f} arrangements within them"
    elif n_permuted < _MIN_PERMUTED_SHARE * design.n_rows:
        found = (
            f"only {n_permuted} of the {design.n_rows} {unit}s are in a stratum with "
            f"more than one {kind}"
        )
    else:
        return
    raise ValueError(
        f"The {len(sizes)} strata leave almost nothing to permute: {found}. Use fewer "
        "or coarser strata, and pass a continuous variable as a covariate."
    )


def _check_estimable(
    design: StudyDesign, columns: list[pd.Series], blocks: list[np.ndarray], unit: str
) -> None:
    """Refuse covariates that leave no effect of `y`, or no residuals, to estimate."""
    if design.residual_freedom < 1:
        raise ValueError(
            f"The covariates make {design.covariates.shape[1]} columns, which with y "
            f"and any strata leave none of the {design.n_rows} {unit}s' degrees of "
            "freedom for the error. Use fewer covariates, or fewer categories."
        )

    def n_effects(covariates: np.ndarray) -> int:
        return replace(design, covariates=covariates).effect_basis.shape[1]

    unadjusted = n_effects(design.covariates[:, :0])
    if design.effect_basis.shape[1] == unadjusted:
        return
    culprits = (
        f"{column.name} is"
        for column, block in zip(columns, blocks, strict=True)
        if n_effects(block) < unadjusted
    )
    raise ValueError(
        f"{next(culprits, 'The covariates together are')} collinear with y, so their "
        "effects cannot be told apart. Drop the covariate that repeats y."
    )
