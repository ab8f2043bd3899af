"""Gated tools for the OpenAI Agents SDK. A call that needs a person pauses the run."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import json
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, overload

from agents import (
    AgentBase,
    FunctionTool,
    RunContextWrapper,
    RunState,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    function_tool,
)
from agents.function_schema import function_schema
from agents.tool_context import ToolContext

from . import _json, _values
from ._attempt import Work
from ._client import Signoff
from ._errors import SignoffError
from ._flow import Flow
from ._model_text import edit_notice, explain
from ._proposal import Invocation, Options, Origin, build_proposal, check_options
from ._signature import is_async

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["release_decided", "tool"]

_RICH_OUTPUTS = (ToolOutputText, ToolOutputImage, ToolOutputFileContent)


@overload
def tool(
    function: Callable[..., Any],
    /,
    *,
    client: Signoff | None = None,
    tool_options: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> FunctionTool: ...


@overload
def tool(
    *,
    client: Signoff | None = None,
    tool_options: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> Callable[[Callable[..., Any]], FunctionTool]: ...


def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    client: Signoff | None = None,
    tool_options: Mapping[str, Any] | None = None,
    **options: Unpack[Options],
) -> FunctionTool | Callable[[Callable[..., Any]], FunctionTool]:
    """Like the SDK's `function_tool`, with signoff deciding whether, and with what, each call runs.

    `state.approve` only lets the run go on to signoff's gate, where an undecided call waits.
    The conversation is the `conversation_id` of your run's context, as an attribute or a key.

    Args:
        client: The default is `Signoff()`.
        tool_options: Further arguments for `function_tool`, such as guardrails.
        options: See `signoff.Options`.
    """
    if function is None:
        return lambda function: tool(function, client=client, tool_options=tool_options, **options)
    sdk_options = {"name_override": options.get("name"), **(tool_options or {})}
    if reserved := sdk_options.keys() & {"needs_approval", "failure_error_function"}:
        raise TypeError(f"signoff takes the place of {min(reserved)}; leave it out")
    plain = function_tool(function, **sdk_options)
    gate = _Gate(client or Signoff(), function, plain, options)
    return dataclasses.replace(
        plain, on_invoke_tool=gate, needs_approval=gate.needs_approval, is_enabled=gate.is_enabled
    )


async def release_decided(state: RunState[Any, Any]) -> bool:
    """Lets each paused call go on that signoff has decided, either way. It does not wait.

    The others pause the run again. It returns whether any call was released, and so whether
    resuming the run is worthwhile. Interruptions of tools that are not gated are left to you.
    """
    context = state._context  # the SDK has no public way to read it
    released = False
    for item in state.get_interruptions():
        gate = _gate_of(item.agent, item.name)
        if gate is None or context is None:
            continue
        if not await gate.is_undecided(context, item.agent, item.call_id or "", item.arguments or ""):
            state.approve(item)  # a rejection too, so that the tool can give the model its reason
            released = True
    return released


def _gate_of(agent: AgentBase[Any], name: str | None) -> _Gate | None:
    for candidate in agent.tools:
        if isinstance(candidate, FunctionTool) and candidate.name == name:
            gate = getattr(candidate.needs_approval, "__self__", None)
            return gate if isinstance(gate, _Gate) else None
    return None


class _Gate:
    def __init__(
        self, client: Signoff, function: Callable[..., Any], plain: FunctionTool, options: Options
    ) -> None:
        check_options(plain.name, options)
        self._client = client
        self._function = function
        self._is_async = is_async(function)
        self._plain = plain
        self._options = options
        self._parameters = function_schema(function, strict_json_schema=False)
        self._agents: dict[
            int, AgentBase[Any]
        ] = {}  # by the id of a run's context, which may not be hashable

    async def is_enabled(self, context: RunContextWrapper[Any], agent: AgentBase[Any]) -> bool:
        # The SDK asks this before each turn. It does not tell needs_approval whose turn that is.
        if id(context) not in self._agents:
            weakref.finalize(context, self._agents.pop, id(context))
        self._agents[id(context)] = agent
        setting = self._plain.is_enabled
        enabled = setting(context, agent) if callable(setting) else setting
        return bool(await enabled if inspect.isawaitable(enabled) else enabled)

    async def needs_approval(
        self, context: RunContextWrapper[Any], args: dict[str, Any], call_id: str
    ) -> bool:
        agent = self._agents.get(id(context))
        if agent is None or context.is_tool_approved(self._plain.name, call_id) is not None:
            return True  # the SDK then goes by the answer that it has, or pauses for one
        if not args and self._plain.params_json_schema.get("required"):
            return False  # the SDK gives broken JSON as {}; the tool will tell the model
        return await self.is_undecided(context, agent, call_id, json.dumps(args))

    async def is_undecided(
        self, context: RunContextWrapper[Any], agent: AgentBase[Any], call_id: str, arguments: str
    ) -> bool:
        args = _parse(arguments)
        if args is None:
            return False
        try:
            return (await self._flow(context, agent, call_id, args).propose_async()).undecided
        except SignoffError as error:
            explain(error)  # if the model can be told, the tool meets the same error and tells it
            return False

    async def __call__(self, context: ToolContext[Any], arguments: str) -> Any:
        args = _parse(arguments)
        if args is None:
            return "This call was refused, and did not run: its arguments are not a JSON object."
        work = Work(functools.partial(self._bind, context), self._is_async)
        try:
            success = await self._flow(context, context.agent, context.tool_call_id, args).run_async(work)
        except SignoffError as error:
            return explain(error)
        value = _json.with_floats(success.value) if success.replayed else success.value
        return _with_notice(edit_notice(success.call), value)

    def _flow(
        self,
        context: RunContextWrapper[Any],
        agent: AgentBase[Any] | None,
        call_id: str,
        args: dict[str, Any],
    ) -> Flow:
        origin = Origin(
            call_id=call_id,
            agent=agent.name if agent else None,
            conversation=_conversation_of(context.context),
            messages=list(_messages_in(context.turn_input)),
        )
        invocation = Invocation(_json.with_floats(args), context)
        schema = self._plain.params_json_schema
        # Only a strict schema requires the parameters that have defaults, and not every provider obeys it.
        schema = schema | {"required": self._parameters.params_json_schema.get("required", [])}
        proposal = build_proposal(self._plain.name, args, schema, self._options, invocation, origin)
        return self._client._flow(proposal, self._options.get("wait"))

    def _bind(self, context: ToolContext[Any], approved: dict[str, Any]) -> Callable[[], Any]:
        parsed = self._parameters.params_pydantic_model(**_json.with_floats(approved))
        args, kwargs = self._parameters.to_call_args(parsed)
        if self._parameters.takes_context:
            args = [context, *args]
        return functools.partial(self._function, *args, **kwargs)


def _parse(arguments: str) -> dict[str, Any] | None:
    """Reads arguments as the SDK does for needs_approval, so that every step proposes the same."""
    try:
        args = _values.encode(json.loads(arguments or "{}"))
    except (ValueError, TypeError, RecursionError):
        return None
    return args if isinstance(args, dict) else None


def _conversation_of(user_context: Any) -> str | None:
    # A saved run gives back a mapping, whatever the context was.
    if isinstance(user_context, Mapping):
        return user_context.get("conversation_id")
    return getattr(user_context, "conversation_id", None)


def _messages_in(items: Iterable[Any]) -> Iterable[tuple[str, str]]:
    for item in items:
        content = item.get("content") or ""
        if not isinstance(content, str):
            content = "\n".join(part["text"] for part in content if "text" in part)
        yield item.get("role", ""), content


def _with_notice(notice: str, value: Any) -> Any:
    if not notice:
        return value
    parts = list(value) if isinstance(value, list | tuple) else [value]
    if parts and all(map(_is_rich_output, parts)):
        return [ToolOutputText(text=notice), *parts]
    return notice + str(value)


def _is_rich_output(part: Any) -> bool:
    is_recorded_one = isinstance(part, dict) and part.get("type") in ("text", "image", "file")
    return is_recorded_one or isinstance(part, _RICH_OUTPUTS)
