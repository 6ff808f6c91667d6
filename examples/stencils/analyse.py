"""Stores a made-up plasma simulation, has the store analyse it, and checks each result against NumPy.

usage: analyse.py [--opencl]
"""

import sys
from typing import Any

import numpy as np

import shore

MESH = (32, 48, 64)
DOMAINS = (2, 3, 4)
SPACING = 0.25
PARTICLES = 200_000

chance = np.random.default_rng(1)


def stencil(function: str, inputs: dict[str, Any] | None = None, **keys: Any) -> dict[str, Any]:
    return {"op": "stencil", "function": function, "with": inputs or {}, **keys}


def check(title: str, found: Any, expected: Any) -> None:
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
    print(f"{title}: agrees with NumPy")


def average(store: shore.Store, on_device: bool) -> None:
    density = chance.random(MESH, "float32")
    store.put("fields", "DENSITY", density, 0)
    around = [np.roll(density, shift, axis) for shift in (-1, 1) for axis in (1, 2)]
    expected = np.mean([density, *around], axis=0)

    for function in ("five_point", "five_point_numpy"):
        check(function, store.get("fields", "DENSITY", process=[stencil(function, boundary="wrap")]), expected)
    if on_device:
        store.put("held", "DENSITY", density, 0, backend="gpu")
        step = stencil("five_point", boundary="wrap", device=0)
        check("five_point on the device", store.get("held", "DENSITY", process=[step]), expected)
        store.delete("held")


def currents(store: shore.Store) -> None:
    electrons, ions = chance.standard_normal((2, 3, *MESH), "float32")
    for number, axis in enumerate("XYZ"):
        store.put("fields", f"JE{axis}", electrons[number], 0)
        store.put("fields", f"JI{axis}", ions[number], 0)

    total = {axis: stencil("total_current", {"ions": f"JI{axis}"}) for axis in "XYZ"}
    check("total current", store.get("fields", "JEX", process=[total["X"]]), (electrons + ions)[0])

    # The three components are made as they are needed, and never stored.
    others = {axis.lower(): {"column": f"JE{axis}", "process": [total[axis]]} for axis in "YZ"}
    steps = [total["X"], stencil("mean_square", others), {"op": "compute", "expression": "sqrt(value)"}]
    expected = np.sqrt(((electrons + ions) ** 2).sum(axis=0).mean(dtype="float64"))
    check("RMS current", store.get("fields", "JEX", process=steps), [expected])


def positions(store: shore.Store) -> None:
    """The particles are placed first, and then described as VPIC would."""
    counts = np.floor_divide(MESH, DOMAINS)
    corners = np.indices(DOMAINS).reshape(3, -1).T * counts * SPACING
    domain = np.sort(chance.integers(len(corners), size=PARTICLES))
    within = chance.uniform(0.001, counts - 0.001, (PARTICLES, 3))
    expected = corners[domain] + within * SPACING

    cell = np.ravel_multi_index(tuple(within.astype(int).T + 1), tuple(counts + 2), order="F")
    store.put("particles", "CELL", cell.astype("int32"), 0)
    store.put("particles", "DOMAIN", domain.astype("int32"), 0)
    store.put("mesh", "counts", np.broadcast_to(counts, corners.shape).astype("int32"), 0)
    store.put("mesh", "sizes", np.full(corners.shape, SPACING), 0)
    store.put("mesh", "corners", corners, 0)

    tables = {name: {"doid": "mesh", "column": name} for name in ("counts", "sizes", "corners")}
    for number, axis in enumerate("XYZ"):
        store.put("particles", f"D{axis}", (within[:, number] % 1 * 2 - 1).astype("float32"), 0)
        inputs = {"cell": "CELL", "domain": "DOMAIN"}
        step = stencil("global_position", inputs, preload=tables, parameters={"axis": number})
        store.copy("particles", "particles", f"D{axis}", axis, process=[step], overwrite=True)
    check("global positions", np.stack([store.get("particles", axis) for axis in "XYZ"], axis=1), expected)


def interpolation(store: shore.Store) -> None:
    field = chance.standard_normal(np.add(MESH, 1), "float32")
    store.put("fields", "EX", field, 0)
    (i, j, k), (_, up, far) = np.divmod([store.get("particles", axis) / SPACING for axis in "XYZ"], 1)
    expected = sum(
        field[i.astype(int), j.astype(int) + dj, k.astype(int) + dk] * (1 - abs(up - dj)) * (1 - abs(far - dk))
        for dj, dk in np.ndindex(2, 2)
    )

    preload = {"field": {"doid": "fields", "column": "EX"}}
    step = stencil("field_at_particle", {"y": "Y", "z": "Z"}, preload=preload, parameters={"spacing": SPACING})
    check("field at the particles", store.get("particles", "X", process=[step]), expected)


if __name__ == "__main__":
    with shore.open("my-store", config="config.json") as opened:
        average(opened, "--opencl" in sys.argv)
        currents(opened)
        positions(opened)
        interpolation(opened)
