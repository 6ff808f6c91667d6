"""A scratch store on the backend under test, and what the checks have in common."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

import shore

from .._cells import Array

BACKEND = "subject"


def require(condition: object, what: str) -> None:
    if not condition:
        raise AssertionError(what)


def require_same(actual: Array, expected: Array) -> None:
    require((actual.dtype, actual.shape) == (expected.dtype, expected.shape), "the datatype or the shape differs")
    same = actual.tolist() == expected.tolist() if expected.dtype == object else actual.tobytes() == expected.tobytes()
    require(same, "the cells differ")


def noise(shape: tuple[int, ...], datatype: str = "int32", seed: int = 0) -> Array:
    generator = np.random.default_rng(seed)
    count = math.prod(shape)
    if datatype == "bool":
        return generator.integers(2, size=shape).astype(bool)
    if datatype not in ("string", "bytes"):
        return np.frombuffer(generator.bytes(count * np.dtype(datatype).itemsize), datatype).reshape(shape).copy()

    unit = "星\0" if datatype == "string" else b"\xff\0"
    return np.array([unit * int(length) for length in generator.integers(9, size=count)], object).reshape(shape)


@dataclass
class Subject:
    path: Path
    settings: dict[str, Any]
    plugin_path: Path | None
    volatile: bool = False

    @classmethod
    def create(cls, path: Path, settings: dict[str, Any], plugin_path: Path | None) -> Self:
        """Maintenance is off, so that only a check's own gc changes what is stored."""
        config = {"backends": {BACKEND: settings}, "backend": BACKEND, "maintenance": False}
        path.mkdir()
        directories = [str(plugin_path.resolve())] if plugin_path else []
        (path / "config.json").write_text(json.dumps(config | {"plugin_path": directories}))

        subject = cls(path, settings, plugin_path)
        with subject.open() as store:
            store.put("probe", "C", [1])
            subject.volatile = "volatile" in shore.last_reply()
            subject.empty(store)
        return subject

    def open(self) -> shore.Store:
        return shore.open(self.path, config=self.path / "config.json")

    @staticmethod
    def empty(store: shore.Store) -> None:
        report = store.query()
        for snapshot in report["snapshots"]:
            store.drop_snapshot(snapshot["name"])
        for doid in report["objects"]:
            store.delete(doid)
        store.gc()

    def require_sound(self, store: shore.Store) -> None:
        """All that a check has left reads back, and deleting it frees every file."""
        damaged = store.check()["damaged"]
        self.empty(store)
        require(not damaged, f"cells are damaged: {damaged}")
        require(store.check()["files"][BACKEND] == 0, "files are left after everything was deleted and collected")
