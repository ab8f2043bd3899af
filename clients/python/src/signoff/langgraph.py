"""Gated tools for LangGraph. A call that needs a person interrupts the graph."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import functools
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, overload

from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools import tool as langchain_tool
from langchain_core.tools.base import get_all_basemodel_annotations
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command, interrupt

from . import _json, _values
from ._attempt import Success, Work
from ._client import Signoff
from ._errors import Pending, SignoffError
from ._flow import Flow
from ._model_text import edit_notice, explain
from ._proposal import Invocation, Options, Origin, build_proposal, check_options
from ._signature import is_async

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["tool"]

_ROLES = {"human": "user", "ai": "assistant"}
_OWN_RUNTIME = "signoff_runtime"

_Step = tuple[asyncio.AbstractEventLoop, str | None]
_calls_in_progress: dict[asyncio.Event, _Step] = {}


@overload
def tool(
    target: Callable[..., Any] | BaseTool, /, *, client: Signoff | None = None, **options: Unpack[Options]
) -> BaseTool: ...


@overload
def tool(
    *, client: Signoff | None = None, **options: Unpack[Options]
) -> Callable[[Callable[..., Any] | BaseTool], BaseTool]: ...


def tool(
    target: Callable[..., Any] | BaseTool | None = None,
    /,
    *,
    client: Signoff | None = None,
    **options: Unpack[Options],
) -> BaseTool | Callable[[Callable[..., Any] | BaseTool], BaseTool]:
    """Makes a gated tool of a function or of a LangChain tool, for `ToolNode` or `create_agent`.

    An undecided call interrupts with `{"signoff": its id, "tool": ..., "args": ..., "reason": ...}`.
    Resume with None or any `Command(resume=...)`: the value decides nothing, and a call that is
    still undecided interrupts again. The conversation is the `thread_id`.

    Args:
        client: The default is `Signoff()`.
        options: See `signoff.Options`. Here `wait` is the time before the interrupt, and 0 by default.
    """
    if target is None:
        return lambda target: tool(target, client=client, **options)
    inner = target if isinstance(target, BaseTool) else langchain_tool(target)
    return _Gate(client or Signoff(), inner, options).as_tool()


class _Gate:
    def __init__(self, client: Signoff, inner: BaseTool, options: Options) -> None:
        self._client = client
        self._name = options.get("name") or inner.name
        self._options = options
        check_options(self._name, options)
        # An error that the tool turned into text would be recorded as a success.
        self._inner = inner.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})
        schema: Any = inner.tool_call_schema
        self._schema = (schema if isinstance(schema, dict) else schema.model_json_schema()) | {
            "title": self._name
        }

        functions = [f for f in (getattr(inner, "func", None), getattr(inner, "coroutine", None)) if f]
        awaited = [is_async(function) for function in functions]
        self._has_sync = not functions or not all(awaited)
        self._has_async = any(awaited) if functions else type(inner)._arun is not BaseTool._arun

        annotations = typing.get_type_hints(functions[0], include_extras=True) if functions else {}
        if not isinstance(inner.args_schema, dict):
            annotations |= get_all_basemodel_annotations(inner.get_input_schema())
        shown = {"return", *self._schema.get("properties", {})}
        self._injected = {name: hint for name, hint in annotations.items() if name not in shown}
        # ToolNode fills in only one runtime, so share the tool's if it has one.
        runtimes = (name for name, hint in self._injected.items() if _is_runtime(name, hint))
        self._runtime_name = next(runtimes, _OWN_RUNTIME)

    def as_tool(self) -> BaseTool:
        """The outer tool has a JSON schema, so that it gets the model's arguments unparsed."""

        def run(**given: Any) -> Any:
            if not self._has_sync:
                raise NotImplementedError(f"{self._name} is async; run the graph with ainvoke or astream")
            runtime = self._runtime_in(given)
            try:
                return _output(self._flow(runtime, given).run(self._work(runtime, given, False)), runtime)
            except SignoffError as error:
                _pause_or_explain(error)

        async def run_async(**given: Any) -> Any:
            runtime = self._runtime_in(given)
            work = self._work(runtime, given, self._has_async)
            try:
                with _in_progress(runtime):
                    return _output(await self._flow(runtime, given).run_async(work), runtime)
            except SignoffError as error:
                if isinstance(error, Pending):
                    await _await_siblings(runtime)
                _pause_or_explain(error)

        # ToolNode reads from these what to inject.
        run.__annotations__ = run_async.__annotations__ = self._injected | {self._runtime_name: ToolRuntime}
        return StructuredTool(
            name=self._name,
            description=self._inner.description,
            args_schema=self._schema,
            return_direct=self._inner.return_direct,
            extras=self._inner.extras,
            func=run,
            coroutine=run_async,
            handle_tool_error=True,
        )

    def _runtime_in(self, given: dict[str, Any]) -> ToolRuntime[Any, Any]:
        runtime = given.get(self._runtime_name)
        if not isinstance(runtime, ToolRuntime):
            raise TypeError(f"{self._name} must be run by a ToolNode; elsewhere, use Signoff.gate")
        return runtime

    def _flow(self, runtime: ToolRuntime[Any, Any], given: dict[str, Any]) -> Flow:
        args = {name: value for name, value in given.items() if name not in (*self._injected, _OWN_RUNTIME)}
        try:
            encoded = _values.encode(args)
        except TypeError as error:
            raise ToolException(f"This call was refused, and did not run: {error}") from None
        messages = _messages_in(runtime.state)
        # Some providers give the same id in every turn.
        uses = sum(isinstance(m, ToolMessage) and m.tool_call_id == runtime.tool_call_id for m in messages)
        origin = Origin(
            call_id=f"{runtime.tool_call_id} {uses}",
            agent=runtime.config.get("metadata", {}).get("lc_agent_name"),
            conversation=runtime.config.get("configurable", {}).get("thread_id"),
            messages=[(_ROLES.get(m.type, ""), str(m.text)) for m in messages],
        )
        schema = self._schema
        if not isinstance(self._inner.args_schema, dict):  # an approver must not add what the tool would drop
            schema = {"additionalProperties": False} | schema
        invocation = Invocation(args, runtime)
        proposal = build_proposal(self._name, encoded, schema, self._options, invocation, origin)
        return self._client._flow(proposal, self._options.get("wait", 0))

    def _work(self, runtime: ToolRuntime[Any, Any], given: dict[str, Any], awaited: bool) -> Work:
        injected = {name: given[name] for name in self._injected if name in given}

        def invoke(request: Any) -> Any:
            return _unless_error(self._inner.invoke(request))

        async def invoke_async(request: Any) -> Any:
            return _unless_error(await self._inner.ainvoke(request))

        def bind(approved: dict[str, Any]) -> Callable[[], Any]:
            args = _json.with_floats(approved) | injected
            # Once the tool has been entered, a validation error no longer shows that nothing ran.
            self._inner._parse_input(dict(args), runtime.tool_call_id)
            request = {"type": "tool_call", "id": runtime.tool_call_id, "name": self._name, "args": args}
            return functools.partial(invoke_async if awaited else invoke, request)

        return Work(bind, awaited, _record)


def _is_runtime(name: str, hint: Any) -> bool:
    return name == "runtime" or (typing.get_origin(hint) or hint) is ToolRuntime


def _messages_in(state: Any) -> list[BaseMessage]:
    if isinstance(state, Mapping):
        state = state.get("messages", [])
    elif not isinstance(state, list):
        state = getattr(state, "messages", [])
    return [message for message in state if isinstance(message, BaseMessage)]


def _step_of(runtime: ToolRuntime[Any, Any]) -> _Step:
    configurable = runtime.config.get("configurable", {})
    return asyncio.get_running_loop(), configurable.get("checkpoint_ns")


@contextlib.contextmanager
def _in_progress(runtime: ToolRuntime[Any, Any]) -> Iterator[None]:
    done = asyncio.Event()
    _calls_in_progress[done] = _step_of(runtime)
    try:
        yield
    finally:
        del _calls_in_progress[done]
        done.set()


async def _await_siblings(runtime: ToolRuntime[Any, Any]) -> None:
    """An async ToolNode leaves its other calls behind at an interrupt, to be cut off when the loop ends."""
    step = _step_of(runtime)
    while siblings := [done for done, other in _calls_in_progress.copy().items() if other == step]:
        await siblings[0].wait()


def _pause_or_explain(error: SignoffError) -> NoReturn:
    if not isinstance(error, Pending):
        raise ToolException(explain(error)) from error
    call = error.call
    # interrupt() returns once for each earlier resume. None of those is a decision.
    while True:
        interrupt(
            {
                "signoff": call.id,
                "tool": call.tool,
                "args": _json.with_floats(call.args),
                "reason": call.reason,
            }
        )


def _unless_error(output: Any) -> Any:
    if isinstance(output, ToolMessage) and output.status == "error":
        raise ToolException(output.text)
    return output


def _record(output: Any) -> Any:
    """Keeps enough to give the graph the same output again."""
    if isinstance(output, Command):
        return {"command": {"graph": output.graph, "update": output.update, "goto": output.goto}}
    if isinstance(output.content, str) and output.artifact is None:
        return output.content
    try:
        return {"content": output.content, "artifact": _values.encode(output.artifact)}
    except TypeError:
        return {"content": output.content}


def _output(success: Success, runtime: ToolRuntime[Any, Any]) -> Any:
    output = success.value
    if success.replayed:
        output = _restore(_json.with_floats(output), runtime.tool_call_id or "")
    notice = edit_notice(success.call)
    if not isinstance(output, Command):
        return _with_notice(notice, output, runtime)
    if notice and isinstance(output.update, dict) and isinstance(output.update.get("messages"), list):
        messages = [_with_notice(notice, message, runtime) for message in output.update["messages"]]
        return dataclasses.replace(output, update=output.update | {"messages": messages})
    return output


def _restore(recorded: Any, tool_call_id: str) -> ToolMessage | Command[Any]:
    if isinstance(recorded, dict) and "command" in recorded:
        command: Command[Any] = Command(**recorded["command"])
        messages = command.update.get("messages", []) if isinstance(command.update, dict) else []
        for i, message in enumerate(messages):
            if isinstance(message, dict) and message.get("type") == "tool":
                messages[i] = ToolMessage(**message | {"tool_call_id": tool_call_id})
        return command
    if isinstance(recorded, dict) and "content" in recorded:
        return ToolMessage(recorded["content"], artifact=recorded.get("artifact"), tool_call_id=tool_call_id)
    return ToolMessage(str(recorded), tool_call_id=tool_call_id)


def _with_notice(notice: str, message: Any, runtime: ToolRuntime[Any, Any]) -> Any:
    is_the_result = isinstance(message, ToolMessage) and message.tool_call_id == runtime.tool_call_id
    if not notice or not is_the_result:
        return message
    if isinstance(message.content, str):
        return message.model_copy(update={"content": notice + message.content})
    return message.model_copy(update={"content": [{"type": "text", "text": notice}, *message.content]})
