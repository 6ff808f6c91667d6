"""Runs the chosen workloads, with the contenders interleaved, and prints the results as Markdown."""

import argparse
import contextlib
import fnmatch
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path

import page
import real_data
from backends import Backends
from report import report
from runner import Runner
from workloads import (
    CHOICES,
    CONTENDERS,
    WORKLOADS,
    Backend,
    Choice,
    DropIn,
    Engines,
    Growth,
    Import,
    Interruption,
    Locations,
    Lookups,
    Lossless,
    Lossy,
    MeasurementSet,
    Opening,
    Processing,
    Race,
    Soak,
    Switch,
    Workload,
)

DEFAULT_RUNS = 7
DEFAULT_WARM_MB = 2800


def names_among(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = []
        for pattern in text.split(","):
            if not (matches := fnmatch.filter(known, pattern)):
                raise argparse.ArgumentTypeError(f"'{pattern}' is not one of {', '.join(known)}")
            names += matches
        return names

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    for name, known in (("workloads", WORKLOADS), ("contenders", CONTENDERS)):
        summary = f"some of {', '.join(known)}; * matches any text"
        parser.add_argument(f"-{name[0]}", f"--{name}", type=names_among(known), metavar="NAME,...", help=summary)
    parser.add_argument("-r", "--runs", type=int, default=DEFAULT_RUNS, help="of each contender (%(default)s)")
    parser.add_argument("-d", "--directory", type=Path, required=True, help="on the file system to measure (build/)")
    parser.add_argument("--warm", type=int, default=DEFAULT_WARM_MB, metavar="MB", help="before each run (%(default)s)")
    purpose = parser.add_mutually_exclusive_group()
    purpose.add_argument("--trial", action="store_true", help="run everything once and small, to see that it works")
    purpose.add_argument("--publish", action="store_true", help="put the figures in docs/benchmarks.md and its chart")
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)

    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if not arguments.directory.is_dir():
        parser.error(f"{arguments.directory} is not a directory")

    built = [name for name in CONTENDERS if (arguments.programs / name).exists()]
    if not os.environ.get("SHORE_MONGOD"):
        built = [name for name in built if name not in ("mongodb", "gridfs")]
    arguments.contenders = arguments.contenders or built
    if missing := set(arguments.contenders) - set(built):
        parser.error(f"{', '.join(missing)} could not be built, or has no server")
    return arguments


def choose_workloads(names: list[str] | None, contenders: list[str]) -> dict[str, Workload]:
    """Only a race or a drop-in means anything without all of its contenders."""

    def lack(workload: Workload) -> str:
        if isinstance(workload, Lossless | Lossy) and not real_data.is_present():
            return f"{real_data.DIRECTORY} (set SHORE_TEST_DATA)"
        needed = {"shore", *(job.contender for job in workload.jobs())}
        if isinstance(workload, Choice | Switch):
            needed |= set(CHOICES) & set(CONTENDERS)
        return "" if isinstance(workload, Race | DropIn) else ", ".join(sorted(needed - set(contenders)))

    chosen = {}
    for name in names or WORKLOADS:
        if lacking := lack(WORKLOADS[name]):
            print(f"== {name} is left out, for lack of {lacking}", file=sys.stderr)
        else:
            chosen[name] = WORKLOADS[name]
    return chosen


def group_by_kind(workloads: dict[str, Workload]) -> list[dict[str, Workload]]:
    """A group has all its runs before the next begins. So what is compared runs close together, and no other
    workload's servers and kept files take the cores, the page cache or the disk."""
    groups: dict[object, dict[str, Workload]] = defaultdict(dict)
    for name, workload in workloads.items():
        groups[workload.plugin if isinstance(workload, Backend) else type(workload)][name] = workload
    return list(groups.values())


def run_alone(runner: Runner, workload: Workload) -> None:
    match workload:
        case Opening():
            runner.run_opening(workload.few)
            runner.run_opening(workload.many)
        case Switch():
            runner.run_switch()
        case Lookups():
            runner.run_lookups(workload.daemons)
        case Locations():
            runner.run_locations(workload.count)
        case Import():
            runner.files.run_import(workload.kind)
        case Engines():
            runner.files.run_engines()


def run_round(runner: Runner, workloads: Collection[Workload], contenders: list[str]) -> None:
    """Runs each job once. Workloads that need the same table of the same contender share its put."""
    jobs = [job for workload in workloads for job in workload.jobs() if job.contender in contenders]
    for contender, table in dict.fromkeys((job.contender, job.table) for job in jobs):
        actions = {job.action for job in jobs if (job.contender, job.table) == (contender, table)}
        if isinstance(table, MeasurementSet):
            runner.run_set(contender, table, actions)
        else:
            runner.run_table(contender, table, "get" in actions)

    for workload in workloads:
        run_alone(runner, workload)
    if any(isinstance(workload, Choice) for workload in workloads):
        runner.run_mix()
    if calls := dict.fromkeys(workload.call for workload in workloads if isinstance(workload, Processing)):
        runner.run_processing(calls)


def run_once(runner: Runner, workloads: Collection[Workload]) -> None:
    """Runs those that are long enough by themselves."""
    for cause in [workload.cause for workload in workloads if isinstance(workload, Interruption)]:
        runner.run_interruptions(cause)
    for job, count in {workload.job: workload.count for workload in workloads if isinstance(workload, Growth)}.items():
        runner.run_growth(job, count)
    for seconds in {workload.seconds for workload in workloads if isinstance(workload, Soak)}:
        runner.run_soak(seconds)


def run_group(workloads: dict[str, Workload], arguments: argparse.Namespace) -> list[page.Table]:
    """Leaves no server and no file behind."""
    runs = 1 if arguments.trial else arguments.runs
    name = next(iter(workloads))
    long = [workload for workload in workloads.values() if isinstance(workload, Interruption | Growth | Soak)]

    with contextlib.ExitStack() as cleanup:
        directory = Path(
            cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bench-data-", dir=arguments.directory))
        )
        runner = Runner(
            arguments.programs, directory, Backends(directory, cleanup), arguments.warm * 10**6, arguments.trial
        )
        for run in range(runs if len(long) < len(workloads) else 0):
            print(f"== {name} and its group: run {run + 1} of {runs}", file=sys.stderr)
            run_round(runner, workloads.values(), arguments.contenders)
        if long:
            print(f"== {name} and its group: those that run once", file=sys.stderr)
            run_once(runner, long)
    return report(workloads, runner)


def main() -> None:
    arguments = parse_arguments()
    workloads = choose_workloads(arguments.workloads, arguments.contenders)
    if not workloads:
        sys.exit("bench/run: none of these workloads can run")

    if arguments.trial:
        run_group(workloads, arguments)
        print("Every contender read back what it put.")
        return

    for group in group_by_kind(workloads):
        tables = run_group(group, arguments)
        for table in tables:
            print(page.markdown(table), end="\n\n", flush=True)
        if arguments.publish:
            page.publish(tables)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"bench/run: {' '.join(error.cmd)} ended with status {error.returncode}")
