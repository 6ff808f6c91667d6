"""Makes a wheel of an installation. It is also the backend by which pip builds SHORE from its source (PEP 517).

The programs, libraries, plugins and headers go into the environment's prefix, as `meson install` lays them out.

usage: wheel_backend.py PREFIX DIRECTORY
"""

import json
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent

Settings = dict[str, str] | None


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    """The setting `meson` has further options for `meson setup`."""
    options = shlex.split((config_settings or {}).get("meson", ""))
    (SOURCE / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=SOURCE / "build") as build:
        subprocess.run(["meson", "setup", "--prefix=/usr", "-Dtests=false", *options, build, SOURCE], check=True)
        subprocess.run(["meson", "install", "-C", build, "--strip", "--quiet", f"--destdir={build}/root"], check=True)
        return pack(Path(build, "root/usr"), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    """Of the last commit."""
    project = subprocess.check_output(["meson", "introspect", "--projectinfo", SOURCE / "meson.build"])
    version = json.loads(project)["version"]
    metadata = (SOURCE / "bindings/python/METADATA.in").read_text().replace("@version@", version)
    archive = Path(sdist_directory, f"shore-{version}.tar.gz").resolve()
    options = [f"--prefix=shore-{version}/", f"--add-virtual-file=shore-{version}/PKG-INFO:{metadata}"]
    subprocess.run(["git", "-C", SOURCE, "archive", *options, "-o", archive, "HEAD"], check=True)
    return archive.name


def pack(prefix: Path, directory: Path) -> str:
    """Returns the wheel's name. It needs the same libraries as the host that built it, which its tag cannot say."""
    tag = "py3-none-" + sysconfig.get_platform().replace("-", "_")
    with tempfile.TemporaryDirectory() as scratch:
        content = Path(scratch)
        shutil.copytree(prefix / "lib/python3/dist-packages", content, symlinks=True, dirs_exist_ok=True)
        (content / "shore/libshore.link").unlink()
        metadata = next(content.glob("*.dist-info"))
        (metadata / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: shore\nRoot-Is-Purelib: false\nTag: {tag}\n")

        data = metadata.with_suffix(".data") / "data"
        shutil.copytree(prefix, data, symlinks=True, ignore=shutil.ignore_patterns("python3", "systemd"))
        _replace_links(data / "lib")
        for path in data.glob("lib/pkgconfig/*.pc"):
            path.write_text(path.read_text().replace("prefix=/usr\n", "prefix=${pcfiledir}/../..\n"))

        subprocess.run([sys.executable, "-m", "wheel", "pack", "--dest-dir", directory, content], check=True)
        return f"{metadata.stem}-{tag}.whl"


def _replace_links(libraries: Path) -> None:
    """A wheel has no links. So a library takes the name that programs load, and a script leads the linker to it."""
    for link in [path for path in libraries.glob("*.so") if path.is_symlink()]:
        loaded = link.readlink()
        link.resolve().replace(libraries / loaded)
        link.unlink()
        link.write_text(f"INPUT({loaded})\n")


if __name__ == "__main__":
    pack(Path(sys.argv[1]), Path(sys.argv[2]))
