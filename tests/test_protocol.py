"""The daemon speaks the protocol of docs/protocol.md, to a client that shares no code with it."""

import mmap

import numpy as np
import pytest

import shore
import wire
from arrays import KIB, MIB, assert_same, sample
from stores import wait_until_nothing_is_stored
from workers import wait_until

LARGE = (3000, 1000)


@pytest.fixture
def client(served, connect):
    return connect(served.url)


@pytest.fixture
def store(served):
    with shore.open(served.url) as handle:
        yield handle


def types(headers):
    return [header["type"] for header in headers]


def test_a_session_has_drafts_until_its_goodbye(client, connect, store):
    welcome = client.hello()
    assert welcome["version"] == store.status()["version"]
    assert (welcome["data"], welcome["options"]["timeout"]) == ({"frames": {}}, None)
    assert welcome["options"]["fill"].keys() == {"get"}

    assert client.put("mine", "A", sample((3,)), draft=True).status == wire.OK
    second = connect(client.url)
    second.common = client.common
    assert_same(second.get("mine", "A", draft=True), sample((3,)))
    assert store.query()["objects"] == []

    assert client.ask({"type": "goodbye"}).status == wire.OK
    wait_until(lambda: store.status()["sessions"] == 1)
    assert second.task("query").type == "no_session"
    wait_until_nothing_is_stored(store)


@pytest.mark.parametrize("shape", [(1,), (1, 8 * KIB), (64, KIB)])
def test_a_small_put_and_a_small_get_take_one_round_trip_each(client, store, shape):
    cells = sample(shape)
    assert client.put("obs", "A", cells).result == {"row": 0}
    assert_same(client.get("obs", "A"), cells)

    assert (types(client.sent), types(client.received)) == (["task"] * 2, ["reply"] * 2)
    assert_same(store.get("obs", "A"), cells)


@pytest.mark.parametrize(("shape", "datatype"), [(LARGE, "int32"), ((1, 3 * MIB), "uint8"), ((20000, 3), "string")])
def test_a_large_put_and_a_large_get_stream_in_bounded_pieces(client, store, shape, datatype):
    cells, others = sample(shape, datatype), sample(shape, datatype, seed=1)
    assert client.put("obs", "A", cells).result == {"row": 0}
    assert_same(store.get("obs", "A"), cells)
    store.put("obs", "B", others)
    assert_same(client.get("obs", "B"), others)

    wanted = [header["size"] for header in client.received if header["type"] == "want"]
    given = [header["piece"]["size"] for header in client.received if header["type"] == "piece"]
    assert min(len(wanted), len(given)) > 2
    assert max(wanted + given) <= MIB


def test_four_pieces_are_under_way_and_no_more(client, store):
    store.put("obs", "A", sample(LARGE))
    for begin, kind in [
        (lambda: client.begin_put("obs", "B", sample(LARGE)), "want"),
        (lambda: client.begin_get("obs", "A"), "piece"),
    ]:
        begin()
        assert [client.receive().type for _ in range(wire.DEPTH)] == [kind] * wire.DEPTH
        wait_until(lambda: store.status()["tasks"]["transferring"] == 1)
        client.send({"type": "ping"})
        assert client.receive().type == "working"

        client.send({"type": "cancel"})
        assert client.receive().is_refusal(wire.TIMEOUT, "given up")


def test_a_streamed_get_shows_one_state_of_the_column(client, store):
    store.put("obs", "A", sample(LARGE))
    client.begin_get("obs", "A")
    assert client.socket.poll()
    store.put("obs", "A", sample(LARGE, seed=1), 0)
    store.gc()
    assert_same(client.finish_get(), sample(LARGE))


@pytest.mark.parametrize("ending", ["close", "cancel", "silence", "wrong piece", "wrong checksum"])
def test_a_streamed_put_that_is_abandoned_half_way_leaves_nothing(client, store, ending):
    client.begin_put("obs", "A", sample(LARGE), timeout=1 if ending == "silence" else 60)
    for _ in range(5):
        client.supply(client.receive())
    want, *_ = [client.receive().header for _ in range(wire.DEPTH)]
    piece, attachment = client.pack(want["offset"], want["size"])

    if ending == "close":
        client.close()
    elif ending == "cancel":
        client.send({"type": "cancel"})
        assert client.receive().status == wire.TIMEOUT
    elif ending == "silence":
        assert client.receive().is_refusal(wire.TIMEOUT, "gave up waiting for the client")
    elif ending == "wrong piece":
        client.send({"type": "piece", "piece": piece | {"offset": 0}}, None, attachment)
        assert client.receive().is_refusal(wire.INVALID, f"from byte {want['offset']}")
    else:
        client.send({"type": "piece", "piece": piece}, None, attachment[::-1])
        assert client.receive().is_refusal(wire.DAMAGED, "changed on their way")

    wait_until(lambda: store.status()["tasks"]["transferring"] == 0)
    assert store.query()["objects"] == []
    wait_until_nothing_is_stored(store)


@pytest.mark.parametrize("shape", [(3, 4), (600, 1000)])
def test_a_repeated_receipt_is_applied_once_even_after_a_crash(served, client, connect, shape):
    first, second = sample(shape), sample(shape, seed=1)
    for expected in ({"row": 0}, {"row": 0, "repeated": True}):
        assert client.put("obs", "A", first, request_id="r", request_serial=1).result == expected
    assert client.put("obs", "A", second, request_id="r", request_serial=2).result == {"row": len(first)}

    served.kill()
    client = connect(served.start().url)
    for serial in (2, 1):
        assert client.put("obs", "A", second, request_id="r", request_serial=serial).result["row"] == len(first)
    assert_same(client.get("obs", "A"), np.concatenate([first, second]))


def test_runs_spread_the_cells_over_rows(client, store):
    assert client.put("obs", "A", np.arange(1, 4), row=1, runs=[[0, 2], [4, 1]]).status == wire.OK
    assert store.get("obs", "A", fill=0).tolist() == [0, 1, 2, 0, 0, 3]


def test_a_newer_version_is_refused_clearly_and_nothing_is_done(client, store):
    reply = client.ask({"shore": 2, "type": "task"}, {"operation": "put", "doid": "obs", "row": 0})
    assert reply.is_refusal(wire.TOO_NEW, "protocol version 2, but its receiver speaks version 1")
    assert reply.header["id"] == client.id
    assert store.query()["objects"] == []


def test_a_new_header_key_is_ignored_and_a_new_type_operation_or_option_is_refused_by_name(client):
    assert client.ask({"type": "task", "novelty": [1]}, {"operation": "query"}).result["objects"] == []
    assert client.ask({"type": "novelty"}).is_refusal(wire.UNSUPPORTED, '"novelty"')
    assert client.task("novelty").is_refusal(wire.INVALID, '"novelty"')
    assert client.task("query", novelty=1).is_refusal(wire.INVALID, '"novelty"')
    assert client.ask({"type": "ping"}).type == "unknown"


def test_a_payload_may_be_cut_anywhere(client, store):
    header = {"type": "task", "id": 1, "size": 16, "piece": {"offset": 0, "size": 16}}
    task = {"operation": "put", "doid": "obs", "column": "T", "rows": 2, "datatype": "int64", "shape": []}
    first, payload = wire.to_frames(header, task, np.array([5, 6], "<i8").tobytes())
    client.socket.send_multipart([first, b"", *(payload[start : start + 7] for start in range(0, len(payload), 7))])
    assert client.receive().result == {"row": 0}
    assert store.get("obs", "T").tolist() == [5, 6]


def test_a_connection_has_eight_requests_under_way_and_loses_none_of_their_messages(served, connect, store):
    client = connect(served.url, rcvhwm=1)
    for _ in range(9):
        client.begin_get("obs", "A", rows=1280, wait=100)
    assert client.receive().header == {"shore": 1, "type": "busy", "id": 9}

    store.put("obs", "A", sample((1280, KIB)))
    wait_until(lambda: store.status()["tasks"]["transferring"] == 8)
    streams, statuses = {request: bytearray() for request in range(1, 9)}, []
    while len(statuses) < 8:
        message = client.receive()
        if "piece" in message.header:
            client.unpack(message, streams[message.header["id"]])
        if message.type == "piece":
            client.send({"type": "taken", "id": message.header["id"]})
        else:
            statuses.append(message.status)
    assert statuses == [wire.OK] * 8
    assert set(map(bytes, streams.values())) == {sample((1280, KIB)).tobytes()}


@pytest.mark.parametrize(("shape", "datatype"), [((100, KIB), "int32"), (LARGE, "int32"), ((20000, 3), "string")])
def test_cells_pass_through_shared_memory(local_client, shape, datatype):
    cells, others = sample(shape, datatype), sample(shape, datatype, seed=1)
    with shore.open(local_client.url) as store:
        assert local_client.put("obs", "A", cells).result == {"row": 0}
        assert_same(store.get("obs", "A"), cells)
        store.put("obs", "B", others)
        assert_same(local_client.get("obs", "B"), others)


@pytest.mark.parametrize("shared", [False, True], ids=["frames", "shm"])
def test_a_small_get_of_strings_waits_for_nothing_from_the_client(daemon, connect, shared):
    client = connect(daemon.start().url)
    if shared:
        client.share_memory(area_size=MIB)
    client.put("obs", "A", sample((10,), "string"))

    client.begin_get("obs", "A", timeout=1)
    messages, stream = [client.receive(), client.receive()], bytearray()
    assert (messages[0].type, messages[1].status) == ("piece", wire.OK)
    for message in messages:
        client.unpack(message, stream)
    assert_same(wire.from_stream(messages[1].header["cells"], stream), sample((10,), "string"))


def test_a_stamp_tells_whether_cells_are_still_fresh(local_client):
    local_client.put("obs", "A", sample((3,)))
    local_client.get("obs", "A")
    index, value = local_client.received[-1]["stamp"]

    with mmap.mmap(local_client.files[1], 8 * local_client.answer["counters"], prot=mmap.PROT_READ) as counters:
        assert np.frombuffer(counters[:], "<u8")[index] <= value
        local_client.put("obs", "A", sample((3,)))
        assert np.frombuffer(counters[:], "<u8")[index] > value


def test_a_hold_that_is_no_bool_is_refused(client):
    client.common = {"hold": 1}
    assert client.put("obs", "A", sample((3,))).is_refusal(wire.INVALID, "true or false")


@pytest.mark.parametrize("shape", [(3,), LARGE])
@pytest.mark.parametrize(
    ("answer", "status"), [("proceed", wire.OK), ("cancel", wire.TIMEOUT), ("taken", wire.INVALID)]
)
def test_a_held_put_is_committed_only_if_its_client_proceeds(client, store, shape, answer, status):
    cells = sample(shape)
    client.common = {"hold": True}
    client.begin_put("obs", "A", cells)
    assert client.finish_put().type == "ready"
    assert store.query()["objects"] == []

    client.send({"type": answer})
    assert client.receive().status == status
    if status == wire.OK:
        assert_same(store.get("obs", "A"), cells)
    else:
        assert store.query()["objects"] == []
        wait_until_nothing_is_stored(store)
