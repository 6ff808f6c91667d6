"""Reads and writes a column in blocks, each as a Dask task that is bound to the workers at its node."""

import collections
import functools
import itertools
import math
import os
import pickle
import socket
import urllib.parse
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import dask
import dask.array
import numpy as np
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer

from ._blocks import Block, blocks_of, chunks_of
from ._cells import Array, bytes_per_row
from ._errors import InvalidError, MismatchError
from ._store import Store

_FIRST_PUT_ONLY = (
    "partition",
    "attributes",
    "attribute_types",
    "remove_attributes",
    "dimensions",
    "expect",
    "on_put",
    "on_get",
)

# A task costs about a millisecond, so chunks are joined until a block has this size, wherever they lie.
_LEAST_BLOCK_BYTES = 1 << 16


@dataclass(frozen=True)
class _Column:
    """What a task needs to reach a column. It is one value, so that Dask takes none of its names for a key."""

    layer: str
    store: bytes
    doid: str
    name: str
    options: dict[str, object]

    def get(self, block: Block) -> Array:
        cells = _opened(self.layer, self.store).get(self.doid, self.name, block.row, block.rows, **self.options)  # type: ignore[arg-type]
        if len(cells) != block.rows:
            raise MismatchError(f"a get makes {len(cells)} rows of {block.rows}, so it cannot be done in blocks")
        return cells

    def put(self, block: Block, cells: Array) -> None:
        _opened(self.layer, self.store).put(self.doid, self.name, cells, block.row, **self.options)


def read(store: Store, doid: str, column: str, **options: object) -> Any:
    """The column as a lazy dask.array, in blocks that follow its chunk map. The options are those of a get.

    Each block is a get of its own, so the column's steps run only with verbatim=False.
    """
    if options.get("where") is not None or options.get("level"):
        raise InvalidError("where and level would change the rows of each block; copy with them, and read the copy")
    options = {"verbatim": True, "level": 0} | {key: value for key, value in options.items() if value is not None}
    state = {key: options.get(key) for key in ("as_of", "timeout")}
    none = store.get(doid, column, 0, 0, **options)  # type: ignore[arg-type]
    rows = store.query(doid, column, omit="storage", **state)["rows"]  # type: ignore[arg-type]
    blocks = _blocks(store, doid, 0, rows, none, state)

    name = f"shore-read-{uuid.uuid4().hex}"
    source = _Column(name, pickle.dumps(store), doid, column, options)
    tasks = {(name, number, *[0] * (none.ndim - 1)): (source.get, block) for number, block in enumerate(blocks)}
    graph = HighLevelGraph({name: _placed(tasks, blocks, store, doid, state)}, {name: set()})
    return dask.array.Array(graph, name, _chunk_sizes(blocks, none), meta=none)


def write(store: Store, doid: str, column: str, array: Any, row: int = 0, **options: object) -> None:
    """Computes a dask.array, whose first axis is rows, and puts it from `row` on. The options are those of a put."""
    array = dask.array.asarray(array)
    if array.ndim == 0 or any(math.isnan(length) for length in array.shape):
        raise InvalidError("the array needs an axis of rows, and a known shape; see its compute_chunk_sizes")
    if options.get("draft") or options.get("request_id"):
        raise InvalidError("the blocks are put by many handles, so draft and request_id do not apply")

    # Only this first put can create the object, and it sets the attributes.
    none = np.empty((0, *array.shape[1:]), array.dtype)
    store.put(doid, column, none, row, **options)
    options = {key: value for key, value in options.items() if key not in _FIRST_PUT_ONLY}
    options["ack"] = "durable" if options.get("ack") == "durable" else "committed"

    state = {"timeout": options.get("timeout")}
    blocks = _blocks(store, doid, row, len(array), none, state)
    array = array.rechunk(_chunk_sizes(blocks, none))

    name = f"shore-write-{uuid.uuid4().hex}"
    target = _Column(name, pickle.dumps(store), doid, column, options)
    tasks = {
        (name, number): (target.put, block, (array.name, number, *[0] * (array.ndim - 1)))
        for number, block in enumerate(blocks)
    }
    graph = HighLevelGraph.from_collections(name, _placed(tasks, blocks, store, doid, state), dependencies=[array])
    dask.base.compute_as_if_collection(dask.array.Array, graph, list(tasks))


@functools.lru_cache(maxsize=16)
def _opened(_layer: str, pickled: bytes) -> Store:
    """One handle serves a worker's tasks of one layer. A later layer may find another store at the same URL."""
    store: Store = pickle.loads(pickled)
    return store


def _blocks(store: Store, doid: str, row: int, rows: int, none: Array, state: dict[str, Any]) -> list[Block]:
    row_bytes = bytes_per_row(none.shape, none.dtype)
    return blocks_of(chunks_of(store, doid, row, rows, state), row_bytes, _LEAST_BLOCK_BYTES)


def _chunk_sizes(blocks: list[Block], none: Array) -> tuple[tuple[int, ...], ...]:
    return (tuple(block.rows for block in blocks), *((length,) for length in none.shape[1:]))


def _placed(tasks: dict[Any, Any], blocks: list[Block], store: Store, doid: str, state: dict[str, Any]) -> Any:
    """A layer of the tasks, one for each block, which are bound to the workers at their blocks' nodes."""
    workers = _workers_at(store)
    if workers is None:
        return MaterializedLayer(tasks)

    report = store.query(doid, **state)
    locations = report.get("partition", {}).get("locations")
    chosen = [
        workers(locations[block.fragment] if block.fragment is not None else report["location"]) for block in blocks
    ]

    # Fusing tasks would drop their annotations.
    dask.config.set({"optimization.fuse.active": False})
    return MaterializedLayer(tasks, annotations={"workers": lambda key: chosen[key[1]]})


def _workers_at(store: Store) -> Callable[[str], list[str]] | None:
    """Gives the workers at a daemon's location, or all if there are none. None without a distributed cluster."""
    client = getattr(dask.base.get_scheduler(), "__self__", None)
    if not hasattr(client, "scheduler_info"):
        return None

    by_place = collections.defaultdict(list)
    places = client.run(_daemon_of_worker, store._address[1])  # type: ignore[union-attr]
    for worker, (location, host) in places.items():
        for name in [location] if location else [host, urllib.parse.urlsplit(worker).hostname]:
            by_place[name].append(worker)

    @functools.cache
    def workers(location: str) -> list[str]:
        names = (location, urllib.parse.urlsplit(location).hostname)
        return sorted(set(itertools.chain.from_iterable(by_place[name] for name in names))) or list(places)

    return workers


def _daemon_of_worker(options: dict[str, object]) -> tuple[str | None, str]:
    """The location of its own daemon, if it has one, and the name of its host."""
    if "://" not in os.environ.get("SHORE_URL", ""):
        return None, socket.gethostname()
    with Store(None, key=options.get("key"), server_key=options.get("server_key")) as own:
        return next(peer["url"] for peer in own.peers(local=True) if peer["self"]), socket.gethostname()
