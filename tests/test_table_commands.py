"""The commands for casacore tables, and the tie between a table's directory and its object."""

import importlib.util
import json
import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from stores import another_host
from table_programs import COLUMN, ProgramError, Programs, StandIn
from workers import DEADLINE_SECONDS, in_threads

PRELOAD = "lib/shore/libshore_preload.so"

# Other tests use the stand-in alone.
with_casacore = pytest.mark.parametrize("casa", ["preloaded"], indirect=True)
with_casacore_too = pytest.mark.parametrize("casa", ["stand_in", "preloaded"], indirect=True)


@pytest.fixture(scope="module")
def preload(prefix):
    if not (prefix / PRELOAD).exists():
        pytest.skip("SHORE was built without casacore")
    return prefix / PRELOAD


@pytest.fixture(scope="module")
def stock():
    """Programs that know nothing of SHORE."""
    if importlib.util.find_spec("casacore.tables") is None:
        pytest.skip("python-casacore is missing")
    with Programs() as programs:
        yield programs


@pytest.fixture(scope="module")
def preloaded(prefix, preload, stock, tmp_path_factory):
    with Programs(prefix / "bin/shore", "--url", tmp_path_factory.mktemp("unused"), "run", "--") as programs:
        yield programs


@pytest.fixture(scope="module")
def stand_in(build_dir):
    return StandIn(build_dir / "tests/table_user")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The working directory, which is empty. Temporary files go to `temporary` beside it."""
    for name in ("here", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    return tmp_path / "here"


@pytest.fixture
def casa(request, url, store, here, monkeypatch):
    """Programs that keep their tables in the test's store."""
    programs = request.getfixturevalue(getattr(request, "param", "stand_in"))
    monkeypatch.setenv("SHORE_URL", url)
    return programs


@pytest.fixture
def table(casa):
    """The doid of the table `a`, which has a subtable."""
    casa.create("a", [1, 2], [7])
    assert not list(Path("a").rglob("table.f*"))
    return pointer("a")["doid"]


@pytest.fixture
def refusal(run_shore):
    def run(*arguments, **keywords):
        result = run_shore(*arguments, check=False, **keywords)
        assert result.returncode == 1, result.stderr
        return result.stderr

    return run


@pytest.fixture
def collect(run_shore, here):
    """Runs `shore gc --tables`, and gives the doids of the tables and the versions of the pins that it dropped."""

    def run(*flags):
        report = json.loads(run_shore("gc", "--tables", "--json", *(flags or ["--yes"]), here).stdout)
        return [table["doid"] for table in report["tables"]], [(pin["doid"], pin["version"]) for pin in report["pins"]]

    return run


def pointer(directory):
    return json.loads((Path(directory) / "table.shore").read_text())


def copy(source, target, *flags):
    subprocess.run(["cp", "-r", *flags, source, target], check=True)


def names(directory="."):
    return sorted(path.name for path in Path(directory).iterdir())


def launch(*command, **keywords):
    return subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False, **keywords)


def environment_of(*command, **variables):
    result = launch(*command, "env", "-0", env=os.environ | variables)
    assert result.returncode == 0, result.stderr
    return dict(entry.split("=", 1) for entry in result.stdout.split("\0") if entry)


def install_elsewhere(prefix, target):
    shutil.copytree(prefix, target, symlinks=True, copy_function=os.link if same_disk(prefix, target) else shutil.copy)
    return target


def same_disk(path, target):
    return path.stat().st_dev == target.parent.stat().st_dev


# shore run


def test_run_creates_the_store_and_hands_on_absolute_paths(prefix, preload, here):
    Path("settings.json").write_text("{}")
    found = environment_of(prefix / "bin/shore", "--url", "new", "--config", "settings.json", "run", "--")
    assert (found["SHORE_URL"], found["SHORE_CONFIG"]) == (str(here / "new"), str(here / "settings.json"))
    assert (here / "new/store.json").exists()


def test_run_hands_on_the_keys_of_its_flags(prefix, preload, tcp_daemon, keys, monkeypatch):
    url = tcp_daemon.start().url
    monkeypatch.delenv("SHORE_KEY")
    monkeypatch.delenv("SHORE_SERVER_KEY")
    monkeypatch.chdir(keys)
    command = [prefix / "bin/shore", "--url", url, "--key", "admin", "--server-key", "server.pub", "run"]
    assert launch(*command, "env", "--chdir", "/", prefix / "bin/shore", "ls").returncode == 0


def test_nested_runs_add_their_libraries_once(prefix, preload):
    run = [prefix / "bin/shore", "run", "--"]
    earlier = [*os.environ.get("LD_PRELOAD", "").split(), "libm.so.6"]
    found = environment_of(*run, *run, LD_PRELOAD=" ".join(earlier), CASACORE_LDPATH="/mine")
    assert found["LD_PRELOAD"].split(":") == [*earlier, str(preload)]
    assert found["CASACORE_LDPATH"] == f"{prefix}/lib:/mine"


@pytest.mark.parametrize(
    ("command", "status"),
    [(["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill -XFSZ $$"], -signal.SIGXFSZ), (["no such"], 127), (["."], 126)],
)
def test_run_ends_as_its_program_does(prefix, preload, here, command, status):
    result = launch(prefix / "bin/shore", "run", *command)
    assert result.returncode == status
    assert (f"cannot run {command[0]}" in result.stderr) == (status >= 126)


def test_run_starts_nothing_without_its_store(prefix, preload, here):
    result = launch(prefix / "bin/shore", "--url", f"ipc://{here}/socket", "--timeout", "0.1", "run", "touch", "ran")
    assert (result.returncode, names()) == (1, [])
    assert "no daemon listens" in result.stderr


def test_run_explains_an_installation_that_it_cannot_preload(prefix, preload, here):
    moved = install_elsewhere(prefix, here / "with space")
    assert "LD_PRELOAD cannot hold" in launch(moved / "bin/shore", "run", "true").stderr
    (moved / PRELOAD).unlink()
    assert "built without casacore" in launch(moved / "bin/shore", "run", "true").stderr


# shore query


@with_casacore_too
def test_query_names_the_object_of_a_directory(prefix, table, store, url, monkeypatch):
    monkeypatch.delenv("SHORE_URL")
    report = json.loads(launch(prefix / "bin/shore", "query", "a/").stdout)
    assert report == store.query(table) | {"doid": table, "url": url}
    assert store.get(table, COLUMN).tolist() == [1, 2]
    assert json.loads(launch(prefix / "bin/shore", "query", "a/SUB", COLUMN).stdout)["doid"] == f"{table}/SUB"


@pytest.mark.embedded
def test_query_of_a_copy_names_an_object_of_its_own(run_shore, casa, table, store):
    copy("a", "b")
    casa.write("a", [3, 4])
    assert store.get(json.loads(run_shore("query", "b").stdout)["doid"], COLUMN).tolist() == [1, 2]


@pytest.mark.embedded
def test_query_prefers_an_object_in_the_named_store(run_shore, table, store):
    store.put("a", "other", [1])
    assert list(json.loads(run_shore("query", "a").stdout)["columns"]) == ["other"]
    assert json.loads(run_shore("query", "./a").stdout)["doid"] == table


@pytest.mark.embedded
def test_a_directory_in_place_of_a_doid_is_explained(refusal, table, stock):
    stock.create("plain", [1])
    for command, *more in [["query"], ["ls"], ["get", COLUMN], ["export", "out.ms"]]:
        assert "not one in SHORE" in refusal(command, "plain", *more)
    for command, *more in [["ls"], ["get", COLUMN]]:
        assert "that `shore query` prints" in refusal(command, "a", *more)


# Moved and copied directories


@pytest.mark.one_kind
@with_casacore_too
def test_a_moved_directory_keeps_its_object(casa, table, store):
    Path("a").rename("b")
    casa.write("b", [3, 4])
    assert casa.read_both("b") == [[3, 4], [7]]
    assert store.get(table, COLUMN).tolist() == [3, 4]


@pytest.mark.one_kind
@pytest.mark.parametrize("flags", [[], ["--archive"], ["--link"]])
@pytest.mark.parametrize(("first", "second"), ["ab", "ba"])
@with_casacore_too
def test_a_copy_and_its_original_are_independent(casa, table, flags, first, second):
    copy("a", "b", *flags)
    casa.write(first, [3, 4, 5])
    casa.write(f"{first}/SUB", [8])
    assert casa.read_both(second) == [[1, 2], [7]]
    casa.write(second, [5, 6])
    assert [casa.read_both(first), casa.read_both(second)] == [[[3, 4, 5], [8]], [[5, 6], [7]]]
    assert pointer("a")["doid"] == table
    assert pointer("b/SUB")["doid"] == pointer("b")["doid"] + "/SUB"


@pytest.mark.one_kind
@with_casacore
def test_a_copy_of_an_open_table_has_what_was_flushed(casa, table):
    casa.write_copy_and_write("a", [3, 4], "b", [5, 6, 7])
    assert [casa.read("a"), casa.read("b")] == [[5, 6, 7], [3, 4]]


@pytest.mark.one_kind
def test_copies_of_copies_keep_the_state_in_which_they_were_made(casa, table):
    copy("a", "b")
    casa.write("a", [3, 4])
    copy("b", "c")
    casa.write("b", [5, 6])
    copy("b", "d")
    casa.write("b", [7, 8])
    assert [casa.read(name) for name in "abcd"] == [[3, 4], [7, 8], [1, 2], [5, 6]]


@pytest.mark.one_kind
@pytest.mark.parametrize("changed", [False, True])
@with_casacore_too
def test_a_copy_that_may_not_be_written_is_read_as_it_is(casa, table, store, changed):
    copy("a", "b")
    subprocess.run(["chmod", "-R", "a-w", "b"], check=True)
    if changed:
        casa.write("a", [3, 4, 5])
        casa.write("a/SUB", [8])
    assert casa.without_privileges("read_both", "b") == [[1, 2], [7]]
    assert len(store.query("casacore")["objects"]) == 1
    subprocess.run(["chmod", "-R", "u+w", "b"], check=True)


@pytest.mark.embedded
def test_a_subtable_can_be_copied_out_and_opened_first(casa, table):
    copy("a/SUB", "alone")
    copy("a", "b")
    casa.write("b/SUB", [9])
    casa.write("a/SUB", [8])
    assert [casa.read("alone"), casa.read_both("a"), casa.read_both("b")] == [[7], [[1, 2], [8]], [[1, 2], [9]]]


@pytest.mark.embedded
@with_casacore_too
def test_a_backup_that_is_copied_over_its_table_restores_it(casa, table):
    copy("a", "backup")
    casa.write("a", [3, 4, 5])
    copy("backup/.", "a")
    assert casa.read_both("a") == [[1, 2], [7]]
    casa.write("a/SUB", [8])
    assert casa.read_both("backup") == [[1, 2], [7]]


@pytest.mark.embedded
@with_casacore_too
def test_a_new_table_in_the_same_place_leaves_copies_alone(casa, table):
    copy("a", "b")
    casa.create("a/SUB", [8])
    assert casa.read_both("a") == [[1, 2], [8]]
    casa.create("a", [3], [9])
    assert [casa.read_both("a"), casa.read_both("b")] == [[[3], [9]], [[1, 2], [7]]]


@pytest.mark.embedded
@pytest.mark.parametrize("changed", [False, True])
def test_a_subtable_is_restored_from_a_backup(run_shore, casa, table, changed):
    copy("a", "backup")
    if changed:
        casa.write("a/SUB", [8])
    shutil.rmtree("a/SUB")
    copy("backup/SUB", "a")
    assert casa.read_both("a") == [[1, 2], [7]]
    casa.write("a/SUB", [9])
    run_shore("attach", table, "b")
    assert [casa.read(f"{name}/SUB") for name in ("a", "b", "backup")] == [[9], [9], [7]]


@pytest.mark.one_kind
def test_many_who_open_a_copy_at_once_get_one_object(casa, table, store):
    copy("a", "b")
    casa.write("a", [3, 4])
    assert in_threads(4, lambda number: casa.read(["b", "b/SUB"][number % 2])) == [[1, 2], [7]] * 2
    assert len(store.query("casacore")["objects"]) == 2
    assert store.query(pointer("b")["doid"])["objects"] == ["SUB"]


@pytest.mark.embedded
@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize("step", [1, 2, 3, 4])
def test_a_fault_while_a_copy_forks_and_advances_loses_nothing(collect, casa, table, fault, step):
    copy("a", "b")
    casa.write("a", [3, 4])
    calls = "?renameat,renameat2"
    strace = ["strace", "-o", os.devnull, "-e", f"trace={calls}", "-e", f"inject={calls}:{fault}:when={step}"]
    with pytest.raises(ProgramError):
        casa.under("env", "ASAN_OPTIONS=detect_leaks=0", *strace).write("b", [5, 6, 7])

    # The last step replaces table.dat, after the cells were written.
    expected = [[5, 6, 7] if step == 4 else [1, 2], [7]]
    copy("b", "c")
    collect()
    assert casa.read_both("b") == expected
    casa.write("b", [8, 9, 10])
    casa.write("b/SUB", [11])
    collect()
    assert [casa.read_both(name) for name in "abc"] == [[[3, 4], [7]], [[8, 9, 10], [11]], expected]


@pytest.mark.embedded
@with_casacore_too
def test_a_pointer_of_a_later_format_is_refused(refusal, casa, table):
    Path("a/table.shore").write_text(json.dumps(pointer("a") | {"format": 2}))
    assert "upgrade SHORE" in refusal("query", "a")
    assert "upgrade SHORE" in refusal("attach", table, "a")
    with pytest.raises(ProgramError, match="upgrade SHORE"):
        casa.read("a")


@pytest.mark.embedded
@with_casacore_too
def test_an_object_of_a_later_format_is_refused(refusal, casa, table, store, here):
    store.put(table, attributes={"_casacore": store.query(table)["attributes"]["_casacore"] | {"format": 2}})
    for command in (["attach", table, "b"], ["query", "a"], ["gc", "--tables", "--yes", here]):
        assert "upgrade SHORE" in refusal(*command)
    with pytest.raises(ProgramError, match="upgrade SHORE"):
        casa.read("a")
    assert names() == ["a"]


# shore attach


@pytest.mark.one_kind
@with_casacore_too
def test_attach_rebuilds_a_deleted_directory(run_shore, casa, table):
    shutil.rmtree("a")
    run_shore("attach", table, "b/")
    assert (casa.read_both("b"), names()) == ([[1, 2], [7]], ["b"])


@pytest.mark.embedded
@pytest.mark.parametrize("file", ["table.dat", "SUB/table.dat", "table.shore"])
@with_casacore_too
def test_attach_repairs_an_emptied_file(run_shore, casa, table, file):
    Path("a", file).write_bytes(b"")
    run_shore("attach", table, "a")
    assert casa.read_both("a") == [[1, 2], [7]]
    assert pointer("a")["doid"] == table


@pytest.mark.one_kind
@with_casacore_too
def test_attached_directories_show_one_table_and_their_copies_do_not(run_shore, casa, table):
    run_shore("attach", table, "b")
    casa.write("b", [3, 4, 5])
    assert casa.read("a") == [3, 4, 5]
    copy("a", "c")
    casa.write("b", [6, 7, 8])
    assert [casa.read(name) for name in "abc"] == [[6, 7, 8], [6, 7, 8], [3, 4, 5]]


@pytest.mark.embedded
@pytest.mark.parametrize("way", ["created", "copied", "moved"])
def test_attach_follows_a_subtable_that_was_replaced(run_shore, casa, table, way):
    Path("a/SUB").rename("a/OLD")
    casa.read("a/OLD")
    casa.create("a/SUB" if way == "created" else "loose", [8])
    if way == "copied":
        copy("loose", "a/SUB")
    if way == "moved":
        Path("loose").rename("a/SUB")
    casa.read("a/SUB")
    run_shore("attach", table, "b")
    assert (names("b"), casa.read("b/OLD"), casa.read("b/SUB")) == (names("a"), [7], [8])


@pytest.mark.embedded
def test_attach_warns_that_a_copy_ceases_to_be_one(run_shore, casa, table):
    copy("a", "b")
    assert run_shore("attach", table, "a").stderr == ""
    assert "b was a copy" in run_shore("attach", table, "b").stderr


@pytest.mark.embedded
@pytest.mark.parametrize("home", ["a", "new"])
def test_copies_stay_apart_after_an_object_is_rolled_back(run_shore, casa, table, store, home):
    run_shore("snapshot", "create", "start", table)
    casa.write("a", [3, 4])
    copy("a", "before")
    casa.write("a", [5, 6])
    store.copy(table, table, as_of="start", overwrite=True)
    run_shore("attach", table, home)
    casa.write(home, [7, 8])
    copy(home, "after")
    casa.write(home, [9, 10])
    assert [casa.read("before"), casa.read("after")] == [[3, 4], [7, 8]]


@pytest.mark.embedded
def test_attach_finds_the_store_of_the_directory(prefix, casa, table, monkeypatch):
    monkeypatch.delenv("SHORE_URL")
    Path("a/table.dat").unlink()
    assert launch(prefix / "bin/shore", "attach", table, "a").returncode == 0
    assert casa.read("a") == [1, 2]


@with_casacore_too
def test_attach_leads_a_table_to_its_moved_store(prefix, casa, table, store, store_path):
    store.close()
    moved = store_path.rename(store_path.with_name("moved"))
    with pytest.raises(ProgramError, match="there is no store"):
        casa.read("a")
    assert launch(prefix / "bin/shore", "--url", moved, "attach", table, "a").returncode == 0
    assert casa.read_both("a") == [[1, 2], [7]]
    assert not store_path.exists()


@pytest.mark.embedded
def test_attach_replaces_nothing_else(refusal, casa, stock, table, store):
    casa.create("other", [3])
    stock.create("plain", [4])
    copy("a", "earlier")
    casa.write("a", [5, 6])
    store.put("array", "data", [1])

    assert "is another table" in refusal("attach", table, "other")
    assert "neither empty nor" in refusal("attach", table, "plain")
    assert "neither empty nor" in refusal("attach", table, ".")
    assert "is a copy of an earlier version" in refusal("attach", table, "earlier")
    assert "not a casacore table" in refusal("attach", "array", "new")
    assert "no object missing" in refusal("attach", "missing", "new")
    assert [casa.read(name) for name in ("a", "earlier", "other")] == [[5, 6], [1, 2], [3]]
    assert (stock.read("plain"), names()) == ([4], ["a", "earlier", "other", "plain"])


@pytest.mark.embedded
@with_casacore_too
def test_attach_warns_of_a_subtable_on_stock_storage(run_shore, casa, stock):
    casa.create("a", [1])
    stock.create("a/SUB", [7])
    casa.link("a", "a/SUB")
    assert "SUB: it is on stock storage" in run_shore("attach", pointer("a")["doid"], "b").stderr


@pytest.mark.embedded
@pytest.mark.parametrize("path", ["../escaped", "/escaped", "table.shore"])
def test_a_description_cannot_write_outside_its_directory(refusal, table, store, path):
    description = store.query(table)["attributes"]["_casacore_description"]
    description["files"][path] = ""
    store.put(table, attributes={"_casacore_description": description})
    assert "is no place in" in refusal("attach", table, "b")
    assert names() == ["a"]


# shore import and shore export


@pytest.fixture
def imported(run_shore, preload, stock, store, here):
    """The object `obs`, from the stock table in.ms."""
    stock.create("in.ms", [1, 2], [7])
    return json.loads(run_shore("import", "in.ms/", "obs", "--json").stdout)


def test_a_table_survives_import_and_export(run_shore, imported, stock, store, here):
    assert imported == {"doid": "obs", "format": "ms", "columns": 2, "warnings": []}
    assert [store.get(doid, COLUMN).tolist() for doid in ("obs", "obs/SUB")] == [[1, 2], [7]]

    run_shore("export", "obs", "out.MS/")
    assert stock.read_both("out.MS") == [[1, 2], [7]]
    assert not list(here.rglob("*shore*"))
    assert (names(), names("../temporary"), store.query()["snapshots"]) == (["in.ms", "out.MS"], [], [])


@pytest.mark.embedded
@with_casacore
def test_an_imported_table_can_be_attached_changed_and_exported_as_it_was(run_shore, imported, casa, stock, store):
    run_shore("snapshot", "create", "before", "obs")
    run_shore("attach", "obs", "a")
    casa.write("a", [3, 4, 5])
    casa.write("a/SUB", [8])
    attributes = store.query("obs")["attributes"]

    run_shore("export", "obs", "old", "--as-of", "before", "--format", "ms")
    run_shore("export", "obs", "new.ms", "--live")
    assert [stock.read_both(name) for name in ("old", "new.ms")] == [[[1, 2], [7]], [[3, 4, 5], [8]]]
    assert store.query("obs")["attributes"] == attributes


@pytest.mark.embedded
@with_casacore
def test_a_table_in_a_store_is_imported_and_exported_under_shore_run(prefix, run_shore, casa, stock, table):
    run_shore("run", prefix / "bin/shore", "import", "a", "obs")
    casa.write("a", [3, 4])
    run_shore("run", prefix / "bin/shore", "export", "obs", "out.ms")
    assert stock.read_both("out.ms") == [[1, 2], [7]]


@with_casacore
def test_export_takes_a_directory_for_its_table(run_shore, casa, stock, table):
    copy("a", "b")
    casa.write("a", [3, 4])
    assert json.loads(run_shore("export", "a", "a.ms", "--json").stdout)["doid"] == table
    run_shore("export", "b/", "b.ms")
    assert [stock.read_both(name) for name in ("a.ms", "b.ms")] == [[[3, 4], [7]], [[1, 2], [7]]]


@pytest.mark.embedded
@with_casacore
def test_export_takes_along_a_subtable_that_was_moved_in(run_shore, casa, stock):
    casa.create("a", [1])
    casa.create("loose", [7])
    Path("loose").rename("a/SUB")
    casa.link("a", "a/SUB")
    run_shore("export", pointer("a")["doid"], "out.ms")
    assert stock.read_both("out.ms") == [[1], [7]]


@pytest.mark.embedded
def test_tables_and_objects_are_replaced_only_with_overwrite(run_shore, refusal, imported, stock):
    stock.create("out.ms", [3])
    Path("notes.ms").mkdir()
    Path("notes.ms/precious").touch()
    assert "--overwrite" in refusal("import", "out.ms", "obs")
    assert "--overwrite" in refusal("export", "obs", "out.ms")
    assert "not a directory of the format" in refusal("export", "obs", "notes.ms", "--overwrite")

    run_shore("import", "out.ms", "obs", "--overwrite")
    run_shore("export", "obs", "in.ms", "--overwrite")
    assert (stock.read("in.ms"), names("notes.ms")) == ([3], ["precious"])
    assert "SUB" not in names("in.ms")
    assert names() == ["in.ms", "notes.ms", "out.ms"]


@pytest.mark.embedded
def test_what_is_no_table_is_refused_and_leaves_nothing(refusal, imported, store):
    store.put("array", "data", [1])
    Path("in.ms/SUB/table.dat").write_text("damaged")
    assert "array is not a casacore table" in refusal("export", "array", "out.ms")
    assert "only a whole object" in refusal("get", "obs", COLUMN, "out.ms")
    assert "a directory of no known format" in refusal("import", ".", "new")
    assert "in.ms" in refusal("import", "in.ms", "new")
    assert (names(), names("../temporary"), store.query()["objects"]) == (["in.ms"], [], ["array", "obs"])


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("command", "sign"),
    [(["import", "in.ms", "new"], "temporary/*"), (["export", "obs", "out.ms"], "here/.*/*/table*")],
)
def test_an_interrupt_leaves_nothing(prefix, url, imported, store, here, command, sign):
    with subprocess.Popen([prefix / "bin/shore", "--url", url, *command]) as process:
        while not list(here.parent.glob(sign)):
            assert process.poll() is None
            process.send_signal(signal.SIGCONT)
            time.sleep(0.0002)
            process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
    assert process.returncode == -signal.SIGINT
    assert (names(), names("../temporary"), store.query()["objects"]) == (["in.ms"], [], ["obs"])


@pytest.mark.embedded
@with_casacore
def test_a_full_disk_fails_the_export_and_keeps_the_old_table(prefix, url, imported, casa, stock):
    casa.create_zeros("large", 200, 1000)
    export = [prefix / "bin/shore", "--url", url, "export", pointer("large")["doid"], "in.ms", "--overwrite", "--live"]
    result = launch("prlimit", "--fsize=500000", *export)
    assert result.returncode == 1, result.stderr
    assert (stock.read("in.ms"), names()) == ([1, 2], ["in.ms", "large"])


# shore gc --tables


@pytest.mark.one_kind
@with_casacore_too
def test_gc_drops_deleted_tables_and_unused_pins(collect, casa, table, store):
    casa.create("kept", [3])
    casa.write("kept", [4])
    casa.write("a", [5, 6])
    shutil.rmtree("a")
    before = store.query()

    listed = collect("--dry-run")
    assert (listed[0], len(listed[1])) == ([table], len(before["snapshots"]))
    assert store.query() == before
    assert collect() == listed
    assert (store.query()["snapshots"], casa.read("kept")) == ([], [4])

    shutil.rmtree("kept")
    collect()
    assert store.check()["checked_bytes"] == 0


@pytest.mark.one_kind
@pytest.mark.parametrize("original", ["deleted", "changed", "changed and deleted"])
def test_gc_keeps_what_a_copy_points_at(collect, casa, table, original):
    Path(".hidden/deep").mkdir(parents=True)
    copy("a", ".hidden/deep/b")
    if "changed" in original:
        casa.write("a", [3, 4])
        casa.write("a/SUB", [8])
    if "deleted" in original:
        shutil.rmtree("a")
    assert collect()[0] == ([table] if original == "changed and deleted" else [])
    assert casa.read_both(".hidden/deep/b") == [[1, 2], [7]]


@pytest.mark.embedded
@pytest.mark.parametrize("emptied", [False, True])
def test_gc_keeps_a_moved_table_even_without_its_pointer(run_shore, collect, casa, emptied):
    casa.create("a", [1])
    doid = pointer("a")["doid"]
    moved = Path("a").rename(os.fsdecode(b"not UTF-8 \xff"))
    if emptied:
        (moved / "table.shore").write_text("")
    assert collect()[0] == []
    run_shore("attach", doid, moved)
    assert casa.read(moved.rename("b")) == [1]


@pytest.mark.embedded
def test_gc_keeps_a_subtable_that_was_moved_out(collect, casa, table):
    Path("a/SUB").rename("b")
    shutil.rmtree("a")
    assert collect()[0] == []
    assert casa.read("b") == [7]


@pytest.mark.embedded
def test_gc_keeps_named_tables_and_their_subtables(run_shore, collect, casa, store):
    casa.create("a", [1])
    casa.create("loose", [7])
    Path("loose").rename("a/SUB")
    casa.link("a", "a/SUB")
    doid = pointer("a")["doid"]
    store.copy(doid, "casacore/mine")
    store.put("casacore/0123456789abcdef", "data", [1])
    run_shore("snapshot", "create", "mine")
    shutil.rmtree("a")

    assert collect()[0] == [doid]
    assert [snapshot["name"] for snapshot in store.query()["snapshots"]] == ["mine"]
    run_shore("attach", "casacore/mine", "b")
    assert casa.read_both("b") == [[1], [7]]


def test_gc_keeps_the_tables_and_pins_of_another_host(prefix, stand_in, daemon, here, monkeypatch):
    monkeypatch.setenv("SHORE_URL", daemon.start().url)
    elsewhere = stand_in.under(*another_host(here.parent))
    elsewhere.create("a", [1])
    elsewhere.write("a", [2])
    shutil.rmtree("a")
    collect = [prefix / "bin/shore", "gc", "--tables", "--dry-run", here]
    assert launch(*collect).stdout == "would drop 0 tables and 0 pins\n"
    assert "would drop 1 table and 1 pin\n" in launch(*another_host(here.parent), *collect).stdout


@pytest.mark.one_kind
@with_casacore_too
def test_a_copy_whose_pin_was_dropped_fails_by_name(refusal, collect, casa, table, here):
    copy("a", "../unseen")
    casa.write("a", [3, 4])
    assert (table, pointer("../unseen")["version"]) in collect()[1]
    assert "unseen names version" in refusal("query", "../unseen")
    with pytest.raises(ProgramError, match=f"unseen names version .* {table} .* dropped the pin casacore-pin:"):
        casa.read("../unseen")


@pytest.mark.embedded
@pytest.mark.parametrize(("answer", "restored"), [("n", False), ("y", False), ("y", True)])
def test_gc_lists_and_asks_and_then_looks_again(prefix, url, table, store, here, answer, restored):
    Path("a").rename("../away")
    terminal, device = pty.openpty()
    command = [prefix / "bin/shore", "--url", url, "gc", "--tables", here]
    with subprocess.Popen(command, stdin=device, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().split() == ["table", table, "last", "seen", "at", str(here / "a")]
        if restored:
            Path("../away").rename("b")
        os.write(terminal, f"{answer}\n".encode())
        process.communicate(timeout=DEADLINE_SECONDS)
    os.close(terminal)
    os.close(device)
    assert process.returncode == (answer == "n")
    assert len(store.query("casacore")["objects"]) == (answer == "n" or restored)


@pytest.mark.embedded
def test_gc_drops_nothing_that_it_has_not_listed(run_shore, refusal, table, store, here):
    shutil.rmtree("a")
    with Path("/dev/full").open("w") as full:
        refusal("gc", "--tables", "--yes", here, stdout=full)
    assert store.get(table, COLUMN).tolist() == [1, 2]
    assert f"table {table}" in run_shore("gc", "--tables", "--yes", "--json", here).stderr


@pytest.mark.embedded
def test_gc_drops_nothing_in_doubt(refusal, table, store, here):
    shutil.rmtree("a")
    assert "--yes" in refusal("gc", "--tables", here, stdin=subprocess.DEVNULL)
    assert "cannot search typo" in refusal("gc", "--tables", "--yes", here, "typo")
    assert store.get(table, COLUMN).tolist() == [1, 2]


@pytest.mark.embedded
def test_gc_searches_local_file_systems_and_others_that_had_a_table(prefix, url, casa, here):
    kinds = {"local disk": "ext4", "used": "nfs4", "unused": "fuse.sshfs", "kernel": "sysfs"}
    for name in kinds:
        Path(name).mkdir()
    for name in kinds:
        casa.create("used/a", [1])
        Path("used/a").rename(f"{name}/moved")
    places = {here / name: kind for name, kind in kinds.items()} | {here: "xfs", "/": "proc"}
    lines = [f"device {place} {kind} rw 0 0\n".replace("l d", r"l\040d") for place, kind in places.items()]
    Path("../mounts").write_text("".join(lines))

    # The table of mounts is replaced, so that the search stays within the test's directory.
    script = 'mount --bind ../mounts /proc/$$/mounts && exec "$@"'
    command = [prefix / "bin/shore", "--url", url, "gc", "--tables", "--dry-run", "--json"]
    result = launch("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", *command)
    listed = {table["doid"] for table in json.loads(result.stdout)["tables"]}
    assert listed == {pointer(f"{name}/moved")["doid"] for name in ("unused", "kernel")}
