"""STARE's spatial and temporal indices, covers of regions, and sets of them. Angles are in degrees.

A set is an int64 array with a row for each interval: its first index and its last.
"""

from ._stare import (
    MISSING,
    box,
    center,
    circle,
    contains,
    difference,
    index,
    intersection,
    period,
    polygon,
    time_index,
    union,
    where,
)

__all__ = [
    "MISSING",
    "box",
    "center",
    "circle",
    "contains",
    "difference",
    "index",
    "intersection",
    "period",
    "polygon",
    "time_index",
    "union",
    "where",
]
