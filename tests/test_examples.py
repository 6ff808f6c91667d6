"""The examples, built against the installation and run by the commands in their READMEs."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import shore
from workers import DEADLINE_SECONDS, in_thread

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"

SLICES, FFTS, SAMPLES, ANTENNAS = 48, 64, 256, 4
DELAYS = [3, -7, 12]


class Example:
    """A copy of an example's directory, in which the first commands of its README have been run."""

    def __init__(self, prefix, name, directory):
        self.directory = Path(shutil.copytree(EXAMPLES / name, directory / name))
        self.variables = {
            "PATH": os.pathsep.join([str(prefix / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
            "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"),
            "LD_LIBRARY_PATH": str(prefix / "lib"),
        }
        build, self.usage = re.findall(r"```sh\n(.*?)```", (self.directory / "README.md").read_text(), re.DOTALL)
        self.run(build, XDG_DATA_HOME=str(directory), SHORE_URL="", SHORE_CONFIG="")

    @contextlib.contextmanager
    def start(self, script, **variables):
        environment = os.environ | self.variables | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = ["bash", "-ec", script]
        with subprocess.Popen(command, cwd=self.directory, env=environment, process_group=0, **pipes) as shell:
            try:
                yield shell
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)

    def run(self, script, **variables):
        with self.start(script, **variables) as shell:
            output, errors = shell.communicate(timeout=DEADLINE_SECONDS)
        assert shell.returncode == 0, errors
        return output


@pytest.fixture(scope="module")
def correlator(prefix, tmp_path_factory):
    return Example(prefix, "correlator", tmp_path_factory.mktemp("example"))


@pytest.fixture(scope="module")
def stage(prefix, tmp_path_factory):
    return Example(prefix, "stage", tmp_path_factory.mktemp("example"))


def assert_delays(lines, slices):
    assert [line.partition(":")[0] for line in lines] == [f"slice {number}" for number in slices]
    delays = np.array([line.split()[3:] for line in lines], float)
    np.testing.assert_allclose(delays, [DELAYS] * len(slices), atol=1)


def test_the_correlator_agrees_with_numpy(correlator, url):
    assert_delays(correlator.run(correlator.usage, SHORE_URL=url).splitlines(), range(SLICES))

    voltages = np.fromfile(correlator.directory / "voltages.dat", np.int8).reshape(SLICES, FFTS, SAMPLES, ANTENNAS)
    spectra = np.fft.rfft(voltages, axis=2)[:, :, :-1]
    first, second = np.triu_indices(ANTENNAS)
    expected = (spectra[..., first] * spectra[..., second].conj()).mean(axis=1).swapaxes(1, 2)
    with shore.open(url) as store:
        np.testing.assert_allclose(store.get("correlation", "VISIBILITIES"), expected, rtol=1e-4)


def test_the_follower_keeps_up_with_slices_that_come_out_of_order(correlator, url):
    with correlator.start(f"./follow {SLICES}", SHORE_URL=url) as follower:
        for parts, slices in [([3, 2, 0], range(1)), ([1], range(1, SLICES))]:
            for part in parts:
                correlator.run(f"./correlate voltages.dat {part} 4", SHORE_URL=url)
            lines = [in_thread(follower.stdout.readline).result(DEADLINE_SECONDS) for _ in slices]
            assert_delays(lines, slices)
        assert follower.wait(DEADLINE_SECONDS) == 0


def test_the_workflows_in_the_manual_load(stage):
    manual = (EXAMPLES.parent / "docs/workflows.md").read_text()
    a_list, a_graph, configuration = re.findall(r"```json\n(.*?)```", manual, re.DOTALL)
    for name, text in {"list": a_list, "graph": a_graph, "manual": configuration}.items():
        (stage.directory / f"{name}.json").write_text(text)

    output = stage.run("SHORE_PLUGIN_PATH=. shore --config manual.json workflow check list.json graph.json")
    assert output.split() == ["ok", "list.json", "loads", "ok", "graph.json", "loads"]


def test_a_stage_built_outside_the_tree_runs_in_the_daemon(stage):
    output = stage.run(stage.usage)

    put, delete = (json.loads(line) for line in output.splitlines()[-2:])
    assert put == {"client": "owner", "operation": "put", "doid": "obs", "column": "TIME", "row": 0, "rows": 2}
    assert delete.items() >= {"client": "owner", "operation": "delete", "doid": "obs"}.items()


def test_a_backend_built_outside_the_tree_conforms_and_holds_cells(prefix, tmp_path):
    backend = Example(prefix, "backend", tmp_path)

    assert re.search(r'"mine": 16\b', backend.run(backend.usage))
    assert len(list((backend.directory / "my-store/mine").iterdir())) == 1


def test_a_processor_built_outside_the_tree_runs_on_puts_and_gets(prefix, tmp_path):
    processor = Example(prefix, "processor", tmp_path)
    given = np.array([-3.5, 0.25, -1, 7.5])

    printed = [float(line.split()[1]) for line in processor.run(processor.usage).splitlines()]
    assert printed == given.clip(0, 5).tolist()
    with shore.open(processor.directory / "my-store") as store:
        assert store.get("obs", "POWER").tolist() == given.clip(0).tolist()


@pytest.mark.heavy
def test_the_stencils_agree_with_numpy_also_on_a_device(prefix, tmp_path, backend_settings):
    backend_settings("opencl")
    stencils = Example(prefix, "stencils", tmp_path)

    checked = re.findall(r"(.*): agrees with NumPy", stencils.run(stencils.usage))
    assert checked[:3] == ["five_point", "five_point_numpy", "five_point on the device"]
    assert checked[3:] == ["total current", "RMS current", "global positions", "field at the particles"]
