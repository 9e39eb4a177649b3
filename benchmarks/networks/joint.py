"""The joint graphical lasso: its speed against gglasso, robustness and accuracy.

Run as ``python -m benchmarks.networks.joint [speed] [hard] [accuracy]``. GGLASSO_PYTHON
names a Python that has gglasso. Times are CPU seconds on one thread.
"""

import os
import pickle
import subprocess
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy.stats import gmean
from sklearn.datasets import load_breast_cancer

from benchmarks._harness import data_folder, run_parts, show, timed
from skgraphstat import GraphicalLassoNetwork, JointGraphicalLasso
from tests.networks.comparison.problems import groups_f1, hard_groups, planted_groups
from tests.networks.problems import factor_model

# Two objectives are equal if they differ by less than this share.
EQUAL = 1e-5

# gglasso's ADMM is stopped at its first iterate that meets the goal, which favours it.
# That check is not timed, and its kernels are compiled beforehand.
GGLASSO = """
import contextlib, io, pickle, sys, time
import numpy as np
from gglasso.solver import admm_solver
from gglasso.solver.ggl_helper import P_val
residuals = admm_solver.ADMM_stopping_criterion
def solve(S, alpha, coupling, kind, goal):
    def check(*arguments):
        result, T, paused = residuals(*arguments), arguments[2], time.process_time()
        signs, logs = np.linalg.slogdet(T)
        value = np.vdot(S, T) - logs.sum() + P_val(T, alpha, coupling, kind)
        if signs.min() > 0 and value <= goal:
            raise StopIteration(paused - begin[0])
        begin[0] += time.process_time() - paused
        return result
    admm_solver.ADMM_stopping_criterion = check
    start, begin = np.tile(np.eye(S.shape[1]), (len(S), 1, 1)), [time.process_time()]
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            admm_solver.ADMM_MGL(S, alpha, coupling, kind, start, tol=1e-14, rtol=1e-14)
    except StopIteration as reached:
        return reached.value
    return np.nan
for S, *settings, goal in pickle.load(sys.stdin.buffer):
    solve(S[:, :5, :5].copy(), *settings, np.inf)
    times = [solve(S, *settings, goal)]
    times += [solve(S, *settings, goal) for _ in range(2 * (times[0] < 0.5))]
    print(min(times))
"""


def problems():
    """Groups are of equal size, since gglasso is compared without weights.

    Its fused penalty joins only consecutive groups, so it is ours only for two.
    """
    cancer = load_breast_cancer()
    rows = np.r_[*(np.flatnonzero(cancer.target == k)[:212] for k in (0, 1))]
    yield "breast cancer", cancer.data[rows], 2, "fused", 0.1, 0.05
    yield "planted", planted_groups(30, [100] * 5, 1)[0], 5, "group", 0.1, 0.1
    yield "planted", planted_groups(100, [200] * 3, 1)[0], 3, "group", 0.05, 0.05
    path = data_folder() / "ecoli" / "expression.csv"
    ecoli = np.genfromtxt(path, delimiter=",", skip_header=1)[:, 1:]
    yield "E. coli", ecoli, 2, "fused", 0.4, 0.1
    yield "factors", factor_model(200, 1200, 1), 4, "group", 0.1, 0.05
    yield "planted", planted_groups(300, [150] * 2, 1)[0], 2, "fused", 0.15, 0.05
    yield "planted", planted_groups(500, [200] * 3, 1)[0], 3, "group", 0.12, 0.1
    yield "planted", planted_groups(1000, [300] * 2, 1)[0], 2, "fused", 0.13, 0.04


def objective(joint, tables):
    deviations = tables.std(axis=1)
    T = joint.precisions_ * deviations[:, None] * deviations[:, :, None]
    S = np.array([np.corrcoef(table.T) for table in tables])
    off = T * (1 - np.eye(T.shape[1]))
    together = np.abs(off[0] - off[1])
    if joint.penalty == "group":
        together = np.linalg.norm(off, axis=0)
    penalty = joint.alpha_ * np.abs(off).sum() + joint.coupling_ * together.sum()
    return np.vdot(S, T) - np.linalg.slogdet(T)[1].sum() + penalty


def gglasso(jobs):
    """Return gglasso's time for each job: matrices, penalties, kind and goal."""
    command = [os.environ["GGLASSO_PYTHON"], "-c", GGLASSO]
    output = subprocess.check_output(command, input=pickle.dumps(jobs))
    return np.array(output.split(), dtype=float)


def speed():
    """Ours is timed through `fit`, from the table; gglasso is given the matrices."""
    rows, jobs = [], []
    for name, X, n_groups, penalty, alpha, coupling in problems():
        tables = X.reshape(n_groups, -1, X.shape[1])
        groups = np.repeat(np.arange(n_groups), tables.shape[1])
        joint = partial(JointGraphicalLasso, alpha, coupling, penalty=penalty)
        best = objective(joint(tol=1e-7).fit(X, groups), tables)
        seconds, fit = timed(partial(joint().fit, X, groups), 3)
        S = np.array([np.corrcoef(table.T) for table in tables])
        kind = {"fused": "FGL", "group": "GGL"}[penalty]
        jobs.append((S, alpha, coupling, kind, best + EQUAL * abs(best)))
        row = {"problem": name, "variables": X.shape[1], "groups": n_groups}
        row |= {"penalty": penalty, "edges": len(fit.edges_), "ms": 1000 * seconds}
        rows.append(row | {"our excess": (objective(fit, tables) - best) / abs(best)})
    for row, seconds in zip(rows, gglasso(jobs), strict=True):
        row["x gglasso"] = 1000 * seconds / row["ms"]
    mean = gmean([row["x gglasso"] for row in rows])
    show("Joint lasso", [*rows, {"problem": "geometric mean", "x gglasso": mean}])


def hard_fit(seed):
    """Return whether the fit succeeded, its seconds and its iterations."""
    X, groups, parameters = hard_groups(seed)
    joint = JointGraphicalLasso(**parameters, time_series=False)
    with warnings.catch_warnings(action="ignore"):
        seconds = timed(partial(joint.fit, X, groups))[0]
    root = np.sqrt(np.einsum("kii->ki", joint.precisions_))
    scaled = joint.precisions_ / root[:, None] / root[:, :, None]
    solved = joint.converged_ and np.linalg.eigvalsh(scaled).min() > 0
    return solved, seconds, joint.n_iter_


def hard():
    results = []
    with ProcessPoolExecutor() as pool:
        for result in pool.map(hard_fit, range(300)):
            results.append(result)
            if len(results) % 50 == 0:
                solved, times, n_iter = np.transpose(results)
                row = {"failures": np.flatnonzero(solved == 0).tolist()}
                row |= {"median s": np.median(times), "longest s": times.max()}
                row |= {"most iterations": n_iter.max()}
                show(f"The first {len(results)} hard problems", [row])


def accuracy():
    rows = []
    for n_variables, sizes, margin in [
        (30, [100] * 2, 0.4),
        (100, [100] * 2, 0.4),
        (50, [100] * 4, 0.4),
        (50, [100] * 2, 0.1),
        (50, [1000] * 2, 0.4),
    ]:
        scores = []
        for seed in range(100, 104):
            X, groups, truth = planted_groups(n_variables, sizes, seed, margin=margin)
            parts = np.split(X, len(sizes))
            fits = [[GraphicalLassoNetwork().fit(part).graph_ for part in parts]]
            for penalty in ("fused", "group"):
                fits.append(JointGraphicalLasso(penalty=penalty).fit(X, groups).graphs_)
            scores.append([groups_f1(graphs, truth) for graphs in fits])
        means = zip(["separate", "fused", "group"], np.mean(scores, 0), strict=True)
        rows.append({"variables": n_variables, "rows": sizes, "margin": margin})
        rows[-1] |= dict(means)
    show("F1 by default, where groups share 80% of their edges; 4 tables each", rows)


if __name__ == "__main__":
    run_parts(speed, hard, accuracy)
