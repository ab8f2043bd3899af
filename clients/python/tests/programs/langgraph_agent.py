"""langgraph_agent.py signoff|alone start|resume pays acme 50. The checkpoints are in files."""

import os
import pickle
import sys
import threading
from pathlib import Path

import bank
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from signoff import Signoff
from signoff.langgraph import tool


class Scripted(BaseChatModel):
    """Makes each turn's calls, given as (name, arguments), and then repeats what the tools said.

    Like some providers, it uses the same ids in every turn.
    """

    turns: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, *args, **kwargs):
        t = sum(message.type == "ai" for message in messages)
        if t < len(self.turns):
            calls = [{"id": f"call_{n}", "name": c[0], "args": c[1]} for n, c in enumerate(self.turns[t])]
            reply = AIMessage("I will pay.", tool_calls=calls)
        else:
            reply = AIMessage("\n".join(message.text for message in messages if message.type == "tool"))
        return ChatResult(generations=[ChatGeneration(message=reply)])


class FileSaver(InMemorySaver):
    """Writes each checkpoint through to a file, from which a later process goes on."""

    path = Path("checkpoints.pickle")

    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()
        if self.path.exists():
            self.storage["chat-1"], self.writes, self.blobs = pickle.loads(self.path.read_bytes())

    def put(self, *args):
        return self.save_after(super().put, args)

    def put_writes(self, *args, **kwargs):
        return self.save_after(super().put_writes, (*args, *kwargs.values()))

    def save_after(self, change, args):
        with self.lock:
            result = change(*args)
            draft = self.path.with_suffix(f".{os.getpid()}")
            draft.write_bytes(pickle.dumps((self.storage["chat-1"], self.writes, self.blobs)))
            draft.replace(self.path)
            return result


def pay(to: str, amount: int) -> str:
    """Pay someone."""
    return bank.transfer(to, amount)


def main(mode, action):
    model = Scripted(turns=[[("pay", {"to": "acme", "amount": 50})]])
    tools, middleware = [tool(pay, client=Signoff(lease=1))], []
    if mode == "alone":
        tools, middleware = [pay], [HumanInTheLoopMiddleware({"pay": True})]
    agent = create_agent(model, tools, middleware=middleware, checkpointer=FileSaver(), name="Payer")
    config, paused_at = {"configurable": {"thread_id": "chat-1"}}, Path("checkpoint-id")
    if action == "start":
        result = agent.invoke({"messages": [("user", "Pay the acme invoice.")]}, config, durability="sync")
        paused_at.write_text(agent.get_state(config).config["configurable"]["checkpoint_id"])
    else:
        # As a queued job would, it resumes the checkpoint at which the run paused.
        config["configurable"]["checkpoint_id"] = paused_at.read_text()
        bank.line_up()
        result = agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config, durability="sync")
    return "paused" if "__interrupt__" in result else result["messages"][-1].text


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
