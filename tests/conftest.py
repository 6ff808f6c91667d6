"""Points the tests at an installation of SHORE, and gives each test a store of its own.

SHORE_PREFIX     the installation under test
SHORE_BUILD      its build directory, which holds the C test programs
SHORE_TEST_DATA  the directory that holds files/ with real data; ../shared/data by default
SHORE_MONGOD     the MongoDB server, unless it is on the PATH
SHORE_DALIUGE    a virtual environment that has daliuge-engine
SHORE_SANITIZED  set for a sanitizer build, which leaves out the `heavy` tests and treats the rest as `one_kind`
CI               "true" turns every skip into a failure, except that for want of a GPU
"""

import collections
import inspect
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest

from sanitizer import hold_locks_across_fork, skip_forks_among_threads

REPOSITORY = Path(__file__).resolve().parent.parent
COMMAND_SECONDS = 300
SANITIZED_CASES = 2
NO_GPU = "there is no NVIDIA GPU"

KINDS_OF_STORE = ["directory", "ipc", "tcp"]
OTHER_CATALOG = "mongodb"  # A fourth kind: a directory whose catalogue is there.

hold_locks_across_fork()
skip_forks_among_threads()
pytest.register_assert_rewrite("arrays", "clusters", "daemons", "wire", "workers")

import clusters  # noqa: E402 - its assertions are rewritten only if it is imported now
import daemons  # noqa: E402
import wire  # noqa: E402
from arrays import MIB  # noqa: E402
from storage_servers import Ceph, MissingProgramError, Mongod, running  # noqa: E402
from stores import configure, ledgers  # noqa: E402


def installation():
    if not os.environ.get("SHORE_PREFIX"):
        raise pytest.UsageError("set SHORE_PREFIX to the prefix that `meson install` filled")
    return Path(os.environ["SHORE_PREFIX"]).resolve()


def pytest_configure():
    # A shell starts a background job with Ctrl+C ignored, which the programs that the tests interrupt would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    # OpenBLAS's idle threads spin as they start, which adds half to the processor time of importing NumPy.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    package = next(installation().glob("lib/python3*/dist-packages/shore"), None)
    if package is None:
        raise pytest.UsageError(f"SHORE_PREFIX={installation()} holds no Python package; run `meson install`")
    sys.path.insert(0, str(package.parent))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(package.parent), os.environ.get("PYTHONPATH")]))


def pytest_generate_tests(metafunc):
    """A test runs on every kind of store, unless it works on the store's files or says that it is about a directory."""
    if "kind" not in metafunc.fixturenames:
        return
    on_files = "store_path" in inspect.signature(metafunc.function).parameters
    if not on_files and not metafunc.definition.get_closest_marker("embedded"):
        of_catalog = metafunc.definition.get_closest_marker("catalog")
        metafunc.parametrize("kind", [*KINDS_OF_STORE, OTHER_CATALOG] if of_catalog else KINDS_OF_STORE)


def pytest_addoption(parser):
    parser.addoption("--all-kinds", action="store_true", help="run every case on every kind of store")
    parser.addoption("--thorough", action="store_true", help="run the long forms of the fault tests and limits")
    parser.addoption("--model-minutes", type=float, default=0, help="go on with each concurrent model test for so long")


@pytest.fixture(scope="session")
def thorough(request):
    return request.config.getoption("--thorough")


def is_on_a_chosen_kind(item, sampled):
    """The name of a case chooses one kind of store for it, always the same. Unless it is sampled, that is one of the
    daemons, and it also runs on the others."""
    if "kind" not in getattr(getattr(item, "callspec", None), "params", {}):
        return True
    kind = item.callspec.params["kind"]
    name = "-".join([item.originalname, *(part for part in item.callspec.id.split("-") if part != kind)])
    kinds = (
        [*KINDS_OF_STORE, *[OTHER_CATALOG] * bool(item.get_closest_marker("catalog"))] if sampled else ["ipc", "tcp"]
    )
    return kind not in kinds or kind == random.Random(name).choice(kinds)


def surplus_cases(items):
    """Those of each test beyond a sample, which is always the same, and smaller for a slow one."""
    cases = collections.defaultdict(list)
    for item in items:
        cases[item.originalname].append(item)

    surplus = set()
    for name, each in cases.items():
        random.Random(name).shuffle(each)
        surplus.update(each[1 if each[0].get_closest_marker("one_kind") else SANITIZED_CASES :])
    return surplus


def pytest_collection_modifyitems(config, items):
    def is_wanted(item):
        if daemons.SANITIZED and item.get_closest_marker("heavy"):
            return False
        sampled = daemons.SANITIZED or item.get_closest_marker("one_kind")
        return config.getoption("--all-kinds") or is_on_a_chosen_kind(item, sampled)

    wanted = list(filter(is_wanted, items))
    if daemons.SANITIZED and not config.getoption("--all-kinds"):
        surplus = surplus_cases(wanted)
        wanted = [item for item in wanted if item not in surplus]

    config.hook.pytest_deselected(items=list(set(items) - set(wanted)))
    # A worker takes tests in long runs, so heavy ones near the end would keep it busy long after the others.
    items[:] = sorted(wanted, key=lambda item: not item.get_closest_marker("heavy"))


def refuse_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true" and NO_GPU not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped in CI: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    refuse_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    refuse_skip_in_ci((yield).get_result())


@pytest.fixture(scope="session")
def new_directory(tmp_path_factory):
    """Pytest's own numbering lists all earlier directories. No name comes twice, since dlopen knows plugins by path."""
    numbers = itertools.count()
    return lambda name: tmp_path_factory.mktemp(f"{next(numbers)}-{name}", numbered=False)


@pytest.fixture(autouse=True)
def private_environment(monkeypatch, new_directory):
    """Keeps every test away from the user's own store and configuration."""
    home = new_directory("home")
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    for name in ("SHORE_URL", "SHORE_CONFIG", "SHORE_KEY", "SHORE_SERVER_KEY"):
        monkeypatch.delenv(name, raising=False)
    yield
    shutil.rmtree(home)


@pytest.fixture
def tmp_path(new_directory):
    """Pytest keeps its last three runs, which for stores with preallocated files is gigabytes."""
    directory = new_directory("test")
    yield directory
    shutil.rmtree(directory, ignore_errors=True)


@pytest.fixture(scope="session")
def prefix():
    return installation()


@pytest.fixture(scope="session")
def build_dir():
    if "SHORE_BUILD" not in os.environ:
        pytest.skip("set SHORE_BUILD to the build directory")
    return Path(os.environ["SHORE_BUILD"]).resolve()


@pytest.fixture(scope="session")
def data_dir():
    directory = Path(os.environ.get("SHORE_TEST_DATA", REPOSITORY.parent / "shared" / "data")).resolve()
    if not (directory / "files").is_dir():
        pytest.skip(f"{directory}/files is missing; set SHORE_TEST_DATA")
    return directory


@pytest.fixture
def store_path(tmp_path):
    """Where the test's store lives; the first open creates it."""
    return tmp_path / "store"


@pytest.fixture(scope="session")
def keys(prefix, tmp_path_factory):
    """A directory with the key files `server` and `admin`."""
    directory = tmp_path_factory.mktemp("keys")
    for name in ("server", "admin"):
        daemons.keygen(prefix, directory / name)
    return directory


@pytest.fixture
def daemon(prefix, store_path, new_directory):
    """A daemon for the test's store, which has yet to be started."""
    daemon = daemons.Daemon(prefix, store_path, new_directory("daemon"))
    yield daemon
    daemon.stop()


@pytest.fixture
def tcp_daemon(daemon, keys, monkeypatch):
    """The same as a client on another host meets it: with CURVE, and without shared memory. Clients are its admin."""
    clients = {"admin": {"key": str(keys / "admin.pub"), "admin": True}}
    daemon.configure(daemon={"key": str(keys / "server"), "clients": clients}, networks=daemons.NO_SHARED_MEMORY)
    daemon.urls = [daemons.ANY_PORT]
    monkeypatch.setenv("SHORE_KEY", str(keys / "admin"))
    monkeypatch.setenv("SHORE_SERVER_KEY", str(keys / "server.pub"))
    return daemon


@pytest.fixture
def dual_daemon(tcp_daemon):
    """The same, with its owner's socket as its second URL, and with shared memory."""
    tcp_daemon.urls.append(f"ipc://{tcp_daemon.config_path.with_name('socket')}")
    tcp_daemon.reconfigure(networks={})
    return tcp_daemon


@pytest.fixture
def cluster(prefix, keys, new_directory, monkeypatch):
    """Daemons on loopback, which have yet to be added. Clients are their admin."""
    monkeypatch.setenv("SHORE_KEY", str(keys / "admin"))
    monkeypatch.setenv("SHORE_SERVER_KEY", str(keys / "server.pub"))
    with clusters.Cluster(prefix, keys, new_directory("cluster")) as cluster:
        yield cluster


@pytest.fixture(params=["ipc", "tcp"])
def served(request):
    """`daemon` and `tcp_daemon` in turn, started."""
    return request.getfixturevalue("daemon" if request.param == "ipc" else "tcp_daemon").start()


@pytest.fixture
def connect():
    """Makes clients that speak the wire protocol themselves, with the keys that the environment names."""
    clients = []

    def connect(url, **socket_options):
        clients.append(wire.Client(url, os.environ.get("SHORE_KEY"), os.environ.get("SHORE_SERVER_KEY")))
        for name, value in socket_options.items():
            setattr(clients[-1].socket, name, value)
        return clients[-1].connect()

    yield connect
    for client in clients:
        client.close()


@pytest.fixture
def local_client(daemon, connect):
    """Such a client with shared memory."""
    client = connect(daemon.start().url)
    client.answer = client.share_memory(area_size=MIB)
    return client


@pytest.fixture
def ledger(prefix, store_path):
    """The store keeps its cells in a backend that shows which extents were synced."""
    backends = ledgers(prefix, store_path, "ledger")
    configure(store_path, plugin_path=["plugins"], backends=backends, backend="ledger", maintenance=False)
    return store_path / "ledger"


def serve(kind, directory, *flags):
    try:
        server = kind(directory, *flags)
    except MissingProgramError as error:
        pytest.skip(str(error))
    with running(server):
        yield server


@pytest.fixture(scope="session")
def mongod(new_directory):
    yield from serve(Mongod, new_directory("mongod"), "--setParameter", "enableTestCommands=1")


@pytest.fixture
def guarded_mongod(new_directory):
    """One that asks for passwords."""
    yield from serve(Mongod, new_directory("mongod"), "--auth")


@pytest.fixture(scope="session")
def ceph(new_directory):
    yield from serve(Ceph, new_directory("ceph"))


@pytest.fixture
def ram():
    """A directory in shared memory."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        yield Path(directory)


@pytest.fixture
def database(mongod):
    """The name of one of the test's own."""
    name = f"test{uuid.uuid4().hex}"
    yield name
    mongod.revive()
    with mongod.client() as client:
        client.drop_database(name)


@pytest.fixture
def mongodb_catalog(mongod, database, ram):
    return {"plugin": "mongodb", "url": mongod.url(database), "path": str(ram)}


@pytest.fixture
def backend_settings(prefix, request, monkeypatch, tmp_path):
    """Gives a plugin's entry for the configuration, and starts its server."""
    need = request.getfixturevalue

    def settings(plugin):
        if not (prefix / "lib/shore/plugins" / f"backend_{plugin}.so").exists():
            pytest.skip(f"SHORE was built without the library of the backend {plugin}")
        entry = {"plugin": plugin}
        if plugin in ("mongodb", "gridfs"):
            entry["url"] = need("mongod").url(need("database"))
        elif plugin == "rados":
            entry["conf"] = str(need("ceph").conf)
        elif plugin == "memory":
            entry["path"] = str(need("ram"))
        elif plugin == "opencl":
            monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "pocl"))
        return entry

    return settings


@pytest.fixture
def gpu():
    if not Path("/dev/nvidiactl").exists():
        pytest.skip(NO_GPU)


@pytest.fixture
def unsliced_waits(monkeypatch):
    """A wait is one call of the library, as from C, where Python would cut it into short ones."""
    monkeypatch.setattr("shore._store.patiently", lambda call, options, _: call(options))


@pytest.fixture
def kind():
    return "directory"


@pytest.fixture
def url(kind, store_path, request):
    """The test's store."""
    if kind == OTHER_CATALOG:
        earlier = store_path / "config.json"
        settings = json.loads(earlier.read_text()) if earlier.exists() else {}
        configure(store_path, **settings, catalog=request.getfixturevalue("mongodb_catalog"))
    if kind in ("directory", OTHER_CATALOG):
        return str(store_path)
    return request.getfixturevalue("daemon" if kind == "ipc" else "tcp_daemon").start().url


@pytest.fixture
def store(url):
    import shore  # Importable only once pytest_configure has run.

    with shore.open(url) as handle:
        yield handle


@pytest.fixture
def run_shore(prefix, url):
    """Runs the installed command on the test's store; other keywords go to subprocess.run."""

    def run(*arguments, check=True, **keywords):
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": COMMAND_SECONDS}
        command = [str(word) for word in (prefix / "bin" / "shore", "--url", url, *arguments)]
        result = subprocess.run(command, check=False, **(defaults | keywords))
        assert not check or result.returncode == 0, f"{command} exited with {result.returncode}: {result.stderr}"
        return result

    return run
