"""Sphinx settings. The build needs no network once the data set cache is filled."""

import re
from importlib import import_module
from pathlib import Path

import skgraphstat

HERE = Path(__file__).parent
GENERATED = HERE / "generated"

project = "skgraphstat"
author = "The skgraphstat developers"
copyright = author
release = skgraphstat.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
default_role = "py:obj"
highlight_language = "python"
smartquotes = False  # option values are copied from the page

autodoc_typehints = "none"
numpydoc_show_class_members = False
numpydoc_class_members_toctree = False
toc_object_entries_show_parents = "hide"

html_theme = "pydata_sphinx_theme"
html_title = "skgraphstat"
html_static_path = ["_static"]
html_css_files = ["custom.css"]
html_show_sourcelink = False
html_sidebars = {"install": [], "benchmarks": [], "contributing": []}
html_theme_options = {"header_links_before_dropdown": 6, "footer_end": []}

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "ignore_pattern": r"quickstart\.py",
    "subsection_order": ["../examples/studies", "../examples/methods"],
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "remove_config_comments": True,
    "write_computation_times": False,
}

API_SECTIONS = {
    "graph": "Graphs and files",
    "spectral": "Spectral statistics",
    "models": "Random graph models",
    "edges": "Graphs on the same nodes",
    "networks": "Networks from data",
    "sbm": "Block models",
    "ergm": "Exponential random graph models",
    "datasets": "Data sets",
    "plotting": "Plotting",
}


def write_api_page():
    """List each folder's ``__all__``, so that no public name can be left out."""
    lines = ["API reference", "=============", ""]
    for folder, title in API_SECTIONS.items():
        lines += [title, "-" * len(title), ""]
        names = import_module(f"skgraphstat.{folder}").__all__
        top = [name for name in names if name in skgraphstat.__all__]
        if top:
            lines += summary("skgraphstat", top)
        if rest := [name for name in names if name not in top]:
            module = f"skgraphstat.{folder}"
            lines += [f".. module:: {module}", "", f"In ``{module}``:", ""]
            lines += summary(module, rest)
    (GENERATED / "index.rst").write_text("\n".join(lines), encoding="utf-8")


def summary(module, names):
    head = [f".. currentmodule:: {module}", "", ".. autosummary::", "   :toctree: ."]
    return [*head, "   :nosignatures:", "", *(f"   {name}" for name in names), ""]


def write_limits_table():
    """Join the families' rows, since reST cannot include rows into a table."""
    rows = ["   * - Method\n     - Limit\n     - Time\n     - Memory"]
    for family in ("io", "spectral", "edges", "networks", "sbm", "ergm"):
        rows.append((HERE / "limits" / f"{family}.inc").read_text("utf-8").strip("\n"))
    table = ".. list-table::\n   :header-rows: 1\n\n" + "\n".join(rows) + "\n"
    (GENERATED / "limits.inc").write_text(table, encoding="utf-8")


def keep_inherited_links_as_text(app, env, node, text):
    """Inherited docstrings link to scikit-learn's manual, which is not fetched."""
    return text if "sklearn" in (text.source or node.source or "") else None


def escape_shapes(app, what, name, obj, options, lines):
    """Keep reST from reading ``n_clusters_`` in an array's shape as a link."""
    for index, line in enumerate(lines):
        if "of shape (" in line:
            lines[index] = re.sub(r"(?<=\w)_(?=[,)])", r"\\_", line)


def setup(app):
    app.connect("autodoc-process-docstring", escape_shapes, priority=900)
    app.connect("missing-reference", keep_inherited_links_as_text)


GENERATED.mkdir(exist_ok=True)
write_api_page()
write_limits_table()
