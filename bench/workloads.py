"""Says what the benchmarks measure, and the target that each measurement is held to."""

from dataclasses import dataclass, replace

PEERS = ("hdf5", "casacore", "adios2")
RACERS = ("shore", *PEERS, "plain")
BACKENDS = ("hdf5", "adios2", "mongodb", "gridfs", "rados")
CONTENDERS = (*RACERS, "zeromq", *BACKENDS[2:])
CHOICES = ("native", "hdf5", "adios2", "mongodb")
PHASES = ("put", "get", "query", "check", "delete")
SET_LAYOUTS = ("standard", "tiled-column", "tiled-shape")


@dataclass(frozen=True)
class Table:
    """A table that a contender puts, and may then get. The fields are the driver's options."""

    layout: str
    sync: str | None = None
    writers: int = 1
    percent: int = 100
    ack: str | None = None
    route: str | None = None  # to a server: "ipc", "tcp", "curve" for TCP with keys, or "peer" for its peer over TCP
    backend: str | None = None  # SHORE's, unless it is the default
    profiled: bool = True
    ranks: bool = False  # the writers are those of an MPI job


@dataclass(frozen=True)
class MeasurementSet:
    """A set that the program `measurement-set` makes. `filling` is the action that makes it."""

    layout: str
    filling: str
    route: str | None = None


@dataclass(frozen=True)
class Job:
    """One timed action of one contender."""

    contender: str
    action: str
    table: Table | MeasurementSet


class Alone:
    """A workload that shares no table with another."""

    def jobs(self) -> list[Job]:
        return []


@dataclass(frozen=True)
class Race:
    """SHORE against the others. The target is the least ratio of its speed to the fastest peer's."""

    action: str
    table: Table
    target: float | None = None
    shore_table: Table | None = None  # where SHORE is held to more than the others

    def jobs(self) -> list[Job]:
        others = [Job(name, self.action, self.table) for name in RACERS[1:]]
        return [Job("shore", self.action, self.shore_table or self.table), *others]


@dataclass(frozen=True)
class Writers:
    """Several SHORE writers of one table against one. The target is the least ratio of their speeds."""

    table: Table
    target: float = 0.9
    counts: tuple[int, int] = (1, 8)

    def jobs(self) -> list[Job]:
        return [Job("shore", "put", replace(self.table, writers=count)) for count in self.counts]


@dataclass(frozen=True)
class Memory:
    """SHORE's memory beyond the caller's buffers, for a table of 4 GiB. The target is the most, in MiB."""

    layout: str
    target: float = 128

    def jobs(self) -> list[Job]:
        return [Job("shore", action, Table(self.layout, percent=800)) for action in ("put", "get")]


@dataclass(frozen=True)
class Opening(Alone):
    """Opening a store of many extents, and reading a row, against one of few. The target is the most, as a ratio."""

    few: int = 100
    many: int = 100_000
    target: float = 2


@dataclass(frozen=True)
class Stream:
    """SHORE over TCP against bare ZeroMQ, which never encrypts. The target is the least ratio of their speeds."""

    action: str
    table: Table
    target: float | None = None

    def jobs(self) -> list[Job]:
        return [Job("zeromq", self.action, replace(self.table, route="tcp")), Job("shore", self.action, self.table)]


@dataclass(frozen=True)
class Backend:
    """SHORE on a backend against that library used directly. The target is the least ratio of their speeds."""

    plugin: str
    action: str
    layout: str
    target: float = 0.9

    def jobs(self) -> list[Job]:
        return [Job(name, self.action, Table(self.layout, backend=self.plugin)) for name in (self.plugin, "shore")]


@dataclass(frozen=True)
class RoundTrip:
    """One committed put over TCP against one of bare ZeroMQ. The target is the most, as a ratio of their times."""

    size: int = 32 << 10
    target: float = 1.3

    def jobs(self) -> list[Job]:
        return [Job(name, "put", Table("rows", ack="committed", route="tcp")) for name in ("zeromq", "shore")]


@dataclass(frozen=True)
class Crowd:
    """The daemon's memory while 256 clients put a table of 4 GiB. The target is the most, in MiB."""

    layout: str
    target: float = 512

    def jobs(self) -> list[Job]:
        return [Job("shore", "put", Table(self.layout, writers=256, percent=800, route=way)) for way in ("ipc", "tcp")]


@dataclass(frozen=True)
class DropIn:
    """A casacore program under `shore run` against each stock layout. The target is the least ratio to the fastest."""

    action: str
    filling: str = "sized"
    target: float | None = None
    route: str | None = None

    def jobs(self) -> list[Job]:
        # Explicit locks exclude each other in SHORE too. It is stock casacore that cannot do without them.
        filling = "no-turns" if self.filling.endswith("-turns") else self.filling
        stock = [Job("casacore", self.action, MeasurementSet(layout, self.filling)) for layout in SET_LAYOUTS]
        return [Job("shore", self.action, MeasurementSet("tiled-shape", filling, self.route)), *stock]


@dataclass(frozen=True)
class Interruption(Alone):
    """What is left of a table when `taql update` meets this `cause`. The target is that it is intact every time."""

    cause: str


@dataclass(frozen=True)
class Profiling:
    """SHORE as it ships against one without recorder and placer. The target is the least ratio of their speeds."""

    action: str
    layout: str
    target: float = 0.98

    def jobs(self) -> list[Job]:
        return [Job("shore", self.action, Table(self.layout, profiled=profiled)) for profiled in (False, True)]


@dataclass(frozen=True)
class Choice(Alone):
    """One size within a mix of puts: "auto" against each backend. The target is the least ratio to the fastest."""

    size: int  # 0 for the whole mix
    target: float = 0.95


@dataclass(frozen=True)
class Switch(Alone):
    """The puts until "auto" has left a favourite that was slowed tenfold. The target is the most."""

    target: int = 200


@dataclass(frozen=True)
class Redirected:
    """A table through a peer of its owner against the owner itself. The target is the most, as a ratio of times."""

    action: str
    layout: str
    ack: str
    target: float = 1.1

    def jobs(self) -> list[Job]:
        return [Job("shore", self.action, Table(self.layout, ack=self.ack, route=route)) for route in ("tcp", "peer")]


@dataclass(frozen=True)
class Ranks:
    """Four MPI ranks put one table. The target is the least ratio of SHORE's speed to that of parallel HDF5."""

    layout: str
    target: float = 1.5

    def jobs(self) -> list[Job]:
        return [Job(name, "put", Table(self.layout, writers=4, ranks=True)) for name in ("hdf5", "shore")]


@dataclass(frozen=True)
class Lookups(Alone):
    """Creating and finding objects among so many daemons. The target is the most rounds for a cold lookup."""

    daemons: int
    target: float = 2


@dataclass(frozen=True)
class Locations(Alone):
    """The memory that a daemon's cache takes for so many locations. The target is the most, in MB."""

    count: int = 1_000_000
    target: float = 100


@dataclass(frozen=True)
class Import(Alone):
    """Importing a file of 2 GB against copying it. The targets are the most: a ratio of their times, and MiB."""

    kind: str
    target: float = 1
    memory: float = 256


@dataclass(frozen=True)
class Engines(Alone):
    """Reading that file's variable through xarray. The target is the least ratio to the faster other engine."""

    target: float = 1


@dataclass(frozen=True)
class Growth(Alone):
    """A phase of a job of growth.c, against a tenth of it. The target is the most, as a ratio of processor time and of
    memory. It leaves half as much again as the job's own growth to the catalogue's deeper trees, and to the caches."""

    job: str
    count: int
    phase: str
    target: float = 15


@dataclass(frozen=True)
class Soak(Alone):
    """What the daemon or the embedded store holds in the last third of a long run. The target is the most by which its
    mean may pass that of the middle third, in MiB or descriptors."""

    subject: str
    quantity: str
    target: float
    seconds: float = 1800


@dataclass(frozen=True)
class Processing(Alone):
    """A workload that is measured by `call`, which names a function of processing.py and its arguments."""

    call: str


@dataclass(frozen=True)
class Lossless(Processing):
    """The target is the least ratio to the faster of Zarr and HDF5, with stored cells that are no larger."""

    action: str
    target: float = 1.3


@dataclass(frozen=True)
class Lossy(Processing):
    """ISABELA's ratio at a tolerance of 0.1%."""


@dataclass(frozen=True)
class Where(Processing):
    """The targets are the least ratios of speed: to reading the column into NumPy and selecting there, and to TaQL."""

    target: float
    taql_target: float = 10


@dataclass(frozen=True)
class Split(Processing):
    """The targets are the least ratios of speed to the faster peer: in its default layout, and tiled alike."""

    target: float = 3
    tiled_target: float = 1


@dataclass(frozen=True)
class Datacube(Processing):
    """The targets are the least ratios of speed, to the faster of NumPy and CDO and to one thread, and the most MiB."""

    target: float
    threads_target: float = 1.7
    memory: float = 512


@dataclass(frozen=True)
class Stencil(Processing):
    """The targets are the least ratio of speed to the faster loop by hand, and the most MiB."""

    target: float = 0.8
    memory: float = 512


@dataclass(frozen=True)
class Join(Processing):
    """The target is the least ratio of speed between data sets that are co-aligned and the same that are not."""

    target: float = 3


Workload = (
    Race
    | Writers
    | Memory
    | Opening
    | Stream
    | Backend
    | RoundTrip
    | Crowd
    | DropIn
    | Interruption
    | Profiling
    | Choice
    | Switch
    | Redirected
    | Ranks
    | Lookups
    | Locations
    | Import
    | Engines
    | Lossless
    | Lossy
    | Where
    | Split
    | Datacube
    | Stencil
    | Join
    | Growth
    | Soak
)


def buffered(layout: str, route: str) -> Table:
    return Table(layout, ack="buffered", route=route)


SYNCED_AT_END = Table("slices", sync="--sync-at-end")
SYNCED_EACH_PUT = Table("slices", sync="--sync-each-put")
SCALES = {"bytes": 20 * 10**9, "objects": 10**6, "columns": 10**4, "commits": 10**7}

WORKLOADS: dict[str, Workload] = {
    "slices-put": Race("put", Table("slices"), 1.4),
    "slices-durable": Race("put", SYNCED_AT_END, 1.5, shore_table=SYNCED_EACH_PUT),
    "slices-sync-end": Race("put", SYNCED_AT_END),
    "slices-sync-each": Race("put", SYNCED_EACH_PUT),
    "rows-put": Race("put", Table("rows"), 1.3),
    "scalars-put": Race("put", Table("scalars"), 1),
    "slices-get": Race("get", Table("slices"), 1),
    "rows-get": Race("get", Table("rows"), 1),
    "scalars-get": Race("get", Table("scalars")),
    "slices-writers": Writers(Table("slices")),
    "rows-writers": Writers(Table("rows")),
    "slices-memory": Memory("slices"),
    "rows-memory": Memory("rows"),
    "open": Opening(),
    "local-slices-put": Race("put", Table("slices"), 1, shore_table=buffered("slices", "ipc")),
    "local-rows-put": Race("put", Table("rows"), 1, shore_table=buffered("rows", "ipc")),
    "local-slices-get": Race("get", Table("slices"), 0.6, shore_table=buffered("slices", "ipc")),
    "local-rows-get": Race("get", Table("rows"), 0.6, shore_table=buffered("rows", "ipc")),
    "tcp-slices-put": Stream("put", buffered("slices", "tcp"), 0.9),
    "tcp-rows-put": Stream("put", buffered("rows", "tcp"), 0.9),
    "tcp-slices-get": Stream("get", buffered("slices", "tcp")),
    "curve-slices-put": Stream("put", buffered("slices", "curve")),
    "round-trip": RoundTrip(),
    "slices-crowd": Crowd("slices"),
    "rows-crowd": Crowd("rows"),
    **{
        f"{plugin}-{layout}-{action}": Backend(plugin, action, layout)
        for plugin in BACKENDS
        for action in ("put", "get")
        for layout in ("slices", "rows")
    },
    "hdf5-rows-put": Backend("hdf5", "put", "rows", 1.5),
    **{f"auto-{4**power}k": Choice(1024 * 4**power) for power in range(9)},
    "auto-mix": Choice(0),
    "auto-switch": Switch(),
    **{
        f"profiled-{layout}-{action}": Profiling(action, layout)
        for action in ("put", "get")
        for layout in ("slices", "rows")
    },
    "peer-round-trip": Redirected("put", "rows", "committed"),
    "peer-slices-put": Redirected("put", "slices", "buffered"),
    "peer-slices-get": Redirected("get", "slices", "buffered"),
    **{f"lookups-{daemons}": Lookups(daemons) for daemons in (4, 16, 32)},
    "locations": Locations(),
    "ranks-slices": Ranks("slices"),
    "ranks-rows": Ranks("rows"),
    **{f"import-{kind}": Import(kind) for kind in ("classic", "netcdf4", "fits")},
    "xarray-read": Engines(),
    **{
        f"{codec}-{data}-{action}": Lossless(f"lossless {codec} {data}", action)
        for codec in ("lz4", "zstd")
        for data in ("visibilities", "temperature")
        for action in ("put", "get")
    },
    **{f"isabela-{data}": Lossy(f"isabela {data}") for data in ("particles", "field", "temperature")},
    "where-clustered": Where("where clustered", 20),
    "where-indexed": Where("where indexed", 20),
    "where-scanned": Where("where scanned", 1.5),
    "split": Split("split 1"),
    "split-16": Split("split 16"),
    "cube-regression": Datacube("datacube regression", 3),
    "cube-summer-days": Datacube("datacube summer_days", 1.5),
    "cube-subset": Datacube("datacube subset_statistics", 3),
    "cube-dtr": Datacube("datacube dtr", 8),
    "cube-t90p": Datacube("datacube t90p", 8),
    **{f"stencil-{points}": Stencil(f"stencil {points}") for points in (5, 7)},
    **{f"join-{route}": Join(f"join {route}") for route in ("curve", "tcp")},
    "ms-write": DropIn("put", "growing", 1.2),
    "ms-write-sized": DropIn("put", "sized", 1.2),
    "ms-rows": DropIn("rows", target=1),
    "ms-columns": DropIn("columns", target=1),
    "ms-wsclean": DropIn("wsclean", target=1),
    "ms-aoflagger": DropIn("aoflagger", target=1),
    "ms-writers": DropIn("put", "slot-turns", 3),
    "ms-writers-eager": DropIn("put", "eager-turns"),
    "local-ms-write": DropIn("put", "growing", route="ipc"),
    "local-ms-rows": DropIn("rows", route="ipc"),
    "ms-kill": Interruption("kill"),
    "ms-full-disk": Interruption("full-disk"),
    **{f"scale-{job}-{phase}": Growth(job, count, phase) for job, count in SCALES.items() for phase in PHASES},
    **{
        f"soak-{subject}-{quantity}": Soak(subject, quantity, target)
        for subject in ("embedded", "daemon")
        for quantity, target in {"memory": 2, "descriptors": 1, "disk": 10}.items()
    },
}
