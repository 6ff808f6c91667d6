"""A client of the daemon that knows only docs/protocol.md, and records every header."""

import ctypes
import itertools
import json
import math
import mmap
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import zmq

from arrays import KIB
from workers import DEADLINE_SECONDS

LARGEST_FRAME = INLINE = 256 * KIB
DEPTH = 4
OK, INVALID, NOT_FOUND, TOO_LARGE, DAMAGED, TIMEOUT, TOO_NEW, UNSUPPORTED, DENIED = 0, 1, 2, 7, 8, 12, 14, 16, 17

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
XXH3.restype, XXH3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]


def checksum(data):
    return f"{XXH3(bytes(data), len(data)):016x}"


def read_key(path, half):
    return bytes.fromhex(json.loads(Path(path).read_text())[half])


def to_frames(header, text=None, attachment=b""):
    """`text` may be given as bytes, to be sent as it is."""
    if text is not None:
        text = text if isinstance(text, bytes) else json.dumps(text).encode()
        header = {"text": len(text)} | header
    payload = (text or b"") + attachment
    frames = [payload[start : start + LARGEST_FRAME] for start in range(0, len(payload), LARGEST_FRAME)]
    return [json.dumps({"shore": 1} | header).encode(), *frames]


def to_stream(array):
    """The datatype, the size of the content, and the stream. An array of objects holds strings."""
    if array.dtype != object:
        return array.dtype.name, array.nbytes, array.tobytes()
    elements = [element.encode() for element in array.flat]
    offsets = np.cumsum([0, *map(len, elements)]).astype("<u8")
    return "string", int(offsets[-1]), offsets.tobytes() + b"".join(elements)


def from_stream(cells, stream):
    shape = (cells["rows"], *cells["shape"])
    if cells["datatype"] != "string":
        return np.frombuffer(stream, cells["datatype"]).reshape(shape)
    offsets = np.frombuffer(stream, "<u8", math.prod(shape) + 1)
    content = stream[offsets.nbytes :]
    elements = [content[start:end].decode() for start, end in itertools.pairwise(offsets)]
    return np.array(elements, object).reshape(shape)


@dataclass
class Message:
    header: dict
    text: dict
    attachment: bytes

    @property
    def type(self):
        return self.header["type"]

    @property
    def status(self):
        assert self.type == "reply", self
        return self.header["status"]

    @property
    def result(self):
        assert self.status == OK, self.text
        return self.text["reply"]

    def is_refusal(self, status, words):
        assert (self.status, words in self.text["error"]) == (status, True), self.text
        return True


class Client:
    def __init__(self, url, key=None, server_key=None):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.linger = 0
        self.socket.rcvtimeo = self.socket.sndtimeo = 1000 * DEADLINE_SECONDS
        if key and url.startswith("tcp://"):
            self.socket.curve_publickey = read_key(key, "public")
            self.socket.curve_secretkey = read_key(key, "secret")
            self.socket.curve_serverkey = read_key(server_key, "public")
        self.url = url
        self.id = 0
        self.common = {}  # for the header of each request
        self.sent, self.received = [], []
        self.files, self.memory, self.stream = [], None, b""

    def connect(self):
        self.socket.connect(self.url)
        return self

    def close(self):
        self.socket.close()
        if self.memory:
            self.memory.close()
        for file in self.files:
            socket.close(file)
        self.files = []

    def send(self, header, text=None, attachment=b""):
        """About the latest request, unless the header has an id."""
        self.sent.append(header)
        self.socket.send_multipart(to_frames({"id": self.id} | header, text, attachment))

    def request(self, header, text=None, attachment=b""):
        self.id += 1
        self.send(self.common | header, text, attachment)

    def receive(self):
        first, *rest = self.socket.recv_multipart()
        header, payload = json.loads(first), b"".join(rest)
        assert header["shore"] == 1
        assert all(len(frame) <= LARGEST_FRAME for frame in rest)
        self.received.append(header)
        text_size = header.get("text", 0)
        return Message(header, json.loads(payload[:text_size] or "{}"), payload[text_size:])

    def ask(self, header, text=None, attachment=b""):
        self.request(header, text, attachment)
        return self.receive()

    def task(self, operation, **dictionary):
        return self.ask({"type": "task"}, {"operation": operation} | dictionary)

    def hello(self, **text):
        reply = self.ask({"type": "hello"}, text)
        assert reply.status == OK, reply.text
        self.common = {"session": reply.text["session"]}
        return reply.text

    def share_memory(self, area_size):
        """Begins a session whose tasks all use the same area."""
        name, secret = secrets.token_hex(16), secrets.token_hex(16)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as mailbox:
            mailbox.bind(f"\0shore-{name}")
            answer = self.hello(data={"shm": {"socket": name, "secret": secret}})["data"]["shm"]
            content, self.files, _, _ = socket.recv_fds(mailbox, 64, 2)
        assert content == secret.encode()
        self.memory = mmap.mmap(self.files[0], answer["size"])
        self.common["area"] = [0, area_size]
        return answer

    def pack(self, offset, size, at=0):
        """The `piece` and the attachment for a part of the stream."""
        data = self.stream[offset : offset + size]
        piece = {"offset": offset, "size": size, "checksum": checksum(data)}
        if not self.memory:
            return piece, data
        self.memory[at : at + size] = data
        return piece | {"at": at}, b""

    def begin_put(self, doid, column, array, **options):
        datatype, size, self.stream = to_stream(array)
        header, attachment = {"type": "task", "size": size}, b""
        if len(self.stream) <= (self.common["area"][1] if self.memory else INLINE):
            header["piece"], attachment = self.pack(0, len(self.stream))
        layout = {"rows": len(array), "datatype": datatype, "shape": array.shape[1:]}
        self.request(header, {"operation": "put", "doid": doid, "column": column} | layout | options, attachment)

    def supply(self, want):
        assert want.type == "want", want
        piece, attachment = self.pack(want.header["offset"], want.header["size"], want.header.get("at"))
        self.send({"type": "piece", "piece": piece}, None, attachment)

    def finish_put(self):
        while (message := self.receive()).type == "want":
            self.supply(message)
        return message

    def put(self, doid, column, array, **options):
        self.begin_put(doid, column, array, **options)
        return self.finish_put()

    def begin_get(self, doid, column, **options):
        self.request({"type": "task"}, {"operation": "get", "doid": doid, "column": column, "row": 0} | options)

    def unpack(self, message, stream):
        piece = message.header["piece"]
        data = self.memory[piece["at"] : piece["at"] + piece["size"]] if self.memory else message.attachment
        assert self.memory or checksum(data) == piece["checksum"]
        stream.extend(bytes(max(0, piece["offset"] - len(stream))))
        stream[piece["offset"] : piece["offset"] + piece["size"]] = data

    def finish_get(self):
        stream = bytearray()
        while (message := self.receive()).type == "piece":
            self.unpack(message, stream)
            self.send({"type": "taken"})
        assert message.status == OK, message.text
        if "piece" in message.header:
            self.unpack(message, stream)
        return from_stream(message.header["cells"], stream)

    def get(self, doid, column, **options):
        self.begin_get(doid, column, **options)
        return self.finish_get()
