"""Spells values that JSON lacks, such as NaN or a float32, as typed attributes, and reads them back."""

import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._cells import BYTES, DTYPES, NAMES, STRING, typed_array
from ._errors import InvalidError

_JSON_INTEGERS = range(-(2**63), 2**63)
_NON_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def plain(value: object) -> object:
    """The value in JSON's own types. Whatever that would change is an InvalidError."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(element) for element in value]
    if isinstance(value, Mapping):
        return {_key(key): plain(element) for key, element in value.items()}
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if value is None or isinstance(value, str) or _is_json_number(value):
        return value
    if isinstance(value, int):
        raise InvalidError(f"an integer of {value.bit_length()} bits cannot be written as plain JSON")
    raise InvalidError(f"{value!r} cannot be written as plain JSON")


def _is_json_number(value: object) -> bool:
    if isinstance(value, int):
        return int(value) in _JSON_INTEGERS
    return isinstance(value, float) and math.isfinite(value)


def _key(key: object) -> str:
    if not isinstance(key, str):
        raise InvalidError(f"the key {key!r} must be a str")
    return key


def _spell(value: object) -> object:
    if isinstance(value, list):
        return [_spell(element) for element in value]
    if isinstance(value, complex):
        return [_spell(value.real), _spell(value.imag)]
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, str) or _is_json_number(value):
        return value
    return _NON_FINITE.get(str(value), str(value))


def encode_value(value: object) -> tuple[object, dict[str, object] | None]:
    """The value as JSON and, unless it is plain, its entry in attribute_types."""
    if isinstance(value, str) or not isinstance(value, np.ndarray | np.generic):
        try:
            return plain(value), None
        except InvalidError:
            if not isinstance(value, int | float | complex | bytes | list | tuple):
                raise

    array, datatype = typed_array(value)
    return _spell(array.tolist()), {"datatype": NAMES[datatype], "shape": array.shape}


def encode_attributes(attributes: object, given_types: object) -> dict[str, object]:
    """The options `attributes` and `attribute_types`. A type that the caller gave overrides that of the value."""
    if not isinstance(attributes, Mapping) or not isinstance(given_types, Mapping):
        raise InvalidError("attributes and attribute_types must be dicts")

    encoded = {_key(key): encode_value(value) for key, value in attributes.items()}
    types = {key: entry for key, (_, entry) in encoded.items() if entry} | dict(given_types)
    values = {key: value for key, (value, _) in encoded.items()}
    return {"attributes": values, "attribute_types": types} if types else {"attributes": values}


def confirm_fill_type(fill: object, datatype: int) -> None:
    """Bytes and NaN are spelled as strings, so the library alone would take them for text, or for digits."""
    if not isinstance(fill, str) and (datatype == STRING or isinstance(fill, bytes) != (datatype == BYTES)):
        raise InvalidError(f"fill is {fill!r} but the column holds {NAMES[datatype]}")


def _read_element(spelled: Any, dtype_name: str) -> object:
    kind = DTYPES[dtype_name].kind
    if kind == "c":
        return complex(*map(float, spelled)) if isinstance(spelled, list) else complex(float(spelled))
    if kind == "f":
        return float(spelled)
    if kind in "iu":
        return int(spelled)
    return bytes.fromhex(spelled) if dtype_name == "bytes" else spelled


def _decode_value(spelled: Any, dtype_name: str, shape: list[int]) -> object:
    elements = [spelled]
    for _ in shape:
        elements = [element for nested in elements for element in nested]
    array = np.array([_read_element(element, dtype_name) for element in elements], DTYPES[dtype_name])
    return array.reshape(shape) if shape else array[0]


def decode_statistics(description: dict[str, Any]) -> None:
    """Reads the numbers that the statistics in the result of a query have as text."""
    statistics = description.get("statistics", {})
    for key, value in statistics.items():
        if isinstance(value, str):
            statistics[key] = int(value) if value.isdigit() else float(value)


def decode_attributes(description: dict[str, Any]) -> None:
    """Gives the typed attributes in the result of a query, those of its columns too, their NumPy types."""
    attributes = description.get("attributes", {})
    for key, entry in description.get("attribute_types", {}).items():
        attributes[key] = _decode_value(attributes[key], entry["datatype"], entry["shape"])
    for column in description.get("columns", {}).values():
        decode_attributes(column)
