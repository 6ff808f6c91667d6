"""Columns as Dask arrays. On a distributed cluster, each block is read or written at the node that holds it.

A worker belongs to the daemon that its own $SHORE_URL names, or else to those on its host.
"""

from ._dask import read, write

__all__ = ["read", "write"]
