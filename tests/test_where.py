"""`where` chooses the rows that NumPy chooses, and reads no more than it must."""

import random

import numpy as np
import pytest

import shore
from arrays import assert_same
from steps import INDEX, bytes_read, compress, stored, tile

pytestmark = pytest.mark.one_kind

ROWS = 40_000
FUNCTIONS = {
    name: getattr(np, name) for name in ("abs", "floor", "ceil", "sqrt", "isnan", "isinf", "isfinite", "isin")
} | {"min": np.minimum, "max": np.maximum}


def table():
    chance = np.random.default_rng(5)
    real = chance.normal(0, 50, ROWS)
    real[chance.choice(ROWS, 300)] = np.resize([np.nan, np.inf, -np.inf, 0.0, -0.0], 300)
    return {
        "TIME": np.arange(ROWS) // 7,
        "A": chance.integers(-60, 60, ROWS, "int32"),
        "B": chance.integers(0, 200, ROWS, "uint8"),
        "X": real,
        "Y": np.linspace(-100, 100, ROWS).round(1),
        "FLAG": chance.random(ROWS) < 0.3,
    }


def whole(chance, depth):
    if depth == 0 or chance.random() < 0.3:
        return chance.choice(["TIME", "A", "B"])
    one, other = whole(chance, depth - 1), whole(chance, depth - 1)
    return chance.choice(
        [
            f"({one} {chance.choice('+-*&|^')} {other})",
            f"({one} {chance.choice(['+', '*', '//', '%'])} {chance.choice([3, -7, 11])})",
            f"{chance.choice(['min', 'max'])}({one}, {other})",
            f"{chance.choice(['abs', '-'])}({one})",
        ]
    )


def real(chance, depth):
    if depth == 0 or chance.random() < 0.3:
        return chance.choice(["X", "Y"])
    one, other = real(chance, depth - 1), chance.choice([real, whole])(chance, depth - 1)
    return chance.choice(
        [
            f"({one} {chance.choice('+-*/')} {other})",
            f"{chance.choice(['min', 'max'])}({one}, {other})",
            f"{chance.choice(['abs', 'floor', 'ceil', 'sqrt', '-'])}({one})",
        ]
    )


def condition(chance, depth):
    """As SHORE takes it, and as NumPy does."""
    if depth > 0 and chance.random() < 0.7:
        (one, one_array), (other, other_array) = condition(chance, depth - 1), condition(chance, depth - 1)
        word, sign = chance.choice([("and", "&"), ("&&", "&"), ("or", "|"), ("||", "|"), ("^", "^")])
        negation = chance.choice(["", "", "not ", "!"])
        return f"{negation}(({one}) {word} ({other}))", f"{negation and '~'}(({one_array}) {sign} ({other_array}))"

    value = chance.choice([real, whole])(chance, chance.choice([0, 0, 2]))
    bound = chance.choice([chance.randint(-70, 70), chance.randint(0, 6000), round(chance.uniform(-99, 99), 1)])
    relation = chance.choice(["<", "<=", "==", "!=", ">=", ">"])
    members = chance.sample(range(-20, 200), chance.choice([1, 3, 40]))
    alike = [f"{value} {relation} {bound}", f"{bound} {relation} {value}", f"{value} {relation} {whole(chance, 1)}"]
    return chance.choice(
        [
            *[(text, text) for text in [*alike, "FLAG", f"{chance.choice(['isnan', 'isinf', 'isfinite'])}(X)"]],
            *[(text, text) for text in [f"({value} > {bound}) {sign} ({value} < {bound - 9})" for sign in "^|"]],
            (f"{value} in {members}", f"isin({value}, {members})"),
            (f"{value} not in {members}", f"~isin({value}, {members})"),
            (f"{bound} < {value} <= {bound + 30}", f"({bound} < {value}) & ({value} <= {bound + 30})"),
        ]
    )


def rows_of(ranges):
    return [row for first, count in ranges for row in range(first, first + count)]


@pytest.mark.parametrize("steps", [[], [INDEX], [INDEX, compress(), tile(5000)]], ids=["plain", "indexed", "encoded"])
def test_random_expressions_choose_what_numpy_chooses_as_the_table_changes(store, steps):
    chance = random.Random(len(steps))
    columns = table()
    for name, cells in columns.items():
        store.put("o", name, cells, on_put=steps)

    for turn in range(160):
        if turn % 16 == 15:
            name, row, rows = chance.choice(list(columns)), chance.randrange(ROWS // 2), chance.choice([1, 300, 15_000])
            columns[name][row : row + rows] = columns[name][-rows:].copy()
            store.put("o", name, columns[name][row : row + rows], row)
        if turn % 50 == 49:
            store.gc()

        where, formula = condition(chance, 2)
        widened = {name: cells.astype("int64") if name in "AB" else cells for name, cells in columns.items()}
        with np.errstate(all="ignore"):
            expected = np.flatnonzero(eval(formula, FUNCTIONS | widened))
        first = chance.choice([0, chance.randrange(ROWS)])
        found = store.get("o", "TIME", first, where=where, row_numbers=True)
        assert np.array_equal(found, expected[expected >= first]), where
        if turn % 10 == 0:
            assert_same(store.get("o", "X", where=where), columns["X"][expected])
            assert rows_of(store.query("o", where=where)["ranges"]) == expected.tolist()


@pytest.mark.parametrize("steps", [[], [INDEX]], ids=["plain", "indexed"])
def test_64_bit_integers_are_exact(store, steps):
    columns = {
        "I": np.resize(np.array([-(2**63), -1, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1], "int64"), 12_000),
        "U": np.resize(np.array([0, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 2, 2**64 - 1], "uint64"), 12_000),
    }
    for name, cells in columns.items():
        store.put("o", name, cells, process=steps)

    for where in [
        *(f"I == {2**53 + 1}", f"I > {2**53}", f"I - 1 == {2**53}", f"I in [{2**63 - 1}, {-(2**63)}]"),
        f"I < {-(2**63) - 1}",
        *(f"U == {2**64 - 1}", f"U >= {2**63}", "U > -1", "I < U", "I == U", "U % 2 == 1", f"U in [{2**64 - 2}, 0]"),
    ]:
        expected = [row for row in range(6) if eval(where, {name: int(cells[row]) for name, cells in columns.items()})]
        assert store.get("o", "I", 0, 6, where=where, row_numbers=True).tolist() == expected, where
        assert store.query("o", where=where, ranges=False)["count"] == 2000 * len(expected), where


def test_strings_elements_complex_numbers_and_functions(store):
    chance = np.random.default_rng(2)
    names = np.array(["3C48", "Cyg A", "naïve", ""], object)[chance.integers(4, size=500)]
    uvw, weight = chance.normal(0, 9, (500, 3)), chance.random(500, "float32").round(1)
    gain = uvw[:, 0] + 1j * uvw[:, 1]
    for name, cells in {"source name": names, "UVW": uvw, "W": weight, "G": gain}.items():
        store.put("o", name, cells)

    for where, mask in {
        "`source name` == 'Cyg A'": names == "Cyg A",
        '`source name` in ["naïve", ""]': (names == "naïve") | (names == ""),
        "hypot(UVW[0], UVW[1]) < 9 and UVW[-1] ** 2 > 4": (abs(gain) < 9) & (uvw[:, 2] ** 2 > 4),
        "abs(G) > 7 and imag(G) < real(G) or angle(G) > 3": (abs(gain) > 7) & (gain.imag < gain.real)
        | (np.angle(gain) > 3),
        "W == 0.3": weight == np.float32(0.3),
        "sin(UVW[0]) * exp(W) > log10(abs(UVW[2]))": np.sin(uvw[:, 0]) * np.exp(weight) > np.log10(abs(uvw[:, 2])),
    }.items():
        assert 0 < mask.sum() < 500
        assert_same(store.get("o", "UVW", where=where, slice=np.s_[1:]), uvw[mask, 1:])
        assert_same(store.get("o", "source name", where=where), names[mask])


def test_statistics_and_indices_spare_reading(store):
    count = 2**20
    scattered = np.random.default_rng(0).integers(100, size=count, dtype="int32")
    store.put("o", "TIME", np.arange(count, dtype="float64"))
    store.put("o", "PLAIN", scattered)
    store.put("o", "INDEXED", scattered, on_put=[INDEX])

    for _ in ("as put", "after a move"):
        assert store.query("o", where="5e5 <= TIME < 5.01e5")["ranges"] == [[500_000, 1000]]
        assert 0 < bytes_read() <= 2**17
        assert store.query("o", where="PLAIN == 7", ranges=False)["count"] == (scattered == 7).sum()
        assert bytes_read() == scattered.nbytes
        assert store.query("o", where="INDEXED == 7", ranges=False)["count"] == (scattered == 7).sum()
        assert 0 < bytes_read() < scattered.nbytes / 20
        store.move("o", "o", backend="memory")


@pytest.mark.parametrize("steps", [[tile(256, 16)], [tile(), compress()], [compress("lz4")]], ids=str)
def test_chosen_rows_cost_little_more_than_their_tiles(store, steps):
    cells = np.random.default_rng(0).random((2048, 1024, 2), "float32")
    store.put("o", "C", cells, process=steps)
    store.put("o", "N", np.arange(2048))

    for where, rows, share in [
        ("N < 1024", np.s_[:1024], 0.5),
        ("N % 2 == 0", np.s_[::2], 1),
        ("N % 50 == 0", np.s_[::50], 1),
    ]:
        assert_same(store.get("o", "C", where=where), cells[rows])
        assert bytes_read() < 1.5 * share * stored(store), where


@pytest.mark.catalog
def test_a_copy_takes_the_chosen_rows(store):
    columns = table()
    for name, cells in columns.items():
        store.put("o", name, cells, attributes={"of": name})
    store.put("o", "short", np.arange(100))
    store.put("o/sub", "A", [1, 2, 3])
    mask = columns["A"] > 50

    store.copy("o", "p", where="A > 50")
    for name, cells in columns.items():
        assert_same(store.get("p", name), cells[mask])
        assert store.query("p", name)["attributes"] == {"of": name}
    assert_same(store.get("p", "short"), np.flatnonzero(mask[:100]))
    assert store.get("p/sub", "A").tolist() == [1, 2, 3]

    store.copy("o", "p", "X", row=100, rows=900, to_row=None, where="A > 50")
    assert_same(store.get("p", "X", mask.sum()), columns["X"][100:1000][mask[100:1000]])
    store.copy("o", "none", where="A > 99")
    assert store.get("none", "X").shape == (0,)


def test_rows_that_lack_an_operand_are_not_chosen(store):
    store.put("o", "A", [1, 2], 0)
    store.put("o", "A", [3], 2**40)
    store.put("o", "B", [7], 0)

    assert store.query("o", where="A != 2")["ranges"] == [[0, 1], [2**40, 1]]
    assert store.get("o", "B", 0, 2, where="A > 0", fill=-1).tolist() == [7, -1]
    with pytest.raises(shore.UnwrittenError):
        store.get("o", "B", 0, 2, where="A > 0")


def test_an_error_points_at_its_position(store):
    store.put("o", "A", [1, 2])
    store.put("o", "S", ["x", "y"])

    for where, position in {
        "A > > 1": 5,
        "A = 1": 3,
        "(A > 1": 7,
        "A > 1 and": 10,
        "A in [1, 2": 11,
        "S == 'x": 6,
        "S == 'é' and nope > 1": 14,
        "A > 1 or frob(A)": 10,
        "S + 1 > 2": 3,
    }.items():
        with pytest.raises(shore.Error, match=f"character {position} "):
            store.query("o", where=where)
    for where in ("", "A + 1", 5):
        with pytest.raises(shore.InvalidError, match="where"):
            store.get("o", "A", where=where)
