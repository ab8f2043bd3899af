"""Maps a function's parameters to a call's arguments, and back."""

import contextlib
import copy
import functools
import inspect
import types
import typing
from collections.abc import Callable, Collection
from decimal import Decimal
from inspect import Parameter
from typing import Annotated, Any, Union, get_args, get_origin

from . import _json, _values
from ._attempt import Success

# Frameworks' contexts are known by name, so that none has to be imported.
_FRAMEWORKS = {"agents", "pydantic_ai", "langgraph", "langchain", "langchain_core", "mcp", "fastmcp"}
_CONTEXTS = {"RunContext", "RunContextWrapper", "ToolRuntime", "Runtime", "RunnableConfig", "Context"}
_INJECTED = {"InjectedToolArg"}

_JSON_TYPES: dict[Any, tuple[str, tuple[type, ...]]] = {
    str: ("string", (str,)),
    bool: ("boolean", (bool,)),
    int: ("integer", (int,)),
    float: ("number", (int, Decimal)),
    Decimal: ("number", (int, Decimal)),
    list: ("array", (list,)),
    dict: ("object", (dict,)),
}


def is_async(function: Callable[..., Any]) -> bool:
    """Says whether a function is awaited. It refuses a generator, whose work outlasts its call."""
    targets = (function, type(function).__call__)
    if any(inspect.isgeneratorfunction(f) or inspect.isasyncgenfunction(f) for f in targets):
        raise TypeError("a generator cannot be gated; gate a function that returns its result")
    return any(inspect.iscoroutinefunction(f) for f in targets)


def _descends_from(value: Any, names: Collection[str]) -> bool:
    cls = value if isinstance(value, type) else type(value)
    return any(c.__name__ in names and c.__module__.partition(".")[0] in _FRAMEWORKS for c in cls.__mro__)


def _is_context(hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _is_context(parts[0]) or any(_descends_from(mark, _INJECTED) for mark in parts[1:])
    if origin is Union or origin is types.UnionType:
        return any(map(_is_context, parts))
    return _descends_from(origin or hint, _CONTEXTS)


class Signature:
    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self.function = function
        self.inspected = inspect.signature(function)
        names = list(self.inspected.parameters)
        if missing := set(ignore) - set(names):
            raise ValueError(
                f"ignore= names {min(missing)!r}, which is not a parameter; give a list of names"
            )
        self.ignored = set(ignore) | ({"self", "cls"} & set(names[:1]))

    @functools.cached_property
    def hints(self) -> dict[str, Any]:
        """The annotations that can be resolved at the first call, when later classes are defined too."""
        written = {name: p.annotation for name, p in self.inspected.parameters.items()}
        written["return"] = self.inspected.return_annotation
        namespace = getattr(inspect.unwrap(self.function), "__globals__", {})
        hints: dict[str, Any] = {}
        for name, annotation in written.items():
            if annotation is not Parameter.empty:
                holder = types.SimpleNamespace(__annotations__={name: annotation})
                with contextlib.suppress(Exception):
                    hints |= typing.get_type_hints(holder, namespace, include_extras=True)
        return hints

    def result_of(self, success: Success) -> Any:
        """Returns the function's value. A recorded one is rebuilt into the return type if it fits."""
        if not success.replayed:
            return success.value
        hint = self.hints.get("return", Any)
        with contextlib.suppress(Exception):
            return _values.decode(success.value, hint)
        with contextlib.suppress(Exception):  # a person who settles a call can give only text
            return _values.decode(_json.loads(success.call.result), hint)
        return _json.with_floats(success.value)


class Arguments:
    """Those of one invocation."""

    def __init__(self, signature: Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._signature = signature
        self._parameters = signature.inspected.parameters
        self._extras = next((p.name for p in self._parameters.values() if p.kind is p.VAR_KEYWORD), None)
        self._passed_through: dict[str, Any] = {}
        self._originals: dict[str, Any] = {}
        self.context: Any = None
        self.proposed: dict[str, Any] = {}

        bound = signature.inspected.bind(*args, **kwargs)
        bound.apply_defaults()
        self.by_name = dict(bound.arguments)
        if self._extras and self._extras not in signature.ignored:
            extras = self.by_name.pop(self._extras)
            if clash := extras.keys() & self._parameters.keys():
                raise TypeError(f"{min(clash)!r} names both a parameter and an extra keyword")
            self.by_name |= extras
        for name, value in self.by_name.items():
            self._take(name, value)

    def _take(self, name: str, value: Any) -> None:
        if _descends_from(value, _CONTEXTS):
            self.context = self._passed_through[name] = value
            return
        if name in self._signature.ignored or _is_context(self._signature.hints.get(name)):
            self._passed_through[name] = value
            return
        try:
            _values.check_shown(value)
            self.proposed[name] = _values.encode(value)
        except TypeError as error:
            if name in self._parameters and value is self._parameters[name].default:  # a sentinel
                self._passed_through[name] = value
                return
            raise TypeError(
                f"the argument {name!r} cannot be shown to an approver: {error}; "
                f"if it is no part of what is approved, use ignore=[{name!r}]"
            ) from None
        # A copy, since the caller may change the value while the call waits.
        try:
            self._originals[name] = copy.deepcopy(value)
        except TypeError:
            self._originals[name] = _json.with_floats(self.proposed[name])

    def schema(self) -> dict[str, Any]:
        """Lets the inbox refuse an edit that the function could not take."""
        properties: dict[str, Any] = {name: {} for name in self.proposed}
        for name in self.proposed.keys() & self._parameters.keys():
            hint = self._hint(name)
            json_type, python_types = _JSON_TYPES.get(get_origin(hint) or hint, ("", ()))
            if type(self.proposed[name]) in python_types:  # Python lets a caller ignore the annotation
                properties[name] = {"type": json_type}
        required = [name for name in self.proposed if name in self._parameters]
        return {
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": self._extras is not None,
        }

    def bind(self, approved: dict[str, Any]) -> Callable[[], Any]:
        """Returns the function, ready to be called with the approved arguments and no others."""
        if reserved := approved.keys() & self._passed_through.keys():
            raise TypeError(f"{min(reserved)!r} is not an argument that can be edited")
        values = {name: self._rebuild(name, value) for name, value in approved.items()} | self._passed_through
        args: list[Any] = []
        kwargs: dict[str, Any] = {}
        for name, parameter in self._parameters.items():
            if parameter.kind is Parameter.VAR_KEYWORD:
                kwargs |= values.pop(name) if name in self._passed_through else {}
            elif name not in values:
                raise TypeError(f"{name!r} is missing")
            elif parameter.kind is Parameter.VAR_POSITIONAL:
                args.extend(values.pop(name))
            elif parameter.kind is Parameter.KEYWORD_ONLY:
                kwargs[name] = values.pop(name)
            else:
                args.append(values.pop(name))
        self._signature.inspected.bind(*args, **kwargs, **values)
        return functools.partial(self._signature.function, *args, **kwargs, **values)

    def _rebuild(self, name: str, value: Any) -> Any:
        if name in self.proposed and _json.same(value, self.proposed[name]):
            return copy.deepcopy(self._originals[name])  # again, since there may be another attempt
        hint, original = self._hint(name), self._originals.get(name)
        if hint is Any and not isinstance(original, str | int | float | None):
            hint = type(original)
        try:
            return _values.decode(value, hint)
        except Exception as error:
            raise TypeError(f"{name!r}: {error}") from error

    def _hint(self, name: str) -> Any:
        parameter = self._parameters.get(name)
        hint = self._signature.hints.get(name if parameter else self._extras or "", Any)
        if parameter and parameter.kind is Parameter.VAR_POSITIONAL:
            return types.GenericAlias(tuple, (hint, ...))
        return hint
