"""Running out of space is an error that loses nothing acknowledged, and writing resumes when there is room."""

import contextlib
import itertools
import os
import re
import resource
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import KIB, MIB, assert_same, sample
from stores import configure
from workers import in_new_interpreter

DISK = 32 * MIB


class Disk:
    """A small file system, whose free space a ballast file takes up."""

    def __init__(self, directory):
        self.ballast = Path(directory) / "ballast"
        self.ballast.touch()

    def restrict(self, room):
        space = os.statvfs(self.ballast)
        with self.ballast.open("ab") as file:
            file.write(bytes(max(space.f_bavail * space.f_frsize - room, 0)))

    def relieve(self):
        self.ballast.write_bytes(b"")


class FileSizeLimit:
    def __init__(self, _):
        self.original = resource.getrlimit(resource.RLIMIT_FSIZE)

    def restrict(self, room):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, self.original[1]))

    def relieve(self):
        resource.setrlimit(resource.RLIMIT_FSIZE, self.original)


def run_scenario(scenario, shortage, directory, *arguments):
    globals()[scenario](Path(directory) / "store", globals()[shortage](directory), *arguments)


@pytest.fixture
def run_short_of(tmp_path):
    """Runs scenario(store_path, shortage, ...) in a process with a small file system of its own."""
    mount = f'mount -t tmpfs -o size={DISK} tmpfs "$0" && exec "$@"'
    launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]

    def run(shortage, scenario, *arguments):
        names = scenario.__name__, shortage.__name__
        in_new_interpreter(run_scenario, *names, str(tmp_path), *arguments, launcher=launcher)

    return run


def append_until_refused(store, cell_size, **options):
    """The count of puts that were taken; put n holds one row of the byte n."""
    for count in itertools.count():
        try:
            store.put("table", "A", numbered(cell_size, count, count + 1), **options)
        except shore.NoSpaceError as error:
            refusal = str(error)
            break
    assert re.search("No space left|File too large|disk is full", refusal), refusal
    return count


def numbered(cell_size, start, stop):
    return np.arange(start, stop).astype("uint8").repeat(cell_size).reshape(-1, cell_size)


def assert_sound(store, cells):
    assert_same(store.get("table", "A"), cells)
    assert store.check()["damaged"] == []


def fill_and_resume(store_path, shortage, cell_size, ack):
    with shore.open(store_path) as store:
        shortage.restrict(DISK // 4)
        count = append_until_refused(store, cell_size, ack=ack)
        assert count > 0
        assert_sound(store, numbered(cell_size, 0, count))

        shortage.relieve()
        assert store.put("table", "A", numbered(cell_size, count, count + 2), ack=ack) == count

    with shore.open(store_path) as store:
        assert_sound(store, numbered(cell_size, 0, count + 2))


@pytest.mark.parametrize(("cell_size", "ack"), [(200, "committed"), (100 * KIB, "committed"), (MIB, "durable")])
def test_a_full_disk_is_an_error_and_the_same_handle_resumes(run_short_of, cell_size, ack):
    run_short_of(Disk, fill_and_resume, cell_size, ack)


def close_and_reopen(store_path, shortage):
    with shore.open(store_path) as store:
        store.put("table", "A", numbered(100 * KIB, 0, 1))
        shortage.restrict(0)
        with pytest.raises(shore.NoSpaceError):
            store.put("table", "A", numbered(100 * KIB, 1, 400), 0)
        with pytest.raises(shore.NoSpaceError):
            store.put("table", attributes={"note": "x" * MIB})
        assert_same(store.get("table", "A"), numbered(100 * KIB, 0, 1))

    shortage.relieve()
    with shore.open(store_path) as store:
        assert store.query("table")["attributes"] == {}
        assert store.put("table", "A", numbered(100 * KIB, 1, 20)) == 1
        assert_sound(store, numbered(100 * KIB, 0, 20))


@pytest.mark.parametrize("shortage", [Disk, FileSizeLimit])
def test_a_refused_put_leaves_nothing_and_a_new_handle_resumes(run_short_of, shortage):
    run_short_of(shortage, close_and_reopen)


def lose_buffered_puts(store_path, shortage, report):
    store = shore.open(store_path)
    # The first buffered put to a column is written at once, and would fail by itself.
    store.put("table", "A", numbered(32 * KIB, 0, 1), 0, ack="buffered")
    shortage.restrict(0)
    with contextlib.suppress(shore.NoSpaceError):
        for row in itertools.count(1):
            store.put("table", "A", numbered(32 * KIB, row, row + 1), row, ack="buffered")

    shortage.relieve()
    for ack in ("buffered", "committed"):
        with pytest.raises(shore.NoSpaceError):
            store.put("table", "B", [1], ack=ack)
    for call, arguments in [(store.copy, ["table", "copy"]), (store.move, ["table", "moved"]), (store.snapshot, ["s"])]:
        with pytest.raises(shore.NoSpaceError, match="rows were lost"):
            call(*arguments)
    with pytest.raises(shore.NoSpaceError, match="table/A") as caught:
        getattr(store, report)()

    with shore.open(store_path) if store.closed else store as store:
        cells = store.get("table", "A", 0, row, fill=255)
        lost = np.flatnonzero((cells != numbered(32 * KIB, 0, row)).any(axis=1))
        assert (cells[lost] == 255).all()
        assert re.search(rf"rows? {lost[0]}\b", str(caught.value)), caught.value

        store.put("table", "A", numbered(32 * KIB, 1, 2), 1, ack="buffered")
        store.flush()
        store.copy("table", "copy")
        assert_same(store.get("copy", "A", 0, 2), numbered(32 * KIB, 0, 2))


@pytest.mark.parametrize("report", ["flush", "close"])
@pytest.mark.parametrize("shortage", [Disk, FileSizeLimit])
def test_lost_buffered_puts_fail_puts_copies_and_snapshots_until_they_are_reported(run_short_of, shortage, report):
    run_short_of(shortage, lose_buffered_puts, report)


def delete_to_make_room(store_path, _):
    with shore.open(store_path) as store:
        count = append_until_refused(store, 256 * KIB)
        assert count * 256 * KIB > DISK / 2

        store.delete("table")
        store.gc()
        assert append_until_refused(store, 256 * KIB) > count / 2


def test_a_store_that_filled_its_disk_can_be_emptied_and_filled_again(run_short_of):
    run_short_of(Disk, delete_to_make_room)


def create_without_room(store_path, shortage):
    shortage.restrict(0)
    with pytest.raises(shore.NoSpaceError):
        shore.open(store_path)

    shortage.relieve()
    with shore.open(store_path) as store:
        store.put("table", "A", sample((10, 1000)))
        assert_sound(store, sample((10, 1000)))


@pytest.mark.parametrize("shortage", [Disk, FileSizeLimit])
def test_a_store_that_could_not_be_created_can_be_later(run_short_of, shortage):
    run_short_of(shortage, create_without_room)


def append_under_a_limit(store_path, shortage):
    shortage.restrict(4 * MIB)
    with shore.open(store_path) as store:
        store.put("table", "A", numbered(100 * KIB, 0, 10))
        assert_sound(store, numbered(100 * KIB, 0, 10))


def test_a_file_size_limit_does_not_refuse_what_fits_under_it(run_short_of):
    run_short_of(FileSizeLimit, append_under_a_limit)


def fill_a_backend_and_resume(store_path, shortage, plugin):
    configure(store_path, backends={plugin: {"plugin": plugin}}, backend=plugin)
    fill_and_resume(store_path, shortage, 300 * KIB, "committed")


@pytest.mark.parametrize("plugin", ["hdf5", "adios2"])
def test_a_library_that_meets_a_full_disk_loses_nothing(run_short_of, backend_settings, plugin):
    backend_settings(plugin)
    run_short_of(Disk, fill_a_backend_and_resume, plugin)


def put_within_and_past_the_limit(store_path, limit, plugin):
    configure(store_path, backends={plugin: {"plugin": plugin}}, backend=plugin, threads=1)
    with shore.open(store_path) as store:
        limit.restrict(MIB)
        store.put("table", "A", numbered(300 * KIB, 0, 1))
        with pytest.raises(shore.NoSpaceError, match="File too large"):
            store.put("table", "A", numbered(300 * KIB, 1, 5))
        assert_sound(store, numbered(300 * KIB, 0, 1))


@pytest.mark.parametrize("plugin", ["hdf5", "adios2"])
def test_a_library_is_kept_within_the_limit_on_file_size(run_short_of, backend_settings, plugin):
    backend_settings(plugin)
    run_short_of(FileSizeLimit, put_within_and_past_the_limit, plugin)
