"""The fixtures of the drop-in's tests. To keep them quick, they share one store and one interpreter of each kind."""

import contextlib
import functools
import importlib.util
import shutil
import tarfile
from pathlib import Path

import pytest

import daemons
from sides import Setting, Side

PROGRAMS = ["aoflagger", "readms", "taql", "writems", "wsclean"]
CASACORE_DATA = Path("/usr/share/casacore/data")


def serve(prefix, kind, directory, keys):
    daemon = daemons.Daemon(prefix, directory / "store", directory)
    if kind == "tcp":
        clients = {"admin": {"key": str(keys / "admin.pub"), "admin": True}}
        daemon.configure(daemon={"key": str(keys / "server"), "clients": clients}, networks=daemons.NO_SHARED_MEMORY)
        daemon.urls = [daemons.ANY_PORT]
    return daemon.start()


def make_setting(prefix, name, directory, keys):
    store = str(directory / "store")
    if name == "stock":
        return Setting(directory, LD_PRELOAD="")
    if name == "manager":
        return Setting(directory, store, CASACORE_LDPATH=str(prefix / "lib"), SHORE_URL=store)

    command = [prefix / "bin" / "shore", "--url"]
    if name == "directory":
        return Setting(directory, store, [*command, store])

    daemon = serve(prefix, name, directory, keys)
    key_files = {"SHORE_KEY": str(keys / "admin"), "SHORE_SERVER_KEY": str(keys / "server.pub")}
    setting = Setting(directory, daemon.url, [*command, daemon.url], **(key_files if name == "tcp" else {}))
    setting.cleanup.callback(daemon.stop)
    return setting


@pytest.fixture(scope="session")
def drop_in(prefix):
    """Skips the test unless all is installed."""
    missing = [program for program in PROGRAMS if not shutil.which(program)]
    if not getattr(importlib.util.find_spec("casacore"), "origin", None):  # This directory is a namespace of that name.
        missing.append("python3-casacore")
    if not CASACORE_DATA.is_dir():
        missing.append("casacore-data")
    if missing:
        pytest.skip(f"not installed: {', '.join(missing)}")
    if not (prefix / "lib" / "libcasa_shorestman.so").exists():
        pytest.skip("SHORE was built without casacore")


@pytest.fixture(scope="session")
def settings_by_name(drop_in, prefix, keys, tmp_path_factory):
    with contextlib.ExitStack() as cleanup:

        @functools.cache
        def setting(name):
            directory = tmp_path_factory.mktemp(name)
            cleanup.callback(shutil.rmtree, directory)
            made = make_setting(prefix, name, directory, keys)
            cleanup.enter_context(made.cleanup)
            return made

        yield setting


@pytest.fixture
def stock(settings_by_name, tmp_path):
    with contextlib.closing(Side(settings_by_name("stock"), tmp_path / "stock")) as side:
        yield side


@pytest.fixture
def under_shore(settings_by_name, kind, tmp_path):
    with contextlib.closing(Side(settings_by_name(kind), tmp_path / "drop-in")) as side:
        yield side


@pytest.fixture
def manager_only(settings_by_name, tmp_path):
    """Without the preload library: casacore only knows where to find ShoreStMan."""
    with contextlib.closing(Side(settings_by_name("manager"), tmp_path / "manager")) as side:
        yield side


@pytest.fixture(scope="session")
def probe(build_dir):
    program = build_dir / "tests" / "tables_probe"
    if not program.exists():
        pytest.skip(f"{program} was not built; it needs casacore-dev and wcslib-dev")
    return program


@pytest.fixture
def unpack(data_dir, tmp_path):
    """Gives the path of a fresh copy of a public MeasurementSet, on stock storage."""

    def unpack(name):
        archive = data_dir / "ms" / f"{name}.tar.xz"
        if not archive.exists():
            pytest.skip(f"{archive} is missing")
        with tarfile.open(archive) as members:
            members.extractall(tmp_path / "sets" / name)
        return next((tmp_path / "sets" / name).iterdir())

    return unpack
