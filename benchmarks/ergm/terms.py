"""Compare the names and values of generated formulas with ergm's ``summary``.

    python -m benchmarks.ergm.terms [--rscript PATH] [--seed 0] [--record]

Each template has choices in braces, and every combination is a formula. ``--record``
saves a few formulas of each template, with R's answers, for the tests.

The manual lists the few that differ on purpose.
"""

# ruff: noqa: E501  (a template is one line)

import argparse
import itertools
import json
import random
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from skgraphstat.ergm import statistics
from skgraphstat.ergm.terms._base import REGISTRY
from tests.ergm.terms.graphs import KINDS, graphs_of

RECORD = Path(__file__).parents[2] / "tests/ergm/terms/summaries.json"
ATTR = """{"g"|~h|c("g", "h")|~x > 2}"""
LEVELS = """{|, levels=-1|, levels=c(3, 1)|, levels="b"|, levels=-LARGEST}"""
FILTER = """{nodematch("g")|!nodematch("h")|absdiff("x") > 1|edgecov(W) <= 2}"""

ANY_GRAPH = f"""
edges + meandeg + density + isolates + twopath + balance
nodecov({{"x"|c("x", "h")|~log(x)|~x^2/2 + 1|~(x - mean(x))/sd(x)|~cbind(x, x^2)}})
nodecov(~{{g %in% c('a', 'b')|ifelse(x > 1 & h < 10, 1, 0.50)|-x|I(x^2)|cbind(a=x, b=h)}})
nodecov(~{{pmin(x, 3)|floor(x) %% 2|abs(x - 3)|log(x, 2)|as.numeric(g != "a")}})
nodefactor({ATTR}{{|, base=2|, base=-1|, base=0|, levels=TRUE|, base=2, levels=-1}})
nodefactor({{"g"|"x"}}, levels={{LARGEST|SMALLEST|-SMALLEST|LARGEST(2)|SMALLEST(2)|c(T, F)}})
nodefactor(~{{factor(x)|paste(g, h)|x + 8|paste0(h, g)}})
nodecov(~{{factor(h)|as.numeric(factor(g))|as.integer(factor(g, c("c", "a", "b")))}})
nodematch({ATTR}{{|, diff=TRUE|, keep=1|, keep=1, levels=2|, di=T, lev=2:1}})
nodemix({{"g"|c("g", "h")}}{{|, base=2|, base=-1|, base=0|, levels2=c(2, 4)|, levels2=TRUE}})
mm({{"g"|~h|g ~ h|g ~ .|. ~ g|~x > 2|(x > 2) ~ h}}{{|, levels2=TRUE|, levels2=-2}})
mm(g ~ h, levels={{-1 ~ TRUE|c(3, 1) ~ 2}})
absdiff({{"x"|~sqrt(x)}}{{|, 2|, pow=0.5}})
absdiffcat({{"x"|~h}}{{|, levels=1}}) + absdiffcat("x", {{base=1:2|levels=I(c(1, 2.5))}})
smalldiff("x", {{0.5|1|1.2}})
diff("x", {{0|1|2|3}}, "{{t-h|h-t}}", "{{identity|abs|posonly|negonly}}")
edgecov({{"W"|W|log(W)|2 * W|W > 2|W, "near"}})
edgecov({{W - mean(W)|W / sd(W)}})
{{nodefactor("g")|(edges + nodecov("x"))}}{{:|*}}{{nodematch("h", diff=TRUE)|absdiff("x")}}
nodecov("x"):nodematch("h"):edgecov("W")
{{esp|dsp|nsp}}(0:3) + gw{{esp|dsp|nsp}}(0.4, fix=T)
threetrail + cycle(3:6) + triadcensus({{|0:3|c(3, 1)}})
F(~edges + nodecov("x") + gwesp(0.5, fixed=TRUE) + isolates + cycle(4:5), ~{FILTER})
F(~triangle + twopath + threetrail + triadcensus + dsp(0:1), ~{FILTER})
F(~F(~edges + esp(0:1), ~{FILTER}), ~nodefactor("g", levels=1) < 2)
F(~offset(edges), ~nodematch("g")) + offset(nodefactor("g"))
Sum({{|2 |c(1, -2) |"sum" |"mean" |matrix(1:4, 2) }}~ edges + isolates, "total")
Sum(list(~twopath, 2 ~ nodecov("x"):nodematch("g")), {{"a"|I("a")}})
"""
ONE_MODE = f"""
nodemix("g", levels={{-1|c(3, 1)}}{{|, levels2=TRUE}}) + mm("g", levels=-1)
nodemix("h", levels2=matrix(c(TRUE, {{FALSE|TRUE}}, FALSE, TRUE), 2))
nodemix("g", levels2=matrix(c({{"y"|""|NA}}, "x", "", "x", "y", NA, "", NA, "y"), 3))
triangle("g"{{|, diff=TRUE}}{LEVELS})
{{transitiveties|cyclicalties}} + {{transitiveties|cyclicalties}}("g"{LEVELS})
"""
UNDIRECTED = f"""
degree(0:3) + degree(1:2, {ATTR}) + degree1.5 + isolatededges + opentriad
degree(0:2, "g"{{|, homophily=TRUE}}{LEVELS})
degrange({{1:2|1, 3:4|c(0, 2), c(2, Inf)}}{{|, by="g"|, by="g", homophily=TRUE}})
degrange(1, 3, "g", {{FALSE|TRUE}}{LEVELS})
kstar(1:3) + kstar(2, "g"{LEVELS}) + altkstar(2, fixed=TRUE)
{{concurrent|concurrentties}}({{|"g"|"g", levels=-1|~x > 2}})
sociality({{|"g"|"g", levels=1|nodes=c(3, 2)|base=2|nodes=TRUE}})
F(~degree(0:2) + kstar(2, "h") + isolatededges, ~{FILTER})
"""
DIRECTED = f"""
{{sender|receiver}}({{|base=2|nodes=c(3, 2)|nodes=TRUE}})
node{{i|o}}cov(~log(x)) + node{{i|o}}factor({ATTR})
{{i|o}}degree(1:3, "g"{{|, homophily=TRUE}}{LEVELS})
{{i|o}}degrange({{1:2|1, 5:6}}{{|, by="g"|, by="g", homophily=TRUE}})
{{i|o}}star(1:3, "g"{LEVELS}) + idegree1.5 + odegree1.5
gw{{i|o}}degree(0.3, TRUE{{|, "g"|, "g", levels=-1}})
{{ttriple|ctriple}}("g"{{|, diff=TRUE}}{LEVELS})
mutual({{same|by}}="g"{{|, diff=TRUE}}{{|, keep=1:2|, keep=1, levels=2:3}})
asymmetric("g"{{|, diff=TRUE}}{{|, levels=-1}})
{{esp|dsp|nsp}}(0:3, "{{OTP|ITP|osp|ISP}}") + dgwesp(0.5, TRUE, type="osp")
dsp(0:2, "RTP") + gwdsp(0.5, TRUE, type="RTP")
cycle(2:5) + cycle(3:5, semi=TRUE) + threetrail(levels={{2:3|-1|"LRL"}})
triadcensus({{0:15|c("003", "300")}}) + m2star
transitive + intransitive + simmelian + nearsimmelian
F(~mutual + idegree(0:1) + ttriple + dsp(1, "RTP") + transitiveties("h"), ~{FILTER})
"""
TWO_MODE = f"""
b{{1|2}}cov({{"x"|~log(x)}}) + b{{1|2}}factor({ATTR})
b{{1|2}}nodematch("g"{{|, diff=TRUE}}{{|, alpha=0.5|, alpha=0|, beta=0.5|, beta=0}})
b{{1|2}}nodematch("g"{{|, diff=TRUE}}, {{levels=-1|keep=1:2}}{{|, alpha=0.5}})
b1nodematch("g"{{|, diff=TRUE}}, byb2attr="h"{{|, beta=0.3}})
b2nodematch("g"{{|, diff=TRUE}}, byb1attr="h"{{|, beta=0.3}})
b{{1|2}}degree(0:3{{|, "g"|, "g", levels=-1}})
b{{1|2}}degrange({{1:2|1, 3:4}}{{|, by="g"|, by="g", homophily=TRUE}})
b{{1|2}}mindegree(1:3) + b{{1|2}}concurrent({{|"g"}})
b{{1|2}}star(1:3{{|, "g"|, "g", levels=1}})
b{{1|2}}starmix(2, "g"{{|, diff=FALSE}}{{|, base=1}})
b{{1|2}}twostar("g"{{|, "h"}}{{|, base=1|, b1levels=-1|, b2levels=2:1|, levels2=c(4, 2)}})
b{{1|2}}sociality({{|nodes=1:2|nodes=TRUE}})
b{{1|2}}dsp(0:3) + gwb{{1|2}}dsp(0.5, fixed=TRUE)
gwb{{1|2}}degree(0.5, fixed=TRUE{{|, attr="g"|, attr="g", levels=-1}})
nodemix("g", {{b1levels|b2levels}}={{-1|c(3, 1)}}{{|, levels2=TRUE}})
diff("x", dir="{{b1-b2|b2-b1}}")
F(~b1degree(0:1) + b2star(2) + b1nodematch("h") + b2dsp(0:1), ~{FILTER})
"""
SEVERAL = """
N(~edges + triangle + degree(0:1){|, ~log(n) + even|, ~site|, ~0 + site|, ~site - 1 + even})
N(~{edges|dsp(0)}, ~{z * even|z:site|I(n <= 5) + I(n^2)|(n > 5)|factor(n)|0 + factor(.NetworkID)})
N(~edges + isolates{|, ~n}, subset=~{n > 5|even}{|, label="a"})
N(~meandeg + density + triadcensus(0:3) + nodematch("g"):nodecov("x"){|, ~z})
N(~edges + kstar(2:3), {~offset(log(n))|~z, offset=~log(n)})
N(~F(~gwesp(0.5, fixed=TRUE) + degree(0), ~!nodematch("h")), ~{z|(z + even):site})
"""
TEMPLATES = {
    "undirected": ANY_GRAPH + ONE_MODE + UNDIRECTED + "gwdegree(0.3, TRUE{|, 'g'})",
    "directed": ANY_GRAPH + ONE_MODE + DIRECTED,
    "two-mode": ANY_GRAPH + UNDIRECTED + TWO_MODE,
    "sparse": UNDIRECTED,
    "several": SEVERAL,
}


def formulas(template):
    pieces = re.split(r"[{}]", template)
    choices = [x.split("|") if k % 2 else [x] for k, x in enumerate(pieces)]
    return ["".join(choice) for choice in itertools.product(*choices)]


def for_r(graph):
    return {
        "ties": graph.adjacency.toarray().tolist(),
        "directed": graph.directed,
        "first": int((graph.modes == 0).sum()) if graph.bipartite else 0,
        "nodes": graph.node_data.to_dict("list"),
        "values": dict(graph.graph_data),
        "W": graph.pair_data["W"].tolist(),
    }


def ask_r(rscript, graphs, cases):
    job = {
        "graphs": {k: list(map(for_r, x)) for k, x in graphs.items()},
        "cases": cases,
    }
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "job.json"), Path(folder, "answers.json")]
        paths[0].write_text(json.dumps(job))
        subprocess.run([rscript, Path(__file__).with_suffix(".R"), *paths], check=True)
        return json.loads(paths[1].read_text())


def disagreement(graphs, formula, answer):
    """Describe how our statistics differ from R's answer; empty if they do not."""
    try:
        found = statistics(graphs, formula)
    except ValueError as error:
        return f"we refuse: {error}"
    if list(found.index) != answer["names"]:
        return f"{list(found.index)}, and R has {answer['names']}"
    if not np.allclose(found, answer["values"], rtol=1e-10, atol=1e-9):
        return f"{found.tolist()}, and R has {answer['values']}"
    return ""


def recorded(rows, seed):
    """Return one of a template's rows at random, and more until each term is in one."""
    chosen, seen = [], set()
    for row in random.Random(seed).sample(rows, len(rows)):
        terms = set(re.findall(r"[\w.]+", row[1])) & set(REGISTRY)
        if not terms <= seen:
            chosen.append(row)
            seen |= terms
    return chosen


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--seed", type=int, default=0, help="of the graphs")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    graphs = {kind: graphs_of(kind, options.seed) for kind in KINDS}
    lines = [(k, x) for k, text in TEMPLATES.items() for x in text.split("\n") if x]
    cases = [(kind, x, line) for kind, line in lines for x in formulas(line)]
    agreed, n_refused = {line: [] for line in lines}, 0
    answers = ask_r(options.rscript, graphs, cases)
    for (kind, formula, line), answer in zip(cases, answers, strict=True):
        if "error" in answer:
            n_refused += 1
            print(f"{kind}: {formula}: R refuses: {answer['error']:.100}")
        elif fault := disagreement(graphs[kind], formula, answer):
            print(f"{kind}: {formula}: {fault:.400}")
        else:
            agreed[kind, line].append([kind, formula, *answer.values()])
    n_agreed = sum(map(len, agreed.values()))
    print(f"{n_agreed} of the {len(cases) - n_refused} formulas that R accepts agree.")
    if options.record and options.seed == 0:
        rows = [row for (_, line), x in agreed.items() for row in recorded(x, line)]
        RECORD.write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")


if __name__ == "__main__":
    main()
