"""Turns Python values into JSON values, and JSON values back into annotated types."""

import collections.abc
import dataclasses
import datetime
import enum
import math
import types
import typing
from collections.abc import Mapping
from decimal import Decimal
from pathlib import PurePath
from typing import Annotated, Any, Literal, Union, get_args, get_origin
from uuid import UUID

from . import _json

_DATES = (datetime.date, datetime.time)
_MAPPINGS = (dict, Mapping, collections.abc.MutableMapping)
_COLLECTIONS: dict[Any, type] = {
    list: list,
    tuple: tuple,
    set: set,
    frozenset: frozenset,
    collections.abc.Sequence: list,
    collections.abc.MutableSequence: list,
    collections.abc.Collection: list,
    collections.abc.Iterable: list,
    collections.abc.Set: set,
}


def encode(value: Any) -> Any:
    """Returns a value as `_json.loads` would, or raises TypeError if JSON cannot hold it."""
    if isinstance(value, enum.Enum):
        return encode(value.value)
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, str):
        if _json.well_formed(value) != value:
            raise TypeError("JSON cannot hold text with a lone surrogate")
        return value
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            raise TypeError(f"JSON cannot hold the number {value}")
        return Decimal(float.__repr__(value)) if isinstance(value, float) else value
    if isinstance(value, _DATES):
        return value.isoformat()
    if isinstance(value, UUID | PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return _encode_mapping(value)
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    if isinstance(value, set | frozenset):  # sorted, so that a restart proposes the same
        return sorted((encode(item) for item in value), key=_json.dumps)
    if _is_pydantic_model(type(value)):
        return _encode_model(value)
    if dataclasses.is_dataclass(type(value)):
        return {f.name: encode(getattr(value, f.name)) for f in dataclasses.fields(value) if f.init}
    raise TypeError(f"JSON cannot hold a value of type {type(value).__name__}")


def _encode_mapping(value: Mapping[Any, Any]) -> dict[str, Any]:
    encoded = {}
    for key, item in value.items():
        name = encode(key)
        if not isinstance(name, str | int) or str(name) in encoded:
            raise TypeError("JSON needs keys that are distinct as text")
        encoded[str(name)] = encode(item)
    return encoded


def _encode_model(model: Any) -> Any:
    try:
        return encode(model.model_dump(by_alias=True))  # which keeps a Decimal a number
    except TypeError:
        return encode(model.model_dump(by_alias=True, mode="json"))


def check_shown(value: Any) -> None:
    """Raises TypeError if a Pydantic model in the value has a field that `encode` hides."""
    if hasattr(value, "get_secret_value"):
        raise TypeError("it holds a secret value")
    parts: collections.abc.Iterable[Any] = ()
    if _is_pydantic_model(type(value)):
        for name, field in type(value).model_fields.items():
            if field.exclude:
                raise TypeError(f"its field {name!r} is excluded")
        parts = dict(value).values()
    elif dataclasses.is_dataclass(type(value)):
        parts = [getattr(value, f.name) for f in dataclasses.fields(value) if f.init]
    elif isinstance(value, Mapping):
        parts = value.values()
    elif isinstance(value, list | tuple | set | frozenset):
        parts = value
    for part in parts:
        check_shown(part)


def _is_pydantic_model(cls: Any) -> bool:
    return hasattr(cls, "model_dump") and hasattr(cls, "model_validate")


def decode(value: Any, hint: Any) -> Any:
    """Builds a value of an annotated type. It raises an error if the JSON value does not fit."""
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if hint is Any or hint is object or isinstance(hint, typing.TypeVar):
        return _json.with_floats(value)
    if origin is Annotated:
        return decode(value, parts[0])
    if hasattr(hint, "__supertype__"):  # a NewType
        return decode(value, hint.__supertype__)
    if type(hint).__name__ == "TypeAliasType":
        return decode(value, hint.__value__)
    if origin is Union or origin is types.UnionType:
        return _decode_union(value, hint)
    if origin is Literal:
        return _choose(value, parts, hint)
    if origin in _COLLECTIONS and isinstance(value, list):
        return _decode_collection(value, origin, parts)
    if origin in _MAPPINGS and isinstance(value, dict):
        key_hint, item_hint = parts or (Any, Any)
        return {_decode_key(key, key_hint): decode(item, item_hint) for key, item in value.items()}
    if hint is None:
        return _decode_scalar(value, types.NoneType)
    if not isinstance(origin, type):
        raise _misfit(hint)
    if issubclass(origin, enum.Enum):
        return _choose(value, origin, hint)
    if _is_pydantic_model(origin):
        return hint.model_validate(_json.with_floats(value))
    has_fields = dataclasses.is_dataclass(origin) or hasattr(origin, "__required_keys__")
    if has_fields and isinstance(value, dict):
        hints = typing.get_type_hints(origin)
        return hint(**{name: decode(item, hints.get(name, Any)) for name, item in value.items()})
    if hasattr(origin, "_fields") and isinstance(value, list):  # a named tuple
        return _decode_named_tuple(value, origin)
    return _decode_scalar(value, origin)


def _decode_named_tuple(value: list[Any], cls: Any) -> Any:
    hints = typing.get_type_hints(cls)
    return cls(*(decode(item, hints.get(name, Any)) for name, item in zip(cls._fields, value, strict=True)))


def _decode_union(value: Any, hint: Any) -> Any:
    fitting = []
    for member in get_args(hint):
        try:
            fitting.append(decode(value, member))
        except (TypeError, ValueError, ArithmeticError):
            continue
    if not fitting:
        raise _misfit(hint)
    # In `Decimal | str` the text "1" fits both, but only one of them is what was approved.
    return next((built for built in fitting if _json.same(encode(built), value)), fitting[0])


def _choose(value: Any, choices: collections.abc.Iterable[Any], hint: Any) -> Any:
    for choice in choices:
        if _json.same(encode(choice), value):
            return choice
    raise _misfit(hint)


def _decode_collection(value: list[Any], origin: Any, parts: tuple[Any, ...]) -> Any:
    if origin is tuple and parts and parts[-1] is not Ellipsis:
        return tuple(decode(item, part) for item, part in zip(value, parts, strict=True))
    return _COLLECTIONS[origin](decode(item, parts[0] if parts else Any) for item in value)


def _decode_key(key: str, hint: Any) -> Any:
    return int(key) if hint is int else decode(key, hint)


def _decode_scalar(value: Any, cls: type) -> Any:
    is_number = isinstance(value, int | Decimal) and not isinstance(value, bool)
    if type(value) is cls:
        return value
    if is_number and cls is int and value == int(value):
        return int(value)
    if is_number and cls is float and value in (float(value), Decimal(repr(float(value)))):
        return float(value)
    if cls is Decimal and (is_number or isinstance(value, str)) and Decimal(value).is_finite():
        return Decimal(value)
    if isinstance(value, str) and issubclass(cls, _DATES):
        # Python 3.10 does not read a Z.
        return cls.fromisoformat(value[:-1] + "+00:00" if value.endswith("Z") else value)
    if isinstance(value, str) and issubclass(cls, UUID | PurePath):
        return cls(value)
    raise _misfit(cls)


def _misfit(hint: Any) -> TypeError:
    # The value is left out, since it may be a secret.
    return TypeError(f"the value does not fit the type {getattr(hint, '__name__', hint)}")
