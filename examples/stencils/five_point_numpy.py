"""The same average as five_point.c, for a block at a time."""

from typing import Any

DATATYPE = "float32"
GHOST = (1, 1)


def apply(a: Any) -> Any:
    return (a[..., 1:-1, 1:-1] + a[..., :-2, 1:-1] + a[..., 2:, 1:-1] + a[..., 1:-1, :-2] + a[..., 1:-1, 2:]) / 5
