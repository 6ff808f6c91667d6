"""The limits of docs/limits.md hold at their values and are refused past them, under caps on memory and time."""

import math
import re
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest

import limit_trials as jobs
import shore
from arrays import KIB, MIB, assert_same
from limit_trials import TEN, RefusedError, Site
from shore import BadConfigError, InvalidError, MismatchError, TooLargeError
from stores import configure
from workers import Child

# AddressSanitizer maps terabytes, which no cap on memory allows.
pytestmark = pytest.mark.heavy

GIB = 1024 * MIB


class Caps(NamedTuple):
    mebibytes: int
    seconds: int

    def launcher(self):
        return ["prlimit", f"--data={self.mebibytes * MIB}", f"--cpu={self.seconds}"]

    def impose(self):
        """On this process, beyond what it has used so far."""
        held = KIB * int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1])
        for kind, cap in [
            (resource.RLIMIT_DATA, held + self.mebibytes * MIB),
            (resource.RLIMIT_CPU, math.ceil(time.process_time()) + self.seconds),
        ]:
            resource.setrlimit(kind, (cap, resource.getrlimit(kind)[1]))


USUAL = Caps(256, 3)


@dataclass
class Limit:
    job: Callable
    value: int
    far: int
    cause: str
    error: type = TooLargeError
    step: int = 1  # from the value to the next size that there is
    cost: Caps | None = None  # of the job at the value, which then runs only with --thorough
    late: bool = False  # passing the limit costs as much as reaching it
    reached: bool = True  # False if the job at the value needs more than a test may take

    def caps(self, thorough):
        return self.cost if thorough and self.cost else USUAL

    def sizes(self, thorough):
        """Those that are tried, each with its caps."""
        affordable = thorough or not self.cost
        if affordable or not self.late:
            yield self.value + self.step, self.caps(thorough and self.late)
            yield self.far, self.caps(thorough and self.late)
        if affordable and self.reached:
            yield self.value, self.caps(thorough)


IN_ANY_STORE = [
    Limit(jobs.doid_bytes, 4096, MIB, '"doid" is longer than 4096 bytes'),
    Limit(jobs.column_bytes, 4096, MIB, '"column" is longer than 4096 bytes'),
    Limit(jobs.snapshot_bytes, 4096, MIB, '"name" is longer than 4096 bytes'),
    Limit(jobs.request_id_bytes, 4096, MIB, '"request_id" is longer than 4096 bytes'),
    Limit(jobs.doid_parts, 64, 2000, "at most 64 parts"),
    Limit(jobs.doid_parts_by_move, 64, 124, "more than 64 parts"),
    Limit(jobs.doid_bytes_by_copy, 4096, 8000, "or 4096 bytes"),
    Limit(jobs.column_rows, 2**62, 2**64, r"below 2\^62"),
    Limit(jobs.cell_axes, 16, 31, "axes, but the limit is 16"),
    Limit(jobs.attribute_depth, 128, 250, "nested at most 128 deep"),
    Limit(jobs.provenance_bytes, 16 * KIB, MIB, '"provenance" may have 16 KiB'),
    Limit(jobs.provenance_depth, 128, 250, '"provenance" .* at most 128 deep'),
    Limit(jobs.step_count, 64, 1000, "at most 64 steps"),
    Limit(jobs.step_bytes, MIB, 4 * MIB, '"process" is over 1 MiB'),
    Limit(jobs.recorded_step_bytes, 64 * KIB, MIB, '"on_get" is over 64 KiB'),
    Limit(jobs.storing_step_bytes, 64 * KIB, 512 * KIB, "how to store cells are over 64 KiB"),
    Limit(jobs.tile_bytes, 8 * MIB, 2**60, "more than 8 MiB", MismatchError),
    Limit(jobs.level_count, 8, 2**60, "from 1 to 8", InvalidError),
    Limit(jobs.level_axes, 6, 16, "at most 6 axes", MismatchError),
    Limit(jobs.level, 30, 2**60, "from 0 to 30", InvalidError),
    Limit(jobs.missing_values, 16, 10_000, "more than 16 missing values"),
    Limit(jobs.function_count, 128, 5000, "more than 128 functions"),
    Limit(jobs.series_length, 2**30, 2**33, r"2\^30 indices", reached=False),
    Limit(jobs.operand_depth, 8, 50, "more than 8 deep"),
    Limit(jobs.rereadings, 10, 64, "more than 10 operands read a step's input again"),
    Limit(jobs.repeated_operand_bytes, GIB, 8 * GIB, "over 1 GiB", cost=Caps(1280, 20)),
    Limit(jobs.where_bytes, MIB, 4 * MIB, "over 1 MiB"),
    Limit(jobs.where_depth, 128, 100_000, "more than 128 deep"),
    Limit(jobs.where_terms, 10_000, 500_000, "more than 10000 terms"),
    Limit(jobs.where_elements, 256, 10_000, "more than 256 columns and elements"),
    Limit(jobs.where_regions, 256, 10_000, "more than 256 regions"),
    Limit(jobs.where_ranges, 2**20, 2**26, "more than 1048576 ranges", cost=Caps(1024, 20), late=True),
    Limit(jobs.join_sets, 8, 16, "up to 7 other data sets"),
    Limit(jobs.join_mebibytes, 4096, 100_000, "over 4 GiB", cost=Caps(4352, 60)),
]

IN_A_DIRECTORY = [
    Limit(jobs.options_bytes, 64 * MIB, 128 * MIB, "over 64 MiB", cost=Caps(1024, 20), late=True),
    Limit(jobs.function_operands, 32, 1000, "1 to 32 operands", BadConfigError, cost=USUAL, late=True),
    Limit(jobs.function_operand_name, 63, 1000, "names of under 64 bytes", BadConfigError, cost=USUAL, late=True),
    Limit(jobs.c_operands, 32, 100, "at most 32 operands", RefusedError, cost=USUAL, late=True),
    Limit(jobs.c_operand_name, 63, 1000, "at most 63 characters", RefusedError, cost=USUAL, late=True),
    Limit(jobs.function_name_bytes, 200, 250, "at most 200 bytes", cost=USUAL),
    Limit(jobs.ghost_box, 2**20 - 1, 2**60 + 1, "ghost zone", step=2, cost=USUAL),
    Limit(jobs.function_totals, 2**16, 2**60, "1 to 65536 totals", cost=USUAL),
    Limit(jobs.table_bytes, 8 * GIB, 16 * GIB, "at most 8 GiB", reached=False),
    Limit(jobs.polygon_corners, 2**20, 2**21, r"more than 2\^20 corners", InvalidError, cost=Caps(512, 30)),
    Limit(jobs.spiral_corners, 20_000, 2**20, "around each other", InvalidError, 30_000, Caps(512, 30), late=True),
    Limit(jobs.hemisphere_level, 17, 27, "over a million trixels", InvalidError, cost=Caps(512, 30)),
    Limit(jobs.configuration_bytes, 16 * MIB, 32 * MIB, "larger than 16 MiB", BadConfigError, cost=USUAL),
    Limit(jobs.workflow_stages, 32, 100, "at most 32 stages", BadConfigError),
    Limit(jobs.placer_backends, 16, 100, "1 to 16 names", BadConfigError),
    Limit(jobs.placer_tiers, 16, 100, "1 to 16, the fastest first", BadConfigError),
    Limit(jobs.placer_rules, 1024, 10_000, "at most 1024", BadConfigError),
    Limit(jobs.npy_header_bytes, MIB, 8 * MIB, "its header", RefusedError),
    Limit(jobs.imported_axes, 17, 32, "so many axes", RefusedError),
    Limit(jobs.imported_element_bytes, GIB, 2 * GIB - 1, "more than 1 GiB", RefusedError, cost=Caps(4096, 60)),
    Limit(jobs.imported_attribute_elements, 2**18, 2**22, "too many elements", RefusedError, cost=USUAL),
    Limit(jobs.fits_axes, 64, 99, "more than 64 axes", RefusedError, cost=USUAL, late=True),
    Limit(jobs.fits_row_bytes, GIB, 8 * GIB, "more than 1 GiB", RefusedError, cost=Caps(4096, 60)),
    Limit(jobs.fits_fields, 100_000, 2**30, "more than 100000 fields", RefusedError, reached=False),
    Limit(jobs.append_jobs, 256, 2**60, "1 to 256", RefusedError),
    Limit(jobs.plot_side, 4096, 2**60, "from 16 to 4096", RefusedError),
    Limit(jobs.listeners, 16, 100, "at most 16 URLs", RefusedError),
    Limit(jobs.socket_path_bytes, 107, 250, "at most 107 bytes", RefusedError),
]

# With the least `daemon.memory` that there may be.
IN_A_DAEMON = [
    Limit(jobs.daemon_options_mebibytes, 4, 13, 'raise "daemon.memory"', cost=USUAL, late=True),
    Limit(jobs.data_networks, 8, 100, "at most 8", BadConfigError, cost=USUAL, late=True),
    Limit(jobs.daemon_string_mebibytes, 10, 40, 'raise "daemon.memory"'),
    Limit(jobs.header_bytes, 4096, 256 * KIB, "status 1: .* at most 4096 bytes", RefusedError),
    Limit(jobs.frame_bytes, 256 * KIB, 32 * MIB, "the connection is closed", RefusedError, step=KIB),
    Limit(jobs.frame_count, 1024, 10_000, "status 1: .* at most 1024 frames", RefusedError),
    Limit(jobs.text_depth, 256, 100_000, "status 7: .* nested at most 256 deep", RefusedError),
    Limit(jobs.enclosed_bytes, 256 * KIB, 8 * MIB, "status 7: at most 256 KiB", RefusedError),
    Limit(jobs.run_count, 4096, 20_000, "status 1: .* at most 4096 pairs", RefusedError),
]

IN_A_CLUSTER = [
    Limit(jobs.handed_over_parts, 60, 64, "another owner: .* 64 parts"),
    Limit(jobs.handed_over_bytes, 4046, 4096, "another owner: .* 4096 bytes"),
    Limit(jobs.fragment_count, 4096, 2**40, "at most 4096 fragments", cost=Caps(256, 10)),
    Limit(jobs.fragment_ranges, 2**20, 2**22, "more than 1048576 ranges", cost=Caps(1024, 30), late=True),
    Limit(jobs.chunk_count, 2**26, 2**27, r"more than 2\^26 chunks", cost=Caps(4096, 60)),
]


def each_of(limits):
    def note(test):
        test.limits = limits
        return test

    return note


def pytest_generate_tests(metafunc):
    """A limit of which this run tries no size gets no case."""
    thorough = metafunc.config.getoption("--thorough")
    tried = [limit for limit in metafunc.function.limits if any(limit.sizes(thorough))]
    metafunc.parametrize("limit", tried, ids=lambda limit: limit.job.__name__)


def assert_unharmed(store):
    if "in" in store:
        store.delete("in")
    listing = store.query()
    assert (listing["objects"], listing["snapshots"]) == (["kept"], [])
    assert_same(store.get("kept", "A"), TEN)
    assert store.check()["damaged"] == []


def try_sizes(limit, sizes, urls, directory, prefix):
    with shore.open(urls[0]) as store:
        store.put("kept", "A", TEN)
        for size, caps in sizes:
            caps.impose()
            site = Site(store, urls, directory, prefix, caps.launcher())
            if size == limit.value:
                limit.job(site, size)
            else:
                with pytest.raises(limit.error, match=limit.cause):
                    limit.job(site, size)
                assert_unharmed(store)


@pytest.fixture
def try_limit(limit, thorough, tmp_path, prefix):
    def run(*urls):
        child = Child(try_sizes, limit, limit.sizes(thorough), urls, tmp_path, prefix)
        try:
            child.result()
        except EOFError:
            pytest.fail("the job crashed, or passed its cap on processor time")

    return run


@pytest.fixture(autouse=True)
def _few_threads(store_path):
    """Each thread's stack counts as memory, so the caps would otherwise depend on the cores."""
    configure(store_path, threads=2)


@pytest.fixture
def daemon(daemon, limit, thorough):
    daemon.launcher = limit.caps(thorough).launcher()
    return daemon


@pytest.mark.one_kind
@each_of(IN_ANY_STORE)
def test_a_limit_of_any_store(try_limit, url):
    try_limit(url)


@each_of(IN_A_DIRECTORY)
def test_a_limit_of_the_library_or_a_program(try_limit, store_path):
    try_limit(str(store_path))


@each_of(IN_A_DAEMON)
def test_a_limit_of_the_daemon(try_limit, daemon):
    try_limit(daemon.restart(memory=64).url)


@each_of(IN_A_CLUSTER)
def test_a_limit_of_a_cluster(try_limit, limit, thorough, cluster):
    for _ in range(2):
        member = cluster.new(*[first.url for first in cluster[:1]])
        member.launcher = limit.caps(thorough).launcher()
        member.start()
    try_limit(*[member.url for member in cluster])
