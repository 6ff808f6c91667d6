"""Runs the installed shored, as an administrator would."""

import contextlib
import json
import os
import select
import signal
import subprocess
from pathlib import Path

from arrays import KIB, assert_same, sample
from workers import DEADLINE_SECONDS

ANY_PORT = "tcp://127.0.0.1:0"

# What a client on another host would get.
NO_SHARED_MEMORY = {"data": ["frames"]}

# A sanitizer holds on to freed memory, so the size of a process says nothing.
SANITIZED = bool(os.environ.get("SHORE_SANITIZED"))


def keygen(prefix, path):
    """Makes the key files PATH and PATH.pub, and returns the first."""
    subprocess.run([prefix / "bin" / "shore", "keygen", path], check=True, stdout=subprocess.DEVNULL)
    return path


def assert_serves(url, shapes=((100, KIB),), **options):
    """A new handle gets back the arrays of these shapes that it has put."""
    import shore  # Importable only once pytest_configure has run.

    with shore.open(url, **options) as store:
        for shape in shapes:
            store.put("healthy", str(shape), sample(shape), 0)
            assert_same(store.get("healthy", str(shape)), sample(shape))


class Daemon:
    """It keeps its configuration, its socket and its log in `directory`, and comes back on the same URLs."""

    def __init__(self, prefix, store_path, directory):
        self.program = prefix / "bin" / "shored"
        self.store_path = store_path
        self.config_path = directory / "daemon.json"
        self.log_path = directory / "daemon.log"
        self.urls = [f"ipc://{directory}/socket"]
        self.flags = []
        self.launcher = []
        self.process = None
        self.configure()

    @property
    def url(self):
        return self.urls[0]

    def configure(self, **settings):
        self.config_path.write_text(json.dumps(settings))

    def reconfigure(self, networks=None, **daemon):
        """Sets these keys of `daemon` in its configuration, and perhaps other `networks`."""
        settings = json.loads(self.config_path.read_text())
        settings["daemon"] = settings.get("daemon", {}) | daemon
        self.configure(**settings | ({} if networks is None else {"networks": networks}))

    def command(self):
        listen = [word for url in self.urls for word in ("--listen", url)]
        files = ["--store", self.store_path, "--config", self.config_path]
        return [*self.launcher, self.program, *files, *listen, *self.flags]

    def start(self):
        return self.launch().await_ready()

    def launch(self):
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(self.command(), stdout=subprocess.PIPE, stderr=log, text=True)
        return self

    def await_ready(self):
        with self.process.stdout as output:
            assert select.select([output], [], [], DEADLINE_SECONDS)[0], "the daemon hangs"
            words = output.readline().split()
        assert words[:1] == ["ready"], self.log()
        self.urls = [url for url in words[1:] if not url.startswith("http://")]
        self.monitor = next((url for url in words if url.startswith("http://")), None)
        return self

    def refusal(self):
        """What it says when it will not start."""
        result = subprocess.run(self.command(), capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False)
        assert (result.returncode, result.stdout) == (1, "")
        return result.stderr

    def restart(self, **changes):
        self.stop()
        self.reconfigure(**changes)
        return self.start()

    def log(self):
        return self.log_path.read_text()

    def signal(self, number):
        self.process.send_signal(number)

    def await_halt(self):
        """Until a signal has ended or frozen it."""
        os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        self.process.poll()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def stop(self):
        """It must have lived until now, and end cleanly."""
        if self.process is None:
            return
        try:
            self.signal(signal.SIGCONT)
            self.process.terminate()
            assert self.process.wait(DEADLINE_SECONDS) == 0, self.log()
        finally:
            self.kill()

    def memory(self, field="VmHWM"):
        """A size from /proc/PID/status, in bytes."""
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return 1024 * int(next(line for line in lines if line.startswith(f"{field}:")).split()[1])

    def sockets(self):
        count = 0
        for descriptor in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                count += str(descriptor.readlink()).startswith("socket:")
        return count

    def shared_mappings(self):
        return Path(f"/proc/{self.process.pid}/maps").read_text().count("memfd:shore")
