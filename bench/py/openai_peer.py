"""The job in the OpenAI Agents SDK: a tool that needs approval, and a RunState saved as text."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Coroutine, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from agents import (
    Agent,
    Model,
    ModelResponse,
    Runner,
    RunState,
    TResponseInputItem,
    Usage,
    function_tool,
    set_tracing_disabled,
)
from agents.items import TResponseOutputItem
from agents.models.fake_id import FAKE_RESPONSES_ID
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
from world import Message, Peer, Step, world

set_tracing_disabled(True)
logging.getLogger("openai.agents").disabled = True  # it repeats the errors that the faults print

T = TypeVar("T")
State = RunState[Any]


class Scripted(Model):
    async def get_response(
        self, system_instructions: str | None, input: str | list[TResponseInputItem], *_: Any, **__: Any
    ) -> ModelResponse:
        assert isinstance(input, list)
        calls = world.script(sum(item.get("type") == "function_call_output" for item in input))
        # The items are as the SDK makes them of Chat Completions, with a placeholder for their own ids.
        output: list[TResponseOutputItem] = [
            ResponseFunctionToolCall(
                type="function_call", id=FAKE_RESPONSES_ID, name="pay", call_id=call.id, arguments=call.args
            )
            for call in calls
        ]
        if not calls:
            done = ResponseOutputText(type="output_text", text="done", annotations=[])
            output.append(
                ResponseOutputMessage(
                    id=FAKE_RESPONSES_ID, type="message", role="assistant", status="completed", content=[done]
                )
            )
        return ModelResponse(output, Usage(), None)

    def stream_response(self, *_: Any, **__: Any) -> AsyncIterator[Any]:
        raise NotImplementedError("the job does not stream")


@function_tool(needs_approval=True)
async def pay(to: str, amount: int) -> str:
    """Pay"""
    return world.pay(to, amount)


class Loops(threading.local):
    """Keeps an event loop for each thread, so that no cycle pays for making one."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return self.loop.run_until_complete(work)


class OpenAI:
    def __init__(self) -> None:
        self.agent: Agent[Any] = Agent(name="payer", model=Scripted(), tools=[pay])
        self.loops = Loops()

    def run(self, given: list[TResponseInputItem] | State) -> Step:
        result = self.loops.run(Runner.run(self.agent, given))
        if not result.interruptions:
            return Step([], result.final_output, "")
        return Step([str(item.arguments) for item in result.interruptions], "", result.to_state().to_string())

    def start(self, messages: list[Message]) -> Step:
        return self.run(cast(list[TResponseInputItem], messages))

    def approve(self, paused: Step, answers: Sequence[bool]) -> State:
        state = self.thaw(paused.saved)
        for item, approved in zip(state.get_interruptions(), answers, strict=False):
            if approved:
                state.approve(item)
            else:
                state.reject(item)
        return state

    def resume(self, approval: State) -> Step:
        return self.run(approval)

    def freeze(self, approval: State) -> str:
        return approval.to_string()

    def thaw(self, frozen: str) -> State:
        return self.loops.run(RunState.from_string(self.agent, frozen))

    def size(self, paused: Step) -> int:
        return len(paused.saved)

    def edit_store(self, old: str, new: str) -> None:
        """The SDK stores nothing itself."""

    def drop(self, paused: Step) -> None:
        """The SDK stores nothing itself."""


def new(_: Path | None) -> Peer:
    return OpenAI()
