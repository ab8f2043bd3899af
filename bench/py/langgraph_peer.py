"""The job in LangGraph: LangChain's agent, its human-in-the-loop middleware, and a checkpointer."""

import json
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.tool import default_tool_parser
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langgraph_saver import FileSaver
from world import Message, Peer, Step, world


class Scripted(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> "Scripted":
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        calls = world.script(sum(message.type == "tool" for message in messages))
        valid, invalid = default_tool_parser(
            [{"id": call.id, "function": {"name": "pay", "arguments": call.args}} for call in calls]
        )
        reply = AIMessage("" if calls else "done", tool_calls=valid, invalid_tool_calls=invalid)
        return ChatResult(generations=[ChatGeneration(message=reply)])


@tool
def pay(to: str, amount: int) -> str:
    """Pay"""
    return world.pay(to, amount)


class Approval(TypedDict):
    thread: str
    decisions: list[dict[str, str]]


class LangGraph:
    def __init__(self, saver: InMemorySaver) -> None:
        self.saver = saver
        middleware = [HumanInTheLoopMiddleware(interrupt_on={"pay": True})]
        self.agent = create_agent(Scripted(), [pay], middleware=middleware, checkpointer=saver)

    def run(self, thread: str, given: Any) -> Step:
        result = self.agent.invoke(given, {"configurable": {"thread_id": thread}})
        asks = [ask for pause in result.get("__interrupt__", []) for ask in pause.value["action_requests"]]
        pending = [json.dumps(ask["args"], separators=(",", ":")) for ask in asks]
        return Step(pending, "" if pending else result["messages"][-1].content, thread)

    def start(self, messages: list[Message]) -> Step:
        return self.run(str(uuid.uuid4()), {"messages": messages})

    def approve(self, paused: Step, answers: Sequence[bool]) -> Approval:
        decisions = [{"type": "approve" if approved else "reject"} for approved in answers]
        return {"thread": paused.saved, "decisions": decisions}

    def resume(self, approval: Approval) -> Step:
        return self.run(approval["thread"], Command(resume={"decisions": approval["decisions"]}))

    def proceed(self, paused: Step) -> Step:
        """Goes on with no input, which is LangGraph's way to recover from a failure."""
        return self.run(paused.saved, None)

    def freeze(self, approval: Approval) -> str:
        return json.dumps(approval)

    def thaw(self, frozen: str) -> Approval:
        approval: Approval = json.loads(frozen)
        return approval

    def edit_store(self, old: str, new: str) -> None:
        assert isinstance(self.saver, FileSaver)
        self.saver.replace(old.encode(), new.encode())

    def size(self, paused: Step) -> int:
        latest = self.saver.get_tuple({"configurable": {"thread_id": paused.saved}})
        assert latest
        return len(
            self.saver.serde.dumps_typed([latest.checkpoint, latest.metadata, latest.pending_writes])[1]
        )

    def drop(self, paused: Step) -> None:
        self.saver.delete_thread(paused.saved)


def new(folder: Path | None) -> Peer:
    return LangGraph(FileSaver(folder / "checkpoints") if folder else InMemorySaver())
