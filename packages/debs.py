"""Splits an installation under ROOT/usr into Debian packages: SHORE, and one for each plugin with heavy libraries.

usage: debs.py ROOT DIRECTORY
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Package:
    name: str
    summary: str
    patterns: tuple[str, ...] = ()
    recommends: str = ""


OPTIONAL = (
    Package("shore-casacore", "casacore tables in SHORE", ("libcasa_*", "libshore_preload.so", "format_ms.so")),
    Package("shore-ceph", "SHORE's backend for Ceph", ("backend_rados.so",)),
    Package("shore-cuda", "SHORE's backend and binding for CUDA", ("*cuda*",), "libcuda1"),
    Package("shore-mongodb", "SHORE's backends and catalogue for MongoDB", ("*_mongodb.so", "backend_gridfs.so")),
    Package("shore-mpi", "SHORE's network for MPI", ("message_network_mpi.so",)),
    Package("shore-opencl", "SHORE's backend and binding for OpenCL", ("*opencl*",)),
)
BASE = Package("shore", "storage middleware for scientific arrays", recommends="python3 (>= 3.11), python3-numpy")
LIBRARIES = ("libshore", "libshore_stare")
DESCRIPTION = " SHORE stores tables of N-dimensional arrays, which many processes write at once."

# Python compiles the package as it is used, and dpkg would leave those files behind.
BEFORE_REMOVAL = """#!/bin/sh
set -e
find "$DPKG_ROOT/usr/lib/python3/dist-packages/shore" -name __pycache__ -prune -exec rm -r {} +
"""


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def take_files(package: Package, base: Path, tree: Path) -> None:
    for path in [path for pattern in package.patterns for path in base.rglob(pattern)]:
        target = tree / path.relative_to(base)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)


def is_binary(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def libraries_of(tree: Path, base: Path) -> list[str]:
    """The packages whose libraries the tree needs. NVIDIA's driver need not come from one."""
    binaries = [path for path in tree.rglob("*") if is_binary(path) and "cuda" not in path.name]
    if not binaries:
        return []
    command = ["dpkg-shlibdeps", "-O", "--warnings=0", "-xshore", f"-l{base}/usr/lib", f"-S{base}"]
    return [output_of(*command, *binaries, cwd=base.parent).partition("=")[2]]


def build(tree: Path, package: Package, version: str, suggested: list[str], directory: Path) -> None:
    base = tree.with_name(BASE.name)
    fields = {
        "Package": package.name,
        "Version": version,
        "Architecture": output_of("dpkg", "--print-architecture"),
        "Maintainer": os.environ.get("DEBEMAIL", "The SHORE developers"),
        "Section": "science",
        "Priority": "optional",
        "Installed-Size": output_of("du", "-sk", "--apparent-size", tree).split()[0],
        "Depends": ", ".join([f"shore (= {version})"] * (package is not BASE) + libraries_of(tree, base)),
        "Recommends": package.recommends,
        "Suggests": ", ".join(suggested) if package is BASE else "",
        "Description": f"{package.summary}\n{DESCRIPTION}",
    }
    (tree / "DEBIAN/control").write_text("".join(f"{key}: {value}\n" for key, value in fields.items() if value))
    (tree / "DEBIAN/triggers").write_text("activate-noawait ldconfig\n")
    output_of("dpkg-deb", "--root-owner-group", "-Zzstd", "--build", tree, directory)


def main(root: Path, directory: Path) -> None:
    os.umask(0o022)
    version = next(root.rglob("shore-*.dist-info")).stem.partition("-")[2]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        base = Path(shutil.copytree(root, scratch / BASE.name, symlinks=True))
        subprocess.run(["gzip", "-9n", *base.glob("usr/share/man/man1/*")], check=True)
        for package in OPTIONAL:
            take_files(package, base, scratch / package.name)
        built = [package for package in (BASE, *OPTIONAL) if (scratch / package.name).exists()]

        for package in built:
            (scratch / package.name / "DEBIAN").mkdir()
        (base / "DEBIAN/shlibs").write_text("".join(f"{library} 0 shore (>= {version})\n" for library in LIBRARIES))
        (base / "DEBIAN/prerm").write_text(BEFORE_REMOVAL)
        (base / "DEBIAN/prerm").chmod(0o755)
        # dpkg-shlibdeps insists on a source package.
        (scratch / "debian").mkdir()
        (scratch / "debian/control").write_text("Source: shore\n")

        suggested = ["python3-xarray", *(package.name for package in built[1:])]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda each: build(scratch / each.name, each, version, suggested, directory), built))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
