"""Runs the checks that every backend must pass, in a scratch store, and leaves no cells behind."""

import argparse
import json
import sys
import tempfile
import traceback
from pathlib import Path

import shore

from ._checks import CHECKS, Check
from ._subject import Subject


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m shore.conformance", description=__doc__)
    parser.add_argument("settings", help='a plugin\'s name, or a backend\'s entry such as {"plugin": "rados"}')
    parser.add_argument("--plugin-path", type=Path, metavar="DIR", help="where the plugin is, unless it is installed")
    parser.add_argument("--only", choices=[check.__name__ for check in CHECKS], metavar="CHECK", help="run one check")
    arguments = parser.parse_args()

    text = arguments.settings.strip()
    try:
        arguments.settings = json.loads(text) if text.startswith("{") else {"plugin": text}
    except json.JSONDecodeError as error:
        parser.error(f"the settings are not JSON: {error}")
    return arguments


def _passes(check: Check, subject: Subject) -> bool:
    try:
        with subject.open() as store:
            try:
                check(subject, store)
                subject.require_sound(store)
            finally:
                subject.empty(store)  # What a failed check leaves would fail the next ones too.
    except (AssertionError, shore.Error):
        print(f"FAILED {check.__name__}\n{traceback.format_exc()}", flush=True)
        return False
    print(f"ok     {check.__name__}", flush=True)
    return True


def _main() -> int:
    arguments = _parse_arguments()
    chosen = [check for check in CHECKS if arguments.only in (None, check.__name__)]

    with tempfile.TemporaryDirectory(prefix="shore-conformance-") as directory:
        try:
            subject = Subject.create(Path(directory) / "store", arguments.settings, arguments.plugin_path)
        except shore.Error as error:
            print(f"the backend cannot be used: {error}", file=sys.stderr)
            return 1
        results = [_passes(check, subject) for check in chosen]

    print(f"{sum(results)} passed, {results.count(False)} failed")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(_main())
