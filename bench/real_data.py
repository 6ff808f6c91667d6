"""The real arrays that are compressed."""

import os
import tarfile
import tempfile
from pathlib import Path
from typing import Any

DIRECTORY = Path(os.environ.get("SHORE_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
HDF5_FILES = {
    "temperature": ("A1B_north_america.nc", ["air_temperature"]),
    "particles": (
        "bmad_particles.h5",
        [
            f"data/00001/particles/{name}"
            for name in ("position/x", "position/y", "momentum/x", "momentum/y", "momentum/z")
        ],
    ),
    "field": ("example-femm-thetaMode.h5", ["data/1/meshes/B/r", "data/1/meshes/B/z"]),
}


def is_present() -> bool:
    return (DIRECTORY / "files").is_dir()


def arrays(name: str) -> list[Any]:
    if name == "visibilities":
        return [_visibilities()]

    import h5py

    file, datasets = HDF5_FILES[name]
    with h5py.File(DIRECTORY / "files" / file) as opened:
        return [opened[dataset][:] for dataset in datasets]


def _visibilities() -> Any:
    from casacore.tables import table

    with tempfile.TemporaryDirectory() as directory, tarfile.open(DIRECTORY / "ms" / "vla.tar.xz") as archive:
        archive.extractall(directory)
        with table(str(next(Path(directory).iterdir())), ack=False) as measurement_set:
            return measurement_set.getcol("DATA")
