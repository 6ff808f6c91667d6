"""Prints the compilation database for scripts/tidy.

usage: tidy_commands.py COMPILE_COMMANDS UNIT_NAME

It adds a command for each source of a unity build, and for the file UNIT_NAME in each directory of C++ sources.
"""

import json
import re
import shlex
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent


def sources_of(file: Path) -> list[Path]:
    if not re.fullmatch(r"unit\d+", file.stem):
        return [file.resolve()]
    return [SOURCE / name for name in re.findall(r'#include "(.*)"', file.read_text())]


def command_for(source: Path, model: dict[str, str]) -> dict[str, str]:
    """Meson names the source last."""
    flags = shlex.split(model["command"])[:-1]
    return model | {"file": str(source), "command": shlex.join([*flags, str(source)])}


def main(database: str, unit_name: str) -> None:
    commands = []
    units = {}
    for entry in json.loads(Path(database).read_text()):
        for source in sources_of(Path(entry["directory"], entry["file"])):
            commands.append(command_for(source, entry))
            if source.suffix == ".cpp":
                units[source.parent] = command_for(source.with_name(unit_name), entry)
    json.dump([*commands, *units.values()], sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
