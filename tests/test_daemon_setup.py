"""Starting shored: its flags, its URLs, its configuration and the networks that it names."""

import configparser
import json
import shlex
import subprocess
from pathlib import Path

import pytest

import shore
from arrays import KIB
from daemons import ANY_PORT, Daemon, assert_serves
from stores import add_plugin

SHAPES = [(2,), (600, KIB)]  # within a request, and in pieces


def test_by_default_it_listens_only_on_a_socket_in_the_store(daemon, store_path):
    daemon.urls = []
    assert daemon.start().urls == [f"ipc://{store_path}/shored.sock"]
    with shore.open(daemon.url) as store:
        assert store.status()["listen"] == [store.query()["location"]] == daemon.urls


def test_the_location_is_the_url_that_serves_other_hosts(dual_daemon):
    dual_daemon.urls.reverse()
    with shore.open(dual_daemon.start().url) as store:
        assert store.query()["location"] == dual_daemon.urls[1]


def test_an_address_that_is_taken_is_refused_and_its_holder_goes_on(served, prefix, tmp_path):
    rival = Daemon(prefix, tmp_path / "other", tmp_path)
    rival.urls, rival.config_path = served.urls, served.config_path
    assert f"--listen {served.url}: " in rival.refusal()
    with shore.open(served.url) as store:
        assert store.status()["pid"] == served.process.pid


def test_a_file_in_the_place_of_the_socket_is_kept(daemon):
    path = Path(daemon.url.removeprefix("ipc://"))
    path.write_text("precious")
    assert "it is not a socket" in daemon.refusal()
    assert path.read_text() == "precious"


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("udp://127.0.0.1:0", "ipc://PATH or tcp://HOST:PORT"),
        ("tcp://127.0.0.1", "tcp://HOST:PORT"),
        ("tcp://127.0.0.1:65536", "up to 65535"),
        ("ipc://@abstract", "the path of a socket"),
        ("ipc:///" + "long" * 30, "choose a shorter one"),
    ],
)
def test_a_bad_url_is_refused(daemon, url, words):
    daemon.urls = [url]
    assert words in daemon.refusal()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"daemon": {"memroy": 64}}, 'unknown key "daemon.memroy"'),
        ({"daemon": {"memory": "512M"}}, '"daemon.memory" must be a whole number of MiB'),
        ({"daemon": {"memory": 63}}, "at least 64"),
        ({"daemon": {"memory": 512 * 2**20}}, "at most 16777216"),
        ({"daemon": {"workers": 0}}, '"daemon.workers" must be'),
        ({"daemon": {"key": "missing"}}, "there is no file"),
        ({"daemon": {"clients": {"ann": {"read": ["*"]}}}}, '"daemon.clients.ann" must be an object with a "key"'),
        ({"daemon": {"clients": {"ann": {"key": "1" * 64, "read": "*"}}}}, '"daemon.clients.ann.read" must be a list'),
        ({"daemon": {"clients": {"ann": {"key": "1" * 64, "read": ["/obs"]}}}}, '"daemon.clients.ann.read" must be'),
        ({"daemon": {"clients": {"ann": {"key": "1" * 64, "read": ["*/raw"]}}}}, "* only at the end"),
        ({"daemon": {"clients": {"ann": {"key": "1" * 64}, "bob": {"key": "1" * 64}}}}, "another client's too"),
        ({"networks": {"message": "pigeon"}}, "pigeon"),
        ({"networks": {"data": ["shm"]}}, "the last must be one that serves every client"),
    ],
)
def test_a_bad_configuration_is_refused_with_its_file_and_key(daemon, settings, words):
    daemon.configure(**settings)
    refusal = daemon.refusal()
    assert words in refusal
    assert str(daemon.config_path) in refusal


def test_the_data_network_can_be_replaced(prefix, daemon, tmp_path):
    spool = tmp_path / "spool"
    spool.mkdir()
    add_plugin(prefix, tmp_path, "data_network_spool", f'-DSPOOL="{spool}"')
    daemon.configure(plugin_path=[str(tmp_path / "plugins")], networks={"data": ["spool", "frames"]})

    assert_serves(daemon.start().url, SHAPES)
    assert list(spool.iterdir()) == []
    assert_serves(daemon.url, SHAPES, config=daemon.config_path)
    assert sum(piece.stat().st_size for piece in spool.iterdir()) == 2 * 4 * (2 + 600 * KIB)

    daemon.restart(networks={"data": ["spool"]})
    with pytest.raises(shore.BadConfigError, match=r"networks\.data"):
        shore.open(daemon.url)


def test_the_message_network_can_be_replaced(prefix, daemon, tmp_path):
    inner = prefix / "lib/shore/plugins/message_network_zeromq.so"
    add_plugin(prefix, tmp_path, "message_network_alias", f'-DINNER="{inner}"')
    daemon.configure(plugin_path=[str(tmp_path / "plugins")], networks={"message": "alias"})
    daemon.urls = [daemon.url.replace("ipc://", "alias://")]

    assert_serves(daemon.start().url, SHAPES, config=daemon.config_path)
    with pytest.raises(shore.UnsupportedError, match="ipc://PATH or tcp://HOST:PORT"):
        shore.open(daemon.url)


def test_the_command_reports_on_the_daemon_and_stops_it(daemon, prefix):
    def control(word):
        return subprocess.check_output([prefix / "bin/shore", "--url", daemon.urls[1], "daemon", word])

    daemon.urls, daemon.flags = [ANY_PORT, daemon.url], ["--insecure"]
    daemon.start()
    status = json.loads(control("status"))
    assert (status["pid"], status["listen"]) == (daemon.process.pid, daemon.urls)
    control("stop")
    daemon.await_halt()
    assert daemon.process.returncode == 0


def test_the_command_of_the_systemd_unit_serves(prefix, daemon, tmp_path):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(prefix / "lib/systemd/system/shored.service")
    service, runtime = unit["Service"], daemon.config_path.parent
    (runtime / service["RuntimeDirectory"]).mkdir()
    daemon.command = lambda: shlex.split(service["ExecStart"].replace("%S", str(tmp_path)).replace("%t", str(runtime)))

    with shore.open(daemon.start().url) as store:
        assert store.status()["store"] == str(tmp_path / service["StateDirectory"])
