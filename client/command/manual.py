"""Writes the manual pages from the programs' own help, so that the two cannot differ.

usage: manual.py DIRECTORY SHORE SHORED
"""

import re
import subprocess
import sys
from pathlib import Path

ENVIRONMENT = {
    "SHORE_URL": "the store, unless one is named",
    "SHORE_CONFIG": "a configuration file",
    "SHORE_KEY": "for a daemon over TCP: the client's key file",
    "SHORE_SERVER_KEY": "and the daemon's public key, or its file",
    "SHORE_PLUGIN_PATH": "directories with further plugins",
    "SHORE_RECIPE_PATH": "directories with further recipes",
}


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def escaped(text: str) -> str:
    text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text.replace("\\", r"\e").replace("-", r"\-"))
    return r"\&" + text if text.startswith((".", "'")) else text


def entries(lines: list[str]) -> list[tuple[str, str]]:
    """Of a list in the help, in which two or more spaces part a term from its meaning."""
    pairs = (re.split(r"\s{2,}", entry.strip(), maxsplit=1) for entry in re.split(r"\n(?=  \S)", "\n".join(lines)))
    return [(pair[0], "".join(pair[1:])) for pair in pairs]


def section(title: str, pairs: list[tuple[str, str]]) -> list[str]:
    return [f".SH {title.upper()}", *(f".TP\n.B {escaped(term)}\n{escaped(meaning)}" for term, meaning in pairs)]


def page(name: str, summary: str, text: str, version: str, related: list[str]) -> str:
    usage, *paragraphs = text.strip().split("\n\n")
    lines = [f'.TH {name.upper()} 1 "" "{version}"', ".SH NAME", rf"{escaped(name)} \- {escaped(summary)}"]
    lines += [".SH SYNOPSIS", escaped(usage.partition(": ")[2]), ".SH DESCRIPTION"]
    for paragraph in paragraphs:
        first, *rest = paragraph.splitlines()
        if re.fullmatch(r"(Options|Commands).*:", first):
            lines += section(first.rstrip(":"), entries(rest))
        elif first.startswith("  --"):
            lines += section("options", entries([first, *rest]))
        else:
            lines += [".PP"] * (not lines[-1].startswith(".SH")) + [escaped(line) for line in [first, *rest]]

    if name == "shore":
        lines += section("environment", list(ENVIRONMENT.items()))
    lines += [".SH SEE ALSO", ",\n".join(rf"\fB{escaped(other)}\fR(1)" for other in related), ".PP"]
    return "\n".join([*lines, r"The full manual is installed in \fIshare/doc/shore\fR.", ""])


def main(directory: Path, shore: str, shored: str) -> None:
    version, overview = output_of(shore, "--version").strip(), output_of(shore, "--help")
    commands = dict(entries(overview.partition("Commands:\n")[2].partition("\n\n")[0].splitlines()))

    everything = ["shored", *(f"shore-{command}" for command in commands)]
    pages = {
        "shore": ("store and fetch scientific arrays", overview, everything),
        "shored": ("serve a SHORE store", output_of(shored, "--help"), ["shore", "shore-daemon"]),
    }
    for command, summary in commands.items():
        pages[f"shore-{command}"] = (summary, output_of(shore, command, "--help"), ["shore"])

    directory.mkdir(exist_ok=True)
    for name, (summary, text, related) in pages.items():
        (directory / f"{name}.1").write_text(page(name, summary, text, version, related))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
