"""Which store a URL opens, and what is refused as one."""

import os
import re
from pathlib import Path

import pytest

import shore
from arrays import MIB, assert_same, sample
from workers import in_children, in_new_interpreter

pytestmark = pytest.mark.one_kind


def test_with_no_url_the_environment_names_the_store(store, url, monkeypatch):
    monkeypatch.setenv("SHORE_URL", url)
    with shore.open() as named:
        named.put("table", "A", [1])

    assert store.get("table", "A").tolist() == [1]


def test_with_no_url_at_all_the_store_is_in_the_users_data_directory():
    with shore.open() as default:
        default.put("table", "A", [1])

    with shore.open(Path(os.environ["XDG_DATA_HOME"]) / "shore") as explicit:
        assert explicit.get("table", "A").tolist() == [1]


def test_a_store_opened_by_a_relative_path_survives_a_change_of_directory(tmp_path, monkeypatch):
    cells = sample((2, MIB))
    monkeypatch.chdir(tmp_path)
    with shore.open("new/星 ?#%20/store") as store:
        monkeypatch.chdir(tmp_path / "new")
        store.put("table", "A", cells)

    (tmp_path / "new").rename(tmp_path / "renamed")
    with shore.open(tmp_path / "renamed/星 ?#%20/store") as store:
        assert_same(store.get("table", "A"), cells)


def test_a_file_is_not_taken_for_a_store(tmp_path):
    file = tmp_path / "notes.txt"
    file.write_text("precious")

    with pytest.raises(shore.Error, match=r"notes\.txt"):
        shore.open(file)

    assert file.read_text() == "precious"


@pytest.mark.parametrize("name", ["lock", "shared"])
def test_a_new_store_does_not_take_over_a_file_that_was_there(tmp_path, name):
    (tmp_path / name).write_text("precious")

    for _ in range(2):
        with pytest.raises(shore.ExistsError, match=re.escape(str(tmp_path / name))):
            shore.open(tmp_path)
    assert (tmp_path / name).read_text() == "precious"


def test_processes_that_create_one_store_at_once_do_not_take_each_others_files_for_the_users(tmp_path):
    def create_all(number):
        for name in range(10):
            with shore.open(tmp_path / str(name)) as store:
                store.put("table", "A", [number], number)

    in_children(6, create_all)
    for name in range(10):
        with shore.open(tmp_path / str(name)) as store:
            assert store.get("table", "A").tolist() == list(range(6))


def print_refusal(store_path):
    with pytest.raises(shore.Error) as refusal:
        shore.open(store_path)
    print(refusal.value)


def test_a_store_that_cannot_be_written_says_how_to_read_it(store_path):
    shore.open(store_path).close()
    mount = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    read_only = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, store_path]

    message = in_new_interpreter(print_refusal, str(store_path), launcher=read_only).stdout
    assert re.search("shored.*copy.*Read-only file system", message), message


@pytest.mark.parametrize("bad", ["", "a\0b", 7])
def test_a_url_that_is_not_one_is_refused(bad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    with pytest.raises(shore.InvalidError):
        shore.open(bad)

    assert list(tmp_path.iterdir()) == []
