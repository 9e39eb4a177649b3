import os
import subprocess
import sys
import textwrap
from pathlib import Path

import joblib
import networkx as nx
import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info, threadpool_limits

import skgraphstat
from skgraphstat._runtime import (
    WORK_PER_CALL,
    as_seed,
    batches,
    errors_about,
    interruptible_chunks,
    kernel_rng,
    parallel_map,
    random_bits,
    spawn_seeds,
)


def run(code, folder, **variables):
    path = os.pathsep.join([str(folder), str(Path(skgraphstat.__file__).parents[1])])
    environment = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=environment | variables,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_importing_compiles_and_writes_nothing(tmp_path):
    code = """
        import sys
        from numba.core import event
        with event.install_recorder("numba:compile") as compiled:
            from skgraphstat import *
            import skgraphstat.datasets, skgraphstat.plotting
        print(len(compiled.buffer), "matplotlib" in sys.modules)
    """
    assert run(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "0 False"
    assert not list(tmp_path.iterdir())


def test_kernels_work_where_no_cache_can_be_written(tmp_path):
    # Files stand where numba wants folders: unlike permissions, that also stops root.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "inner.py").write_text(
        "from skgraphstat._runtime import kernel\n@kernel\ndef value(): return 1"
    )
    blocked = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "inner.py")
    )
    assert run("import inner; print(inner.value())", tmp_path, **blocked) == "1"


def test_the_cache_follows_a_callee_in_another_file(tmp_path):
    header = "from skgraphstat._runtime import kernel\n"
    (tmp_path / "outer.py").write_text(
        header + "from inner import value\n@kernel\ndef twice(): return 2 * value()"
    )
    code = "from outer import twice; print(twice(), len(twice.stats.cache_hits))"
    for value, expected in (1, "2 0"), (1, "2 1"), (5, "10 0"):
        (tmp_path / "inner.py").write_text(
            header + f"@kernel\ndef value(): return {value}"
        )
        assert run(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == expected


def test_a_new_kernel_links_an_inner_one_from_the_cache(tmp_path):
    header = "from skgraphstat._runtime import kernel\n"
    (tmp_path / "inner.py").write_text(
        header + "@kernel(inner=True)\ndef half(n): return n // 2"
    )
    code = (
        header + "import gc; from inner import half\n"
        "value = kernel(lambda n: half(n))(5)\n"
        "print(value, len(half.stats.cache_hits), gc.isenabled())"
    )
    for expected in "2 0 True", "2 1 True":
        assert run(code, tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == expected


def test_kernel_generator_is_numpys_sfc64():
    rng, theirs = kernel_rng(as_seed(1)), np.random.SFC64()
    theirs.state = theirs.state | {"state": {"state": rng.copy()}}
    assert [random_bits(rng) for _ in range(20)] == theirs.random_raw(20).tolist()


def test_seeds():
    def first(random_state):
        return [seed.generate_state(1)[0] for seed in spawn_seeds(random_state, 3)]

    seed, instance = as_seed(7), np.random.RandomState(7)
    assert first(7) == first(seed) == first(seed)
    assert len({*first(7), *first(instance), *first(instance), *first(None)}) == 12
    with pytest.raises(ValueError, match="random_state"):
        as_seed(-1)


def test_batches_hold_every_item_once():
    assert batches([1, 1, 5, 1, 1, 1], 2) == [
        slice(0, 2),
        slice(2, 3),
        slice(3, 5),
        slice(5, 6),
    ]


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_blas_is_capped_in_tasks_and_restored(n_jobs):
    def threads(_=None):
        return {
            lib["num_threads"] for lib in threadpool_info() if lib["user_api"] == "blas"
        }

    with threadpool_limits(2):
        before = threads()
        assert parallel_map(threads, range(3), n_jobs=n_jobs) == [{1}] * 3
        assert threads() == before


@pytest.mark.parametrize("work", [3 * WORK_PER_CALL, np.full(9, WORK_PER_CALL / 2.5)])
def test_long_passes_are_cut_for_ctrl_c(work):
    assert interruptible_chunks(9, work) == [slice(0, 3), slice(3, 6), slice(6, 9)]
    assert interruptible_chunks(9, work / 100) == [slice(0, 9)]


def test_an_error_names_its_subject_once_and_keeps_its_class():
    with (
        pytest.raises(TypeError, match=r"^Graph 3: No nodes\.$"),
        errors_about("Graph 3"),
        errors_about("Graph 3"),
    ):
        raise TypeError("No nodes.")


class ListOnlyBackend(joblib.parallel.ThreadingBackend):
    supports_retrieve_callback = False


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    "backend", ["multiprocessing", "threading", "sequential", ListOnlyBackend()]
)
def test_a_progress_bar_on_any_backend(backend, capsys):
    with joblib.parallel_config(backend=backend):
        assert parallel_map(abs, [-1, -2, 3], n_jobs=2, verbose=1) == [1, 2, 3]
    assert "3/3" in capsys.readouterr().err


def test_warnings_point_at_the_users_line():
    table = np.random.default_rng(0).normal(size=(30, 6))
    network = skgraphstat.CorrelationNetwork(density=1.0, sign="positive")
    builder = make_pipeline(skgraphstat.GraphBuilder(network))
    with pytest.warns(UserWarning, match="positive correlation") as direct:
        network.fit(table)
    with pytest.warns(UserWarning, match="positive correlation") as nested:
        builder.fit_transform([table])
    with pytest.warns(UserWarning, match="self-loop") as converted:
        skgraphstat.spectral_radius([nx.Graph([(0, 0), (0, 1)])])
    for caught in direct, nested, converted:
        assert {warning.filename for warning in caught} == {__file__}
