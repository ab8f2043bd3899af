import asyncio
import re
from decimal import Decimal
from typing import Annotated
from uuid import uuid4

import bank
import langgraph_agent
import manual
import pytest
from langchain.agents import create_agent
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, ToolException
from langchain_core.tools import tool as langchain_tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode, ToolRuntime, tools_condition
from langgraph.types import Command
from langgraph_agent import Scripted, pay
from paying_once import PayingOnce
from pydantic import BaseModel, Field, field_validator

from signoff import Signoff, Unavailable, current_call
from signoff.langgraph import tool

ASK = {"messages": [("user", "Pay the acme invoice.")]}
THREAD = {"configurable": {"thread_id": "chat-1"}}


class TestPayingOnce(PayingOnce):
    program = langgraph_agent


class State(MessagesState):
    receipt: str


def paying(amount):
    return "pay", {"to": "acme", "amount": amount}


def graph_with(tools, *turns, **options):
    """Unlike create_agent's, this graph runs a whole turn's calls again when it resumes."""
    model = Scripted(turns=list(turns))
    graph = StateGraph(State)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools, **options))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile(checkpointer=InMemorySaver())


def said(result):
    return result["messages"][-1].text


@pytest.fixture(params=["sync", "async"])
def invoke(request, inbox):
    if request.param == "sync":
        return lambda graph, given: graph.invoke(given, THREAD)
    return lambda graph, given: asyncio.run(graph.ainvoke(given, THREAD))


def test_what_the_framework_knows_is_sent(relay, inbox):
    gated = tool(pay, client=Signoff(relay.url))
    assert convert_to_openai_tool(gated) == convert_to_openai_tool(langchain_tool(pay))
    agent = create_agent(Scripted(turns=[[paying(50)]]), [gated], name="Payer", checkpointer=InMemorySaver())
    (pause,) = agent.invoke(ASK, THREAD)["__interrupt__"]
    assert relay.seen[0][1]["messages"] == [
        {"role": "user", "text": "Pay the acme invoice."},
        {"role": "assistant", "text": "I will pay."},
    ]
    call = inbox.first("pending")
    assert (call["caller_agent"], call["caller_conversation"]) == ("Payer", "chat-1")
    assert pause.value == {
        "signoff": call["id"],
        "tool": "pay",
        "args": call["args"],
        "reason": call["reason"],
    }
    inbox.edit('{"to": "acme", "amount": "lots"}', expect=422)
    inbox.edit('{"to": "acme", "amount": 1, "currency": "yen"}', expect=422)


def test_only_signoff_ends_the_pause(invoke, inbox):
    graph = graph_with([tool(pay)], [paying(5), paying(50), paying(5000)], handle_tool_errors=True)
    for given in (ASK, Command(resume=True), None, Command(resume="approve")):
        assert "__interrupt__" in invoke(graph, given)
    assert bank.payments() == ["acme 5"]
    inbox.act("reject", message="Wrong account.")
    result = invoke(graph, Command(resume=True))
    assert said(result).splitlines() == [
        "paid 5 to acme",
        "A person rejected this call, and it did not run: Wrong account.",
        "A rule denied this call, and it did not run: That is too much.",
    ]
    assert [m.status for m in result["messages"] if m.type == "tool"] == ["success", "error", "error"]
    assert (bank.payments(), len(inbox.calls())) == (["acme 5"], 3)


def test_parallel_calls_resume_one_by_one(invoke, inbox):
    agent = create_agent(
        Scripted(turns=[[paying(50), paying(60)]]), [tool(pay)], checkpointer=InMemorySaver()
    )
    assert len(invoke(agent, ASK)["__interrupt__"]) == 2
    inbox.act("approve")
    assert len(invoke(agent, None)["__interrupt__"]) == 1
    inbox.act("approve")
    assert said(invoke(agent, None)) == "paid 50 to acme\npaid 60 to acme"
    assert len(bank.payments()) == 2


class Line(BaseModel):
    price: Decimal
    reference: str = Field(default_factory=lambda: uuid4().hex)

    @field_validator("price")
    @classmethod
    def positive(cls, price):
        assert price > 0
        return price


def test_an_edit_runs_exactly_and_reaches_the_model(inbox):
    ran = []

    @tool
    async def order(
        account: int,
        line: Line,
        rt: ToolRuntime,
        state: Annotated[dict, InjectedState],
        call_id: Annotated[str, InjectedToolCallId],
        config: RunnableConfig,
    ) -> dict:
        """Order."""
        thread = config["configurable"]["thread_id"]
        ran.append((account, line.price, rt.tool_call_id, len(state["messages"]), call_id, thread))
        return {"key": current_call().idempotency_key}

    graph = graph_with([order], [("order", {"account": 2**63 - 1, "line": {"price": 1.1}})])
    asyncio.run(graph.ainvoke(ASK, THREAD))
    assert inbox.first("pending")["args"] == {"account": 2**63 - 1, "line": {"price": Decimal("1.1")}}
    inbox.edit('{"account": 18446744073709551619, "line": {"price": 0.1000000000000000000001}}')
    result = asyncio.run(graph.ainvoke(None, THREAD))
    assert ran == [(2**64 + 3, Decimal("0.1000000000000000000001"), "call_0", 2, "call_0", "chat-1")]
    assert re.fullmatch(r'The approver changed .*709551619.*\n\{"key": "signoff_\w+"\}', said(result))


def test_arguments_that_only_a_validator_refuses_have_no_effect(invoke, inbox):
    @tool
    def ping(line: Line) -> str:
        """Ping."""
        return bank.transfer("acme", line.price)

    assert "do not fit" in said(invoke(graph_with([ping], [("ping", {"line": {"price": -1}})]), ASK))
    assert (bank.payments(), inbox.states()) == ([], ["failed"])


def test_a_tool_that_swallows_its_error_is_still_unknown(invoke, inbox):
    def pay(to: str, amount: int) -> str:
        """Pay."""
        bank.transfer(to, amount)
        raise ToolException("bank timed out")

    swallowing = StructuredTool.from_function(pay, handle_tool_error=True)
    first, second = said(invoke(graph_with([tool(swallowing)], [paying(5)], [paying(5)]), ASK)).splitlines()
    assert re.search("is unknown.*bank timed out", first)
    assert "this call repeats it" in second
    assert (bank.payments(), inbox.states()) == (["acme 5"], ["unknown", "canceled"])


def test_one_id_in_two_turns_is_two_calls(invoke):
    class Pay(BaseTool):
        name: str = "pay"
        description: str = "Pay."

        def _run(self, to: str, amount: int) -> str:
            return bank.transfer(to, amount)

    invoke(graph_with([tool(Pay())], [paying(5)], [paying(5)]), ASK)
    assert bank.payments() == ["acme 5", "acme 5"]


def test_a_recorded_command_and_artifact_come_back(invoke, inbox):
    @tool
    def ping(runtime: ToolRuntime) -> Command:
        """Ping."""
        message = ToolMessage(bank.transfer("ping", 1), tool_call_id=runtime.tool_call_id)
        return Command(update={"receipt": "r-1", "messages": [message]})

    @tool
    @langchain_tool(response_format="content_and_artifact")
    def top_up(amount: int) -> tuple:
        """Top up."""
        return bank.transfer("phone", amount), {"balance": 7}

    graph = graph_with([ping, top_up, tool(pay)], [("ping", {}), ("top_up", {"amount": 2}), paying(50)])
    invoke(graph, ASK)
    inbox.act("approve")
    result = invoke(graph, None)
    assert result["receipt"] == "r-1"
    assert said(result) == "paid 1 to ping\npaid 2 to phone\npaid 50 to acme"
    assert result["messages"][-3].artifact == {"balance": 7}
    assert len(bank.payments()) == 3


def test_a_server_that_is_away_stops_the_run(invoke, relay):
    relay.faults["calls"] = ["drop"]
    graph = graph_with([tool(pay, client=Signoff(relay.url, retry_for=0))], [paying(5)])
    with pytest.raises(Unavailable):
        invoke(graph, ASK)
    assert bank.payments() == []
    assert said(invoke(graph, None)) == "paid 5 to acme"


def test_the_manuals_program(inbox):
    model = Scripted(turns=[[("refund", {"order": "A-1", "amount": 50})]])
    result = manual.run_around_an_approval("create_agent", inbox, model=model, checkpointer=InMemorySaver())
    assert said(result) == "refunded 50"
