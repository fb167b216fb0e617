"""The package's shape, beyond the layers that `lint-imports` checks."""

import ast
import graphlib
from collections import defaultdict
from pathlib import Path

import grimp

import cfmeta


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too."""
    graph = grimp.build_graph("cfmeta", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 100


def test_no_two_classes_have_one_name():
    files = defaultdict(list)
    for path in Path(cfmeta.__file__).parent.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                files[node.name].append(str(path))
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
