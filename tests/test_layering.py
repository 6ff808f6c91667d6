"""Dependencies point one way, as the #include lines of the tree show."""

import graphlib
import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SUFFIXES = {".c", ".h", ".cpp", ".hpp"}
INCLUDE = re.compile(r'^\s*#\s*include\s+([<"])([^>"]+)', re.MULTILINE)
SEARCH_PATH = ["", "core/include", "client", "client/command"]

# What a file may include, besides those of its own layer. It belongs to the first layer that its path starts with.
BELOW = {
    "core/include/": (),
    "core/": ("core/include/",),
    "client/command/": ("client/", "core/", "core/include/"),
    "client/": ("core/", "core/include/"),
    "bindings/": ("client/", "core/", "core/include/"),
    "plugins/": ("core/include/",),
    "profiler/": ("core/include/",),
    "p2p/": ("core/include/",),
}
EXCEPTIONS = {
    ("p2p/", "client/shore.h"): "a daemon calls its peers as any client does",
    ("p2p/", "client/remote/locations.h"): "daemons cache locations as clients do, in a library that needs no other",
}


def layer_of(path):
    return next(layer for layer in BELOW if path.startswith(layer))


def points_down(source, header):
    return layer_of(header) in {layer_of(source), *BELOW[layer_of(source)]}


@pytest.fixture(scope="module")
def includes():
    """Each source file, with the files of the tree that it includes."""
    tops = {layer.split("/")[0] for layer in BELOW}
    files = {str(path.relative_to(ROOT)) for top in tops for path in (ROOT / top).rglob("*") if path.suffix in SUFFIXES}

    def included_by(source):
        for bracket, name in INCLUDE.findall((ROOT / source).read_text()):
            directories = [Path(source).parent, *SEARCH_PATH] if bracket == '"' else SEARCH_PATH
            candidates = (os.path.normpath(f"./{directory}/{name}") for directory in directories)
            if header := next(filter(files.__contains__, candidates), None):
                yield header
            else:
                assert bracket == "<" or Path(name).suffix not in SUFFIXES, f"{source}: {name} is not on SEARCH_PATH"

    return {source: set(included_by(source)) for source in files}


def test_no_file_includes_one_of_a_layer_that_is_not_below_its_own(includes):
    edges = [(source, header) for source in includes for header in includes[source] if not points_down(source, header)]

    assert [edge for edge in edges if (layer_of(edge[0]), edge[1]) not in EXCEPTIONS] == []
    assert {(layer_of(source), header) for source, header in edges} == set(EXCEPTIONS), "an exception is not needed"


def test_no_header_includes_itself_through_others(includes):
    try:
        graphlib.TopologicalSorter(includes).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" is included by ".join(error.args[1]))
