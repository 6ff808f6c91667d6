"""Writes tables as Markdown, and keeps docs/benchmarks.md and its chart up to date."""

import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"
TABLE = re.compile(r"^\|.*\| result +\|\n(?:\|.*\n)+", re.MULTILINE)

Table = list[list[str]]  # the heading, and then a row for each workload, which starts with its name


def markdown(rows: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def parse(text: str) -> Table:
    heading, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return [heading, *rows]


def published_tables() -> list[Table]:
    return list(map(parse, TABLE.findall(PAGE.read_text())))


def publish(tables: list[Table]) -> None:
    """Replaces the rows of these workloads. What the page says of them is left to its editor."""
    fresh = {row[0]: row for table in tables for row in table[1:]}

    def renew(match: re.Match[str]) -> str:
        return markdown([fresh.pop(row[0], row) for row in parse(match[0])]) + "\n"

    PAGE.write_text(TABLE.sub(renew, PAGE.read_text()))
    subprocess.run([sys.executable, Path(__file__).with_name("chart.py")], check=True)
    if fresh:
        sys.exit(f"bench/run: {PAGE} has no row for {', '.join(fresh)}")
