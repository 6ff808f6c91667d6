"""A worker for a function in Python, which it applies to NumPy blocks in shared memory. It follows protocol.h."""

import ctypes
import inspect
import mmap
import os
import signal
import socket
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

# As in <shore/stencil_abi.h>, protocol.h and <sys/prctl.h>.
ABI, AXES, OPERANDS, NAME_SIZE, MESSAGE_SIZE = 1, 17, 32, 64, 1016
SOCKET_FILE, AREA_FILE, TABLES_FILE = 0, 3, 4
INPUT, TABLE = 1, 2
PR_SET_PDEATHSIG = 1

MODULE_NAME = "shore_function"


def answer(message: str = "") -> bytes:
    """A `struct answer`. Its faults are always none, since NumPy checks the indices."""
    return bytes(8) + message.encode(errors="replace")[: MESSAGE_SIZE - 1].ljust(MESSAGE_SIZE, b"\0")


# Each of the store's threads has a worker already.
os.environ.setdefault("OMP_NUM_THREADS", "1")
try:
    import numpy as np
except ImportError:
    os.write(SOCKET_FILE, answer(f'{sys.executable} lacks NumPy; name another Python in "processors.stencil.python"'))
    sys.exit(1)

# What a masked element of a result becomes, by the function's combination.
NOTHING = {None: np.nan, "sum": 0, "mean": 0, "min": np.inf, "max": -np.inf}
INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]

# In the order of their numbers in C.
COMBINATIONS = [None, "sum", "mean", "min", "max"]
DATATYPES = [None, "bool", *INTEGERS, "float32", "float64", "complex64", "complex128"]


def struct(**fields: Any) -> Any:
    return np.dtype(list(fields.items()))


NUMBER, EACH_AXIS = np.int64, (np.int64, AXES)
DECLARATION = struct(name=f"S{NAME_SIZE}", role=NUMBER, datatype=NUMBER, axes=NUMBER, ghost=EACH_AXIS)
SIGNATURE = struct(
    abi=NUMBER,
    datatype=NUMBER,
    combination=NUMBER,
    totals=NUMBER,
    operand_count=NUMBER,
    operands=(DECLARATION, OPERANDS),
)
OPERAND = struct(role=NUMBER, datatype=NUMBER, offset=NUMBER, axes=NUMBER, shape=EACH_AXIS, number=np.float64)
BLOCK = struct(
    axes=NUMBER, start=EACH_AXIS, count=EACH_AXIS, ghost=EACH_AXIS, stride=EACH_AXIS, operands=(OPERAND, OPERANDS)
)
REQUEST = struct(area_size=NUMBER, tables_size=NUMBER, result_offset=NUMBER, block=BLOCK)


class UnfitError(Exception):
    """The function breaks a rule."""


class Function:
    """What a file defines."""

    def __init__(self, file: str) -> None:
        sys.path.append(str(Path(file).parent))
        module = types.ModuleType(MODULE_NAME)
        module.__file__ = file
        sys.modules[MODULE_NAME] = module
        self.defined = vars(module)
        exec(compile(Path(file).read_bytes(), file, "exec"), self.defined)
        if not callable(self.defined.get("apply")):
            raise UnfitError("it must define the function apply")
        self.apply: Callable[..., Any] = self.defined["apply"]

        arguments = inspect.signature(self.apply).parameters
        self.takes_start = "start" in arguments
        self.names = [name for name in arguments if name != "start"]
        if not 0 < len(self.names) <= OPERANDS or max(len(name.encode()) for name in self.names) >= NAME_SIZE:
            raise UnfitError(f"apply must take 1 to {OPERANDS} operands, with names of under {NAME_SIZE} bytes")

        self.combination = self.choose("REDUCE", COMBINATIONS)
        self.datatype = "float64" if self.combination else self.choose("DATATYPE", DATATYPES)
        self.totals = self.defined.get("TOTALS", 1) if self.combination else 0
        self.ghost = self.defined.get("GHOST", ())
        if not self.datatype:
            raise UnfitError('it must set DATATYPE, such as "float32", or REDUCE, such as "sum"')
        if not isinstance(self.totals, int):
            raise UnfitError("TOTALS must be a whole number")
        is_list = isinstance(self.ghost, tuple | list) and len(self.ghost) <= AXES
        if not is_list or not all(isinstance(width, int) for width in self.ghost):
            raise UnfitError("GHOST must have a whole number for each of the last axes, such as (1, 1)")

    def choose(self, name: str, choices: list[str | None]) -> str | None:
        value: str | None = self.defined.get(name)
        if not isinstance(value, str | None) or value not in choices:
            raise UnfitError(f"{name} must be the text {', '.join(map(repr, choices[1:-1]))} or {choices[-1]!r}")
        return value

    def signature(self) -> bytes:
        operands = np.zeros(OPERANDS, DECLARATION)
        operands["name"][: len(self.names)] = [name.encode() for name in self.names]
        operands["axes"][0] = len(self.ghost)
        operands["ghost"][0, : len(self.ghost)] = self.ghost
        kind = DATATYPES.index(self.datatype), COMBINATIONS.index(self.combination), self.totals
        return np.array((ABI, *kind, len(self.names), operands), SIGNATURE).tobytes()

    def run(self, request: Any, area: Any, tables: Any) -> None:
        block = request["block"]
        start, count, ghost, stride = (block[field][: block["axes"]] for field in ("start", "count", "ghost", "stride"))
        arguments = {
            name: view(operand, count + 2 * ghost, stride, area, tables)
            for name, operand in zip(self.names, block["operands"], strict=False)
        }
        if self.takes_start:
            arguments["start"] = tuple(start.tolist())

        values = unmask(self.apply(**arguments), self.datatype, self.combination)
        shape = (self.totals,) if self.combination else tuple(count.tolist())
        if values.shape != shape and (values.shape, self.totals) != ((), 1):
            raise UnfitError(f"apply must return an array of the shape {shape}, not {values.shape}")
        store(values, np.ndarray(shape, self.datatype, area, request["result_offset"]))


def unmask(values: Any, datatype: str | None, combination: str | None) -> Any:
    """A masked element is missing, and a masked total is that of nothing."""
    if not hasattr(values, "mask") or not np.any(values.mask):
        return np.asarray(values)
    if np.dtype(datatype).kind not in "fc":
        raise UnfitError(f"apply returned masked elements, which {datatype} cannot hold")
    return np.where(values.mask, NOTHING[combination], values.data)


def store(values: Any, result: Any) -> None:
    """Integers and bools must be held exactly."""
    if result.dtype.kind in "fc" or np.can_cast(values.dtype, result.dtype):
        np.copyto(result, values, "same_kind")
        return
    with np.errstate(invalid="ignore"):
        np.copyto(result, values, "unsafe")
    if np.any(wrong := result != values):
        raise UnfitError(f"apply returned {values[wrong].flat[0]}, which is no {result.dtype}")


def view(operand: Any, window: Any, stride: Any, area: Any, tables: Any) -> Any:
    """The next block may keep a part of a window, so none may be changed."""
    if operand["role"] not in (INPUT, TABLE):
        return float(operand["number"])

    datatype = np.dtype(DATATYPES[operand["datatype"]])
    if operand["role"] == TABLE:
        return np.ndarray(operand["shape"][: operand["axes"]], datatype, tables, operand["offset"])
    array: Any = np.ndarray(window, datatype, area, operand["offset"], stride * datatype.itemsize)
    array.flags.writeable = False
    return array


def explain(error: Exception, file: str) -> str:
    if isinstance(error, UnfitError):
        return str(error)
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    return (f"line {lines[-1]}: " if lines else "") + f"{type(error).__name__}: {error}"


def serve(parent: socket.socket, function: Function) -> None:
    area = tables = None
    signature = function.signature()
    parent.send(answer())
    parent.send(signature)
    while message := parent.recv(REQUEST.itemsize):
        request = np.frombuffer(message, REQUEST)[0]
        if area is None or len(area) != request["area_size"]:
            area = mmap.mmap(AREA_FILE, request["area_size"])
        if tables is None and request["tables_size"]:
            tables = mmap.mmap(TABLES_FILE, request["tables_size"], prot=mmap.PROT_READ)
        function.run(request, area, tables)
        parent.send(answer())


def main(parent_id: str, file: str) -> None:
    # A function that hangs would never see the socket end.
    if ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL)) or os.getppid() != int(parent_id):
        return
    with socket.socket(fileno=SOCKET_FILE) as parent:
        try:
            serve(parent, Function(file))
        except Exception as error:
            parent.send(answer(explain(error, file)))


if __name__ == "__main__":
    main(*sys.argv[1:])
