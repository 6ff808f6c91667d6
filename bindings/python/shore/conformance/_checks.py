"""What a backend must do, as seen through the six calls. NumPy is the reference."""

import contextlib
import itertools
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

import numpy as np

import shore

from .._cells import DTYPES, Array
from ._subject import BACKEND, Subject, noise, require, require_same

Check = Callable[[Subject, shore.Store], None]

MIB = 2**20
PATIENCE_SECONDS = 120


def every_datatype_comes_back(_: Subject, store: shore.Store) -> None:
    for datatype, shape in itertools.product(DTYPES, [(5,), (3, 4, 2)]):
        cells = noise(shape, datatype)
        store.put("o", f"{datatype}{shape}", cells)
        require_same(store.get("o", f"{datatype}{shape}"), cells)
    require(all(set(column["backends"]) == {BACKEND} for column in store.query("o")["columns"].values()), "elsewhere")


def slices_and_rewrites_agree_with_numpy(_: Subject, store: shore.Store) -> None:
    generator = np.random.default_rng(1)
    model = noise((40, 600, 4), "complex64")
    store.put("o", "C", model)

    def choose(length: int) -> slice:
        start = int(generator.integers(length))
        return slice(start, int(generator.integers(start, length)) + 1, int(generator.integers(1, 4)))

    for step in range(24):
        row, box = int(generator.integers(32)), (choose(600), choose(4))
        part = model[row : row + 8, box[0], box[1]]
        require_same(store.get("o", "C", row, 8, slice=box), part)
        part[...] = noise(part.shape, "complex64", step)
        store.put("o", "C", part, row, slice=box)

    require_same(store.get("o", "C"), model)
    store.gc()
    require_same(store.get("o", "C"), model)


def cells_larger_than_any_file_come_back(_: Subject, store: shore.Store) -> None:
    cell = noise((1, 17 * MIB // 8 + 3), "float64")
    store.put("o", "numbers", cell)
    require_same(store.get("o", "numbers"), cell)
    require_same(store.get("o", "numbers", slice=[(700_001, 1_500_003)]), cell[:, 700_001:1_500_003])

    elements = np.array([b"before", cell.tobytes(), b"after"], object).reshape(1, 3)
    store.put("o", "bytes", elements)
    require_same(store.get("o", "bytes"), elements)
    require_same(store.get("o", "bytes", slice=[(2, 3)]), elements[:, 2:])


def small_puts_are_merged(_: Subject, store: shore.Store) -> None:
    cells = noise((2000, 3))
    for row, cell in enumerate(cells):
        store.put("o", "C", cell[None], ack="committed" if row < 40 else "buffered")
    store.flush()
    store.gc()

    require_same(store.get("o", "C"), cells)
    require(store.query("o", "C")["extents"] < 10, "the extents were not merged")


def threads_write_and_read_at_once(_: Subject, store: shore.Store) -> None:
    cells = noise((32, 20_000))

    def work(first: int) -> None:
        for row in range(first, len(cells), 4):
            store.put("o", "C", cells[row : row + 1], row)
            require_same(store.get("o", "C", row, 1), cells[row : row + 1])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    require_same(store.get("o", "C"), cells)


def another_handle_sees_the_cells(subject: Subject, store: shore.Store) -> None:
    cells = noise((9, 1000))
    with subject.open() as other:
        other.put("o", "C", cells)
    require_same(store.get("o", "C"), cells)


def durable_is_kept_or_refused(subject: Subject, store: shore.Store) -> None:
    cells = noise((4, 100_000))
    store.put("o", "C", cells)

    steps: list[Callable[[], object]] = [
        lambda: store.put("o", "C", cells, 0, ack="durable"),
        lambda: store.copy("o", "p", ack="durable"),
        lambda: store.flush(ack="durable"),
    ]
    for step in steps:
        try:
            step()
        except shore.UnsupportedError:
            require(subject.volatile, "a backend that is not volatile refuses to be durable")
        else:
            require(not subject.volatile, "a volatile backend claims to be durable")
    require_same(store.get("o", "C"), cells)


def nth_put(number: int) -> Array:
    return noise((3, 100_000), seed=number)


def put_until_killed(subject: Subject, pipe: Connection) -> None:
    store = subject.open()
    for number in itertools.count():
        store.put("o", "C", nth_put(number))
        pipe.send(number)


def a_kill_loses_nothing_acknowledged(subject: Subject, store: shore.Store) -> None:
    """Cells that end with their process must be reported lost, even to a get that would fill."""
    context = multiprocessing.get_context("spawn")
    pipe, end = context.Pipe(duplex=False)
    child = context.Process(target=put_until_killed, args=(subject, end), daemon=True)
    child.start()
    end.close()
    try:
        for _ in range(5):
            require(pipe.poll(PATIENCE_SECONDS), "the writer hangs")
            acknowledged = pipe.recv() + 1
    except EOFError:
        raise AssertionError("the writer failed") from None
    finally:
        child.kill()
        child.join()
    store.gc()

    try:
        found = store.get("o", "C", fill=0)
    except shore.DamagedError as error:
        require(subject.volatile and "lost" in str(error), str(error))
        store.delete("o")
    else:
        require(len(found) >= 3 * acknowledged, "acknowledged rows are missing")
        require_same(found, np.concatenate([nth_put(number) for number in range(len(found) // 3)]))


def a_put_that_fails_leaves_nothing(_: Subject, store: shore.Store) -> None:
    try:
        store.put("o", "C", noise((2, MIB // 4)), expect={"absent": 1})
    except shore.ChangedError:
        require(store.query()["objects"] == [], "the put was made")
    else:
        require(False, "the put succeeded")


def collection_spares_what_is_needed(_: Subject, store: shore.Store) -> None:
    old, new = noise((6, 30_000)), noise((6, 30_000), seed=1)
    for row in range(len(old)):
        store.put("o", "C", old[row : row + 1])
        store.put("o", "between", new[row : row + 1])
    store.snapshot("before")
    store.put("o", "C", new, 0)
    store.gc()
    require_same(store.get("o", "C", as_of="before"), old)

    store.drop_snapshot("before")
    require(store.gc()["freed_bytes"] >= old.nbytes, "the overwritten cells were not freed")
    require_same(store.get("o", "C"), new)
    require_same(store.get("o", "between"), new)


def a_column_moves_in_and_out(_: Subject, store: shore.Store) -> None:
    cells = noise((50, 5000))
    store.put("o", "C", cells, backend="native")
    digest = store.query("o", "C", digest=True)["digest"]

    for backend in (BACKEND, "native"):
        store.move("o", "o", "C", backend=backend)
        description = store.query("o", "C", digest=True)
        require((set(description["backends"]), description["digest"]) == ({backend}, digest), "it did not move whole")
        require_same(store.get("o", "C"), cells)


def another_store_collects_only_its_own(subject: Subject, store: shore.Store) -> None:
    """A backend may also refuse to share its place."""
    cells = noise((4, 1000))
    store.put("o", "C", cells)
    with contextlib.suppress(shore.BadConfigError):
        Subject.create(subject.path.with_name("another"), subject.settings, subject.plugin_path)
    require_same(store.get("o", "C"), cells)


def doctor_finds_it_well(_: Subject, store: shore.Store) -> None:
    (check,) = (check for check in store.doctor()["checks"] if check["name"] == f"backend {BACKEND}")
    require(check["ok"], check["detail"])


CHECKS: list[Check] = [
    every_datatype_comes_back,
    slices_and_rewrites_agree_with_numpy,
    cells_larger_than_any_file_come_back,
    small_puts_are_merged,
    threads_write_and_read_at_once,
    another_handle_sees_the_cells,
    durable_is_kept_or_refused,
    a_kill_loses_nothing_acknowledged,
    a_put_that_fails_leaves_nothing,
    collection_spares_what_is_needed,
    a_column_moves_in_and_out,
    another_store_collects_only_its_own,
    doctor_finds_it_well,
]
