"""Who gets into a daemon, and what each key may do there."""

import json
import os
import signal
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
import zmq
from zmq.utils import z85

import shore
import wire
from daemons import ANY_PORT, keygen
from stores import add_plugin, add_workflow, configure
from workers import DEADLINE_SECONDS, Child, in_thread, wait_until

NOBODY = 65534
OBJECTS = ["obs", "obs/raw", "obs2", "secret"]


@pytest.fixture(scope="session")
def ann_key(prefix, keys):
    return keygen(prefix, keys / "ann")


@pytest.fixture
def guarded(tcp_daemon, store_path):
    """It holds the OBJECTS, and the snapshots `everything`, `of obs` and `of secret`."""
    with shore.open(store_path) as store:
        for doid in OBJECTS:
            store.put(doid, "A", [1, 2])
        store.snapshot("everything")
        store.snapshot("of obs", "obs")
        store.snapshot("of secret", "secret")
    return tcp_daemon.start()


@pytest.fixture
def admin(guarded):
    with shore.open(guarded.url) as store:
        yield store


@pytest.fixture
def grant(guarded, keys, ann_key):
    """Writes ann's rights to the configuration, or with None takes her out of it."""

    def grant(rights):
        clients = {"admin": {"key": str(keys / "admin.pub"), "admin": True}}
        guarded.reconfigure(clients=clients | ({} if rights is None else {"ann": {"key": f"{ann_key}.pub"} | rights}))

    return grant


@pytest.fixture
def as_ann(guarded, admin, grant, ann_key):
    """Gives ann these rights, and a new handle."""
    handles = []

    def as_ann(**rights):
        grant(rights)
        admin.reload()
        handles.append(shore.open(guarded.url, key=ann_key))
        return handles[-1]

    yield as_ann
    for handle in handles:
        handle.close()


def is_allowed(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except shore.DeniedError:
        return False
    return True


def test_only_the_owner_can_open_the_socket(daemon):
    def open_as_another_user():
        os.setuid(NOBODY)
        assert Path(directory, "socket").exists()
        with pytest.raises(PermissionError):
            socket.socket(socket.AF_UNIX).connect(f"{directory}/socket")

    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        daemon.urls, daemon.launcher = [f"ipc://{directory}/socket"], ["sh", "-c", 'umask 0 && exec "$@"', "sh"]
        daemon.start()
        assert stat.S_IMODE(Path(directory, "socket").stat().st_mode) == 0o600
        if os.getuid() == 0:
            Child(open_as_another_user).result()


def test_tcp_needs_keys(daemon):
    daemon.urls = [ANY_PORT]
    assert "TCP needs keys" in daemon.refusal()


def test_insecure_lets_anyone_use_the_store_but_not_control_the_daemon(daemon):
    daemon.urls, daemon.flags = [ANY_PORT], ["--insecure"]
    with shore.open(daemon.start().url) as store:
        store.put("obs", "A", [1])
        assert store.get("obs", "A").tolist() == [1]
        assert [call for call in (store.status, store.reload, store.stop, store.doctor) if is_allowed(call)] == []
    assert "warning: --insecure" in daemon.log()


def test_a_wrong_key_is_refused_with_its_cause(guarded, admin, ann_key, monkeypatch):
    with pytest.raises(shore.DeniedError, match="does not know this key"):
        shore.open(guarded.url, key=ann_key)
    with pytest.raises(shore.DeniedError, match="`server_key` is not its key"):
        shore.open(guarded.url, server_key=f"{ann_key}.pub", timeout=1)

    monkeypatch.delenv("SHORE_KEY")
    with pytest.raises(shore.InvalidError, match="go together"):
        shore.open(guarded.url)
    monkeypatch.delenv("SHORE_SERVER_KEY")
    with pytest.raises(shore.DeniedError, match="wants the options `key` and `server_key`"):
        shore.open(guarded.url, timeout=1)
    assert admin.status()["sessions"] == 1


def test_a_public_key_alone_opens_nothing(guarded, admin, keys, ann_key, tmp_path):
    with pytest.raises(shore.BadConfigError, match='no "secret" key'):
        shore.open(guarded.url, key=keys / "admin.pub")

    forged = tmp_path / "forged"
    forged.write_text(json.dumps(json.loads(ann_key.read_text()) | json.loads((keys / "admin.pub").read_text())))
    with pytest.raises(shore.DeniedError):
        shore.open(guarded.url, key=forged, timeout=1)
    assert admin.status()["sessions"] == 1


def test_the_daemons_public_key_may_be_given_as_its_digits(guarded, keys):
    with shore.open(guarded.url, server_key=wire.read_key(keys / "server.pub", "public").hex().upper()) as store:
        assert store.query()["objects"] == ["obs", "obs2", "secret"]


def test_keygen_keeps_the_secret_from_others_and_prints_the_public_key(prefix, tmp_path):
    printed = subprocess.check_output([prefix / "bin/shore", "keygen", "key"], cwd=tmp_path, umask=0, text=True)
    pair, public = (json.loads((tmp_path / name).read_text()) for name in ("key", "key.pub"))

    assert [stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("key", "key.pub")] == [0o600, 0o644]
    assert public == {"version": 1, "public": printed.strip()}
    derived = zmq.curve_public(z85.encode(bytes.fromhex(pair["secret"])))
    assert z85.decode(derived).hex() == pair["public"] == public["public"]


@pytest.mark.parametrize("existing", ["key", "key.pub"])
def test_keygen_overwrites_nothing(prefix, tmp_path, existing):
    (tmp_path / existing).write_text("precious")
    result = subprocess.run([prefix / "bin/shore", "keygen", "key"], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "never overwritten" in result.stderr) == (1, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {existing: "precious"}


READS = {
    "get": lambda store: store.get("obs", "A"),
    "get as_of": lambda store: store.get("obs", "A", as_of="everything"),
    "query": lambda store: store.query("obs"),
    "query a column": lambda store: store.query("obs", "A", as_of="of obs"),
    "private snapshot": lambda store: store.snapshot("mine", "obs", draft=True),
}
WRITES = {
    "put": lambda store: store.put("obs", "A", [3]),
    "streamed put": lambda store: store.put("obs", "B", np.zeros(100_000)),
    "buffered put": lambda store: store.put("obs", "A", [3], ack="buffered"),
    "draft": lambda store: store.put("obs", "A", [3], draft=True),
    "attributes": lambda store: store.put("obs", attributes={"a": 1}),
    "reserve": lambda store: store.reserve("obs", 5),
    "snapshot": lambda store: store.snapshot("new", "obs"),
    "delete": lambda store: store.delete("obs/raw"),
    "remove_rows": lambda store: store.remove_rows("obs", [[0, 1]]),
}
ADMINISTRATION = {
    "snapshot of all": lambda store: store.snapshot("all"),
    "drop_snapshot": lambda store: store.drop_snapshot("of secret"),
    "check": lambda store: store.check(),
    "gc": lambda store: store.gc(),
    "doctor": lambda store: store.doctor(),
    "status": lambda store: store.status(),
    "reload": lambda store: store.reload(),
}


@pytest.mark.parametrize(
    ("rights", "expected"),
    [
        ({}, []),
        ({"read": ["obs2", "ob", "obs/other"], "write": ["obs2", "ob", "obs/other"]}, []),
        ({"read": ["obs"]}, [*READS]),
        ({"write": ["obs"]}, [*WRITES]),
        ({"read": ["*"], "write": ["*"]}, [*READS, *WRITES, "snapshot of all"]),
        ({"admin": True}, [*READS, *WRITES, *ADMINISTRATION]),
    ],
)
def test_a_key_can_do_exactly_what_its_rights_say(as_ann, admin, rights, expected):
    before = admin.query(), admin.query("obs")
    ann = as_ann(**rights)
    assert [name for name, call in (READS | WRITES | ADMINISTRATION).items() if is_allowed(call, ann)] == expected
    assert ((admin.query(), admin.query("obs")) == before) == ("put" not in expected)


def test_only_an_admin_stops_the_daemon(as_ann, admin, guarded):
    with pytest.raises(shore.DeniedError, match='"ann" is no admin'):
        as_ann(read=["*"], write=["*"]).stop()
    assert admin.get("obs", "A").tolist() == [1, 2]
    admin.stop()
    assert guarded.process.wait(DEADLINE_SECONDS) == 0


def test_a_prefix_covers_whole_names_unless_it_ends_in_a_star(as_ann):
    for prefix, readable, listed in [
        ("obs", ["obs", "obs/raw"], ["obs"]),
        ("obs/", ["obs", "obs/raw"], ["obs"]),
        ("obs/*", ["obs/raw"], []),
        ("obs/r", [], []),
        ("obs*", ["obs", "obs/raw", "obs2"], ["obs", "obs2"]),
        ("*", OBJECTS, ["obs", "obs2", "secret"]),
    ]:
        ann = as_ann(read=[prefix])
        assert [doid for doid in OBJECTS if is_allowed(ann.get, doid, "A")] == readable
        assert ann.query()["objects"] == ann.query(as_of="everything")["objects"] == listed


def test_a_key_learns_nothing_of_what_it_may_not_read(as_ann):
    ann = as_ann(read=["obs"])
    assert [snapshot["name"] for snapshot in ann.query()["snapshots"]] == ["of obs"]
    assert ann.query(as_of="of secret")["objects"] == []
    for doid in ("secret", "missing"):
        for options in ({}, {"as_of": "of secret"}, {"wait": 100}, {"draft": True}):
            with pytest.raises(shore.DeniedError, match=f'the client "ann" has no right to read {doid}$'):
                ann.get(doid, "A", **options)


def test_a_doid_cannot_climb_out_of_its_prefix(as_ann, admin, guarded, connect, ann_key, monkeypatch):
    ann = as_ann(read=["obs"], write=["obs"])
    with pytest.raises(shore.NotFoundError):
        ann.get("obs/../secret", "A")

    monkeypatch.setenv("SHORE_KEY", str(ann_key))
    client = connect(guarded.url)
    for doid in (None, 5, ["obs"], "", "/", "obs\0", "secret\0obs", "obs//", "/obs"):
        for operation in ("query", "delete"):
            assert client.task(operation, doid=doid).status in (wire.DENIED, wire.INVALID)
    assert admin.query("obs")["objects"] == ["raw"]


@pytest.mark.parametrize("column", [None, "A"])
def test_copy_and_move_need_rights_on_both_sides(as_ann, admin, column):
    for read, write, may_copy, may_move in [
        ([], ["obs2", "new"], False, False),
        (["obs2", "new"], [], False, False),
        (["obs2"], ["obs2"], False, False),
        (["obs2"], ["new"], True, False),
        (["obs2"], ["obs2", "new"], True, True),
    ]:
        ann = as_ann(read=read, write=write)
        assert is_allowed(ann.copy, "obs2", "new", column, overwrite=True) == may_copy
        assert ("new" in admin.query()["objects"]) == may_copy
        assert is_allowed(ann.move, "obs2", "new", column, overwrite=True) == may_move


def test_drafts_and_snapshots_are_no_way_round_the_rights(as_ann, admin):
    ann = as_ann(read=["mine"], write=["mine", "secret"])
    admin.put("mine", "A", [9], draft=True)
    assert not is_allowed(ann.copy, "secret", "mine", as_of="everything")
    assert not is_allowed(ann.copy, "secret", "mine", as_of="everything", draft=True)
    assert not is_allowed(ann.snapshot, "peek", "secret", draft=True)
    assert not is_allowed(ann.snapshot, "peek", draft=True)
    for call in [
        lambda: ann.copy("secret", "mine", draft=True),
        lambda: ann.move("secret", "mine", draft=True),
        lambda: ann.copy("secret", "mine", "A", rows=1, slice=(), backend="native", draft=True),
        lambda: ann.drop_snapshot("everything", draft=True),
        lambda: ann.get("mine", "A", draft=True),
    ]:
        with pytest.raises(shore.NotFoundError):
            call()

    ann.put("mine", "A", [5], draft=True)
    assert not is_allowed(ann.move, "mine", "obs", draft=True, overwrite=True)
    ann.move("mine", "mine", draft=True)
    assert admin.get("mine", "A").tolist() == [5]


def test_one_key_cannot_use_anothers_session_or_receipts(as_ann, guarded, connect, ann_key, monkeypatch):
    as_ann(read=["*"], write=["mine"])
    victim = connect(guarded.url)
    victim.hello()
    monkeypatch.setenv("SHORE_KEY", str(ann_key))
    ann = connect(guarded.url)
    assert ann.ask({"type": "task"} | victim.common, {"operation": "query", "draft": True}).type == "no_session"

    for client, doid in [(ann, "mine"), (victim, "theirs")]:
        assert client.put(doid, "A", np.arange(2), request_id="line", request_serial=1).result == {"row": 0}
    assert victim.get("theirs", "A").tolist() == [0, 1]


def test_a_reload_changes_the_rights_of_handles_that_are_open(guarded, admin, as_ann, grant, ann_key):
    ann = as_ann(read=["obs"])
    waiting = in_thread(lambda: ann.get("obs", "LATER", wait=60))
    wait_until(lambda: admin.status()["tasks"]["waiting"] == 1)

    grant({"read": ["secret"]})
    guarded.signal(signal.SIGHUP)
    wait_until(lambda: is_allowed(ann.get, "secret", "A"))
    admin.put("obs", "LATER", [1])
    with pytest.raises(shore.DeniedError):
        waiting.result(DEADLINE_SECONDS)

    grant(None)
    admin.reload()
    with pytest.raises(shore.DeniedError, match="no longer knows this key"):
        ann.query()
    with pytest.raises(shore.DeniedError, match="does not know this key"):
        shore.open(guarded.url, key=ann_key)


def test_a_reload_of_a_bad_configuration_leaves_the_rights_as_they_were(guarded, admin, as_ann, grant):
    ann = as_ann(read=["obs"])
    grant({"reed": ["*"]})
    with pytest.raises(shore.BadConfigError, match=r"stay as they were.*daemon\.clients\.ann\.reed"):
        admin.reload()
    assert [doid for doid in OBJECTS if is_allowed(ann.get, doid, "A")] == ["obs", "obs/raw"]


def test_no_name_from_a_client_makes_the_daemon_open_a_file_or_load_code(prefix, tcp_daemon, connect, tmp_path):
    add_plugin(prefix, tmp_path, "backend_ledger")
    (tmp_path / "workflows").mkdir()
    settings = json.loads(tcp_daemon.config_path.read_text())
    tcp_daemon.configure(
        **settings, plugin_path=[str(tmp_path / "plugins")], workflow_path=[str(tmp_path / "workflows")]
    )
    client = connect(tcp_daemon.start().url)
    client.put("obs", "A", np.arange(2))

    # To open one of these pipes would block, and to create a file here would show.
    for name in ("trap", "trap.json", "workflows/late.json"):
        os.mkfifo(tmp_path / name)
    files = set(tmp_path.iterdir())
    names = ["late", "ledger", "../trap", str(tmp_path / "trap"), str(tmp_path / "new"), {"plugin": "ledger"}]
    keys = ["workflow", "backend", "config", "key", "server_key", "to_url", "plugin_path", "stages", "client", "rights"]
    for name in names:
        for key in keys:
            assert client.put("obs", "A", np.arange(2), **{key: name}).status != wire.OK, (key, name)
        assert client.ask({"type": "hello"}, {"defaults": {"workflow": name}}).status != wire.OK
        offers = {str(name): {}, "shm": {"socket": name, "secret": name}}
        assert client.ask({"type": "hello"}, {"data": offers}).text["data"] == {"frames": {}}
    for name in ("../new", str(tmp_path / "new").lstrip("/")):
        assert client.put(name, name, np.arange(2)).status == client.task("snapshot", name=name).status == wire.OK
    for operation in ("maintain", "recover", "recover\0"):
        assert client.task(operation).status == wire.DENIED

    assert set(tmp_path.iterdir()) == files
    assert "ledger" not in Path(f"/proc/{tcp_daemon.process.pid}/maps").read_text()


def test_no_workflow_skips_authentication(guarded, admin, as_ann, store_path):
    stages = ["corrector", "task_id", "catalog", "task_manager", "storage"]
    add_workflow(store_path, "bare", get=stages)
    add_workflow(store_path, "late", get=[*stages, "authentication"])
    add_workflow(store_path, "partial", flush=["authentication", "corrector", "commit"])
    configure(store_path, workflow_path=["workflows"])
    guarded.restart()
    ann = as_ann(read=["obs"])

    assert ann.get("obs", "A", workflow="partial").tolist() == [1, 2]
    for workflow in ("bare", "late", "partial"):
        with pytest.raises((shore.DeniedError, shore.BadConfigError)):
            ann.get("secret", "A", workflow=workflow)
    assert "must come after authentication" in admin.reload()["refused"]["late"]
