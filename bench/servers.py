"""Starts the server that keeps a contender's table: shored, or the bare ZeroMQ one."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

LOOPBACK = "tcp://127.0.0.1:0"


@dataclass
class Server:
    """What a client needs to reach it, and afterwards the most bytes that it had resident."""

    options: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))
    memory: int = 0


def shored_command(commands: Path, route: str, directory: Path, server: Server) -> list[object]:
    """Over TCP there is no shared memory, as for a client on another host."""
    config: dict[str, object] = {"log": {"level": "error"}}
    if route != "ipc":
        config["networks"] = {"data": ["frames"]}
    if route == "curve":
        for name in ("server", "client"):
            subprocess.run([commands / "shore", "keygen", directory / name], check=True, stdout=subprocess.DEVNULL)
        config["daemon"] = {"key": "server", "clients": {"client": {"key": "client.pub", "admin": True}}}
        server.environment |= {"SHORE_KEY": f"{directory}/client", "SHORE_SERVER_KEY": f"{directory}/server.pub"}

    (directory / "config.json").write_text(json.dumps(config))
    flags = ["--config", directory / "config.json", *(["--insecure"] if route == "tcp" else [])]
    return [commands / "shored", *flags, "--listen", f"ipc://{directory}/socket" if route == "ipc" else LOOPBACK]


def peak_memory(pid: int) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))


@contextmanager
def serving(programs: Path, contender: str, route: str | None, path: Path) -> Iterator[Server]:
    """Serves from the directory `path`, which it creates and removes. Without a route there is no server."""
    server = Server()
    if route is None:
        yield server
        return

    path.mkdir()
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory() as settings:
        command: list[object] = [programs / "zeromq-server", path / "table", LOOPBACK]
        if contender == "shore":
            command = [*shored_command(programs.parents[2] / "bin", route, Path(settings), server), "--store", path]

        with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True) as process:
            try:
                ready = process.stdout.readline().split() if process.stdout else []
                if not ready:
                    raise subprocess.CalledProcessError(process.wait(), process.args)
                server.options = [f"--url={ready[1]}"]
                yield server
                server.memory = peak_memory(process.pid)
            finally:
                process.terminate()
    shutil.rmtree(path)
