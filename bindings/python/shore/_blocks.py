"""Cuts a column's rows into blocks, for tasks that read or write them."""

from dataclasses import dataclass
from typing import Any

from ._store import Store

_MOST_BYTES = 128 << 20


@dataclass(frozen=True)
class Block:
    row: int
    rows: int
    fragment: int | None


def chunks_of(store: Store, doid: str, row: int, rows: int, state: dict[str, Any]) -> list[Block]:
    """Those of a partitioned object's chunk map. Any other object has one."""
    partition = store.query(doid, omit="columns", **state).get("partition")
    if partition is None:
        return [Block(row, rows, None)]
    return [
        Block(*chunk) for chunk in store.query(doid, None, row, rows, omit="columns", chunks=True, **state)["chunks"]
    ]


def blocks_of(chunks: list[Block], row_bytes: int, least_bytes: int) -> list[Block]:
    """Large chunks are cut. Those of one fragment are joined, and others up to `least_bytes`. There is at least one."""
    row_bytes = max(row_bytes, 1)
    most, least = max(_MOST_BYTES // row_bytes, 1), least_bytes // row_bytes

    blocks: list[Block] = []
    for chunk in chunks:
        last = blocks[-1] if blocks else None
        together = last and last.fragment is not None and last.fragment == chunk.fragment
        if last and last.rows + chunk.rows <= (most if together else least):
            blocks[-1] = Block(last.row, last.rows + chunk.rows, max(last, chunk, key=lambda each: each.rows).fragment)
        else:
            end = chunk.row + chunk.rows
            blocks += [Block(first, min(most, end - first), chunk.fragment) for first in range(chunk.row, end, most)]
    return blocks or [Block(0, 0, None)]
