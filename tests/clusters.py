"""Runs daemons as a cluster, on loopback or on hosts that are network namespaces."""

import contextlib
import shutil
import subprocess

from daemons import ANY_PORT, NO_SHARED_MEMORY, Daemon

# For a command that is root of a network with only loopback, and has a /run of its own.
OWN_NETWORK = [
    *("unshare", "--map-root-user", "--net", "--mount", "--uts", "sh", "-c"),
    'PATH=$PATH:/usr/sbin:/sbin && mount -t tmpfs none /run && ip link set lo up && exec "$@"',
    "sh",
]

# Open MPI as it runs in such a network, with more ranks than cores.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


class Cluster(list):
    """Its daemons. It closes the handles that it has opened, and stops those that still run."""

    def __init__(self, prefix, keys, directory):
        self.prefix, self.keys, self.directory = prefix, keys, directory
        self.clients = {"admin": {"key": str(keys / "admin.pub"), "admin": True}}
        self.handles = contextlib.ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.ExitStack() as stack:
            stack.callback(shutil.rmtree, self.directory)
            for daemon in self:
                stack.callback(daemon.stop)
            self.handles.close()

    def new(self, *seeds, url=ANY_PORT, clients=None, **router):
        """A daemon with these URLs as its --peer, which has yet to be started. Its second URL is its owner's."""
        directory = self.directory / str(len(self))
        directory.mkdir()
        daemon = Daemon(self.prefix, directory / "store", directory)
        daemon.configure(
            daemon={"key": str(self.keys / "server"), "clients": self.clients | (clients or {})},
            networks=NO_SHARED_MEMORY,
            router={"plugin": "p2p", **router},
        )
        daemon.urls.insert(0, url)
        daemon.flags = [word for seed in seeds for word in ("--peer", seed)]
        self.append(daemon)
        return daemon

    def grow(self, count=1, **settings):
        """Starts daemons, each with the one before as its seed."""
        return [self.new(*[last.url for last in self[-1:]], **settings).start() for _ in range(count)]

    def open(self, daemon, **options):
        import shore  # Importable only once pytest_configure has run.

        return self.handles.enter_context(shore.open(daemon.url, **options))

    def handles_on(self, count):
        """Starts so many daemons, and opens each."""
        return [self.open(daemon) for daemon in self.grow(count)]

    def holders(self, doid):
        """The daemons that run and have the object in their own store."""
        running = [daemon for daemon in self if daemon.process]
        return [daemon for daemon in running if doid in self.open(daemon).query(local=True)["objects"]]

    def shore(self, daemon, *arguments):
        command = [self.prefix / "bin" / "shore", "--url", daemon.url, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def urls_of_peers(store):
    return [peer["url"] for peer in store.peers(local=True)]


def rounds_of(store):
    """How often the daemon has asked its peers, which it also does by itself once a second."""
    return store._manage(b"peers", {"local": True})["rounds"]


class Lan:
    """Hosts on a bridge, for a process in OWN_NETWORK. That is a host itself, at CLIENT."""

    CLIENT = "10.7.0.100"

    def __init__(self, count):
        self.hosts = range(count)
        commands = ["link add bridge0 type bridge", f"addr add {self.CLIENT}/24 dev bridge0", "link set bridge0 up"]
        for host in self.hosts:
            commands += [f"netns add h{host}", f"link add v{host} type veth peer name eth0 netns h{host}"]
            commands += [f"link set v{host} master bridge0 up"]
        self._ip(commands)
        for host in self.hosts:
            self._ip([f"addr add {self.address(host)}/24 dev eth0", "link set eth0 up", "link set lo up"], host)

    @staticmethod
    def _ip(commands, host=None):
        within = [] if host is None else ["-netns", f"h{host}"]
        subprocess.run(["ip", *within, "-batch", "-"], input="\n".join(commands), text=True, check=True)

    @staticmethod
    def address(host):
        return f"10.7.0.{host + 1}"

    def start_daemons(self, cluster):
        for host in self.hosts:
            daemon = cluster.new(
                *[first.url for first in cluster[:1]], url=f"tcp://{self.address(host)}:7400", permanent=True
            )
            daemon.launcher = ["nsenter", f"--net=/run/netns/h{host}"]
            daemon.start()

    @contextlib.contextmanager
    def cut(self, host, *addresses):
        """Meanwhile nothing that the host sends reaches those addresses; by default, any."""
        others = [self.CLIENT, *(self.address(other) for other in self.hosts if other != host)]
        self._ip([f"route add blackhole {address}/32" for address in addresses or others], host)
        try:
            yield
        finally:
            self._ip([f"route del blackhole {address}/32" for address in addresses or others], host)
