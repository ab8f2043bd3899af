"""JSON in which numbers stay exact."""

import json
from decimal import Decimal
from typing import Any


def loads(text: str | bytes) -> Any:
    """Parses JSON. A number with a fraction or an exponent becomes a Decimal."""
    return json.loads(text, parse_float=Decimal)


def dumps(value: Any, *, sort_keys: bool = False) -> str:
    """Writes JSON. A Decimal becomes a number, with all of its digits."""
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, dict):
        keys = sorted(value) if sort_keys else value
        members = (f"{dumps(key)}:{dumps(value[key], sort_keys=sort_keys)}" for key in keys)
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(dumps(item, sort_keys=sort_keys) for item in value) + "]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def same(a: Any, b: Any) -> bool:
    """Compares JSON values. Unlike with ==, true is not 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def with_floats(value: Any) -> Any:
    """Replaces each Decimal with a float, unless that would lose digits."""
    if isinstance(value, dict):
        return {key: with_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_floats(item) for item in value]
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    return value


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which UTF-8 cannot carry."""
    return text.encode(errors="replace").decode()
