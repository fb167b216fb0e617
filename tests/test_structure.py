"""The package's shape, beyond the layers that `lint-imports` checks."""

import graphlib

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too."""
    graph = grimp.build_graph("cfmeta", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 100
