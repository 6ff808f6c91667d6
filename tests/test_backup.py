"""A store in use can be copied, and a lost catalogue comes back from its backup, as docs/backup.md says."""

import contextlib
import fcntl
import itertools
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import shore
from arrays import MIB, assert_same, sample
from stores import another_host, configure, disk_use, set_catalog_version
from workers import FORK, Child, in_new_interpreter, wait_until

CELLS = sample((16, MIB // 4), "uint8")
MANUAL = re.findall(r"```sh\n(.*?)```", (Path(__file__).parents[1] / "docs/backup.md").read_text(), re.DOTALL)


def lose_catalog(store_path):
    for path in store_path.glob("catalog.db*"):
        path.unlink()


@contextlib.contextmanager
def being_copied(store_path):
    with (store_path / "backup.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def churn(url, acknowledged):
    """Each put fills all rows with its number, and the last one's cells are freed as soon as can be."""
    with shore.open(url) as store:
        for number in itertools.count(1):
            store.put("live", "C", np.full((8, 1 << 15), number), 0)
            acknowledged.value = number
            store.gc()


@pytest.mark.one_kind
def test_the_manual_s_commands_copy_a_store_that_is_being_overwritten(url, store, prefix, tmp_path):
    store.put("still", "C", CELLS)
    store.snapshot("before")
    store.delete("still")
    (tmp_path / "my-store").symlink_to("store")
    acknowledged = FORK.RawValue("q", 0)
    script = MANUAL[0] + MANUAL[1]

    writer = Child(churn, url, acknowledged)
    try:
        wait_until(lambda: acknowledged.value > 2)
        least = acknowledged.value
        subprocess.run(["sh", "-ec", f'PATH="$0:$PATH"\n{script}', prefix / "bin"], cwd=tmp_path, check=True)
    finally:
        writer.kill()

    for name in ("my-copy", "my-restored"):
        with shore.open(tmp_path / name) as copy:
            [number] = np.unique(copy.get("live", "C"))
            assert number >= least
            assert_same(copy.get("still", "C", as_of="before"), CELLS)


def test_a_lost_catalogue_comes_back_with_no_backup_asked_for(store_path, run_shore):
    with shore.open(store_path) as store:
        store.put("obs", "DATA", CELLS, attributes={"units": "Jy"})
        revision = store.query("obs", revision=True)["revision"]
    lose_catalog(store_path)
    with pytest.raises(shore.DamagedError, match="`shore restore`"):
        shore.open(store_path)

    assert "restored the catalogue of 20" in run_shore("restore").stdout
    with shore.open(store_path) as store:
        assert_same(store.get("obs", "DATA"), CELLS)
        assert store.query("obs", "DATA")["attributes"] == {"units": "Jy"}
        store.put("obs", "DATA", CELLS)
        assert store.query("obs", revision=True)["revision"] != revision
        assert store.check()["damaged"] == []


def test_cells_are_kept_for_the_backup_and_freed_with_the_next(store_path, run_shore):
    with shore.open(store_path) as store:
        store.put("obs", "DATA", CELLS)
        store.backup()
        with being_copied(store_path):
            store.put("obs", "DATA", CELLS[::-1], 0)
            store.put("later", "DATA", CELLS)
            assert store.gc()["freed_bytes"] == 0
            with pytest.raises(shore.TimedOutError, match="being copied or renewed"):
                store.backup(timeout=0.01)
            subprocess.run(["cp", "-a", store_path, store_path.with_name("copy")], check=True)
        store.gc()
    assert disk_use(store_path) < 2.5 * CELLS.nbytes

    run_shore("--url", store_path.with_name("copy"), "restore", "--overwrite")
    with shore.open(store_path.with_name("copy")) as copy:
        assert copy.query()["objects"] == ["obs"]
        assert_same(copy.get("obs", "DATA"), CELLS)


def test_the_end_of_a_long_job_is_backed_up_and_so_is_that_of_a_killed_one(store_path, run_shore):
    def restored():
        run_shore("restore", "--overwrite")
        return run_shore("ls").stdout

    with shore.open(store_path) as store:
        time.sleep(0.3)
        store.backup()
        store.put("last", "C", [1])
    assert "last" in restored()

    in_new_interpreter(put_and_die, str(store_path))
    subprocess.run([*another_host(store_path.parent), *run_shore("ls").args], check=True, stdout=subprocess.DEVNULL)
    assert "killed" in restored()


def put_and_die(url):
    store = shore.open(url)
    store.backup()
    store.put("killed", "C", [1])
    os._exit(0)


def test_a_restore_keeps_later_cells_until_it_is_acknowledged_and_no_published_file(store_path, run_shore):
    with shore.open(store_path) as store:
        store.put("obs", "C", [1], backend="hdf5")
        store.backup()
    with being_copied(store_path), shore.open(store_path) as store:
        store.put("later", "DATA", CELLS, backend="native")
        published = Path(store.publish("obs")["path"])

    assert "publish its object again" in run_shore("restore", "--overwrite").stderr
    run_shore("gc")
    assert (published.exists(), disk_use(store_path) >= CELLS.nbytes) == (False, True)
    run_shore("check", "--acknowledge")
    run_shore("gc")
    assert disk_use(store_path) == 0


def test_no_copy_is_made_that_would_share_cells(store_path, run_shore, tmp_path):
    with shore.open(store_path) as store:
        store.put("obs", "C", [1])
    for settings, message in [
        ({"backends": {"fast": {"plugin": "native", "path": str(tmp_path / "fast")}}}, "would share the directory"),
        ({"catalog": {"plugin": "sqlite", "moved_from": "/old"}}, "would take over"),
    ]:
        configure(store_path, **settings)
        assert message in run_shore("backup", tmp_path / "copy", check=False).stderr


def test_a_backup_whose_cells_are_to_be_freed_does_not_pass_for_whole(store_path, run_shore):
    with shore.open(store_path) as store:
        store.put("obs", "DATA", CELLS)
    configure(store_path, catalog={"plugin": "sqlite", "backup": False})

    assert "catalog.backup is given up" in run_shore("rm", "obs").stderr
    assert "only catalog.backup.stale" in run_shore("restore", "--overwrite", check=False).stderr


def test_a_deletion_frees_its_space_however_young_the_backup_is(store_path):
    with shore.open(store_path) as store:
        store.put("obs", "DATA", CELLS)
        store.backup()
        store.delete("obs")

    assert disk_use(store_path) == 0


def test_a_copy_follows_linked_backends_and_tells_what_it_lacks(store_path, run_shore, tmp_path, ram):
    configure(store_path, backends={"ram": {"plugin": "memory", "path": str(ram)}})
    with shore.open(store_path) as store:
        for backend in ("native", "hdf5", "ram"):
            store.put("obs", backend, CELLS, backend=backend)
    (store_path / "hdf5").rename(tmp_path / "elsewhere")
    (store_path / "hdf5").symlink_to(tmp_path / "elsewhere")
    (store_path / "hdf5/owner").unlink()
    (store_path / "hdf5/owner").symlink_to(store_path)

    result = run_shore("backup", f"{tmp_path}/copy/", check=False)
    assert (result.returncode, "obs/ram rows" in result.stdout, "obs/hdf5" in result.stdout) == (1, True, False)
    assert "exists" in run_shore("backup", tmp_path / "copy", check=False).stderr
    assert "within the store" in run_shore("backup", store_path / "copy", check=False).stderr

    with shore.open(store_path) as store:
        assert_same(store.get("obs", "ram"), CELLS)
        store.delete("obs")
    with shore.open(tmp_path / "copy") as copy:
        assert_same(copy.get("obs", "hdf5"), CELLS)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy", "elsewhere", "store"]


def test_a_damaged_catalogue_never_replaces_the_backup_and_is_only_set_aside(store_path, run_shore):
    with shore.open(store_path) as store:
        store.put("obs", "DATA", CELLS, attributes={"note": "needle " * 1000})
    catalog = (store_path / "catalog.db").read_bytes().replace(b"needle needle", b"noodle needle")
    (store_path / "catalog.db").write_bytes(catalog)

    assert "damaged" in run_shore("backup", check=False).stderr
    assert "--overwrite" in run_shore("restore", check=False).stderr
    run_shore("restore", "--overwrite")

    [replaced] = store_path.glob("catalog.replaced-????????")
    assert b"noodle" in replaced.read_bytes()
    with shore.open(store_path) as store:
        assert store.query("obs", "DATA")["attributes"] == {"note": "needle " * 1000}


def spoil(backup):
    backup.write_bytes(backup.read_bytes().replace(b"DATA", b"DADA"))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (spoil, "the backup is damaged"),
        (lambda backup: backup.write_bytes(backup.read_bytes()[:8192]), "the backup is damaged"),
        (lambda backup: backup.write_bytes(b""), "the backup is damaged"),
        (lambda backup: set_catalog_version(backup, 99), "the backup has version 99"),
        (Path.unlink, "cannot open the backup"),
    ],
    ids=["flipped", "cut", "empty", "newer", "missing"],
)
def test_a_backup_that_will_not_do_changes_nothing(store_path, run_shore, harm, message):
    with shore.open(store_path) as store:
        store.put("obs", "DATA", CELLS[:1])
    harm(store_path / "catalog.backup")
    before = sorted(store_path.iterdir())

    assert message in run_shore("restore", "--overwrite", check=False).stderr
    assert sorted(store_path.iterdir()) == before
    with shore.open(store_path) as store:
        assert_same(store.get("obs", "DATA"), CELLS[:1])


def test_a_store_that_is_open_or_has_no_backup_says_so(store_path, run_shore):
    configure(store_path, catalog={"plugin": "sqlite", "backup": False})
    with shore.open(store_path) as store:
        store.put("obs", "DATA", CELLS)
        assert "the store is open" in run_shore("restore", "--overwrite", check=False).stderr
        with pytest.raises(shore.UnsupportedError, match=r"catalog\.backup"):
            store.backup()
        store.delete("obs")

    assert (disk_use(store_path), list(store_path.glob("*backup*"))) == (0, [])


def test_one_daemon_of_a_cluster_is_restored_alone_and_after_a_move_all_together(prefix, cluster, tmp_path):
    def run_on_directory(daemon, *arguments):
        subprocess.run([prefix / "bin/shore", "--url", daemon.store_path, *arguments], check=True)

    def assert_as_backed_up_and_usable():
        assert [cluster.holders(doid) for doid in owners] == [[first], [second]]
        for store in map(cluster.open, cluster):
            assert store.query()["objects"] == ["first", "second", "spread"]
            assert [store.get(doid, "C").tolist() for doid in owners] == [["first"], ["second"]]
            assert_same(store.get("spread", "C"), np.arange(8))
            assert store.check()["damaged"] == []
        assert cluster.open(first).put("later", "C", [2]) == 0

    first, second = cluster.grow(2)
    owners = {"first": first, "second": second}
    cluster.open(first).put("spread", "C", np.arange(8), partition={"rows": 2})
    for doid, daemon in owners.items():
        cluster.open(daemon).put(doid, "C", [doid])
        run_on_directory(daemon, "backup", tmp_path / doid)

    with being_copied(second.store_path):
        cluster.open(second).put("later", "C", [1])
        second.kill()
    lose_catalog(second.store_path)
    run_on_directory(second, "restore")
    second.start()
    assert_as_backed_up_and_usable()

    cluster.open(first).move("first", "first", to_url=second.url)
    for doid, daemon in owners.items():
        daemon.kill()
        shutil.rmtree(daemon.store_path)
        (tmp_path / doid).rename(daemon.store_path)
    for daemon in cluster:
        daemon.start()
    assert_as_backed_up_and_usable()
