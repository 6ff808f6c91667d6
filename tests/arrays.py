"""Makes the arrays that tests store, and compares them exactly."""

import hashlib
import math

import numpy as np

NUMERIC = [
    *("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float32", "float64", "complex64", "complex128"),
]
DATATYPES = [*NUMERIC, "string", "bytes"]
WORDS = ["", "a", "naïve", "星系", "🔭", "nul\0inside", "ends\0", " ", "long " * 40]

KIB, MIB = 2**10, 2**20


def sample(shape, datatype="int32", seed=0):
    """Random bits, so floats include NaNs with payloads. `seed` may be a generator."""
    generator = np.random.default_rng(seed)
    count = math.prod(shape)
    if datatype == "bool":
        return generator.integers(2, size=shape).astype(bool)
    if datatype in NUMERIC:
        return np.frombuffer(generator.bytes(count * np.dtype(datatype).itemsize), datatype).reshape(shape).copy()

    if datatype == "string":
        elements = [WORDS[i] + WORDS[j] for i, j in generator.integers(len(WORDS), size=(count, 2))]
    else:
        elements = [generator.bytes(length) if length else b"" for length in generator.integers(20, size=count)]
    return np.array(elements, object).reshape(shape)


def digest_of_texts(cells):
    """Of strings or bytes, with their shape."""
    digest = hashlib.sha256(repr(cells.shape).encode())
    for element in cells.flat:
        digest.update(b"%d " % len(element) + (element.encode() if isinstance(element, str) else element))
    return digest.hexdigest()


def assert_same(actual, expected):
    """Type, shape and every bit agree."""
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype == object:
        assert actual.tolist() == expected.tolist()
    elif actual.tobytes() != expected.tobytes():
        np.testing.assert_array_equal(actual, expected)
        raise AssertionError("the values are equal, but their bits differ")
