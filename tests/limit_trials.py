"""Jobs that can be given any size, for tests/test_limits.py. Each checks its result, unless it is refused.

A job keeps what it needs beforehand in the object `in`, so any other object is the work of the call on trial.
"""

import contextlib
import json
import math
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import zmq

import shore
import wire
from arrays import MIB, assert_same, sample
from daemons import Daemon
from shore import stare
from steps import bytes_read, compute, reduce, subset, tile
from stores import PUT, add_workflow
from workers import DEADLINE_SECONDS

TEN = np.arange(10)
TASK = {"type": "task", "id": 1}
QUERY = {"operation": "query"}


class RefusedError(Exception):
    """What a program, or a reply on the wire, gives as its reason."""


@dataclass
class Site:
    """Where a job runs."""

    store: shore.Store
    urls: list  # the store's, and then its peers'
    directory: Path
    prefix: Path
    launcher: list  # puts a program under the caps

    def run(self, *arguments):
        self.run_program("shore", "--url", self.urls[0], *arguments)

    def run_program(self, name, *arguments):
        """A warning counts as a refusal."""
        command = [*self.launcher, self.prefix / "bin" / name, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False)
        assert result.returncode in (0, 1, 2), result
        if result.stderr:
            raise RefusedError(result.stderr)

    def reopen(self, size=0, **settings):
        """Another handle, with a file of these settings that is padded to `size`."""
        (self.directory / "more.json").write_text(json.dumps(settings).ljust(size))
        return shore.open(self.urls[0], config=str(self.directory / "more.json"))

    def ask(self, frames):
        """The reply to a message that is sent on a connection of its own."""
        client = wire.Client(self.urls[0])
        with contextlib.closing(client), client.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
            client.connect().socket.send_multipart(frames)
            readable, _, _ = zmq.select([client.socket, monitor], [], [], DEADLINE_SECONDS)
            client.socket.disable_monitor()
            if readable == [monitor]:
                raise RefusedError("the connection is closed")
            reply = client.receive()
        if reply.status != wire.OK:
            raise RefusedError(f"status {reply.status}: {reply.text['error']}")
        return reply.text


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def nest(depth):
    """Lists and objects in turn."""
    value = 1
    for level in range(depth):
        value = {"a": value} if level % 2 else [value]
    return value


def put_long(store, column, rows):
    """Bytes that count from 0 to 255 again and again. Copies cost only metadata, so gigabytes take no time."""
    done = min(rows, 4 * MIB)
    store.put("in", column, np.resize(np.arange(256, dtype="uint8"), done))
    while done < rows:
        store.copy("in", "in", column, column, 0, min(done, rows - done), done)
        done *= 2


# Names, cells and options


def doid_bytes(site, size):
    site.store.put("x" * size, "A", TEN)
    assert_same(site.store.get("x" * size, "A"), TEN)


def column_bytes(site, size):
    name = "é" * (size // 2) + "x" * (size % 2)
    site.store.put("out", name, TEN)
    assert list(site.store.query("out")["columns"]) == [name]


def snapshot_bytes(site, size):
    site.store.put("in", "A", TEN)
    site.store.snapshot("x" * size)
    assert_same(site.store.get("in", "A", as_of="x" * size), TEN)


def request_id_bytes(site, size):
    assert [site.store.put("out", "A", TEN, request_id="x" * size) for _ in range(2)] == [0, 0]


def doid_parts(site, size):
    site.store.put("/".join("a" * size), "A", TEN)
    children = [site.store.query("/".join("a" * depth))["objects"] for depth in range(1, size + 1)]
    assert children == [["a"]] * (size - 1) + [[]]


def doid_parts_by_move(site, size):
    site.store.put("in" + "/a" * 60, "A", TEN)
    site.store.move("in", "/".join("a" * (size - 60)))
    assert_same(site.store.get("/".join("a" * size), "A"), TEN)


def doid_bytes_by_copy(site, size):
    rest = "/" + "x" * 4000
    site.store.put("in" + rest, "A", TEN)
    site.store.copy("in", "y" * (size - len(rest)))
    assert_same(site.store.get("y" * (size - len(rest)) + rest, "A"), TEN)


def column_rows(site, size):
    site.store.put("out", "A", [7], size - 1)
    assert site.store.get("out", "A", size - 2, fill=0).tolist() == [0, 7]


def cell_axes(site, size):
    cells = sample((3, 2, *[1] * (size - 2), 2))
    site.store.put("out", "A", cells)
    assert_same(site.store.get("out", "A"), cells)


def attribute_depth(site, size):
    site.store.put("out", attributes={"a": nest(size)})
    assert site.store.query("out")["attributes"] == {"a": nest(size)}


def options_bytes(site, size):
    text = "x" * (size - len(shore._options.encode_options({"attributes": {"a": ""}})))
    site.store.put("out", attributes={"a": text})
    assert site.store.query("out")["attributes"] == {"a": text}


def put_with_source(site, source):
    site.store.put("out", "A", TEN, provenance={"source": source})
    assert site.store.query("out", "A")["provenance"][0]["source"] == source


def provenance_bytes(site, size):
    put_with_source(site, "x" * (size - len(compact({"source": ""}))))


def provenance_depth(site, size):
    put_with_source(site, nest(size - 1))


# Steps


def step_count(site, size):
    site.store.put("in", "A", TEN)
    assert_same(site.store.get("in", "A", process=[compute("value + 1")] * size), TEN + size)


def add_one(size):
    """Steps of so many bytes."""
    return [compute("value + 1" + " " * (size - len(compact([compute("value + 1")]))))]


def step_bytes(site, size):
    site.store.put("in", "A", TEN)
    assert_same(site.store.get("in", "A", process=add_one(size)), TEN + 1)


def recorded_step_bytes(site, size):
    site.store.put("out", "A", TEN, on_get=add_one(size))
    assert_same(site.store.get("out", "A"), TEN + 1)


def storing_step_bytes(site, size):
    step = tile(5) | {"columns": ["A", ""]}
    step["columns"][1] = "x" * (size - len(compact([step])))
    site.store.put("out", "A", TEN, process=[compute("value + 1"), step])
    assert_same(site.store.get("out", "A"), TEN + 1)


def tile_bytes(site, size):
    cells = np.arange(min(size, 9 * MIB), dtype="uint8")
    site.store.put("out", "A", cells, process=[tile(size)])
    assert_same(site.store.get("out", "A"), cells)


def level_count(site, size):
    cells = sample((2 * MIB,), "uint8")
    site.store.put("out", "A", cells, process=[{"op": "levels", "count": size}])
    assert_same(site.store.get("out", "A", level=size), cells[:: 2**size])
    assert bytes_read() == cells.nbytes >> size


def level_axes(site, size):
    cells = sample((16, *[4] * 6, *[1] * (size - 6)))
    site.store.put("out", "A", cells, process=[{"op": "levels"}])
    assert_same(site.store.get("out", "A", level=1), cells[(np.s_[::2],) * cells.ndim])


def level(site, size):
    site.store.put("in", "A", TEN)
    site.store.put("in", "A", [7], 2**30)
    assert site.store.get("in", "A", level=size).tolist() == [0, 7]


def missing_values(site, size):
    site.store.put("in", "A", np.arange(size + 2), attributes={"missing_value": list(range(size))})
    statistics = site.store.query("in", "A", statistics=True)["statistics"]
    assert (statistics["missing"], statistics["min"]) == (size, size)


def function_count(site, size):
    site.store.put("in", "A", np.arange(1001.0))
    percents = np.arange(size) % 200 / 2
    found = site.store.get("in", "A", process=[reduce([f"p{percent:g}" for percent in percents], 0)])
    np.testing.assert_allclose(found.ravel(), percents * 10)


def series_length(site, size):
    put_long(site.store, "A", size)
    assert site.store.get("in", "A", process=[reduce("p50", 0)]).tolist() == [127.5]


def operand_depth(site, size):
    site.store.put("in", "A", TEN)
    steps = []
    for _ in range(size):
        steps = [compute("a + 1", **{"with": {"a": {"column": "A", "process": steps}}})]
    assert_same(site.store.get("in", "A", process=steps), TEN + size)


def rereadings(site, size):
    site.store.put("in", "A", TEN)
    assert_same(site.store.get("in", "A", process=[compute("value + a", **{"with": {"a": {}}})] * size), TEN << size)


def repeated_operand_bytes(site, size):
    put_long(site.store, "B", size)
    site.store.put("in", "A", np.array([[0], [1]], "uint8"), slice=[[size - 1, size]], cell_shape=[size])
    steps = [compute("value + B", datatype="int64"), subset(1, index=[size - 1, size])]
    assert site.store.get("in", "A", process=steps, fill=0).tolist() == [[255], [256]]


# Expressions


def assert_chooses(site, where, rows):
    site.store.put("in", "A", TEN)
    assert site.store.get("in", "A", where=where).tolist() == rows


def where_bytes(site, size):
    numbers = ",".join(map(str, range(10**17, 10**17 + MIB // 20)))
    assert_chooses(site, f"A in [{numbers},3]".ljust(size), [3])


def where_depth(site, size):
    assert_chooses(site, "(" * size + "A == 3" + ")" * size, [3])


def where_terms(site, size):
    count, signs = divmod(size - 1, 2)
    assert_chooses(site, "~" * signs + "A" + "+A" * (count - 1) + f" == {3 * count - 7 * signs}", [3])


def where_elements(site, size):
    site.store.put("in", "B", np.outer(TEN, np.ones(size, int)))
    assert_chooses(site, "+".join(f"B[{index}]" for index in range(size)) + f" == {3 * size}", [3])


def where_regions(site, size):
    assert_chooses(site, " or ".join(f"A in intervals({2 * n}, {2 * n})" for n in range(size)), [0, 2, 4, 6, 8])


def where_ranges(site, size):
    put_long(site.store, "A", 2 * size)
    assert site.store.query("in", where="A % 2 == 1")["ranges"] == [[2 * n + 1, 1] for n in range(size)]


# Functions


def apply_file(site, **keys):
    """The result of a function in the site's directory on the column A."""
    settings = {"stencil": {"path": [str(site.directory)], "python": sys.executable}}
    site.store.put("in", "A", TEN)
    with site.reopen(processors=settings, threads=1) as store:
        return store.get("in", "A", process=[{"op": "stencil", "function": "f"} | keys])


def apply(site, source, **keys):
    (site.directory / "f.py").write_text(source)
    return apply_file(site, **keys)


def function_name_bytes(site, size):
    (site.directory / f"{'f' * size}.py").write_text("DATATYPE = 'int64'\ndef apply(a): return a + 1")
    assert_same(apply_file(site, function="f" * size), TEN + 1)


def add_parameters(site, names):
    source = f"DATATYPE = 'int64'\ndef apply(a, {', '.join(names)}): return a + sum([{', '.join(names)}])"
    assert_same(apply(site, source, parameters=dict.fromkeys(names, 1)), TEN + len(names))


def function_operands(site, size):
    add_parameters(site, [f"p{number}" for number in range(size - 1)])


def function_operand_name(site, size):
    add_parameters(site, ["p" * size])


def add_parameters_in_c(site, names):
    declarations = " ".join(f"SHORE_PARAMETER({name});" for name in names)
    terms = " + ".join(f"SHORE_GIVEN({name})" for name in names)
    (site.directory / "f.c").write_text(f"""#include <shore/stencil.h>
        SHORE_INPUT(int64_t, a); {declarations}
        SHORE_STENCIL(int64_t) {{ return SHORE_AT(a) + {terms}; }}""")
    site.run_program("shore-stencil", site.directory / "f.c", "--into", site.directory)
    assert_same(apply_file(site, parameters=dict.fromkeys(names, 1)), TEN + len(names))


def c_operands(site, size):
    add_parameters_in_c(site, [f"p{number}" for number in range(size - 1)])


def c_operand_name(site, size):
    add_parameters_in_c(site, ["p" * size])


def ghost_box(site, size):
    source = f"DATATYPE, GHOST = 'int64', ({size // 2},)\ndef apply(a): return a[:{1 - size}] + a[{size - 1}:]"
    assert apply(site, source).tolist() == [9] * 10


def function_totals(site, size):
    source = f"import numpy\nREDUCE, TOTALS = 'sum', {size}\ndef apply(a): return numpy.arange(TOTALS) * a.sum()"
    assert_same(apply(site, source), [np.arange(size) * 45.0])


def table_bytes(site, size):
    put_long(site.store, "B", size)
    assert_same(apply(site, "DATATYPE = 'int64'\ndef apply(a, b): return a + b[-1]", preload={"b": "B"}), TEN + 255)


# STARE


def assert_covers(cover, inside, outside):
    assert stare.contains(cover, stare.index([inside, outside], 0)).tolist() == [True, False]


def polygon_corners(site, size):
    corners = np.full((size, 2), 30.0)
    corners[:, 1] = np.linspace(0, 360, size, endpoint=False)
    assert_covers(stare.polygon(corners, 5), 31, 20)


def spiral_corners(site, size):
    """A strip that winds around the pole, with four corners a turn on each of its sides."""
    quarters = np.arange(size // 2)
    one_side = np.stack([60 + 20 * quarters / len(quarters), 90 * quarters], 1)
    other_side = one_side[::-1] + np.array([40 / len(quarters), 0])
    assert_covers(stare.polygon(np.vstack([one_side, other_side]), 2), 70, 20)


def hemisphere_level(site, size):
    assert_covers(stare.circle(45, 0, 90, size), -44.999, -45.01)


def join(site, lengths, *more):
    """Joins columns of ones that lie in one trixel."""
    for number, length in enumerate(lengths):
        site.store.put(f"in/{number}", "AT", np.zeros(length, "int64"))
        site.store.put(f"in/{number}", "A", np.ones(length))
    others = [{"doid": f"in/{number}"} for number in range(1, len(lengths))]
    return site.store.get("in/0", "A", process=[{"op": "join", "level": 0, "index": "AT", "with": others}, *more])


def join_sets(site, size):
    assert join(site, [2] * size).tolist() == [[0] + [1] * size] * 2**size


def join_mebibytes(site, size):
    """A row has the index and three values, which take 32 bytes."""
    assert join(site, [size, 128, 256], reduce("sum", 0)).tolist() == [0, *[size * 128 * 256] * 3]


# Configuration


def put_through(handle, **options):
    with handle as store:
        store.put("out", "A", TEN, **options)
        assert_same(store.get("out", "A"), TEN)


def configuration_bytes(site, size):
    put_through(site.reopen(size))


def workflow_stages(site, size):
    more = {f"id{number}": {"plugin": "task_id"} for number in range(size - len(PUT))}
    add_workflow(site.directory, "long", put=[*PUT, *more])
    put_through(site.reopen(workflow_path=["workflows"], stages=more), workflow="long")


def native_backends(size):
    return {f"b{number}": {"plugin": "native"} for number in range(size)}


def placer_backends(site, size):
    backends = native_backends(size)
    put_through(site.reopen(backends=backends, stages={"placer": {"backends": list(backends)}}))


def placer_tiers(site, size):
    backends = native_backends(size)
    tiers = [{"backend": name, "capacity": 100} for name in backends]
    put_through(site.reopen(backends=backends, stages={"placer": {"tiers": tiers}}))


def placer_rules(site, size):
    rules = [{"prefix": f"p{number}"} for number in range(size - 1)] + [{"prefix": "out", "pin": "b0"}]
    put_through(site.reopen(backends=native_backends(1), stages={"placer": {"rules": rules}}))
    assert list(site.store.query("out", "A")["backends"]) == ["b0"]


# Commands and files


def write_npy(site, descr, shape, header_size=1014):
    """A sparse file, whose last byte is 7."""
    header = repr({"descr": descr, "fortran_order": False, "shape": shape}).ljust(header_size - 1) + "\n"
    with (site.directory / "a.npy").open("wb") as file:
        file.write(b"\x93NUMPY\2\0" + struct.pack("<I", header_size) + header.encode())
        file.seek(math.prod(shape) * int(descr[2:]) - 1, 1)
        file.write(b"\7")
    return file.name


def npy_header_bytes(site, size):
    site.run("import", write_npy(site, "|u1", (2,), size), "out")
    assert site.store.get("out", "data").tolist() == [0, 7]


def imported_axes(site, size):
    site.run("import", write_npy(site, "|u1", (1,) * size), "in")
    assert_same(site.store.get("in", "data"), np.full((1,) * size, 7, "uint8"))


def imported_element_bytes(site, size):
    site.run("import", write_npy(site, f"|V{size}", (1,)), "out")
    [element] = site.store.get("out", "data")
    assert (len(element), element[-1]) == (size, 7)


def imported_attribute_elements(site, size):
    values = sample((size,), "uint8")
    with h5py.File(site.directory / "a.h5", "w", libver="latest") as file:
        file.attrs["a"] = values
    site.run("import", site.directory / "a.h5", "in")
    assert_same(site.store.query("in")["attributes"]["a"], values)


def fits_header(keywords):
    def spell(value):
        return f"'{value:8}'" if isinstance(value, str) else f"{'T' if value is True else value:>20}"

    text = "".join(f"{key:8}= {spell(value):70}" for key, value in keywords.items()) + "END"
    return (text + " " * (-len(text) % 2880)).encode()


def write_fits(site, *units):
    """A sparse file. Each HDU is its keywords and the size of its data, whose last byte is 7."""
    with (site.directory / "a.fits").open("wb") as file:
        for keywords, size in units:
            file.write(fits_header(keywords))
            if size:
                file.seek(size - 1, 1)
                file.write(b"\7" + bytes(-size % 2880))
    return file.name


def fits_array(lengths):
    axes = {f"NAXIS{number}": length for number, length in enumerate(lengths, 1)}
    return {"BITPIX": 8, "NAXIS": len(lengths)} | axes


def fits_axes(site, size):
    """No column has so many, but the rest of the file arrives."""
    path = write_fits(site, ({"SIMPLE": True} | fits_array([1] * size) | {"OBJECT": "M31"}, 1))
    try:
        site.run("import", path, "out")
    except RefusedError as refusal:
        if "so many axes" not in str(refusal):
            raise
    assert site.store.query("out")["attributes"]["OBJECT"] == "M31"


def fits_row_bytes(site, size):
    fields = {"PCOUNT": 0, "GCOUNT": 1, "TFIELDS": 1, "TFORM1": f"{size}B", "TTYPE1": "A", "EXTNAME": "T"}
    table = {"XTENSION": "BINTABLE"} | fits_array([size, 1]) | fields
    site.run("import", write_fits(site, ({"SIMPLE": True} | fits_array([]), 0), (table, size)), "out")
    assert site.store.get("out/T", "A", slice=[[size - 2, size]]).tolist() == [[0, 7]]


def fits_fields(site, size):
    """Only random groups can have so many, since a table numbers its fields in keywords of eight characters."""
    groups = {"SIMPLE": True} | fits_array([0]) | {"GROUPS": True, "PCOUNT": size, "GCOUNT": 1}
    site.run("import", write_fits(site, (groups, size)), "out")
    assert len(site.store.query("out")["columns"]) == size


def append_jobs(site, size):
    site.run("import", "--append", "--jobs", size, *[write_npy(site, "|u1", (2,))] * 2, "out")
    assert site.store.get("out", "data").tolist() == [0, 7, 0, 7]


def plot_side(site, size):
    site.store.put("in", "A", TEN)
    site.run("plot", "in", "A", site.directory / "a.png", "--width", size, "--height", 16)
    assert struct.unpack(">I", (site.directory / "a.png").read_bytes()[16:20])[0] >= size


# Starting a daemon


def serve(site, urls):
    daemon = Daemon(site.prefix, site.urls[0], site.directory)
    daemon.urls, daemon.launcher = urls, site.launcher
    try:
        daemon.start()
    except AssertionError:
        assert daemon.process.wait(DEADLINE_SECONDS) in (1, 2)
        raise RefusedError(daemon.log()) from None
    try:
        put_through(shore.open(daemon.urls[-1]))
    finally:
        daemon.stop()


def listeners(site, size):
    serve(site, [f"ipc://{site.directory}/{number}" for number in range(size)])


def socket_path_bytes(site, size):
    serve(site, ["ipc://" + f"{site.directory}/".ljust(size, "s")])


# A daemon's tasks and messages


def data_networks(site, size):
    put_through(site.reopen(networks={"data": ["shm"] * (size - 1) + ["frames"]}))


def daemon_options_mebibytes(site, size):
    site.store.put("out", attributes={"a": "x" * size * MIB})
    assert site.store.query("out")["attributes"] == {"a": "x" * size * MIB}


def daemon_string_mebibytes(site, size):
    cells = np.array([bytes(size * MIB)], object)
    site.store.put("out", "A", cells)
    assert_same(site.store.get("out", "A"), cells)


def header_bytes(site, size):
    header, text = wire.to_frames(TASK, QUERY)
    assert site.ask([header.ljust(size), text])["reply"]["objects"] == ["kept"]


def frame_bytes(site, size):
    header, text = wire.to_frames(TASK | {"text": size}, QUERY)
    assert site.ask([header, text.ljust(size)])["reply"]["objects"] == ["kept"]


def frame_count(site, size):
    header, text = wire.to_frames(TASK, QUERY)
    assert site.ask([header, *[b""] * (size - 2), text])["reply"]["objects"] == ["kept"]


def text_depth(site, size):
    """No option is so deep, but a hello may offer any data network anything."""
    text = '{"data": {"other": ' + "[" * (size - 2) + "]" * (size - 2) + "}}"
    assert "session" in site.ask(wire.to_frames(TASK | {"type": "hello"}, text.encode()))


def put_on_the_wire(site, cells, **keys):
    header = TASK | {"size": len(cells), "piece": {"offset": 0, "size": len(cells)}}
    task = {"operation": "put", "doid": "out", "column": "A", "rows": len(cells), "datatype": "uint8", "shape": []}
    site.ask(wire.to_frames(header, task | keys, cells.tobytes()))
    return site.store.get("out", "A", fill=0)


def enclosed_bytes(site, size):
    assert_same(put_on_the_wire(site, sample((size,), "uint8")), sample((size,), "uint8"))


def run_count(site, size):
    cells = sample((size,), "uint8")
    assert_same(put_on_the_wire(site, cells, row=0, runs=[[2 * n, 1] for n in range(size)])[::2], cells)


# Clusters


def hand_over(site, doid):
    site.store.put(doid, "A", TEN)
    site.store.move("in", "in", to_url=site.urls[1])
    assert site.store.query("in")["location"] == site.urls[1]
    assert_same(site.store.get(doid, "A"), TEN)


def handed_over_parts(site, size):
    hand_over(site, "in" + "/a" * (size - 1))


def handed_over_bytes(site, size):
    hand_over(site, "in/".ljust(size, "x"))


def fragment_count(site, size):
    site.store.put("out", "A", TEN, size - 5, partition={"rows": 1, "fragments": size})
    assert_same(site.store.get("out", "A", size - 5), TEN)


def fragment_ranges(site, size):
    cells = np.resize(np.array([0, 1], "uint8"), 2 * size)
    site.store.put("in", "A", cells, partition={"rows": len(cells)})
    assert_same(site.store.get("in", "A", where="A == 1"), cells[1::2])


def chunk_count(site, size):
    site.store.put("in", "A", np.array([6, 7], "uint8"), size - 2, partition={"rows": 1})
    cells = site.store.get("in", "A", fill=0)
    assert (len(cells), cells.sum(), cells[-1]) == (size, 13, 7)
