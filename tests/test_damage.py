"""Damage to a store's files is an error that says where, never wrong data, and spoils nothing else."""

import contextlib
import mmap
import os
import re
import shutil

import numpy as np
import pytest

import shore
from arrays import KIB, assert_same, sample

BLOCK = 32 * KIB
ROWS = 24  # few enough for each put to be one extent
CELLS = sample((ROWS, BLOCK), "uint8")
OTHER = sample((ROWS, BLOCK), "uint8", seed=1)


@pytest.fixture
def written(store_path):
    """A closed store in which each row is one block. The puts are durable, so that nothing excuses their loss."""
    with shore.open(store_path, ack="durable") as store:
        store.put("obs", "OTHER", OTHER)
        store.put("obs", "DATA", CELLS)
    return store_path


def locate(store_path, content):
    """The segment and the offset at which these bytes are stored."""
    for segment in store_path.glob("native/*.seg"):
        with segment.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as stored:
            if (offset := stored.find(bytes(content))) >= 0:
                return segment, offset
    raise AssertionError("no segment holds these bytes")


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(content))


def flip(store_path, cell, position=0):
    segment, offset = locate(store_path, cell)
    overwrite(segment, offset + position, [cell[position] ^ 0x10])


def flip_first_byte(store_path):
    flip(store_path, CELLS[17])
    return {17}


def flip_last_byte(store_path):
    flip(store_path, CELLS[-1], BLOCK - 1)
    return {ROWS - 1}


def zero_block(store_path):
    overwrite(*locate(store_path, CELLS[17]), bytes(BLOCK))
    return {17}


def swap_blocks(store_path):
    first, second = locate(store_path, CELLS[17]), locate(store_path, CELLS[21])
    overwrite(*first, CELLS[21])
    overwrite(*second, CELLS[17])
    return {17, 21}


def truncate(store_path):
    segment, offset = locate(store_path, CELLS[17])
    os.truncate(segment, offset + 100)
    return set(range(17, ROWS))


def damaged_rows(report, doid="obs", column="DATA", snapshot=None):
    hits = [
        hit for hit in report["damaged"] if (hit["doid"], hit["column"], hit["snapshot"]) == (doid, column, snapshot)
    ]
    return {row for hit in hits for row in range(hit["row"], hit["row"] + hit["rows"])}


def unreadable_rows(store, column, expected, **options):
    """Reads in order, so that read-ahead meets the damage too."""
    unreadable = set()
    for row in range(len(expected)):
        try:
            assert_same(store.get("obs", column, row, 1, **options), expected[row : row + 1])
        except shore.DamagedError:
            unreadable.add(row)
    return unreadable


each_damage = pytest.mark.parametrize("damage", [flip_first_byte, flip_last_byte, zero_block, swap_blocks, truncate])


def test_check_reads_everything_and_finds_a_sound_store_sound(written):
    with shore.open(written) as store:
        report = store.check()

    assert (report["damaged"], report["checked_extents"]) == ([], 2)
    assert report["checked_bytes"] >= CELLS.nbytes + OTHER.nbytes


@each_damage
def test_only_the_damaged_rows_are_errors_and_check_lists_them(written, damage):
    rows = damage(written)

    with shore.open(written) as store:
        assert unreadable_rows(store, "DATA", CELLS) == damaged_rows(store.check()) == rows
        assert_same(store.get("obs", "OTHER"), OTHER)


@each_damage
@pytest.mark.parametrize("options", [{}, {"fill": 0}, {"slice": [[5, 6]]}])
def test_the_error_names_object_column_and_rows(written, damage, options):
    rows = damage(written)

    with shore.open(written) as store, pytest.raises(shore.DamagedError, match="obs/DATA") as caught:
        store.get("obs", "DATA", **options)

    assert re.search(rf"rows? {min(rows)}\b", str(caught.value))


@each_damage
def test_gc_does_not_launder_damage_and_a_put_repairs_it(written, damage):
    rows = damage(written)

    with shore.open(written) as store:
        for row in range(16):
            store.put("obs", "DATA", CELLS[row : row + 1], row)
        store.gc()
        assert unreadable_rows(store, "DATA", CELLS) == rows

        for row in rows:
            store.put("obs", "DATA", CELLS[row : row + 1], row)
        store.gc()
        assert_same(store.get("obs", "DATA"), CELLS)
        assert store.check()["damaged"] == []


def test_extents_swapped_whole_are_both_damaged(written):
    (segment, first), (_, second) = locate(written, OTHER[0]), locate(written, CELLS[0])
    stored = segment.read_bytes()
    length = second - first
    overwrite(segment, first, stored[second : second + length].ljust(length, b"\0") + stored[first:second])

    with shore.open(written) as store:
        assert unreadable_rows(store, "DATA", CELLS) == unreadable_rows(store, "OTHER", OTHER) == set(range(ROWS))


def test_a_missing_segment_spoils_only_its_own_cells(written):
    segment, _ = locate(written, CELLS[0])
    segment.unlink()

    with shore.open(written) as store:
        store.put("obs", "NEW", OTHER)
        assert unreadable_rows(store, "DATA", CELLS) == damaged_rows(store.check()) == set(range(ROWS))
        assert_same(store.get("obs", "NEW"), OTHER)


def test_damage_is_an_error_in_a_put_that_was_only_committed_and_never_uncovers_older_cells(store, store_path):
    store.put("obs", "DATA", OTHER)
    store.put("obs", "DATA", CELLS, 0)
    assert_same(store.get("obs", "DATA"), CELLS)
    flip(store_path, CELLS[17])

    assert unreadable_rows(store, "DATA", CELLS) == {17}
    store.close()
    with shore.open(store_path) as reopened:
        assert unreadable_rows(reopened, "DATA", CELLS) == {17}


def test_check_names_each_copy_and_snapshot_that_shares_the_damage(written):
    with shore.open(written) as store:
        store.copy("obs", "copy", "DATA", row=10, to_row=100)
        store.snapshot("old", "obs")
        store.put("obs", "DATA", OTHER, 0)
        flip(written, CELLS[17])
        report = store.check()

    assert (damaged_rows(report), damaged_rows(report, "copy"), damaged_rows(report, snapshot="old")) == (
        set(),
        {107},
        {17},
    )
    assert all(hit["error"] for hit in report["damaged"])


def test_damaged_text_is_an_error(store, store_path):
    texts = [f"row {row} " * 4000 for row in range(20)]
    store.put("obs", "TEXT", texts)
    flip(store_path, texts[10].encode(), 9)

    assert {10} <= unreadable_rows(store, "TEXT", np.array(texts, object)) <= {9, 10, 11}
    assert 10 in damaged_rows(store.check(), column="TEXT")


def test_the_command_line_check_fails_on_damage(written, run_shore):
    run_shore("check")
    flip_first_byte(written)
    result = run_shore("check", check=False)

    assert result.returncode == 1
    assert "DATA" in result.stdout + result.stderr


def read_everything(store_path):
    with shore.open(store_path) as store:
        contents = [store.query("obs"), *(store.get("obs", column).tobytes() for column in ("DATA", "OTHER", "SMALL"))]
        return contents, store.check()["damaged"]


def test_a_flipped_bit_in_any_page_of_the_catalogue_is_found_and_never_believed(written, tmp_path):
    with shore.open(written) as store:
        store.put("obs", "SMALL", np.arange(10), attributes={"note": "x" * 10000})
    expected, _ = read_everything(written)
    pristine = shutil.copytree(written, tmp_path / "pristine")
    catalogue = (pristine / "catalog.db").read_bytes()
    page_size, free_pages = int.from_bytes(catalogue[16:18]), int.from_bytes(catalogue[36:40])

    unnoticed = 0
    for offset in range(page_size - 40, len(catalogue), page_size):
        shutil.rmtree(written)
        shutil.copytree(pristine, written)
        overwrite(written / "catalog.db", offset, [catalogue[offset] ^ 1])
        with contextlib.suppress(shore.DamagedError):
            contents, damaged = read_everything(written)
            assert contents == expected
            unnoticed += not damaged

    assert unnoticed <= free_pages


@pytest.mark.parametrize("kept", [0, 50, 8 * KIB])
def test_a_truncated_catalogue_is_an_error_and_no_cells_are_collected(written, kept):
    os.truncate(written / "catalog.db", kept)

    with pytest.raises(shore.DamagedError, match="catalog"), shore.open(written) as store:
        store.gc()

    assert locate(written, CELLS[0])
