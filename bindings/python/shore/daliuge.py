"""SHORE as storage for the drops of DALiuGE graphs.

In a graph, a data drop has the dropclass shore.daliuge.ShoreDROP, and the parameters of that class.
"""

from ._daliuge import ShoreColumnIO, ShoreDROP, ShoreIO

__all__ = ["ShoreColumnIO", "ShoreDROP", "ShoreIO"]
