"""Whatever a peer sends, the daemon refuses it, stays within its memory and goes on serving."""

import contextlib
import fcntl
import mmap
import os
import random
import socket
import struct
import threading
import time

import numpy as np
import pytest
import zmq

import shore
import wire
from arrays import KIB, MIB, assert_same, sample
from daemons import ANY_PORT, SANITIZED, assert_serves
from workers import DEADLINE_SECONDS, in_thread, wait_until

TASK = {"type": "task", "id": 1}
QUERY = {"operation": "query"}
PUT = {"operation": "put", "doid": "obs", "column": "A", "rows": 2, "datatype": "int64", "shape": []}
GET = {"operation": "get", "doid": "obs", "column": "A", "row": 0}
CELLS = TASK | {"size": 16, "piece": {"offset": 0, "size": 16}}


def nested(depth):
    return b"[" * depth + b"]" * depth


def strings(*offsets):
    header = TASK | {"size": 4, "piece": {"offset": 0, "size": 28}}
    return wire.to_frames(header, PUT | {"datatype": "string"}, struct.pack("<3Q", *offsets) + b"abcd")


def put(header=CELLS, size=16, **changes):
    return wire.to_frames(header, PUT | changes, bytes(size))


# The frames, and words from the refusal.
MALFORMED = [
    ([b""], "a header must be a JSON object"),
    ([b"\xff\x00 not JSON"], "a header must be a JSON object"),
    ([nested(2000)], "a header must be a JSON object"),
    ([b'{"shore": 1, "type": "task", "id": 1, "id": 2}'], "a header must be a JSON object"),
    (wire.to_frames(TASK | {"id": -1}, QUERY), 'an "id"'),
    (wire.to_frames(TASK | {"shore": "1"}, QUERY), '"shore": 1'),
    (wire.to_frames(TASK | {"text": 1000}, QUERY), "within the payload"),
    (wire.to_frames(TASK), 'needs an "operation"'),
    (wire.to_frames(TASK, b'{"operation": "qu'), "not valid JSON"),
    (wire.to_frames(TASK, b'{"operation": "query", "doid": "\xff"}'), "not valid JSON"),
    (wire.to_frames(TASK, b"[]"), "must be a JSON object"),
    (wire.to_frames(TASK, QUERY | {"doid": "a\0b"}), "no NUL"),
    (wire.to_frames(TASK, QUERY | {"profiling": {}}), 'unknown option "profiling"'),
    (wire.to_frames(CELLS, QUERY, bytes(16)), "only a put comes with cells"),
    (wire.to_frames(TASK, GET | {"row": -1}), '"row" must be a whole number'),
    (put(size=15), "a piece of 16 bytes came with 15"),
    (put(rows=3), "bytes"),
    (put(rows=2**61, shape=[2**61]), "overflow"),
    (put(datatype="int65"), '"datatype"'),
    (put(shape=[1] * 17), "at most 16 lengths"),
    (put(runs=[[0, 1]]), "add up to the rows"),
    (put(runs=[[2**62, 2]]), "add up to the rows"),
    (put(CELLS | {"size": -16}), '"size" must be'),
    (put(CELLS | {"piece": {"offset": 8, "size": 16}}), "from byte 0"),
    (put(CELLS | {"piece": {"offset": 0, "size": 16, "checksum": "x"}}), "16 hexadecimal digits"),
    (put(CELLS | {"piece": {"offset": 0, "size": 16, "checksum": "0" * 16}}), "changed on their way"),
    (put(CELLS | {"area": [0, 4096]}), "session's memory"),
    (strings(0, 5, 4), "offsets"),
    (strings(0, 2, 2**63), "offsets"),
]


def test_a_malformed_message_is_refused_with_its_cause_and_changes_nothing(served, connect):
    client = connect(served.url)
    for frames, words in MALFORMED:
        client.socket.send_multipart(frames)
        reply = client.receive()
        assert reply.status != wire.OK, frames[:2]
        assert words in reply.text["error"], frames[:2]
    assert client.task("query").result["objects"] == []


def test_an_oversized_message_is_refused_within_the_memory_budget(served, connect):
    client = connect(served.restart(memory=64).url)
    for value, words in [(b'"' + b"x" * 13 * MIB + b'"', "too large"), (b"[" + b"{}," * MIB + b"0]", "the task needs")]:
        reply = client.ask({"type": "task"}, b'{"operation": "query", "timeout": ' + value + b"}")
        assert reply.is_refusal(wire.TOO_LARGE, words)
        assert "daemon.memory" in reply.text["error"]

    with client.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
        client.socket.send_multipart([*wire.to_frames(TASK, QUERY), bytes(80 * MIB)])
        assert monitor.poll(1000 * DEADLINE_SECONDS)
        client.socket.disable_monitor()

    assert_serves(served.url)
    assert SANITIZED or served.memory() <= 64 * MIB


ODD_VALUES = [
    *(None, True, 0, 1, -1, 2, 7, 4096, 2**31, 2**32, 2**53, 2**61, 2**62 - 1, 2**62, 2**63 - 1, 0.5, 1e300),
    *("", "\0", "/", "obs", "obs/sub", "A", "S", "string", "int8", "put", "get", "copy", "move", "snapshot", "hello"),
    *([], [0], [1, 1], [[0, 1]], [[0, 2**62]], [2**62, 2**62], [0, 4096], [None], {}, {"offset": 0, "size": 0}),
]


def valid_messages(client):
    """Each as [header, text, attachment]."""
    receipt = {"request_id": "r", "request_serial": 0}
    annotations = {
        "attributes": {"x": [1, 2]},
        "attribute_types": {"x": {"datatype": "int8", "shape": [2]}},
        "remove_attributes": ["y"],
        "dimensions": ["time", None],
    }
    table = PUT | {"shape": [4], "row": 0}
    target = {"to_doid": "copy", "to_column": "A", "to_row": 0, "overwrite": True}
    messages = []
    for text, array in [
        (table | annotations, np.ones((2, 4), int)),
        (table | {"runs": [[0, 1], [3, 1]], "draft": True}, np.ones((2, 4), int)),
        (table | {"shape": [2], "slice": [[0, 4, 2]], "cell_shape": [4]} | receipt, np.ones((2, 2), int)),
        (PUT | {"column": "S", "datatype": "string", "row": 0}, np.array(["ab", "c"], object)),
    ]:
        _, size, client.stream = wire.to_stream(array)
        piece, attachment = client.pack(0, len(client.stream), 256 * len(messages))
        messages.append([{"type": "task", "size": size, "piece": piece}, text, attachment])
    for text in [
        GET | {"rows": 2, "slice": [[1, 3]], "fill": 0, "draft": False},
        GET | {"column": "S", "rows": 3, "fill": "none", "max_age": 1},
        QUERY | {"doid": "obs", "column": "A", "as_of": "then", "timeout": 5},
        GET | {"operation": "copy", "rows": 2} | target,
        GET | {"operation": "move", "doid": "copy"} | target | {"to_doid": "moved"},
        {"operation": "delete", "doid": "moved", "ack": "committed"},
        {"operation": "snapshot", "doid": "obs", "name": "then"},
        {"operation": "drop_snapshot", "name": "then"},
    ]:
        messages.append([{"type": "task"}, text, b""])
    return [[client.common | header, text, attachment] for header, text, attachment in messages]


def mutate(value, choices):
    """A copy in which one value, at any depth, is replaced or left out."""
    if not isinstance(value, dict | list) or not value or choices.random() < 0.1:
        return choices.choice(ODD_VALUES)
    copy = value.copy()
    key = choices.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if choices.random() < 0.15:
        del copy[key]
    else:
        copy[key] = mutate(copy[key], choices)
    return copy


def flip(data, choices):
    data = bytearray(data)
    for _ in range(choices.randint(1, 3) if data else 0):
        data[choices.randrange(len(data))] = choices.choice([0, 1, 4, 255, choices.randrange(256)])
    return bytes(data)


def mutated_frames(message, request, choices):
    header, text, attachment = message
    for _ in range(choices.randint(0, 2)):
        text = mutate(text, choices)
    if choices.random() < 0.3 and isinstance(changed := mutate(header, choices), dict):
        header = changed
    frames = wire.to_frames(header | {"id": request}, text, attachment)
    if choices.random() < 0.1:
        index = choices.randrange(len(frames))
        frames[index] = flip(frames[index], choices)
    return frames


def see_through(client):
    """Until the daemon is done with the request, which is cancelled if it begins a transfer. Yields the statuses."""
    while True:
        client.send({"type": "ping"})
        while (message := client.receive()).type not in ("unknown", "queued", "working"):
            if message.type == "reply":
                yield message.status
            else:
                client.send({"type": "cancel"})
        if message.type == "unknown":
            return


@pytest.mark.parametrize("shared", [False, True], ids=["frames", "shm"])
def test_mutations_of_valid_messages_harm_nothing(daemon, connect, shared):
    client, choices = connect(daemon.start().url), random.Random(shared)
    if shared:
        client.share_memory(area_size=64 * KIB)
    statuses = []
    for _ in range(100):
        for message in valid_messages(client):
            client.id += 1
            client.socket.send_multipart(mutated_frames(message, client.id, choices))
            statuses += see_through(client)

    assert min(statuses.count(wire.OK), statuses.count(wire.INVALID)) > 100
    assert_serves(daemon.url)
    with shore.open(daemon.url) as store:
        assert store.check()["damaged"] == []
    assert SANITIZED or daemon.memory() < 64 * MIB


def dial(url):
    """A bare connection to the test's daemon."""
    if url.startswith("tcp://"):
        return socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), DEADLINE_SECONDS)
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(url.removeprefix("ipc://"))
    return connection


def zmtp_greeting(mechanism):
    return b"\xff" + bytes(8) + b"\x7f\x03\x01" + mechanism.ljust(20, b"\0") + bytes(32)


def zmtp_frame(flags, body):
    return bytes([flags | 2]) + struct.pack(">Q", len(body)) + body


def zmtp_openings():
    """What peers of each version and mechanism of ZeroMQ's own protocol say, in an attempt to create an object."""
    header, text = wire.to_frames(TASK, {"operation": "put", "doid": "intruder", "row": 0})
    message = zmtp_frame(1, header) + zmtp_frame(0, text)
    ready = zmtp_frame(4, b"\x05READY\x0bSocket-Type\0\0\0\x06DEALER\x08Identity\0\0\0\x01x")
    hello = zmtp_frame(4, b"\x05HELLO\x01\0" + bytes(72) + bytes(range(120)))
    commands = zmtp_frame(4, b"\x04PING\0\x01ab") + zmtp_frame(4, b"\x09SUBSCRIBEx") + zmtp_frame(4, b"\x05ERROR\x01x")
    return [
        b"\x01\0" + bytes([len(header) + 1, 1]) + header + bytes([len(text) + 1, 0]) + text,
        b"\xff" + bytes(7) + b"\x01\x7f\x01\x05\0\0" + message,
        zmtp_greeting(b"NULL") + ready + message + commands,
        zmtp_greeting(b"PLAIN") + zmtp_frame(4, b"\x05HELLO\x01a\x01b") + message,
        zmtp_greeting(b"CURVE") + hello + zmtp_frame(4, b"\x08INITIATE" + bytes(300)) + message,
        zmtp_greeting(b"CURVE") + message,
        zmtp_greeting(b"CURVE") + b"\x06" + struct.pack(">Q", 2**62),
        b"GET / HTTP/1.1\r\n\r\n",
    ]


def send_garbage(url, seed):
    choices = random.Random(seed)
    openings = zmtp_openings()
    garbage = [flip(opening, choices) for opening in openings for _ in range(40)]
    garbage += [opening[: choices.randrange(len(opening))] for opening in openings for _ in range(10)]
    garbage += [choices.randbytes(2**power) for power in range(20)]
    for data in openings + garbage:
        with dial(url) as connection, contextlib.suppress(OSError):
            connection.sendall(data)
            if choices.random() < 0.2:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # a reset
                continue
            connection.recv(KIB)
            time.sleep(0.001)


def test_garbage_on_the_port_reaches_nothing(tcp_daemon):
    with shore.open(tcp_daemon.start().url) as store:
        sockets = tcp_daemon.sockets()
        send_garbage(tcp_daemon.url, seed=0)
        wait_until(lambda: tcp_daemon.sockets() == sockets)
        assert store.status()["tasks"]["served"] == 0
    assert_serves(tcp_daemon.url)


def test_garbage_on_an_insecure_port_harms_nothing(daemon):
    daemon.urls, daemon.flags = [ANY_PORT], ["--insecure"]
    send_garbage(daemon.start().url, seed=1)
    assert_serves(daemon.url)


@pytest.mark.heavy
def test_strangers_who_each_leave_a_frame_unfinished_stay_within_the_memory_budget(tcp_daemon):
    unfinished = zmtp_greeting(b"CURVE") + zmtp_frame(4, bytes(wire.LARGEST_FRAME))[:-1]
    with shore.open(tcp_daemon.start().restart(memory=64).url) as store, contextlib.ExitStack() as connections:
        for _ in range(600):
            with contextlib.suppress(OSError):
                connections.enter_context(dial(tcp_daemon.url)).sendall(unfinished)
        store.put("obs", "A", sample((3000, 1000)))
        assert_same(store.get("obs", "A"), sample((3000, 1000)))
    assert 24 * MIB < tcp_daemon.memory() <= 64 * MIB


def is_closed(connection):
    with contextlib.suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


def test_more_connections_than_descriptors_are_refused_while_clients_are_served(served):
    served.stop()
    served.launcher = ["prlimit", "--nofile=128"]
    with shore.open(served.start().url) as store, contextlib.ExitStack() as stack:
        connections = [stack.enter_context(dial(served.url)) for _ in range(300)]
        assert 150 < sum(map(is_closed, connections)) < 300
        with pytest.raises(shore.Error, match="too many connections"):
            shore.open(served.url, timeout=1)
        for column in "ABC":
            store.put("obs", column, sample((2000, 1000)))
            assert_same(store.get("obs", column), sample((2000, 1000)))
    assert_serves(served.url)


def test_strangers_on_tcp_cannot_lock_the_owner_out(dual_daemon):
    dual_daemon.launcher = ["prlimit", "--nofile=128"]
    tcp, ipc = dual_daemon.start().urls
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(dial(tcp)) for _ in range(300)]
        assert is_closed(connections[-1])
        assert_serves(ipc)


def test_a_client_cannot_resize_its_shared_memory_or_write_the_counters(local_client):
    memory, counters = local_client.files
    for size in (0, 2 * local_client.answer["size"]):
        with pytest.raises(PermissionError):
            os.ftruncate(memory, size)
    with pytest.raises(PermissionError):
        fcntl.fcntl(memory, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE)
    with pytest.raises(PermissionError):
        mmap.mmap(counters, 8)
    with pytest.raises(OSError, match="Invalid argument"):
        os.ftruncate(counters, 0)

    local_client.put("obs", "A", sample((100, KIB)))
    local_client.memory.madvise(mmap.MADV_REMOVE)
    assert_same(local_client.get("obs", "A"), sample((100, KIB)))


def test_a_client_cannot_point_outside_its_shared_memory(local_client):
    size = local_client.answer["size"]
    piece = {"offset": 0, "size": 16, "checksum": wire.checksum(bytes(16))}
    for area in ([size, 4096], [size - 4096, 8192], [2**62, 2**62], [1, 4096], [0, 0], [0, size], [-4096, 8192], 5):
        assert local_client.ask(CELLS | {"area": area}, PUT).is_refusal(wire.INVALID, '"area" must be')
    for at in (MIB - 8, 2**62, -8, None):
        assert local_client.ask(CELLS | {"piece": piece | {"at": at}}, PUT).is_refusal(
            wire.INVALID, "within its task's area"
        )
    assert local_client.ask(CELLS, PUT).is_refusal(wire.INVALID, 'needs a "checksum"')


def test_a_client_that_scribbles_on_its_shared_memory_stores_nothing_wrong(local_client, daemon):
    def scribble():
        area, generator = np.frombuffer(local_client.memory, "uint8", MIB), np.random.default_rng(0)
        while not done.is_set():
            area[generator.integers(MIB, size=50_000)] = generator.integers(256, size=50_000)

    done = threading.Event()
    columns = {"A": sample((600, KIB)), "B": sample((200, KIB)), "S": sample((8000, 2), "string")}
    with shore.open(daemon.url) as store:
        for column, cells in columns.items():
            store.put("obs", column, cells)

        scribbling, statuses = in_thread(scribble), []
        try:
            for column, cells in list(columns.items()) * 5:
                statuses.append(local_client.put("obs", column, cells, row=0).status)
                local_client.begin_get("obs", column)
                while local_client.receive().type == "piece":
                    local_client.send({"type": "taken"})
        finally:
            done.set()
            scribbling.result(DEADLINE_SECONDS)

        assert {wire.DAMAGED} <= set(statuses) <= {wire.OK, wire.DAMAGED}
        assert store.check()["damaged"] == []
        for column, cells in columns.items():
            assert_same(store.get("obs", column), cells)
