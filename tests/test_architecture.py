"""The rules of the contributors' page that no linter checks."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import skgraphstat

PACKAGE = Path(skgraphstat.__file__).parent
FILES = sorted(PACKAGE.rglob("*.py"))


def module_name(file):
    parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


@pytest.fixture(scope="module")
def trees():
    return {file: ast.parse(file.read_bytes()) for file in FILES}


def test_no_folder_has_more_than_twelve_files():
    files = [*FILES, *Path(__file__).parent.rglob("*.py")]
    sizes = Counter(file.parent for file in files if file.stem != "__init__")
    assert {folder: size for folder, size in sizes.items() if size > 12} == {}


def test_no_two_classes_share_a_name(trees):
    names = Counter(
        node.name.lstrip("_")
        for tree in trees.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_imports_have_no_cycle(trees):
    imports = {module_name(file): set() for file in FILES}
    for file, tree in trees.items():
        package = module_name(file.parent / "__init__.py")
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level:
                source = resolve_name("." * node.level + (node.module or ""), package)
                for alias in node.names:
                    inner = f"{source}.{alias.name}"
                    imports[module_name(file)].add(
                        inner if inner in imports else source
                    )
    order = TopologicalSorter(imports).static_order()  # raises on a cycle
    assert set(order) == set(imports)


def test_only_the_runtime_names_the_internals_of_numba():
    internals = re.compile(
        r"llvmlite|numba\.core|\b_nrt\b|_wrapper=|extending\.intrinsic"
    )
    outside = [file for file in FILES if "_runtime" not in file.parts]
    assert [file for file in outside if internals.search(file.read_text("utf-8"))] == []


def test_every_public_name_has_an_example():
    for name in skgraphstat.__all__:
        assert "Examples" in getattr(skgraphstat, name).__doc__, name
