import contextlib
import inspect
import math
import random
import re

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from skgraphstat import LogisticERGM, as_graph
from skgraphstat.ergm import (
    LARGEST,
    I,
    altkstar,
    degree,
    edges,
    gwesp,
    kstar,
    mutual,
    nodecov,
    nodefactor,
    nodematch,
    offset,
    statistics,
)
from skgraphstat.ergm.formula._functions import FUNCTIONS, OPERATORS
from skgraphstat.ergm.terms._base import REGISTRY, as_terms
from tests.ergm.terms.graphs import generate


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("lazega.s ~ edges +\n  mutual() # ties", [edges(), mutual()]),
        ("~edges", [edges()]),
        ("d$nets[[1]] ~ edges +\n+    mutual", [edges(), mutual()]),
        ("gwesp(log(3), fixed=TRUE)", [gwesp(math.log(3), fixed=True)]),
        ("gwesp(decay=np.log(3/2), fixed=True,)", [gwesp(math.log(1.5), fixed=True)]),
        ("gwesp(fixed=T, .25, cutoff=30L)", [gwesp(0.25, fixed=True, cutoff=30)]),
        ("altkstar(lambda=2^-1*4, fixed=TRUE)", [altkstar(2, fixed=True)]),
        ("kstar(2:3) + kstar(c(2, 3)) + kstar([2, 3])", [kstar([2, 3])] * 3),
        ("kstar((2, 3)) + kstar(range(2, 4))", [kstar([2, 3])] * 2),
        ("degree(c(0, 3:2))", [degree([0, 3, 2])]),
        ("nodemain('a b') + match(`a`)", [nodecov("a b"), nodematch("a")]),
        ("nodematch(\u201ca + b\u201d)", [nodematch("a + b")]),
        ("nodefactor('a', levels=-c(1, 2))", [nodefactor("a", levels=[-1, -2])]),
        ("nodefactor('a', levels=I(7))", [nodefactor("a", levels=I([7]))]),
        ("gwesp(0.5, fix=T, ty='osp')", [gwesp(0.5, fixed=True, type="osp")]),
        ("nodefactor('a', lev=-LARGEST)", [nodefactor("a", levels=-LARGEST)]),
        (
            "degree(seq(1, 5, by=2)) + degree(rep(1, 2))",
            [degree([1, 3, 5]), degree([1, 1])],
        ),
        ("Networks(a, b) ~ edges", [edges()]),
        ("list(nets[[k]], nets[[(k + 1)]]) ~ edges", [edges()]),
        ("# y ~ x\nnodematch('~a')", [nodematch("~a")]),
        ("offset(kstar(2), -Inf)", [offset(kstar(2), -math.inf)]),
    ],
)
def test_spellings(text, terms):
    assert as_terms(text) == terms


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a term"),
        ("edges +", "at its end"),
        ("edges triangle", r"expected \+"),
        ("edges + triangel", "Did you mean 'triangle'"),
        ("gwesp(1, fixd=TRUE)", "Did you mean 'fixed'"),
        ("nodematch", "needs attr"),
        ("nodematch('Grade)", "not closed"),
        ("ergm(net ~ edges)", "only the formula inside"),
        ("fit <- ergm(net ~ edges, verbose=TRUE)", "only the formula inside"),
        ("nodecov(~rank(age))", "Compute this first"),
        ("edgecov(nets[1])", "cannot index"),
        ("edges - triangle", r"expected \+"),
        ("edges + nodecov('a') - triangle", r"expected \+"),
        ("edges" + " * edges" * 40, "product is past the limit"),
        ("degree(1, h=TRUE, b='a', l=1) + gwdegree(a=1)", "attr or decay"),
        ("edges + degcor", "degcor is a term of statnet that skgraphstat lacks"),
        ("sum + nonzero", "sum is for valued ties"),
        ("nodematch('a', form='nonzero')", r"\(form=...\) is for valued ties"),
        ("edges(1)", "takes no arguments"),
        ("kstar(k=1, k=2)", "given twice"),
        ("kstar(1:1e12)", "limit of 1,000 values"),
        ("kstar(9^9^9^9)", "not a finite number"),
        ("gwesp(log(-1), TRUE)", "not a finite number"),
        ("kstar(rep(1, 1e9))", "limit of 1,000,000 values"),
        (
            "kstar(matrix(1, 1e5, 1) + matrix(1, 1, 1e5))",
            "combines values of the shapes",
        ),
        ("kstar(max(1, 2))", "arguments of the wrong kind, number or size"),
        ("rank.deference", "for valued ties"),
        ("edges + mutual ~ triangle", "give only the formula"),
        ("kstar(" + "(" * 5000, "nests past"),
        ("offset(" * 5000, "nests past"),
        ("edges + " * 20_000, "limit of 100,000"),
    ],
    ids=lambda value: value[:24],
)
def test_faults_are_located(text, message):
    with pytest.raises(ValueError, match=message):
        as_terms(text)


@pytest.mark.parametrize(
    "code",
    ["kstar(open('{}', 'w'))", "kstar(file.create('{}'))", "edges; open('{}', 'w')"],
)
def test_code_is_refused_and_never_run(tmp_path, code):
    with pytest.raises(ValueError, match="Cannot read the formula"):
        LogisticERGM(code.format(tmp_path / "made")).fit(nx.path_graph(4))
    assert not list(tmp_path.iterdir())


VALUES = [
    *[
        "0",
        "1",
        "2",
        "-1",
        "0.5",
        "1e308",
        "1e-320",
        "Inf",
        "-Inf",
        "2:4",
        "3:1",
        "c()",
        "c(1,'a')",
        "[TRUE,2]",
        "I(1)",
        "I()",
    ],
    *[
        "TRUE",
        "FALSE",
        "NULL",
        "'club'",
        "'x'",
        "''",
        "'RTP'",
        "~club",
        "edges",
        "log(0)",
        "c('club','x')",
        "W",
    ],
    "c('club',1)",
    "I(I(1))",
    "c(I(1))",
    "-I(1)",
    "c(NULL)",
    "1000000",
    "range(0)",
    *["~log(x)", "~x > 1", "~club == 1", "~cbind(x, club)", "x ~ club", "x ~ .", "~1"],
    *["~edges", "~triangle", "~!nodematch('x')", "-LARGEST", "diag(2)", "~n", "list()"],
]
PIECES = [
    *REGISTRY,
    *VALUES,
    *[
        "+",
        "+",
        "(",
        "(",
        ")",
        ")",
        ",",
        "=",
        "~",
        ":",
        "[",
        "]",
        "-",
        "^",
        "*",
        "/",
        "'",
        '"',
        "\\",
        "#",
        "\n",
    ],
]


@pytest.mark.filterwarnings("ignore:As in ergm")
def test_fuzzed_formulas_give_statistics_or_a_value_error():
    rng = random.Random(0)
    graphs = [nx.karate_club_graph(), nx.karate_club_graph().to_directed()]
    for G in graphs:
        nx.set_node_attributes(G, {node: node % 4 for node in G}, "x")
    graphs = [as_graph(G, weight=None) for G in graphs]
    graphs.append(generate("two-mode"))
    n_valid = 0
    for _ in range(4000):
        if rng.random() < 0.3:
            text = "".join(rng.choices(PIECES, k=rng.randrange(1, 12)))
        else:
            name = rng.choice(list(REGISTRY))
            keys = [
                "",
                "",
                *(f"{key}=" for key in inspect.signature(REGISTRY[name]).parameters),
            ]
            arguments = [
                rng.choice(keys) + rng.choice(VALUES) for _ in range(rng.randrange(4))
            ]
            text = f"{name}({', '.join(arguments)})"
        try:
            values = statistics(rng.choice(graphs), text)
        except ValueError as error:
            assert re.match(
                "Cannot read|In the term|The statistics|.* has no value", str(error)
            ), text
        else:
            assert values.map(math.isfinite).all(), text
            n_valid += 1
    assert n_valid > 70


def test_fuzzed_expressions_give_statistics_or_a_value_error():
    rng, graph = random.Random(0), generate("undirected")
    atoms = ["x", "g", "h", "W", "2", "-1", "1e9", "NA", "NULL", "'a'", "1:3", "c()"]

    def expression(depth):
        if not depth:
            return rng.choice(atoms)
        parts = [expression(rng.randrange(depth)) for _ in range(rng.choice([1, 1, 2]))]
        if rng.random() < 0.4:
            return f"({rng.choice(list(OPERATORS)).join(parts)})"
        return (
            f"{rng.choice(list(FUNCTIONS))}({rng.choice(['', 'x='])}{','.join(parts)})"
        )

    n_valid = 0
    for _ in range(600):
        term = rng.choice(["nodecov(~{})", "nodematch(~{})", "edgecov({})"])
        with contextlib.suppress(ValueError):
            values = statistics(graph, term.format(expression(2)))
            assert values.map(math.isfinite).all()
            n_valid += 1
    assert n_valid > 50


@given(st.text())
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(ValueError):
        assert as_terms(text)


def test_term_objects_add_clone_and_print():
    formula = edges + mutual + gwesp(0.5, fixed=True) + "gwesp(1, TRUE, type='ISP')"
    model = LogisticERGM(formula)
    tuned = clone(model).set_params(**{"formula__gwesp-2__decay": 2})
    assert [term.decay for term in tuned.formula.terms[2:]] == [0.5, 2]
    assert model.get_params()["formula__gwesp-2__decay"] == 1
    assert as_terms(repr(formula)) == formula.terms
    with pytest.raises(ValueError, match="no term 'gwdsp'"):
        model.set_params(formula__gwdsp__decay=1)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("nodecov(~cbind(a=x, b=c(I(1))))", "around the whole list"),
        ("threetrail(levels=I())", "no statistics left"),
    ],
)
def test_empty_and_nested_lists_are_refused(formula, message):
    with pytest.raises(ValueError, match=message):
        statistics(generate("directed"), formula)
