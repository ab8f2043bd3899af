"""openai_agent.py signoff|alone start|resume pays acme 50. The paused run is in a file."""

import asyncio
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import bank
from agents import Agent, Model, ModelResponse, Runner, RunState, Usage, function_tool
from openai.types.responses import (
    Response,
    ResponseCompletedEvent,
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
)

from signoff import Signoff
from signoff.openai_agents import release_decided, tool


class Scripted(Model):
    """Makes each turn's calls, given as (name, arguments), and then repeats what the tools said."""

    prefix = "call"  # of its ids

    def __init__(self, *turns):
        self.turns = turns

    async def get_response(self, system_instructions, input, *args, **kwargs):
        said = {
            item["call_id"]: item["output"] for item in input if item.get("type") == "function_call_output"
        }
        for t, turn in enumerate(self.turns):
            if f"{self.prefix}_{t}_0" not in said:
                calls = [self.call(f"{self.prefix}_{t}_{n}", *call) for n, call in enumerate(turn)]
                return ModelResponse(calls, Usage(), None)
        text = "\n".join(str(said[call_id]) for call_id in sorted(said))
        content = [ResponseOutputText(type="output_text", text=text, annotations=[])]
        message = ResponseOutputMessage(
            id="m", type="message", role="assistant", status="completed", content=content
        )
        return ModelResponse([message], Usage(), None)

    def call(self, call_id, name, args):
        arguments = args if isinstance(args, str) else json.dumps(args)
        return ResponseFunctionToolCall(type="function_call", call_id=call_id, name=name, arguments=arguments)

    async def stream_response(self, *args, **kwargs):
        response = Response.model_construct(id="r", output=(await self.get_response(*args, **kwargs)).output)
        yield ResponseCompletedEvent(type="response.completed", sequence_number=0, response=response)


@dataclass
class Chat:
    conversation_id: str


def pay(to: str, amount: int) -> str:
    """Pay someone."""
    return bank.transfer(to, amount)


async def step(mode, action):
    gated = (
        tool(pay, client=Signoff(lease=1)) if mode == "signoff" else function_tool(pay, needs_approval=True)
    )
    agent = Agent(name="Payer", tools=[gated], model=Scripted([("pay", {"to": "acme", "amount": 50})]))
    saved = Path("run.json")
    if action == "start":
        result = await Runner.run(agent, "Pay the acme invoice.", context=Chat("chat-1"))
        saved.write_text(result.to_state().to_string())
    else:
        state = await RunState.from_string(agent, saved.read_text())
        bank.line_up()
        if mode == "signoff":
            await release_decided(state)
        else:
            state.approve(state.get_interruptions()[0])
        result = await Runner.run(agent, state)
    return "paused" if result.interruptions else result.final_output


def main(*args):
    return asyncio.run(step(*args))


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
