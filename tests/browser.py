"""Drives Chromium through its debugging pipe."""

import contextlib
import itertools
import json
import os
import select
import shutil
import signal
import subprocess

import pytest

from workers import DEADLINE_SECONDS

# It reaches for nothing but the page.
FLAGS = [
    *("--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--remote-debugging-pipe", "--no-proxy-server"),
    *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]


class Page:
    def __init__(self, process):
        self.process = process
        self.numbers = itertools.count(1)
        self.unread = b""
        self.events = []
        self.session = {}

    def _receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], DEADLINE_SECONDS)[0], "Chromium hangs"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **parameters):
        number = next(self.numbers)
        request = {"id": number, "method": method, "params": parameters} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != number:
            self.events.append(message)
        return message["result"]

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]


@contextlib.contextmanager
def browsing(url, directory):
    if not shutil.which("chromium"):
        pytest.skip("chromium is missing")
    command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >&2', "sh", *FLAGS, f"--user-data-dir={directory}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}

    with subprocess.Popen(command, bufsize=0, start_new_session=True, **pipes) as process:
        try:
            page = Page(process)
            target = page.call("Target.createTarget", url="about:blank")
            page.session = page.call("Target.attachToTarget", flatten=True, **target)
            for domain in ("Runtime", "Network", "Log"):
                page.call(f"{domain}.enable")
            page.call("Page.navigate", url=url)
            yield page
        finally:
            os.killpg(process.pid, signal.SIGKILL)
