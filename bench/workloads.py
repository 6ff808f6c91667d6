"""Says what the benchmarks measure, and the target that each measurement is held to."""

from dataclasses import dataclass, replace

PEERS = ("hdf5", "casacore", "adios2")
CONTENDERS = ("shore", *PEERS, "plain")


@dataclass(frozen=True)
class Table:
    """A table that a contender puts, and may then get. The fields are the driver's options."""

    layout: str
    sync: str | None = None
    writers: int = 1
    percent: int = 100


@dataclass(frozen=True)
class Job:
    """One timed action of one contender."""

    contender: str
    action: str
    table: Table


@dataclass(frozen=True)
class Race:
    """SHORE against the others. The target is the least ratio of its speed to the fastest peer's."""

    action: str
    table: Table
    target: float | None = None
    shore_table: Table | None = None  # where SHORE is held to more than the others

    def jobs(self) -> list[Job]:
        others = [Job(name, self.action, self.table) for name in CONTENDERS[1:]]
        return [Job("shore", self.action, self.shore_table or self.table), *others]


@dataclass(frozen=True)
class Writers:
    """Several SHORE writers of one table against one. The target is the least ratio of their speeds."""

    table: Table
    target: float = 0.9

    def jobs(self) -> list[Job]:
        return [Job("shore", "put", replace(self.table, writers=count)) for count in (1, 8)]


@dataclass(frozen=True)
class Memory:
    """SHORE's memory beyond the caller's buffers, for a table of 4 GiB. The target is the most, in MiB."""

    layout: str
    target: float = 128

    def jobs(self) -> list[Job]:
        return [Job("shore", action, Table(self.layout, percent=800)) for action in ("put", "get")]


@dataclass(frozen=True)
class Opening:
    """Opening a store of many extents, and reading a row, against one of few. The target is the most, as a ratio."""

    few: int = 100
    many: int = 100_000
    target: float = 2

    def jobs(self) -> list[Job]:
        return []


Workload = Race | Writers | Memory | Opening

SYNCED_AT_END = Table("slices", sync="--sync-at-end")
SYNCED_EACH_PUT = Table("slices", sync="--sync-each-put")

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
}
