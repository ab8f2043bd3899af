import asyncio
import difflib
import re
from decimal import Decimal
from pathlib import Path

import bank
import manual
import openai_agent
import pytest
from agents import Agent, RunContextWrapper, Runner, RunState, UserError, function_tool
from conftest import CHECKOUT, TESTS
from openai_agent import Chat, Scripted, pay
from paying_once import PayingOnce
from pydantic import BaseModel, Field, SecretStr

from signoff import Signoff, Unavailable, current_call
from signoff.openai_agents import release_decided, tool

GUIDE = CHECKOUT.parent / "shared" / "guides" / "openai-agents-sdk.txt"


class TestPayingOnce(PayingOnce):
    program = openai_agent


def paying(amount):
    return "pay", {"to": "acme", "amount": amount}


def agent_with(gated, *turns):
    return Agent(name="Payer", tools=[gated], model=Scripted(*turns))


def start(agent, conversation="chat-1"):
    return asyncio.run(Runner.run(agent, "Pay the acme invoice.", context=Chat(conversation)))


def resume(agent, result):
    async def go_on():
        state = await RunState.from_string(agent, result.to_state().to_string())
        await release_decided(state)
        return await Runner.run(agent, state)

    return asyncio.run(go_on())


def test_what_the_framework_knows_is_sent(relay, inbox):
    gated = tool(pay, client=Signoff(relay.url))
    assert gated.params_json_schema == function_tool(pay).params_json_schema
    start(agent_with(gated, [paying(50)]))
    sent = relay.seen[0][1]
    assert sent["messages"] == [{"role": "user", "text": "Pay the acme invoice."}]
    call = inbox.first("pending")
    assert (call["caller_agent"], call["caller_conversation"]) == ("Payer", "chat-1")
    inbox.edit('{"to": "acme", "amount": "lots"}', expect=422)


def test_only_an_undecided_call_pauses_and_it_pauses_again(inbox):
    agent = agent_with(tool(pay), [paying(5), paying(50), paying(5000)])
    result = resume(agent, start(agent))
    assert [item.call_id for item in result.interruptions] == ["call_0_1"]
    assert bank.payments() == ["acme 5"]
    inbox.act("reject", message="Wrong account.")
    assert resume(agent, result).final_output.splitlines() == [
        "paid 5 to acme",
        "A person rejected this call, and it did not run: Wrong account.",
        "A rule denied this call, and it did not run: That is too much.",
    ]
    assert (bank.payments(), len(inbox.calls())) == (["acme 5"], 3)


def test_the_frameworks_approval_is_not_enough(inbox):
    agent = agent_with(tool(pay, wait=0.2), [paying(50)])
    result = start(agent)
    state = result.to_state()
    state.approve(result.interruptions[0], always_approve=True)
    with pytest.raises(UserError, match="waits for a person"):
        asyncio.run(Runner.run(agent, state))
    assert (bank.payments(), inbox.states()) == ([], ["pending"])


class Line(BaseModel):
    price: Decimal


def test_an_edit_runs_exactly_and_reaches_the_model(inbox):
    ran = []

    @tool
    async def order(ctx: RunContextWrapper[Chat], account: int, line: Line, rush: bool = False) -> str:
        ran.append((account, line, rush, current_call().idempotency_key[:8], ctx.context))
        return "ordered"

    agent = agent_with(order, [("order", '{"account": 18446744073709551617, "line": {"price": 1.10}}')])
    result = start(agent)
    assert inbox.first("pending")["args"] == {"account": 2**64 + 1, "line": {"price": Decimal("1.1")}}
    inbox.edit('{"account": 18446744073709551619, "line": {"price": 0.1000000000000000000001}}')
    said = resume(agent, result).final_output
    line = Line(price=Decimal("0.1000000000000000000001"))
    assert ran == [(2**64 + 3, line, False, "signoff_", {"conversation_id": "chat-1"})]
    assert re.fullmatch(r"The approver changed this call's arguments to .*709551619.*\nordered", said)


class Hidden(BaseModel):
    to: str = Field(exclude=True)


class Login(BaseModel):
    password: SecretStr


@pytest.mark.parametrize("value", [Hidden(to="acme"), [Login(password="x")]])
def test_a_field_that_the_approver_would_not_see_is_refused(inbox, value):
    @Signoff().gate(wait=0)
    def send(details):
        raise AssertionError

    with pytest.raises(TypeError, match="cannot be shown to an approver"):
        send(value)


def test_a_model_cannot_repeat_a_call_that_timed_out(inbox):
    @tool
    def pay(to: str, amount: int) -> str:
        bank.transfer(to, amount)
        raise TimeoutError("bank timed out")

    first, second = start(agent_with(pay, [paying(5)], [paying(5)])).final_output.splitlines()
    assert "is unknown" in first
    assert "bank timed out" in first
    assert "this call repeats it" in second
    assert (bank.payments(), inbox.states()) == (["acme 5"], ["unknown", "canceled"])


def test_the_sdks_own_timeout_is_unknown(inbox):
    @tool(tool_options={"timeout": 3})
    async def pay(to: str, amount: int) -> str:
        await asyncio.Event().wait()

    assert "timed out" in start(agent_with(pay, [paying(5)])).final_output
    assert inbox.states() == ["unknown"]


def test_the_plain_decorator_records_what_the_sdk_swallows(so, inbox):
    @function_tool
    @so.gate
    async def pay(ctx: RunContextWrapper[Chat], amount: int, line: Line) -> str:
        assert line == Line(price=Decimal("2.5"))
        raise TimeoutError("bank timed out")

    result = start(agent_with(pay, [("pay", {"amount": 5, "line": {"price": 2.5}})]))
    assert "An error occurred" in result.final_output
    call = inbox.first("unknown")
    assert "bank timed out" in call["reason"]
    assert (call["caller_agent"], call["args"]) == ("Payer", {"amount": 5, "line": {"price": Decimal("2.5")}})


@pytest.mark.parametrize("arguments", ["{", "[]", "{}", '{"to": "acme", "amount": NaN}', '{"to": 1}'])
def test_bad_arguments_go_back_to_the_model(inbox, arguments):
    assert "was refused" in start(agent_with(tool(pay), [("pay", arguments)])).final_output
    assert bank.payments() == []


def test_one_id_in_two_conversations_is_two_calls(inbox):
    agent = agent_with(tool(pay), [paying(5)])
    for conversation in ("a", "b", "a"):
        assert start(agent, conversation).final_output == "paid 5 to acme"
    assert len(bank.payments()) == 2


def test_an_always_spans_the_conversation(inbox):
    agent = agent_with(tool(pay), [paying(50)], [paying(60)])
    result = start(agent)
    inbox.act("approve", always=True)
    assert resume(agent, result).final_output == "paid 50 to acme\npaid 60 to acme"


def test_a_call_pauses_through_a_handoff_and_an_agent_as_a_tool(inbox):
    payer = agent_with(tool(pay), [paying(50)])
    front = Agent(name="Front", handoffs=[payer], model=Scripted([("transfer_to_payer", {})]))
    boss = Agent(
        name="Boss", tools=[payer.as_tool("ask", "Ask.")], model=Scripted([("ask", {"input": "Pay."})])
    )
    front.model.prefix = boss.model.prefix = "outer"
    for n, agent in enumerate([front, boss], 1):
        result = start(agent, agent.name)
        assert inbox.act("approve")["caller_agent"] == "Payer"
        assert "paid 50 to acme" in resume(agent, result).final_output
        assert (len(bank.payments()), len(inbox.calls())) == (n, n)


def test_a_server_that_is_away_stops_the_run(relay):
    relay.faults["calls"] = ["drop"] * 100
    with pytest.raises(UserError) as error:
        start(agent_with(tool(pay, client=Signoff(relay.url, retry_for=0)), [paying(5)]))
    assert isinstance(error.value.__cause__, Unavailable)
    assert bank.payments() == []


def test_a_streamed_run_pauses_alike(inbox):
    agent = agent_with(tool(pay), [paying(5)], [paying(50)])

    async def stream(given):
        result = Runner.run_streamed(agent, given)
        async for _ in result.stream_events():
            pass
        return result

    result = asyncio.run(stream("Pay."))
    assert inbox.states() == ["succeeded", "pending"]
    state = result.to_state()
    assert not asyncio.run(release_decided(state))
    inbox.act("approve")
    assert asyncio.run(release_decided(state))
    assert asyncio.run(stream(state)).final_output == "paid 5 to acme\npaid 50 to acme"


def test_the_manuals_program(inbox):
    model = Scripted([("refund", {"order": "A-1", "amount": 50})])
    assert manual.run_around_an_approval("RunState", inbox, model=model).final_output == "refunded 50"


@pytest.mark.skipif(not GUIDE.exists(), reason="../shared/guides/openai-agents-sdk.txt is absent")
def test_the_guides_program_gains_all_with_three_lines(inbox, programs):
    before = re.search(r"(?ms)^import asyncio.*^asyncio\.run\(main\(\)\)$", GUIDE.read_text())[0]
    after = before
    for old, new in [
        (r"from agents\.decorators ", "from signoff.openai_agents "),
        (r"@tool\(.*", "@tool"),
        (r"ok = input.*", "ok = True"),
    ]:
        after = re.sub(old, new, after)
    changes = [line[0] for line in difflib.ndiff(before.splitlines(), after.splitlines())]
    assert (changes.count("-"), changes.count("+")) == (3, 3)
    Path("guide.py").write_text(after)
    stubbed = TESTS / "programs" / "stubbed.py"

    racers = [programs.start(stubbed, "guide.py", "first", RACERS="2") for _ in range(2)]
    assert inbox.first("pending")["cost"] == "3.00"
    assert bank.payments() == []
    inbox.edit('{"prompt": "A floor lamp."}')
    assert [programs.finish(racer).splitlines()[-1] for racer in racers] == ["job-1", "job-1"]
    assert bank.payments() == ["A floor lamp. 3"]

    assert re.search("denied.*videos", programs.run(stubbed, "guide.py", "second"))
    assert len(bank.payments()) == 1
