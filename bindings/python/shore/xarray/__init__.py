"""Objects as xarray datasets.

dataset = xarray.open_dataset("my-store", engine="shore", group="climate", chunks={})
shore.xarray.write(store, "anomaly", dataset - dataset.mean("time"))
"""

from ._write import write

__all__ = ["write"]
