"""Each kind of package is installed outside the checkout, and does the main job from there."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from test_install import PROGRAM

pytestmark = pytest.mark.heavy

REPOSITORY = Path(__file__).resolve().parent.parent
PREFIX_IS_OWN = """
import shore, sys, xarray
assert xarray.open_dataset("store", engine="shore", group="object")["column"].values.tolist() == [3, 1, 4]
assert shore.open("store")["observation"]["DATA"][:2].shape[0] == 2
loaded = {line.split(None, 5)[-1] for line in open("/proc/self/maps") if "libshore" in line or "/shore/plugins" in line}
assert all(path.startswith(sys.argv[1]) for path in {shore.__file__, *loaded}), loaded
"""


def run(*command, cwd=None, **variables):
    """Nothing in the environment leads to the installation that the other tests use."""
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "SHORE_PREFIX")}
    environment |= {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"} | {
        name: str(value) for name, value in variables.items()
    }
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_it_works(prefix, python, directory, **variables):
    for action in ["write", "verify"]:
        run(prefix / "libexec/shore/visibilities", action, "store", cwd=directory)
    run(prefix / "bin/shore", "--url=store", "plot", "observation", "DATA", "data.png", "--rows=100", cwd=directory)

    (directory / "program.c").write_text(PROGRAM)
    flags = run("pkg-config", "--cflags", "--libs", "shore", PKG_CONFIG_PATH=prefix / "lib/pkgconfig", **variables)
    run("cc", "program.c", *shlex.split(flags), cwd=directory)
    run("./a.out", cwd=directory, **variables)
    run(python, "-c", PREFIX_IS_OWN, prefix, cwd=directory, **variables)


def assert_pip_installs(directory, *arguments):
    prefix = directory / "environment"
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", prefix)
    pip = [prefix / "bin/python", "-m", "pip", "--disable-pip-version-check"]
    run(*pip, "install", "--no-index", "--no-cache-dir", *arguments, cwd=directory)
    assert_it_works(prefix, prefix / "bin/python", directory)

    run(*pip, "uninstall", "--yes", "shore", cwd=directory)
    assert [path for path in prefix.rglob("*shore*") if path.is_file()] == []


def test_debian_packages_and_the_wheel(build_dir, tmp_path):
    # Beside the build of the tests, a compiler cache has all the objects.
    run(REPOSITORY / "scripts/package", tmp_path, SHORE_BUILD_ROOT=build_dir.parent)
    [base], optional = tmp_path.glob("shore_*.deb"), list(tmp_path.glob("shore-*.deb"))
    assert {"casacore", "ceph", "mongodb", "mpi", "opencl"} <= {re.split("[-_]", path.name)[1] for path in optional}
    assert not re.search("casa|rados|mongo|mpi|opencl", run("dpkg-deb", "--field", base, "Depends"))
    run("apt-get", "install", "--simulate", "--no-install-recommends", base, *optional)

    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={root}", "--log=/dev/null", "--force-not-root,depends,script-chrootless"]
    run(*dpkg, "--install", base)
    variables = {"PKG_CONFIG_SYSROOT_DIR": root, "LD_LIBRARY_PATH": root / "usr/lib"}
    assert_it_works(root / "usr", sys.executable, root, PYTHONPATH=root / "usr/lib/python3/dist-packages", **variables)

    run(*dpkg, "--install", *optional)
    run(root / "usr/bin/shore", "--url=store", "run", "--", "taql", "create table t [A I4] limit 2", cwd=root)
    run(*dpkg, "--purge", "shore", *(path.name.partition("_")[0] for path in optional))
    assert not (root / "usr").exists()

    assert_pip_installs(tmp_path, *tmp_path.glob("*.whl"))


def test_pip_builds_from_git(tmp_path):
    clone = tmp_path / "clone"
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY).split("\0"):
        if (REPOSITORY / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(REPOSITORY / name, clone / name)
    for command in ["init", "add .", "commit -m all"]:
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *command.split(), cwd=clone)

    strict = ["--config-settings=meson=-Dwerror=true"] * (os.environ.get("CI") == "true")
    assert_pip_installs(tmp_path, "--no-build-isolation", *strict, f"git+file://{clone}")
