"""What is proposed, and the key under which it is found again."""

import functools
import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict, TypeVar

from . import _json

T = TypeVar("T")

_MAX_NAME = 200
_MAX_MESSAGES = 10
_MAX_MESSAGE_LENGTH = 4000


@dataclass(frozen=True)
class Invocation:
    """What an option's function is given."""

    args: Mapping[str, Any]
    """The arguments by name, before any edit."""
    context: Any = None
    """The framework's context, if there is one."""


PerCall: TypeAlias = T | Callable[[Invocation], T | None] | None


class Options(TypedDict, total=False):
    """How a function is gated. All but `name` and `wait` may be functions of an `Invocation`."""

    name: str
    """The tool's name in signoff.yaml. The default is the function's."""
    wait: float | None
    """Seconds to wait for a person. The default, None, has no limit."""
    key: PerCall[str | int]
    """Names the action, such as an invoice. Under one key the tool runs once, ever."""
    agent: PerCall[str]
    conversation: PerCall[str]
    requester: PerCall[str]
    note: PerCall[str]
    preview: PerCall[str]
    data: PerCall[Mapping[str, str]]


@dataclass(frozen=True)
class Origin:
    """What a framework knows of a call."""

    call_id: str | None = None
    agent: str | None = None
    conversation: str | None = None
    messages: Sequence[tuple[str, str]] = ()
    """Pairs of a role and a text, oldest first."""


@dataclass(frozen=True)
class Proposal:
    body: dict[str, Any]
    key: str | None
    keyed_by_user: bool

    @functools.cached_property
    def fingerprint(self) -> str:
        """Is the same for proposals that the server takes as the same."""
        ignored = ("messages", "schema", "preview")
        return _digest({name: value for name, value in self.body.items() if name not in ignored})


def check_options(name: str, options: Options) -> None:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"there is no option {min(unknown)!r}; see signoff.Options")
    if not re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}", name):
        raise ValueError(f"a tool cannot be called {name!r}; give name= up to 64 letters, digits, _ or -")
    if not (options.get("wait") or 0) >= 0:
        raise ValueError("wait must be a number of seconds, or None")


def build_proposal(
    tool: str,
    args: dict[str, Any],
    schema: Mapping[str, Any],
    options: Options,
    invocation: Invocation,
    origin: Origin,
) -> Proposal:
    def option(name: str) -> Any:
        value = options.get(name)
        return value(invocation) if callable(value) else value

    conversation = _short(option("conversation") or origin.conversation)
    said = [(role, text) for role, text in origin.messages if role in ("user", "assistant") and text]
    details = {
        "schema": dict(schema),
        "agent": _short(option("agent") or origin.agent),
        "conversation": conversation,
        "messages": [{"role": role, "text": _cut(text)} for role, text in said[-_MAX_MESSAGES:]],
        "requester": option("requester"),
        "note": option("note"),
        "preview": option("preview"),
        "data": dict(option("data") or {}),
    }
    body = {"tool": tool, "args": args} | {name: value for name, value in details.items() if value}

    if options.get("key") is not None:
        key = option("key")
        # The text of any other object may hold its address, which a restart changes.
        if not isinstance(key, str | int) or key == "":
            raise ValueError(f"the key of a call to {tool} must be an integer, or a text that is not empty")
        return Proposal(body, _digest(["key", tool, str(key)]), keyed_by_user=True)
    if origin.call_id:
        # Some providers repeat their ids, so the arguments count too.
        return Proposal(
            body, _digest(["call", tool, conversation, origin.call_id, args]), keyed_by_user=False
        )
    return Proposal(body | {"rejoin": True}, None, keyed_by_user=False)


def _digest(value: Any) -> str:
    return hashlib.sha256(_json.dumps(value, sort_keys=True).encode(errors="surrogatepass")).hexdigest()


def _short(name: object) -> str:
    """Fits a name into the server's limit, and keeps it distinct."""
    text = "" if name is None else str(name)
    return text if len(text) <= _MAX_NAME else f"{text[:100]}-{_digest(text)}"


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_MESSAGE_LENGTH else text[:_MAX_MESSAGE_LENGTH] + "…"
