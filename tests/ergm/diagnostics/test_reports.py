import io
from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from skgraphstat import ChangeStatistics, Dyads, LogisticERGM, TemporalERGM, as_graph
from skgraphstat.ergm import compare_models, transitions
from tests.ergm.slow import as_data, random_matrix
from tests.ergm.temporal.panels import random_waves

KARATE = nx.karate_club_graph()


def assert_effects(model, effects_at):
    """Compare with a plain calculation, with numerical derivatives."""
    gradients = approx_fprime(model.coef_, effects_at, 1e-7)
    stderr = np.sqrt(np.diag(gradients @ model.covariance_ @ gradients.T))
    table = model.marginal_effects()
    np.testing.assert_allclose(table["estimate"], effects_at(model.coef_), rtol=1e-5)
    np.testing.assert_allclose(table["stderr"], stderr, rtol=1e-3)


def mean_slopes(rows, coef, kept=True):
    """Return the mean rise in probability for each unit of each change statistic."""
    log_odds, steps = (rows @ coef)[:, None], 1e-3 * coef
    rises = expit(log_odds + steps) - expit(log_odds - steps)
    return np.mean(rises / 2e-3, axis=0, where=kept)


@pytest.mark.parametrize(
    "graph",
    [as_data(random_matrix(n, 6 / n, False, 0), False) for n in (25, 200)],
    ids=["listed", "counted by class"],
)
def test_marginal_effects(graph):
    formula = 'edges + nodematch("g") + gwesp(0.25, fixed=TRUE)'
    model = LogisticERGM(formula, effective_size=50, random_state=0).fit(graph)
    rows = ChangeStatistics(formula).fit_transform(graph)
    assert_effects(model, lambda coef: mean_slopes(rows, coef))


def test_marginal_effects_equal_those_of_statsmodels():
    """The values are from get_margeff of a Logit, in statsmodels 0.15."""
    model = LogisticERGM('edges + nodematch("club") + nodefactor("club")').fit(KARATE)
    found = model.marginal_effects()[["estimate", "stderr"]][1:]
    expected = [[0.22965287, 0.03639175], [-0.00646803, 0.01531624]]
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_marginal_effects_allow_for_an_estimated_decay():
    model = LogisticERGM("edges + gwesp(0.5, fixed=FALSE)", random_state=0).fit(KARATE)

    def effects_at(theta):
        fixed = ChangeStatistics(f"edges + gwesp({theta[2]}, fixed=TRUE)")
        return mean_slopes(fixed.fit_transform(KARATE), theta[:2])

    assert_effects(model, effects_at)


def test_marginal_effects_of_waves_are_among_the_pairs_at_risk():
    waves = random_waves(15, True)
    formula = 'Form(~edges + mutual) + Diss(~edges) + Cross(~nodematch("g"))'
    model = TemporalERGM(formula, effective_size=50, random_state=0).fit(waves)
    rows = ChangeStatistics(formula).fit_transform(transitions(waves))
    was = np.concatenate([Dyads(wave).ties for wave in waves[:-1]]) == 1
    kept = np.column_stack([~was, ~was, was, was | ~was])
    assert_effects(model, lambda coef: mean_slopes(rows, coef, kept))


def test_marginal_effects_skip_offsets_and_unobserved_pairs():
    A = random_matrix(20, 0.3, True, 0).astype(float)
    A[0, 1:] = np.nan
    formula = 'edges + offset(nodecov("x"), 0) + mutual + idegree(19)'
    with pytest.warns(UserWarning, match="idegree19"):
        model = LogisticERGM(formula, random_state=0).fit(as_data(A, True))
    effects, density = model.marginal_effects()["estimate"], A[1:].sum() / 19**2
    assert list(effects.index) == ["edges", "mutual", "idegree19"]
    expected = [*model.coef_[[0, 2]] * density * (1 - density), np.nan]
    np.testing.assert_allclose(effects, expected, rtol=0.05)


def observed(table, name):
    return {value: n for value, n in table.loc[name, "observed"].items() if n}


@pytest.mark.parametrize("directed", [False, True])
def test_dyadwise_partners_and_triads_of_several_graphs(directed):
    graphs = [nx.gnp_random_graph(n, 0.3, seed=n, directed=directed) for n in (7, 12)]
    model = LogisticERGM(random_state=0).fit(graphs)
    table = model.goodness_of_fit(5, statistics=["triadcensus", "dsp"])
    assert list(table.index.unique("statistic")) == ["triadcensus", "dsp"]
    partners, triads = Counter(), Counter()
    for G in graphs:
        pairs = (permutations if directed else combinations)(G, 2)
        partners.update(sum(j in G[k] for k in G[i]) for i, j in pairs)
        sizes = (str(G.subgraph(nodes).size()) for nodes in combinations(G, 3))
        triads += Counter(nx.triadic_census(G) if directed else sizes)
    assert observed(table, "dsp") == partners
    assert observed(table, "triadcensus") == triads
    assert table.loc["dsp", "mean"].sum() == pytest.approx(partners.total())


def test_two_mode_distributions():
    B = np.random.default_rng(0).random((6, 9)) < 0.4
    model = LogisticERGM(random_state=0).fit(as_graph(B, bipartite=True))
    names = ["b1degree", "b2degree", "b1dsp", "b2dsp", "dsp"]
    table, both = model.goodness_of_fit(5, statistics=names), Counter()
    for mode, rows in ("b1", B), ("b2", B.T):
        assert observed(table, f"{mode}degree") == Counter(rows.sum(axis=1))
        partners = Counter((a & b).sum() for a, b in combinations(rows, 2))
        assert observed(table, f"{mode}dsp") == partners
        both += partners
    assert observed(table, "dsp") == both
    for bad in ["esp"], "triadcensus", [], 3:
        with pytest.raises(ValueError, match="'b1degree'"):
            model.goodness_of_fit(statistics=bad)


@pytest.fixture(scope="module")
def fits():
    G = KARATE.copy()
    nx.set_node_attributes(G, nx.get_node_attributes(G, "club"), "a_b & 5% {x}")
    nx.set_node_attributes(G, {node: 100 * node for node in G}, "x")
    second = 'edges + nodematch("a_b & 5% {x}") + nodecov("x") + offset(degree(9), -1)'
    return {
        "#1 <null>": LogisticERGM().fit(G),
        "$2": LogisticERGM(second, "mple", random_state=0).fit(G),
    }


def test_the_table_has_each_fits_numbers(fits):
    table, summary = compare_models(fits), fits["$2"].summary()
    assert list(table.columns) == list(fits)
    assert list(table.index[:4]) == list(summary.index)
    # The density is 78 / 561, whose log-odds have the error sqrt(1 / 78 + 1 / 483).
    assert list(table["#1 <null>"][:2]) == ["-1.82 (0.12)***", ""]
    assert list(table.loc["AIC"]) == ["454.4", ""]
    assert list(table.loc["Method"]) == ["MLE", "MPLE"]
    assert table.iloc[3, 1] == "-1.00 (fixed)"
    small = float(table.iloc[2, 1].split("(")[1].rstrip(")*"))
    assert small == pytest.approx(summary["stderr"].iloc[2], rel=0.35)
    assert list(compare_models(list(fits.values())).columns) == ["Model 1", "Model 2"]
    assert repr(compare_models([fits["#1 <null>"]] * 9)).count("-1.82") == 9


def test_the_table_gives_marginal_effects():
    model = LogisticERGM('edges + nodematch("club")').fit(KARATE)
    table = compare_models([model], marginal_effects=True, decimals=3)
    assert table.loc["nodematch.club", "Model 1"] == "0.230 (0.036)***"


def test_relative_criteria_have_rows_of_their_own():
    options = {"constraints": "bd(minout=1)", "effective_size": 50, "random_state": 0}
    fits = [LogisticERGM().fit(KARATE), LogisticERGM(**options).fit(KARATE)]
    table = compare_models(fits)
    assert list(table.loc["AIC"]) == ["454.4", ""]
    assert list(table.loc["AIC (relative)"]) == ["", f"{fits[1].aic_:.1f}"]
    assert "the same constraints" in table.to_latex()
    assert "AIC" not in compare_models(fits[1:]).index


def test_the_table_keeps_each_models_order_of_terms():
    a, b, c = 'nodematch("club")', 'nodefactor("club")', "sociality(nodes=1)"
    formulas = f"edges + {a}", f"edges + {b} + {a}", f"edges + {c}"
    fits = [LogisticERGM(formula).fit(KARATE) for formula in formulas]
    expected = [*fits[1].term_names_, fits[2].term_names_[1]]
    assert list(compare_models(fits).index[:4]) == expected


def test_latex_escapes_text_and_survives_editing(fits, tmp_path):
    table = compare_models(fits).drop("BIC").rename(index={"edges": r"[\input{x}]"})
    latex = table.to_latex(caption="50% of ties", label="tab:fits")
    for line in (
        r"\caption{50\% of ties}",
        r" & \#1 \textless{}null\textgreater{} & \$2 \\",
        r"{[}\textbackslash{}input\{x\}] & \llap{$-$}$1.82$\rlap{$^{***}$} & ",
        "\\\\\n & (0.12) & (",
        r"nodematch.a\_b \& 5\% \{x\} &  & $",
        "(fixed) \\\\\n\\midrule\nLog-likelihood & \\llap{$-$}$226.2$ &  \\\\",
    ):
        assert line in latex
    with pytest.raises(ValueError, match="such as 'tab:models'"):
        table.to_latex(label="50%")
    table.to_latex(tmp_path / "table.tex")
    table.to_latex(stream := io.StringIO())
    assert (tmp_path / "table.tex").read_text() == stream.getvalue() == table.to_latex()


def test_only_fitted_models_are_compared(fits):
    for bad in {}, fits["$2"], [KARATE]:
        with pytest.raises(TypeError, match="fitted ERGM"):
            compare_models(bad)
    with pytest.raises(ValueError, match="'Model 1' is not fitted"):
        compare_models([LogisticERGM()])
