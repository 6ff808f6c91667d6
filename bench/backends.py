"""Sets up a backend for SHORE, and the same library's server for the contender that uses it directly."""

import contextlib
import json
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from servers import Server
from storage_servers import Ceph, Mongod, running

DATABASE = "bench"
CACHE_GB = 4


class Backends:
    """Each server starts when it is first needed, and is emptied after each table."""

    def __init__(self, directory: Path, cleanup: contextlib.ExitStack) -> None:
        self.directory = directory
        self.cleanup = cleanup
        self.mongod: Mongod | None = None
        self.ceph: Ceph | None = None

    def _new_directory(self, name: str) -> Path:
        (self.directory / name).mkdir()
        return self.directory.resolve() / name

    def _place(self, plugin: str) -> dict[str, str]:
        if plugin in ("mongodb", "gridfs"):
            self.mongod = self.mongod or self.cleanup.enter_context(
                running(Mongod(self._new_directory("mongod"), cache_gb=CACHE_GB))
            )
            return {"url": self.mongod.url(DATABASE)}
        if plugin == "rados":
            self.ceph = self.ceph or self.cleanup.enter_context(running(Ceph(self._new_directory("ceph"))))
            return {"conf": str(self.ceph.conf)}
        return {}

    @contextlib.contextmanager
    def serving(self, plugin: str, contender: str) -> Iterator[Server]:
        place = self._place(plugin)
        server = Server()
        if contender == "shore":
            config = self.directory / "backend.json"
            config.write_text(json.dumps({"backends": {plugin: {"plugin": plugin} | place}, "backend": plugin}))
            server.environment["SHORE_CONFIG"] = str(config)
        else:
            server.options = [f"--url={address}" for address in place.values()]
        yield server
        self._empty(place)

    @contextlib.contextmanager
    def choosing(self, plugins: Collection[str]) -> Iterator[dict[str, str]]:
        """The environment in which "auto" chooses among these."""
        places = {plugin: self._place(plugin) for plugin in plugins}
        backends = {plugin: {"plugin": plugin} | place for plugin, place in places.items()}
        config = self.directory / "choice.json"
        config.write_text(json.dumps({"backends": backends, "stages": {"placer": {"backends": list(plugins)}}}))
        yield os.environ | {"SHORE_CONFIG": str(config)}
        for place in places.values():
            self._empty(place)

    def _empty(self, place: dict[str, str]) -> None:
        if self.ceph and "conf" in place:
            self.ceph.run("rados", "purge", "shore", "--yes-i-really-really-mean-it")
        if self.mongod and "url" in place:
            with self.mongod.client() as client:
                client.drop_database(DATABASE)
                client.admin.command("fsync")
