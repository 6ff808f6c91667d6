"""The manual pages and the completion for bash, as they are installed."""

import os
import re
import subprocess

import pytest

pytestmark = [pytest.mark.embedded, pytest.mark.heavy]

COMPLETE = """
source /usr/share/bash-completion/bash_completion
source "$1"
COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2)) COMP_LINE=${*:2}
COMP_POINT=${#COMP_LINE}
_shore "$2"
printf '%s\n' "${COMPREPLY[@]}"
"""


def test_each_command_has_a_page_and_man_shows_every_option(prefix, run_shore):
    commands = re.findall(r"^  ([a-z]+)  ", run_shore("--help").stdout, re.MULTILINE)
    pages = {path.stem for path in (prefix / "share/man/man1").iterdir()}
    assert pages == {"shore", "shored", *(f"shore-{command}" for command in commands)}

    for command in [["shore"], ["shored"], ["shore", "import"]]:
        man = ["man", "--warnings", "--no-hyphenation", "-M", prefix / "share/man", "-".join(command)]
        page = subprocess.run(man, capture_output=True, text=True, check=True)
        usage = subprocess.check_output([prefix / "bin" / command[0], *command[1:], "--help"], text=True)
        assert page.stderr == ""
        assert set(re.findall(r"--[a-z-]+", usage)) == set(re.findall(r"--[a-z-]+", page.stdout))


def test_completion_offers_commands_options_objects_and_columns(prefix, store, url, tmp_path):
    store.put("obs/ANTENNA", "NAME", ["a"])
    store.put("obs", "DATA", [1], attributes={"columns": ["Decoy"]})
    store.put("obs", "Do $(touch x)", [1])

    def offered(*words):
        command = [
            "bash",
            "-c",
            COMPLETE,
            "bash",
            prefix / "share/bash-completion/completions/shore",
            prefix / "bin/shore",
        ]
        environment = os.environ | {"SHORE_URL": str(tmp_path / "absent")}
        return subprocess.check_output([*command, *words], text=True, cwd=tmp_path, env=environment).splitlines()

    assert offered("p") == ["put", "plot", "publish", "profile", "peers"]
    assert offered("import", "--a") == ["--append", "--along"]
    assert offered("apply", "--recipe", "su") == ["subset_statistics", "summer_days"]
    assert offered("snapshot", "d") == ["drop"]
    assert offered("--url", url, "ls", "o") == ["obs"]
    assert offered("export", f"--url={url}", "obs/") == ["obs/ANTENNA"]
    assert offered("get", "--url", url, "--rows", "2", "obs", "D") == ["DATA", r"Do\ \$\(touch\ x\)"]
    assert offered("ls", "") == [""]
    assert [path.name for path in tmp_path.iterdir()] == ["store"]
