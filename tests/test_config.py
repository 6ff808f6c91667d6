"""Configuration files, and the log."""

import json
import os
import re
import socket

import numpy as np
import pytest

import shore
from arrays import assert_same, sample
from stores import configure, segments, set_catalog_version
from workers import in_new_interpreter


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"bakend": "native"}, 'unknown key "bakend"'),
        ({"backend": "tape"}, '"backend".*no "tape"'),
        ({"backends": []}, '"backends" must be'),
        ({"backends": {"fast": {"path": "x"}}}, '"backends.fast" must be'),
        ({"backends": {"fast": {"plugin": "native", "pth": "x"}}}, '"backends.fast": unknown key "pth"'),
        ({"backends": {"fast": {"plugin": "native", "path": 3}}}, '"backends.fast": "path" must be'),
        ({"backends": {"auto": {"plugin": "native"}}}, '"backends.auto"'),
        ({"catalog": {"plugin": "paper"}}, '"catalog".*catalog_paper.so'),
        ({"catalog": {"plugin": "sqlite", "speed": 11}}, '"catalog": unknown key "speed"'),
        ({"log": {"level": "loud"}}, '"log.level" must be'),
        ({"log": {"file": "x"}}, 'unknown key "log.file"'),
        ({"log": {"to": "no/such/directory/log"}}, '"log.to".*No such file'),
        ({"threads": 0}, '"threads" must be'),
        ({"maintenance": "no"}, '"maintenance" must be'),
        ({"plugin_path": "plugins"}, '"plugin_path" must be'),
        ({"workflow": "absent"}, '"workflow".*absent.json'),
    ],
)
def test_a_fault_is_named_by_file_and_key(store_path, settings, named):
    configure(store_path, **settings)
    with pytest.raises(shore.BadConfigError, match=re.escape(str(store_path / "config.json")) + ".*" + named):
        shore.open(store_path)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b'{\n  "threads": 2,\n}', r"config.json:3:1"),
        (b'{"threads": 2, "threads": 3}', "duplicate"),
        (b"[]", "must hold a JSON object"),
        ('{"backend": "Montréal"}'.encode("cp1252"), "save it as UTF-8"),
        ('{"threads": 2}'.encode("utf-16")[:-1], "starts as UTF-16"),
    ],
)
def test_a_file_that_is_not_a_json_object_is_refused_with_the_place(store_path, content, named):
    store_path.mkdir()
    (store_path / "config.json").write_bytes(content)
    with pytest.raises(shore.BadConfigError, match=named):
        shore.open(store_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_saved_by_a_windows_editor_loads(store_path, encoding):
    store_path.mkdir()
    text = json.dumps({"backends": {"fast": {"plugin": "native"}}, "backend": "fast"}, indent=2)
    (store_path / "config.json").write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode(encoding))
    with shore.open(store_path) as store:
        store.put("table", "A", np.arange(4))
        assert store.query("table", "A")["backends"] == {"fast": 32}


@pytest.mark.parametrize("through", ["option", "environment"])
def test_a_named_file_overrides_the_stores_own_key_by_key(store_path, tmp_path, monkeypatch, through):
    configure(store_path, backends={"one": {"plugin": "native"}}, backend="one")
    named = tmp_path / "mine.json"
    named.write_text(json.dumps({"backends": {"two": {"plugin": "native"}}, "backend": "two"}))
    if through == "environment":
        monkeypatch.setenv("SHORE_CONFIG", str(named))

    with shore.open(store_path, **({"config": str(named)} if through == "option" else {})) as store:
        store.put("table", "A", np.arange(1))
        store.put("table", "A", np.arange(2), backend="one")
        store.put("table", "A", np.arange(3), backend="native")
        assert store.query("table", "A")["backends"] == {"two": 8, "one": 16, "native": 24}


def test_a_named_file_that_is_missing_is_an_error(store_path):
    with pytest.raises(shore.BadConfigError, match=r"absent\.json"):
        shore.open(store_path, config="absent.json")


def test_one_plugin_serves_as_two_backends(store_path, tmp_path):
    configure(store_path, backends={"fast": {"plugin": "native", "path": str(tmp_path / "fast")}})
    cells = sample((50, 100))
    with shore.open(store_path) as store:
        store.put("table", "A", cells[:20], backend="fast")
        store.put("table", "A", cells[20:])
        assert store.query("table", "A")["backends"] == {"fast": cells.nbytes}, "a column keeps a named backend"
        assert segments(tmp_path, "fast")
        assert not segments(store_path)

        store.copy("table", "copy", "A", backend="native")
        assert store.query("copy", "A")["backends"] == {"native": cells.nbytes}
        assert_same(store.get("copy", "A"), cells)


def test_two_stores_cannot_share_a_backends_directory(tmp_path):
    for name in ("one", "two"):
        configure(tmp_path / name, backends={"fast": {"plugin": "native", "path": str(tmp_path / "fast")}})
    shore.open(tmp_path / "one").close()
    with pytest.raises(shore.BadConfigError, match=f"belongs to the store {tmp_path / 'one'}"):
        shore.open(tmp_path / "two")


def advance_store(store_path):
    (store_path / "store.json").write_text('{"format": 2}')


def advance_configuration(store_path):
    configure(store_path, version=2)


def advance_catalog(store_path):
    set_catalog_version(store_path / "catalog.db", 2)


@pytest.mark.parametrize("advance", [advance_store, advance_configuration, advance_catalog])
def test_what_a_later_version_wrote_is_refused(store_path, advance):
    shore.open(store_path).close()
    advance(store_path)
    with pytest.raises(shore.TooNewError, match=r"(format|version) 2.*upgrade"):
        shore.open(store_path)


def test_a_lost_catalogue_is_not_replaced_by_an_empty_one(store_path):
    with shore.open(store_path) as store:
        store.put("table", "A", np.arange(4))
    (store_path / "catalog.db").unlink()
    with pytest.raises(shore.DamagedError, match="missing"):
        shore.open(store_path)
    assert segments(store_path)


def test_a_directory_with_segments_is_not_taken_for_a_new_store(store_path):
    with shore.open(store_path) as store:
        store.put("table", "A", np.arange(4))
    (store_path / "catalog.db").unlink()
    (store_path / "store.json").unlink()
    with pytest.raises(shore.DamagedError, match="missing"):
        shore.open(store_path)


def log_one_warning_and_one_task(store_path, **log):
    configure(store_path, log=log, backends={"broken": {"plugin": "absent"}})
    with shore.open(store_path) as store:
        store.put("forged\nline", "A", np.arange(4))


@pytest.mark.parametrize(
    ("level", "shown"), [("error", set()), ("warning", {"warning"}), ("debug", {"warning", "debug"})]
)
def test_the_log_file_has_the_levels_asked_for(store_path, capfd, level, shown):
    log_one_warning_and_one_task(store_path, level=level, to="shore.log")
    lines = (store_path / "shore.log").read_text().splitlines()
    assert {re.match(r"\S+Z shore\[\d+\] (\w+): ", line)[1] for line in lines} == shown
    assert capfd.readouterr() == ("", "")


def test_the_log_goes_to_standard_error_by_default(store_path, capfd):
    log_one_warning_and_one_task(store_path)
    output, errors = capfd.readouterr()
    assert output == ""
    assert re.fullmatch(r'.* warning: the backend "broken" is left out: .*\n', errors)


def listen_as_syslog(store_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.bind("/dev/log")
        shore.open(store_path).close()
        print(syslog.recv(4096, socket.MSG_DONTWAIT).decode())


def test_the_log_can_go_to_syslog(store_path):
    configure(store_path, log={"to": "syslog"}, backends={"broken": {"plugin": "absent"}})
    own_dev = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /dev && exec "$@"', "sh"]
    process = in_new_interpreter(listen_as_syslog, str(store_path), launcher=own_dev)
    assert re.match(r'<12>.* shore: the backend "broken" is left out', process.stdout)
    assert process.stderr == ""


def log_without_standard_input(store_path):
    os.close(0)
    shore.open(store_path).close()


def test_the_log_file_serves_a_program_that_has_closed_its_standard_input(store_path):
    configure(store_path, log={"to": "shore.log"}, backends={"broken": {"plugin": "absent"}})
    assert in_new_interpreter(log_without_standard_input, str(store_path)).stderr == ""
    assert 'the backend "broken" is left out' in (store_path / "shore.log").read_text()
