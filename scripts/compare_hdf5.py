"""Compares an HDF5 file with its export from SHORE, as h5py sees them, and exits with 1 if they differ.

What a warning of the import or export names may be missing, or rounded if the warning says so. Nothing else may.
"""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

SLAB_ELEMENTS = 1 << 20


@dataclass(frozen=True)
class Place:
    """A group or dataset, or an attribute of it, or a member of the compound type of either."""

    path: str
    attribute: str | None = None
    members: tuple[str, ...] = ()

    def __str__(self) -> str:
        whole = self.path if self.attribute is None else f"attribute {self.attribute} of {self.path}"
        return f"member {'.'.join(self.members)} of {whole}" if self.members else whole

    def member(self, name: str) -> "Place":
        return replace(self, members=(*self.members, name))

    def names_in_warnings(self) -> list[str]:
        if self.attribute is not None:
            return [f"the attribute {self.attribute} of {self.path}"]

        group, _, name = self.path.rpartition("/")
        column = ".".join((name, *self.members)) + (f" in {group}" if group else "")
        return [column] if self.members else [column, self.path, f"the link {self.path}"]


def slabs(shape: tuple[int, ...]) -> Iterator[tuple[int | slice, ...]]:
    """Indices that cover an array in pieces small enough to read."""
    row_elements = math.prod(shape[1:])
    if math.prod(shape) <= SLAB_ELEMENTS:
        yield ()
    elif row_elements <= SLAB_ELEMENTS:
        step = SLAB_ELEMENTS // row_elements
        yield from ((slice(row, row + step),) for row in range(0, shape[0], step))
    else:
        yield from ((row, *rest) for row in range(shape[0]) for rest in slabs(shape[1:]))


def plain(element: Any) -> Any:
    """Text and bytes, of fixed or variable length, as bytes."""
    if isinstance(element, str):
        return element.encode(errors="surrogateescape")
    return element.tolist() if isinstance(element, np.ndarray) else element


def same_values(left: Any, right: Any) -> bool:
    if left.shape != right.shape:
        return False
    if left.dtype.kind == right.dtype.kind == "c":
        return same_values(left.real, right.real) and same_values(left.imag, right.imag)
    if left.dtype.kind in "OSU":
        return all(plain(one) == plain(other) for one, other in zip(left.flat, right.flat, strict=True))
    # SHORE has no float16, so a type may come back wider.
    same_kind = left.dtype.kind == right.dtype.kind and left.dtype.itemsize <= right.dtype.itemsize
    return bool(same_kind and np.array_equal(left, right, equal_nan=left.dtype.kind == "f"))


def is_dataset(group: Any, name: str) -> bool:
    return isinstance(group.get(name), h5py.Dataset)


class Comparison:
    def __init__(self, warnings: str) -> None:
        self.warnings = warnings
        self.equal: Counter[str] = Counter()
        self.findings: dict[Place, tuple[str, str]] = {}

    def warned(self, verb: str, place: Place) -> bool:
        return any(
            f"{verb} {name}{end}" in self.warnings for name in place.names_in_warnings() for end in (":", " to ")
        )

    def differ(self, place: Place, how: str) -> None:
        self.findings[place] = ("DIFFERENT", f": {how}")

    def miss(self, place: Place, dtype: Any = None) -> None:
        if self.warned("left out", place):
            self.findings[place] = ("left out", "")
        elif dtype is not None and dtype.base.names:
            for name in dtype.base.names:
                self.miss(place.member(name), dtype.base[name])
        else:
            self.differ(place, "it is missing, and no warning said so")

    def compare_values(self, place: Place, original: Any, copy: Any) -> None:
        if isinstance(original, h5py.Empty) or isinstance(copy, h5py.Empty):
            if type(original) is not type(copy):
                self.differ(place, "only one of the two is empty")
            return

        original, copy = np.asarray(original), np.asarray(copy)
        for name in original.dtype.names or ():
            if name in (copy.dtype.names or ()):
                self.compare_values(place.member(name), original[name], copy[name])
            else:
                self.miss(place.member(name), original.dtype[name])
        if original.dtype.names or same_values(original, copy):
            return

        if self.warned("rounded", replace(place, members=())) and same_values(original.astype(copy.dtype), copy):
            self.findings.setdefault(place, ("rounded", ""))  # An earlier slab may have differed.
        else:
            self.differ(place, "its values or its type changed")

    def compare_attributes(self, path: str, original: Any, copy: Any) -> None:
        for name in original:
            before = len(self.findings)
            if name in copy:
                self.compare_values(Place(path, name), original[name], copy[name])
            else:
                self.miss(Place(path, name))
            self.equal["attribute"] += len(self.findings) == before
        for name in set(copy) - set(original):
            self.differ(Place(path, name), "only the export has it")

    def compare_dataset(self, path: str, original: Any, copy: Any) -> None:
        before = len(self.findings)
        if original.shape != copy.shape:
            self.differ(Place(path), f"its shape {original.shape} became {copy.shape}")
        elif original.shape is not None:
            for slab in slabs(original.shape):
                self.compare_values(Place(path), original[slab], copy[slab])
        self.equal["dataset"] += len(self.findings) == before

    def compare_group(self, path: str, original: Any, copy: Any) -> None:
        self.equal["group"] += 1
        for name in dict.fromkeys([*original, *copy]):
            member = f"{path.rstrip('/')}/{name}"
            if copy.get(name) is None:
                self.miss(Place(member), original[name].dtype if is_dataset(original, name) else None)
            else:
                self.compare(member, original.get(name), copy[name])

    def compare(self, path: str, original: Any, copy: Any) -> None:
        """The export has no links, so following the original's ends where the export does."""
        if isinstance(original, h5py.Group) and isinstance(copy, h5py.Group):
            self.compare_group(path, original, copy)
        elif isinstance(original, h5py.Dataset) and isinstance(copy, h5py.Dataset):
            self.compare_dataset(path, original, copy)
        else:
            self.differ(Place(path), f"the original has no such {type(copy).__name__.lower()}")
            return
        self.compare_attributes(path, original.attrs, copy.attrs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("original", type=Path)
    parser.add_argument("export", type=Path)
    parser.add_argument("warnings", type=Path, help="what the import and export wrote to standard error")
    arguments = parser.parse_args()

    comparison = Comparison(arguments.warnings.read_text(errors="replace"))
    with h5py.File(arguments.original, "r") as original, h5py.File(arguments.export, "r") as copy:
        comparison.compare("/", original, copy)

    counts = ((comparison.equal[kind], kind) for kind in ("dataset", "attribute", "group"))
    print("equal:", ", ".join(f"{count} {kind}{'' if count == 1 else 's'}" for count, kind in counts))
    for place, (verdict, detail) in comparison.findings.items():
        print(f"{verdict}: {place}{detail}")
    return int(any(verdict == "DIFFERENT" for verdict, _ in comparison.findings.values()))


if __name__ == "__main__":
    sys.exit(main())
