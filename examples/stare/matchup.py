"""Compares the sea surface temperature of an AMSR2 swath with that of an OISST grid, where they lie in a cluster.

usage: matchup.py URL SWATH.nc GRID.nc TABLE.npy
"""

import subprocess
import sys

import numpy as np

import shore
from shore import stare

PARTITION = {"key": "stare", "level": 4}
LEVEL = 5  # trixels with sides of about 3 degrees, so that most have a point of the grid
KELVIN = 273.15


def co_align(store: shore.Store, url: str, path: str, doid: str, column: str) -> None:
    """Imports a file, and makes a table of one variable with a row for each point."""
    subprocess.run(["shore", "--url", url, "import", path, doid], check=True)
    indices = store.get(doid, "lat", process=[{"op": "stare", "lon": "lon", "level": 20}]).ravel()
    values = store.get(doid, column).ravel()
    packing = store.query(doid, column)["attributes"]
    packing = {key: packing[key] for key in ("scale_factor", "add_offset", "_FillValue")}

    # In this order the rows of a trixel follow each other, which keeps the chunk map small.
    order = np.argsort(indices)
    first = store.put(f"{doid}-points", "stare", indices[order], partition=PARTITION)
    store.put(f"{doid}-points", "sst", values[order], first, attributes=packing)


def main(url: str, swath: str, grid: str, output: str) -> None:
    with shore.open(url) as store:
        co_align(store, url, swath, "amsr2", "sea_surface_temperature")
        co_align(store, url, grid, "oisst", "sst")
        join = {"op": "join", "level": LEVEL, "index": "stare", "fn": "mean", "with": [{"doid": "oisst-points"}]}
        table = store.get("amsr2-points", "sst", process=[join])
        reply = shore.last_reply()

    np.save(output, table)
    lat, _ = stare.center(table[:, 0], LEVEL)
    print(f"{len(table)} trixels have both, from latitude {lat.min():.0f} to {lat.max():.0f}")
    print(f"the swath is warmer by {np.mean(table[:, 1] - KELVIN - table[:, 2]):.2f} K")
    print(f"{reply['bytes_read']} bytes were read, and {reply['bytes_moved']} went between daemons")


if __name__ == "__main__":
    main(*sys.argv[1:])
