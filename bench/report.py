"""Turns the samples into Markdown tables, with each workload's ratio and whether it met its target."""

from collections.abc import Callable
from statistics import mean, median

from file_runner import ENGINES
from interruptions import OUTCOMES
from page import Table
from runner import Runner, Sample
from workloads import (
    CHOICES,
    PEERS,
    RACERS,
    SET_LAYOUTS,
    Backend,
    Choice,
    Crowd,
    Datacube,
    DropIn,
    Engines,
    Growth,
    Import,
    Interruption,
    Join,
    Locations,
    Lookups,
    Lossless,
    Lossy,
    Memory,
    Opening,
    Profiling,
    Race,
    Ranks,
    Redirected,
    RoundTrip,
    Soak,
    Split,
    Stencil,
    Stream,
    Switch,
    Where,
    Workload,
    Writers,
)

ABSENT = "-"
MEBIBYTE = 1 << 20
COMPRESSORS = ("shore", "zarr", "hdf5")
SELECTORS = ("shore", "read", "numpy", "taql")
SPLITTERS = ("shore", "casacore", "hdf5", "casacore tiled", "hdf5 tiled")
ANALYSTS = ("shore", "one thread", "numpy", "cdo")
LOOPS = ("shore", "c", "c mmap")
ALIGNMENTS = ("aligned", "unaligned")
LOOKUP_CALLS = ("create", "cold", "warm", "absent")


def speeds(samples: list[Sample]) -> list[float]:
    return [sample.size / sample.seconds / 1e6 for sample in samples]


def best_and_median(values: list[float], best: Callable[[list[float]], float], digits: int) -> str:
    return f"{best(values):,.{digits}f} ({median(values):,.{digits}f})" if values else ABSENT


def speed_cell(values: list[float]) -> str:
    return best_and_median(values, max, 0 if min(values, default=0) >= 100 else 1)


def verdict(target: str, met: bool) -> list[str]:
    return [target, "met" if met else "**missed**"]


def at_least(ratio: float, target: float | None) -> list[str]:
    return verdict(f"{target}x or more", ratio >= target) if target else [ABSENT, ABSENT]


def memory_cells(peaks: list[int], target: float) -> list[str]:
    return [*(f"{peak / MEBIBYTE:.1f}" for peak in peaks), *verdict(f"under {target}", max(peaks) < target * MEBIBYTE)]


def time_cells(first: list[float], second: list[float], target: float, digits: int) -> list[str]:
    ratio = min(second) / min(first)
    times = [best_and_median(values, min, digits) for values in (first, second)]
    return [*times, f"{ratio:.2f}x", *verdict(f"{target}x or less", ratio <= target)]


def race_row(race: Race, runner: Runner) -> list[str]:
    speed = {job.contender: speeds(runner.samples[job]) for job in race.jobs()}
    cells = [speed_cell(speed[name]) for name in RACERS]
    peers = [name for name in PEERS if speed[name]]
    if not peers or not speed["shore"]:
        return [*cells, ABSENT, ABSENT, ABSENT]

    fastest = max(peers, key=lambda name: max(speed[name]))
    ratio = max(speed["shore"]) / max(speed[fastest])
    return [*cells, f"{ratio:.2f}x {fastest}", *at_least(ratio, race.target)]


def drop_in_row(drop_in: DropIn, runner: Runner) -> list[str]:
    shore, *stock = (speeds(runner.samples[job]) for job in drop_in.jobs())
    cells = [speed_cell(speed) for speed in (shore, *stock)]
    if not shore or not all(stock):
        return [*cells, ABSENT, ABSENT, ABSENT]

    fastest, layout = max(zip(map(max, stock), SET_LAYOUTS, strict=True))
    ratio = max(shore) / fastest
    return [*cells, f"{ratio:.2f}x {layout}", *at_least(ratio, drop_in.target)]


def interruption_row(interruption: Interruption, runner: Runner) -> list[str]:
    shore, stock = runner.outcomes[interruption.cause]
    cells = [f"{shore[outcome]} / {stock[outcome]}" for outcome in OUTCOMES]
    return [*cells, *verdict("all intact", set(shore) == {"intact"})]


def pair_row(pair: Writers | Stream | Backend | Profiling | Ranks, runner: Runner) -> list[str]:
    first, second = (speeds(runner.samples[job]) for job in pair.jobs())
    ratio = max(second) / max(first)
    return [speed_cell(first), speed_cell(second), f"{ratio:.2f}x", *at_least(ratio, pair.target)]


def choice_row(choice: Choice, runner: Runner) -> list[str]:
    speed = {name: speeds(runner.choices[name, choice.size]) for name in ("auto", *CHOICES)}
    fastest = max(CHOICES, key=lambda name: max(speed[name]))
    ratio = max(speed["auto"]) / max(speed[fastest])
    return [*map(speed_cell, speed.values()), f"{ratio:.2f}x {fastest}", *at_least(ratio, choice.target)]


def switch_row(switch: Switch, runner: Runner) -> list[str]:
    worst = max(runner.switches)
    return [f"{worst} ({median(runner.switches):.0f})", *verdict(f"{switch.target} or fewer", worst <= switch.target)]


def memory_row(memory: Memory, runner: Runner) -> list[str]:
    return memory_cells([max(sample.memory for sample in runner.samples[job]) for job in memory.jobs()], memory.target)


def crowd_row(crowd: Crowd, runner: Runner) -> list[str]:
    return memory_cells([max(runner.server_memory[job]) for job in crowd.jobs()], crowd.target)


def opening_row(opening: Opening, runner: Runner) -> list[str]:
    few, many = ([sample.seconds * 1e3 for sample in runner.openings[count]] for count in (opening.few, opening.many))
    return time_cells(few, many, opening.target, 2)


def round_trip_row(trip: RoundTrip, runner: Runner) -> list[str]:
    bare, shore = ([trip.size / speed for speed in speeds(runner.samples[job])] for job in trip.jobs())
    return time_cells(bare, shore, trip.target, 1)


def redirected_row(redirected: Redirected, runner: Runner) -> list[str]:
    direct, remote = ([sample.seconds * 1e3 for sample in runner.samples[job]] for job in redirected.jobs())
    return time_cells(direct, remote, redirected.target, 0)


def lookups_row(lookups: Lookups, runner: Runner) -> list[str]:
    times = [[seconds * 1e6 for seconds, _ in runner.lookups[lookups.daemons, call]] for call in LOOKUP_CALLS]
    times += [[seconds * 1e6 for seconds in each] for each in zip(*runner.messages[lookups.daemons], strict=True)]
    rounds = max(rounds for _, rounds in runner.lookups[lookups.daemons, "cold"])
    cells = [
        *(best_and_median(each, min, 0) for each in times),
        f"{runner.cluster_memory[lookups.daemons] / MEBIBYTE:.1f}",
    ]
    return [*cells, f"{rounds:.2f}", *verdict(f"{lookups.target} or fewer", rounds <= lookups.target)]


def locations_row(locations: Locations, runner: Runner) -> list[str]:
    memory, kept = runner.locations
    return [
        f"{kept:.2%}",
        f"{memory / 1e6:.1f}",
        *verdict(f"under {locations.target}", memory < locations.target * 1e6),
    ]


def import_row(workload: Import, runner: Runner) -> list[str]:
    copy, synced, shore = (runner.files.seconds[workload.kind, name] for name in ("copy", "synced", "shore"))
    ratio, memory = min(shore) / min(copy), runner.files.memory[workload.kind] / MEBIBYTE
    met = ratio <= workload.target and memory < workload.memory
    cells = [*(best_and_median(each, min, 2) for each in (copy, synced, shore)), f"{ratio:.2f}x", f"{memory:.0f}"]
    return [*cells, *verdict(f"{workload.target}x or less, under {workload.memory}", met)]


def engines_row(engines: Engines, runner: Runner) -> list[str]:
    seconds = {engine: runner.files.seconds["xarray", engine] for engine in ENGINES}
    fastest = min(ENGINES[1:], key=lambda engine: min(seconds[engine]))
    ratio = min(seconds[fastest]) / min(seconds["shore"])
    cells = [best_and_median(each, min, 2) for each in seconds.values()]
    return [*cells, f"{ratio:.2f}x {fastest}", *at_least(ratio, engines.target)]


def lossless_row(lossless: Lossless, runner: Runner) -> list[str]:
    speed = {name: runner.figures[lossless.call, name, lossless.action] for name in COMPRESSORS}
    packing = {name: runner.figures[lossless.call, name, "ratio"][0] for name in COMPRESSORS}
    fastest = max(COMPRESSORS[1:], key=lambda name: max(speed[name]))
    ratio = max(speed["shore"]) / max(speed[fastest])

    cells = [*map(speed_cell, speed.values()), " / ".join(f"{each:.3f}" for each in packing.values())]
    met = ratio >= lossless.target and packing["shore"] >= packing[fastest]
    return [*cells, f"{ratio:.2f}x {fastest}", *verdict(f"{lossless.target}x, no larger", met)]


def lossy_row(lossy: Lossy, runner: Runner) -> list[str]:
    return [*(f"{runner.figures[lossy.call, codec, 'ratio'][0]:.2f}" for codec in ("zstd", "isabela")), ABSENT, ABSENT]


def gains_row(
    call: str, contenders: tuple[str, ...], targets: dict[tuple[str, ...], float | None], runner: Runner
) -> list[str]:
    """Each target is for SHORE against the fastest of some contenders."""
    times = {name: runner.figures[call, name, "ms"] for name in contenders}
    gains = {names: min(min(times[name]) for name in names) / min(times["shore"]) for names in targets}

    cells = [*(best_and_median(each, min, 1) for each in times.values()), *(f"{gain:.2f}x" for gain in gains.values())]
    met = all(gains[names] >= target for names, target in targets.items() if target)
    return [*cells, *verdict(", ".join(f"{target}x" for target in targets.values() if target), met)]


def where_row(where: Where, runner: Runner) -> list[str]:
    return gains_row(
        where.call, SELECTORS, {("read",): None, ("numpy",): where.target, ("taql",): where.taql_target}, runner
    )


def split_row(split: Split, runner: Runner) -> list[str]:
    return gains_row(split.call, SPLITTERS, {SPLITTERS[1:3]: split.target, SPLITTERS[3:]: split.tiled_target}, runner)


def datacube_row(cube: Datacube, runner: Runner) -> list[str]:
    times = {name: runner.figures[cube.call, name, "ms"] for name in ANALYSTS}
    ratio = min(times["numpy"] + times["cdo"]) / min(times["shore"])
    speedup = min(times["one thread"]) / min(times["shore"])
    memory = max(runner.figures[cube.call, "shore", "MiB"])

    cells = [*(best_and_median(each, min, 0) for each in times.values()), f"{ratio:.2f}x", f"{speedup:.2f}x"]
    met = ratio >= cube.target and speedup >= cube.threads_target and memory < cube.memory
    return [*cells, f"{memory:.0f}", *verdict(f"{cube.target}x, {cube.threads_target}x, under {cube.memory}", met)]


def stencil_row(stencil: Stencil, runner: Runner) -> list[str]:
    shore, *by_hand = (runner.figures[stencil.call, name, "MB/s"] for name in LOOPS)
    ratio = max(shore) / max(map(max, by_hand))
    memory = max(runner.figures[stencil.call, "shore", "MiB"])

    cells = [*map(speed_cell, (shore, *by_hand)), f"{ratio:.2f}x", f"{memory:.0f}"]
    met = ratio >= stencil.target and memory < stencil.memory
    return [*cells, *verdict(f"{stencil.target}x, under {stencil.memory}", met)]


def join_row(join: Join, runner: Runner) -> list[str]:
    aligned, unaligned = (runner.figures[join.call, name, "ms"] for name in ALIGNMENTS)
    moved = " / ".join(f"{max(runner.figures[join.call, name, 'moved MiB']):.1f}" for name in ALIGNMENTS)
    ratio = min(unaligned) / min(aligned)

    cells = [best_and_median(each, min, 0) for each in (aligned, unaligned)]
    return [*cells, moved, f"{ratio:.2f}x", *at_least(ratio, join.target)]


def growth_row(growth: Growth, runner: Runner) -> list[str]:
    tenth, whole = runner.growths[growth.job, growth.phase]
    ratios = (whole.processor / tenth.processor, whole.memory / tenth.memory)

    cells = [f"{each.seconds:.2f} / {each.processor:.2f} / {each.memory / MEBIBYTE:.0f}" for each in (tenth, whole)]
    met = max(ratios) <= growth.target
    return [*cells, *(f"{ratio:.1f}x" for ratio in ratios), *verdict(f"{growth.target}x or less", met)]


def soak_row(soak: Soak, runner: Runner) -> list[str]:
    values = runner.figures["soak", soak.subject, soak.quantity]
    thirds = [values[third * len(values) // 3 : (third + 1) * len(values) // 3] for third in range(3)]
    growth = mean(thirds[2]) - mean(thirds[1])

    cells = [f"{mean(third):.0f} ({max(third):.0f})" for third in thirds]
    return [*cells, f"{growth:+.1f}", *verdict(f"{soak.target} or less", growth <= soak.target)]


def heading_and_row(workload: Workload, runner: Runner) -> tuple[tuple[str, ...], list[str]]:  # noqa: C901 - a table
    match workload:
        case Race():
            return ("MB/s, best (median)", *RACERS, "to the fastest peer"), race_row(workload, runner)
        case Writers():
            counts = (f"{count} writing" for count in workload.counts)
            return ("MB/s, best (median)", *counts, "ratio"), pair_row(workload, runner)
        case Memory():
            return ("MiB, worst", "put", "get"), memory_row(workload, runner)
        case Opening():
            counts = (f"{count:,} extents" for count in (workload.few, workload.many))
            return ("ms, best (median)", *counts, "ratio"), opening_row(workload, runner)
        case Stream() | Backend():
            other = "zeromq" if isinstance(workload, Stream) else "directly"
            return ("MB/s, best (median)", other, "shore", "ratio"), pair_row(workload, runner)
        case Profiling():
            return ("MB/s, best (median)", "without", "with", "ratio"), pair_row(workload, runner)
        case Choice():
            return ("MB/s, best (median)", "auto", *CHOICES, "to the fastest"), choice_row(workload, runner)
        case Switch():
            return ("worst (median)", "puts"), switch_row(workload, runner)
        case RoundTrip():
            return ("µs, best (median)", "zeromq", "shore", "ratio"), round_trip_row(workload, runner)
        case Crowd():
            return ("MiB of the daemon, worst", "ipc", "tcp"), crowd_row(workload, runner)
        case DropIn():
            return ("MB/s, best (median)", "shore", *SET_LAYOUTS, "to the fastest"), drop_in_row(workload, runner)
        case Redirected():
            return ("ms, best (median)", "at the owner", "at a peer", "ratio"), redirected_row(workload, runner)
        case Ranks():
            return ("MB/s, best (median)", "parallel hdf5", "shore", "ratio"), pair_row(workload, runner)
        case Lookups():
            return ("µs, best (median)", *LOOKUP_CALLS, "ask", "answer", "MiB", "rounds"), lookups_row(workload, runner)
        case Locations():
            return ("a million", "kept", "MB"), locations_row(workload, runner)
        case Import():
            return ("s, best (median)", "copy", "copy and sync", "shore", "ratio", "MiB"), import_row(workload, runner)
        case Engines():
            return ("s, best (median)", *ENGINES, "to the faster"), engines_row(workload, runner)
        case Lossless():
            return ("MB/s, best (median)", *COMPRESSORS, "compression", "to the faster"), lossless_row(workload, runner)
        case Lossy():
            return ("compression", "zstd", "isabela at 0.1%"), lossy_row(workload, runner)
        case Where():
            return ("ms, best (median)", *SELECTORS, "to read", "to numpy", "to taql"), where_row(workload, runner)
        case Split():
            return ("ms, best (median)", *SPLITTERS, "to default", "to tiled"), split_row(workload, runner)
        case Datacube():
            gains = ("to the faster", "to one thread")
            return ("ms, best (median)", *ANALYSTS, *gains, "MiB"), datacube_row(workload, runner)
        case Stencil():
            return ("MB/s, best (median)", *LOOPS, "to the faster", "MiB"), stencil_row(workload, runner)
        case Join():
            return ("ms, best (median)", *ALIGNMENTS, "MiB moved", "ratio"), join_row(workload, runner)
        case Interruption():
            return ("rounds, shore / stock", *OUTCOMES), interruption_row(workload, runner)
        case Growth():
            return ("s / processor s / MiB", "a tenth", "all", "time", "memory"), growth_row(workload, runner)
        case Soak():
            return ("mean (most)", "first third", "middle", "last", "growth"), soak_row(workload, runner)


def report(workloads: dict[str, Workload], runner: Runner) -> list[Table]:
    tables: dict[tuple[str, ...], Table] = {}
    for name, workload in workloads.items():
        heading, row = heading_and_row(workload, runner)
        tables.setdefault(heading, [[*heading, "target", "result"]]).append([name, *row])
    return list(tables.values())
