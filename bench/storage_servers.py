"""Real MongoDB and Ceph servers on loopback, for the benchmarks and the tests, which may kill or freeze them."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

PATIENCE_SECONDS = 120

# The servers are not under test, and so run without the sanitizers' runtime.
ENVIRONMENT = os.environ | {"LD_PRELOAD": ""}


class MissingProgramError(Exception):
    pass


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def find_program(name: str, advice: str) -> str:
    if found := shutil.which(name):
        return found
    raise MissingProgramError(f"{name} is missing; {advice}")


class Process:
    """One that comes back as it was."""

    def __init__(self, command: list[object], log_path: Path) -> None:
        self.command = [str(word) for word in command]
        self.log_path = log_path
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=ENVIRONMENT)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def freeze(self) -> None:
        assert self.process
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WNOWAIT)

    def revive(self) -> None:
        if self.process:
            self.process.send_signal(signal.SIGCONT)
        else:
            self.start()


class Mongod(Process):
    def __init__(self, directory: Path, *flags: str, cache_gb: float = 0.25) -> None:
        program = find_program(os.environ.get("SHORE_MONGOD") or "mongod", "install micromamba, or set SHORE_MONGOD")
        self.directory = directory
        self.port = free_port()
        network = ["--bind_ip", "127.0.0.1", "--port", self.port, "--nounixsocket"]
        storage = ["--dbpath", directory, "--wiredTigerCacheSizeGB", cache_gb]
        quiet = ["--quiet", "--setParameter", "diagnosticDataCollectionEnabled=false"]
        super().__init__([program, *network, *storage, *quiet, *flags], directory / "mongod.log")

    def start(self) -> None:
        super().start()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._listens():
            if not self.process or self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"mongod does not start: {self.log_path.read_text()}")
            time.sleep(0.02)

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def url(self, database: str = "", user: str = "") -> str:
        return f"mongodb://{user}127.0.0.1:{self.port}/{database}"

    def client(self) -> Any:
        import pymongo  # Only those who use MongoDB need it.

        return pymongo.MongoClient(self.url())


class Ceph:
    """One monitor and one OSD on BlueStore, which unlike MemStore outlives a kill. It has the pool `shore`."""

    def __init__(self, directory: Path) -> None:
        find_program("ceph-osd", "install ceph-mon, ceph-osd and ceph-common")
        self.directory = directory
        self.conf = directory / "ceph.conf"
        self.address = f"v2:127.0.0.1:{free_port()}"
        self.monitor = Process(["ceph-mon", "-c", self.conf, "-f", "-i", "a"], directory / "mon.out")
        self.osd = Process(["ceph-osd", "-c", self.conf, "-f", "-i", "0"], directory / "osd.out")

    def _settings(self, cluster_id: uuid.UUID) -> dict[str, object]:
        return {
            "fsid": cluster_id,
            "mon_host": self.address,
            **dict.fromkeys(["public_addr", "cluster_addr"], "127.0.0.1"),
            **dict.fromkeys(["auth_cluster_required", "auth_service_required", "auth_client_required"], "none"),
            **dict.fromkeys(["run_dir", "crash_dir"], self.directory),
            **dict.fromkeys(["admin_socket", "log_file", "mon_cluster_log_file", "osd_class_load_list"], ""),
            "keyring": os.devnull,
            "ms_bind_msgr1": "false",
            "ms_max_backoff": 0.5,
            "mon_data": self.directory / "mon",
            "mon_data_avail_crit": 0,
            "mon_allow_pool_size_one": "true",
            "paxos_propose_interval": 0.05,
            "osd_data": self.directory / "osd",
            "osd_pool_default_size": 1,
            "osd_pool_default_pg_autoscale_mode": "off",
            "osd_crush_chooseleaf_type": 0,
            "osd_mon_heartbeat_interval": 1,
            "osd_open_classes_on_start": "false",
            "bluestore_block_create": "true",
            "bluestore_block_size": 4 * 2**30,
            "bluestore_fsck_on_mkfs": "false",
        }

    def run(self, program: str, *arguments: object) -> bytes:
        command = [program, "-c", *map(str, [self.conf, *arguments])]
        result = subprocess.run(command, capture_output=True, env=ENVIRONMENT, timeout=PATIENCE_SECONDS, check=False)
        if result.returncode != 0:
            raise RuntimeError(f"{command} failed: {result.stderr.decode()}")
        return result.stdout

    def start(self) -> None:
        cluster_id, osd_id = uuid.uuid4(), uuid.uuid4()
        lines = [f"{key} = {value}" for key, value in self._settings(cluster_id).items()]
        self.conf.write_text("\n".join(["[global]", *lines, ""]))
        (self.directory / "osd").mkdir()

        monitors = self.directory / "monmap"
        self.run("monmaptool", "--create", "--fsid", cluster_id, "--addv", "a", f"[{self.address}]", monitors)
        self.run("ceph-mon", "-i", "a", "--mkfs", "--monmap", monitors)
        self.monitor.start()
        self.run("ceph", "osd", "new", osd_id)
        self.run("ceph-osd", "-i", "0", "--mkfs", "--osd-uuid", osd_id)
        self.osd.start()
        self.run("ceph", "osd", "pool", "create", "shore", 4)
        self.run("rados", "-p", "shore", "put", "ready", self.conf)

    def object_names(self) -> list[str]:
        """In all namespaces."""
        listing = json.loads(self.run("rados", "-p", "shore", "--all", "--format", "json", "ls"))
        return [entry["name"] for entry in listing]

    def kill(self) -> None:
        self.osd.kill()
        self.monitor.kill()


Server = TypeVar("Server", Mongod, Ceph)


@contextlib.contextmanager
def running(server: Server) -> Iterator[Server]:
    """Afterwards it removes the server's directory."""
    try:
        server.start()
        yield server
    finally:
        server.kill()
        shutil.rmtree(server.directory)
