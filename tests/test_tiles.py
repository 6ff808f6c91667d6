"""Tiles and levels change what is read, and never what is returned."""

import random

import numpy as np
import pytest

import shore
from arrays import assert_same, sample
from steps import bytes_read, compress, stored, tile
from stores import segments

pytestmark = pytest.mark.one_kind

CUBE = sample((128, 128, 128), "float32")


def levels(count=3):
    return {"op": "levels", "count": count}


def test_a_split_a_plane_or_a_box_reads_little_more_than_it_returns(store):
    visibilities = sample((1024, 512, 2), "complex64")
    store.put("o", "DATA", visibilities, on_put=[tile(256, 16, None)])
    assert_same(store.get("o", "DATA", slice=np.s_[32:48]), visibilities[:, 32:48])
    assert bytes_read() == visibilities.nbytes / 32

    store.put("o", "C", CUBE, on_put=[tile(16, 16, 16)])
    for row, rows, cut, tiles in [
        (70, 1, (), 64),
        (0, 128, np.s_[70:71], 64),
        (0, 128, np.s_[:, 70:71], 64),
        (32, 32, np.s_[16:48, 64:96], 8),
    ]:
        assert_same(
            store.get("o", "C", row, rows, slice=cut), CUBE[row : row + rows][(slice(None), *np.index_exp[cut])]
        )
        assert bytes_read() <= 2 * tiles * 16**3 * 4


def test_tiles_that_follow_each_other_on_disk_are_neighbours(store_path):
    side = 16
    numbers = np.arange(1, 4**3 + 1, dtype="int32").reshape(4, 4, 4)
    with shore.open(store_path) as store:
        store.put("o", "C", np.kron(numbers, np.ones((side,) * 3, "int32")), process=[tile(side, side, side)])

    content = np.fromfile(segments(store_path)[0], "int32", 2 * 64 * side**3)
    start = np.flatnonzero(np.convolve(np.diff(content) == 0, np.ones(64), "valid") * (content[64:] > 0) == 64)[0]
    order = content[start + side**3 // 2 :: side**3][:64]
    assert sorted(order) == list(numbers.flat)
    places = np.transpose(np.unravel_index(order - 1, numbers.shape))
    assert (abs(np.diff(places, axis=0)).sum(axis=1) == 1).all()


def test_a_copy_tiles_anew(store):
    store.put("o", "C", CUBE, on_put=[tile(1, None, None)])
    store.copy("o", "p", "C", on_put=[tile(128, None, 1)])

    assert_same(store.get("p", "C", slice=np.s_[:, 9:10]), CUBE[:, :, 9:10])
    assert bytes_read() == CUBE.nbytes / 128
    assert_same(store.get("p", "C"), CUBE)


def test_rows_that_came_singly_are_tiled_by_compaction(store):
    cells = sample((128, 1024, 2), "complex64")
    store.put("o", "C", cells[:0], on_put=[tile(128, 16, None)])
    for row in range(len(cells)):
        store.put("o", "C", cells[row : row + 1])
    store.gc()

    # Untiled it would be a sixteenth. Tiles are whole unless a round in the background came between the puts.
    assert_same(store.get("o", "C", slice=np.s_[16:32]), cells[:, 16:32])
    assert cells.nbytes / 64 <= bytes_read() < cells.nbytes / 32


@pytest.mark.parametrize("steps", [[levels()], [levels(), tile(32, 32, 32), compress()]], ids=["alone", "with more"])
def test_each_level_reads_an_eighth_of_the_next(store, steps):
    store.put("o", "C", CUBE, process=steps)
    assert stored(store) == CUBE.nbytes

    for level in range(4):
        step = np.s_[:: 2**level]
        assert_same(store.get("o", "C", level=level), CUBE[step, step, step])
        assert bytes_read() == CUBE.nbytes / 8**level
    store.copy("o", "p", "C", level=2)
    assert_same(store.get("p", "C"), CUBE[::4, ::4, ::4])


@pytest.mark.parametrize("steps", [[compress()], [tile(16, None, None)]], ids=str)
def test_an_extent_may_show_twice(store, steps):
    cells = CUBE[:32] > 0
    store.put("o", "C", cells, process=steps)
    store.copy("o", "o", "C", "C", rows=32, to_row=32)

    assert_same(store.get("o", "C"), np.concatenate([cells, cells]))


def random_region(chance, shape):
    bounds = [sorted(chance.sample(range(length + 1), 2)) for length in shape]
    return [slice(*pair, chance.choice([1, 1, 2, 3]) if axis else 1) for axis, pair in enumerate(bounds)]


@pytest.mark.parametrize("seed", range(6))
def test_random_puts_and_gets_agree_with_numpy_whatever_the_steps(store, seed):
    chance = random.Random(seed)
    shape = [(90, 37, 21), (5000,), (40, 9, 8, 7)][seed % 3]
    datatype = chance.choice(["int16", "float64", "complex64"])
    model = np.zeros(shape, datatype)

    def random_steps():
        offered = [
            compress(chance.choice(["zstd", "lz4"])),
            tile(*(chance.randint(1, n) for n in shape)),
            levels(chance.randint(1, 3)),
        ]
        return chance.sample(offered, chance.randint(0, 3))

    store.put("o", "C", model[:1], on_put=random_steps())
    for turn in range(25):
        rows, *cut = region = random_region(chance, shape)
        if turn % 2:
            cut, region = [], [rows]
        model[*region] = np.random.default_rng(turn).integers(9, size=model[*region].shape)
        store.put("o", "C", model[*region], rows.start, slice=tuple(cut), process=random_steps())
        if turn % 6 == 3:
            row, to_row = chance.sample(range(len(model) - len(model[rows]) + 2), 2)
            count = min(len(model[rows]), len(model) - max(row, to_row))
            store.put("o", "C", model[row : row + count], row, process=random_steps())
            store.copy("o", "o", "C", "C", row, count, to_row)
            model[to_row : to_row + count] = model[row : row + count].copy()
        if turn % 9 == 8:
            store.gc()

        level = chance.choice([0, 0, 1, 2, 4])
        rows, *cut = region = random_region(chance, shape)
        kept = [[i for i in range(n)[part] if i % 2**level == 0] for n, part in zip(shape, region, strict=True)]
        found = store.get("o", "C", rows.start, rows.stop - rows.start, slice=tuple(cut), level=level, fill=0)
        assert_same(found, model[np.ix_(*kept)])
    assert store.check()["damaged"] == []
