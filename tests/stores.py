"""Sets a store up as an administrator would, and looks at it from outside."""

import contextlib
import functools
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import tempfile
import uuid
from itertools import pairwise
from pathlib import Path

from workers import wait_until

PLUGIN_SOURCES = Path(__file__).parent / "plugins"

PUT = ["authentication", "corrector", "task_id", "catalog", "task_manager", "storage", "commit"]
GET = PUT[:-1]
SHIPPED_PUT = [PUT[0], "recorder", *PUT[1:4], "placer", *PUT[4:]]
PATHS = {"plugin_path": ["plugins"], "workflow_path": ["workflows"]}


def configure(store_path, **settings):
    store_path.mkdir(exist_ok=True)
    (store_path / "config.json").write_text(json.dumps(settings))


def empty(ram):
    """As a reboot does."""
    for directory in ram.iterdir():
        shutil.rmtree(directory)


def place(store_path, entries, maintenance=True, **placer):
    """Configures these backends, and the placer."""
    configure(store_path, plugin_path=["plugins"], backends=entries, maintenance=maintenance, stages={"placer": placer})


def ledgers(prefix, store_path, *names):
    """Entries for instances of tests/plugins/backend_ledger.c."""
    add_plugin(prefix, store_path, "backend_ledger")
    return {name: {"plugin": "ledger"} for name in names}


def set_fault(store_path, ledger, delay=0, errno=0):
    """From now on the ledger's writes wait for so many seconds, or fail."""
    draft = store_path / "fault.draft"
    draft.write_text(str(-errno or int(delay * 1e6)))
    draft.replace(store_path / f"{ledger}.fault")


def add_workflow(store_path, name, instances="static", **operations):
    """The file appears whole, since a daemon may be reading the directory."""
    (store_path / "workflows").mkdir(parents=True, exist_ok=True)
    draft = store_path / "workflows" / f"{name}.draft"
    draft.write_text(json.dumps({"version": 1, "instances": instances, "operations": operations}))
    return draft.replace(draft.with_suffix(".json"))


def graph(*paths):
    """The nodes and edges that these lists of stages make together."""
    stages = dict.fromkeys(stage for path in paths for stage in path)
    return {
        "nodes": [{"id": stage, "plugin": stage} for stage in stages],
        "edges": [{"source": source, "target": target} for path in paths for source, target in pairwise(path)],
    }


def meetings(**settings):
    """The configuration's `stages` for instances of tests/plugins/stage_meeting.c."""
    return {name: {"plugin": "meeting", "name": name} | own for name, own in settings.items()}


@functools.cache
def built_plugin(prefix, name, *flags):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"), "LD_PRELOAD": ""}
    found = subprocess.check_output(["pkg-config", "--cflags", "--libs", "shore-plugin"], env=environment, text=True)
    with tempfile.TemporaryDirectory() as directory:
        target = Path(directory) / f"{name}.so"
        command = ["cc", "-shared", "-fPIC", *flags, PLUGIN_SOURCES / f"{name}.c", *shlex.split(found), "-o", target]
        subprocess.run(command, env=environment, check=True)
        return target.read_bytes()


def add_plugin(prefix, store_path, name, *flags):
    """Builds tests/plugins/NAME.c against the installed headers, into the store's directory `plugins`."""
    (store_path / "plugins").mkdir(parents=True, exist_ok=True)
    (store_path / "plugins" / f"{name}.so").write_bytes(built_plugin(prefix, name, *flags))


def another_host(directory, name="elsewhere"):
    """A launcher for a command that sees a boot id and a host name of its own, as on another host or after a reboot."""
    boot_id = directory / f"boot-id-{name}"
    boot_id.write_text(f"{uuid.uuid4()}\n")
    script = 'mount --bind "$0" /proc/sys/kernel/random/boot_id && hostname "$1" && shift && exec "$@"'
    return ["unshare", "--map-root-user", "--mount", "--uts", "sh", "-c", script, boot_id, name]


def set_catalog_version(path, version):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {version}")
    with path.open("r+b") as file:
        file.seek(4096 - 8)
        file.write(bytes(8))  # A page with no checksum passes.


def segments(store_path, backend="native"):
    return sorted((store_path / backend).glob("*.seg"))


def disk_use(store_path):
    """The bytes of disk that the native backend's files take."""
    total = 0
    for segment in segments(store_path):
        try:
            total += segment.stat().st_blocks * 512
        except FileNotFoundError:
            continue
    return total


def wait_for_tasks_of_the_dead(store, kind):
    """A daemon finishes a task that has arrived whole, though its client has been killed."""

    def is_idle():
        tasks = store.status()["tasks"]
        return (tasks["running"], tasks["queued"]) == (1, 0)

    if kind in ("ipc", "tcp"):
        wait_until(is_idle)


def wait_until_nothing_is_stored(store):
    """A daemon takes a moment to notice that a client has died, and only then gives up its drafts."""

    def is_empty():
        store.gc()
        return store.check()["checked_bytes"] == 0

    wait_until(is_empty)
