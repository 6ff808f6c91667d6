"""Turns the samples into Markdown tables, with each workload's ratio and whether it met its target."""

from collections.abc import Callable
from statistics import median

from runner import Runner, Sample
from workloads import CONTENDERS, PEERS, Memory, Opening, Race, Workload, Writers

ABSENT = "-"
MEBIBYTE = 1 << 20


def speeds(samples: list[Sample]) -> list[float]:
    return [sample.size / sample.seconds / 1e6 for sample in samples]


def best_and_median(values: list[float], best: Callable[[list[float]], float], digits: int) -> str:
    return f"{best(values):,.{digits}f} ({median(values):,.{digits}f})" if values else ABSENT


def speed_cell(values: list[float]) -> str:
    return best_and_median(values, max, 0 if min(values, default=0) >= 100 else 1)


def verdict(target: str, met: bool) -> list[str]:
    return [target, "met" if met else "**missed**"]


def race_row(race: Race, runner: Runner) -> list[str]:
    speed = {job.contender: speeds(runner.samples[job]) for job in race.jobs()}
    cells = [speed_cell(speed[name]) for name in CONTENDERS]
    peers = [name for name in PEERS if speed[name]]
    if not peers or not speed["shore"]:
        return [*cells, ABSENT, ABSENT, ABSENT]

    fastest = max(peers, key=lambda name: max(speed[name]))
    ratio = max(speed["shore"]) / max(speed[fastest])
    outcome = verdict(f"{race.target}x or more", ratio >= race.target) if race.target else [ABSENT, ABSENT]
    return [*cells, f"{ratio:.2f}x {fastest}", *outcome]


def writers_row(writers: Writers, runner: Runner) -> list[str]:
    one, several = (speeds(runner.samples[job]) for job in writers.jobs())
    ratio = max(several) / max(one)
    outcome = verdict(f"{writers.target}x or more", ratio >= writers.target)
    return [speed_cell(one), speed_cell(several), f"{ratio:.2f}x", *outcome]


def memory_row(memory: Memory, runner: Runner) -> list[str]:
    peaks = [max(sample.memory for sample in runner.samples[job]) / MEBIBYTE for job in memory.jobs()]
    return [*(f"{peak:.1f}" for peak in peaks), *verdict(f"under {memory.target}", max(peaks) < memory.target)]


def opening_row(opening: Opening, runner: Runner) -> list[str]:
    few, many = ([sample.seconds * 1e3 for sample in runner.openings[count]] for count in (opening.few, opening.many))
    ratio = min(many) / min(few)
    outcome = verdict(f"{opening.target}x or less", ratio <= opening.target)
    return [best_and_median(few, min, 2), best_and_median(many, min, 2), f"{ratio:.2f}x", *outcome]


def heading_and_row(workload: Workload, runner: Runner) -> tuple[tuple[str, ...], list[str]]:
    match workload:
        case Race():
            return ("MB/s, best (median)", *CONTENDERS, "to the fastest peer"), race_row(workload, runner)
        case Writers():
            counts = (f"{job.table.writers} writing" for job in workload.jobs())
            return ("MB/s, best (median)", *counts, "ratio"), writers_row(workload, runner)
        case Memory():
            return ("MiB, worst", "put", "get"), memory_row(workload, runner)
        case Opening():
            counts = (f"{count:,} extents" for count in (workload.few, workload.many))
            return ("ms, best (median)", *counts, "ratio"), opening_row(workload, runner)


def markdown(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def report(workloads: dict[str, Workload], runner: Runner) -> str:
    tables: dict[tuple[str, ...], list[list[str]]] = {}
    for name, workload in workloads.items():
        heading, row = heading_and_row(workload, runner)
        tables.setdefault(heading, [[*heading, "target", "result"]]).append([name, *row])
    return "\n\n".join(map(markdown, tables.values()))
