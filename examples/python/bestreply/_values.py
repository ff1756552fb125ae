"""Python's values to the protocol's, and back."""

import base64
import itertools
import math
import sys
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

NUMBERS = {int, float, np.int32, np.int64, np.float32, np.float64}


def pack(value: object) -> Any:
    """Give a number, a truth value, text, or an array or a list of those, as JSON can carry it."""
    if isinstance(value, (bool, str)) or value is None:  # the engine says where a value is missing
        return value
    if isinstance(value, (np.ndarray, np.generic)) or hasattr(value, "__array__"):
        return _pack_array(value)
    if isinstance(value, (Real, Decimal)):
        number = float(value)
        return number if math.isfinite(number) else _pack_array(number)
    if isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray)):
        if _is_numeric(value):
            return _pack_array(np.array(value, dtype=float))
        return [pack(item) for item in value]
    if value is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    raise TypeError(f"{value!r:.40} is of type {type(value).__name__}")


def _is_numeric(items: Sequence[Any]) -> bool:
    """Whether a list is a rectangle of numbers. NumPy alone would also take truth values and text for them."""
    types = set(map(type, items))
    if types and types <= {list, tuple}:
        return len(set(map(len, items))) == 1 and _is_numeric(list(itertools.chain.from_iterable(items)))
    return types <= NUMBERS


def _pack_array(value: object) -> Any:
    if np.ma.is_masked(value):
        raise TypeError("it has masked entries")
    array = np.asarray(value)
    if array.dtype.kind in "fiu":
        data = array.astype("<f8", copy=False).tobytes()
        return {"shape": array.shape, "float64": base64.b64encode(data).decode("ascii")}
    if array.dtype.kind in "bUT" or (array.dtype.kind == "O" and array.ndim > 0):
        return pack(array.tolist())
    raise TypeError(f"it holds {array.dtype}")


def unpack(value: Any) -> Any:
    """Give numbers and truth values in lists as arrays, and a result as a dict."""
    if isinstance(value, list):
        if value and all(isinstance(item, bool) for item in value):
            return np.array(value)
        return [unpack(item) for item in value]
    if isinstance(value, dict) and "fields" in value:
        return {name: unpack(field) for name, field in value["fields"].items()}
    if isinstance(value, dict):
        numbers = np.frombuffer(base64.b64decode(value["float64"]), "<f8")
        array = numbers.astype(float).reshape(value["shape"])  # a copy, as the buffer is read-only
        return array if array.ndim else float(array)
    if type(value) is int:
        return float(value)
    return value
