"""A daemon shows its state over HTTP, if asked to: to Prometheus, to a health check, and in a browser."""

import contextlib
import errno
import http.client
import json
import subprocess
from urllib.parse import urlsplit

import pytest

import shore
from arrays import KIB, MIB, sample
from browser import browsing
from stores import ledgers, place, set_fault
from workers import wait_until

parser = pytest.importorskip("prometheus_client.parser")

ODD_BACKEND = '<b id="bold">\\ "odd"\n'
MARKUP = ["<img src=x onerror=window.broken=1>", "<script>window.broken=1<\\script>", "\"'><svg onload=broken=1>&amp;"]


@pytest.fixture
def monitored(daemon, prefix, store_path):
    entries = ledgers(prefix, store_path, "top") | {ODD_BACKEND: {"plugin": "native", "path": "odd"}}
    place(store_path, entries, tiers=[{"backend": "top", "capacity": 8}, {"backend": ODD_BACKEND}])
    daemon.flags = ["--monitor", "0"]
    return daemon.start()


def fetch(daemon, path, method="GET", **headers):
    with contextlib.closing(http.client.HTTPConnection(urlsplit(daemon.monitor).netloc, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_it_is_off_unless_asked_for_and_then_on_loopback(daemon):
    def listening():
        lines = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
        return [line.split()[3] for line in lines if f"pid={daemon.process.pid}," in line]

    daemon.start()
    assert listening() == []

    daemon.flags = ["--monitor", "0"]
    daemon.restart()
    assert listening() == [urlsplit(daemon.monitor).netloc]
    assert urlsplit(daemon.monitor).hostname == "127.0.0.1"


@pytest.mark.parametrize("address", ["http://localhost", "70000", "127.0.0.1:"])
def test_a_faulty_address_is_refused(daemon, address):
    daemon.flags = ["--monitor", address]

    assert f"--monitor {address}: it must be a port" in daemon.refusal()


def test_prometheus_reads_the_metrics(monitored):
    with shore.open(monitored.url) as store:
        store.put("o", "C", sample((3, KIB)))
        store.put("o", "D", sample((1, KIB)), backend=ODD_BACKEND)
        status, text = fetch(monitored, "/metrics")

    families = parser.text_string_to_metric_families(text)
    values = {(line.name, *line.labels.values()): line.value for family in families for line in family.samples}
    assert status == 200
    assert values["shore_bytes_total", "put", "top"] == values["shore_tier_bytes", "top"] == 12 * KIB
    assert values["shore_tasks_total", "put", ODD_BACKEND] == 1
    assert values["shore_stage_runs_total", "put", "storage"] == 2
    assert values["shore_tier_capacity_bytes", "top"] == 8 * MIB
    assert values[("shore_sessions",)] == 1
    kind = ("put", "top", "committed", "8192")
    assert values["shore_throughput_bytes_per_second", *kind] * values["shore_latency_seconds", *kind] == pytest.approx(
        12 * KIB
    )


def test_health_tells_of_a_backend_that_fails_and_of_its_return(monitored, store_path):
    def health():
        status, text = fetch(monitored, "/health")
        return status, json.loads(text)["status"]

    assert health() == (200, "ok")
    with shore.open(monitored.url) as store:
        set_fault(store_path, "top", errno=errno.EIO)
        store.put("o", "C", [1])
        assert health() == (200, "degraded")

        set_fault(store_path, "top")
        store.put("o", "D", [1], backend="top")
        assert health() == (200, "ok")


def test_health_fails_when_the_catalogue_is_away(daemon, mongod, mongodb_catalog):
    daemon.configure(catalog=mongodb_catalog | {"lease": 1})
    daemon.flags = ["--monitor", "0"]
    assert fetch(daemon.start(), "/health")[0] == 200

    mongod.freeze()
    try:
        wait_until(lambda: fetch(daemon, "/health")[0] == 503)
    finally:
        mongod.revive()


def test_it_only_reads_and_only_under_its_own_name(monitored):
    assert [fetch(monitored, "/state", method)[0] for method in ("POST", "PUT", "DELETE")] == [405] * 3
    assert fetch(monitored, "/state", "HEAD") == (200, "")
    assert fetch(monitored, "/../store.json")[0] == 404
    assert fetch(monitored, "/state", Host="rebound.example")[0] == 403
    assert fetch(monitored, "/state", Host="localhost:1234")[0] == 200
    assert json.loads(fetch(monitored, "/state")[1])["totals"] == []


@pytest.mark.heavy
def test_the_page_follows_the_store_and_shows_markup_as_text(monitored, cluster, tmp_path):
    def table(name):
        rows = f"[...document.querySelectorAll('#{name} tr')].map(row => [...row.cells].map(cell => cell.textContent))"
        return page.evaluate(rows) or []

    with shore.open(monitored.url) as store, browsing(monitored.monitor, tmp_path / "chromium") as page:
        wait_until(lambda: table("columns") == [["The store is empty."]])
        for name in MARKUP:
            store.put(name, name, ["older", name])
        for size in (1, 4, 16):
            store.put("odd", str(size), sample((1, size * KIB)), backend=ODD_BACKEND)
        wait_until(lambda: len(table("columns")) == 7)

        for name in MARKUP:
            assert [name, name, "string", "2", f"0: older\n1: {name}"] in table("columns")
        assert [row[0] for row in table("tiers")] == ["backend", "top", ODD_BACKEND]
        assert table("tiers")[2][1] == "84 KiB"
        assert ["storage", "6"] in [row[:2] for row in table("stages")]
        points = page.evaluate("[...document.querySelectorAll('circle')].map(point => point.textContent.split(', '))")
        assert [point[1] for point in points if point[0] == ODD_BACKEND] == ["4 KiB", "16 KiB", "64 KiB"]

        assert page.evaluate("[window.broken, document.querySelectorAll('img, b, td svg, td script').length]") == [
            None,
            0,
        ]
        assert page.seen("Runtime.exceptionThrown") == page.seen("Log.entryAdded") == []
        requested = {event["request"]["url"] for event in page.seen("Network.requestWillBeSent")}
        assert all(url.startswith((monitored.monitor, "data:")) for url in requested)

        assert table("peers") == [["The daemon has none."]]
        peer = cluster.new()
        peer.configure()
        peer.urls, peer.flags = peer.urls[1:], ["--peer", monitored.url]
        peer.start()
        wait_until(lambda: [row[1:] for row in table("peers")[1:]] == [[monitored.url, "this one"], [peer.url, "up"]])

        store.close()
        monitored.stop()
        wait_until(lambda: "out of date" in page.evaluate("document.getElementById('alerts').textContent"))
