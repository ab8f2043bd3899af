import asyncio
import pickle
import signal
import threading
import time

import bank
import pytest
from conftest import TESTS, eventually

from signoff import (
    ApiError,
    CallFailed,
    NoEffect,
    NotRun,
    OutcomeUnknown,
    Pending,
    Rejected,
    Signoff,
    current_call,
)

PLAIN = TESTS / "programs" / "plain.py"


def pay(to: str, amount: int) -> str:
    return bank.transfer(to, amount)


@pytest.fixture(params=["sync", "async"])
def gate(request, so):
    """Gates a function as it is, or as a coroutine. Either way, the result is called plainly."""

    def gate(function, client=so, **options):
        options.setdefault("name", function.__name__)
        if request.param == "sync":
            return client.gate(function, **options)

        async def awaited(to, amount):
            return function(to, amount)

        gated = client.gate(awaited, **options)
        return lambda *args: asyncio.run(gated(*args))

    return gate


def raising(error):
    def pay(to, amount):
        bank.transfer(to, amount)
        raise error

    return pay


def caused_by(cause):
    error = ValueError("no funds")
    error.__cause__ = cause
    return error


def test_it_waits_and_runs_the_edited_arguments(gate, inbox, background):
    result = background(gate(pay), "acme", 50)
    inbox.first("pending")
    assert bank.payments() == []
    inbox.edit('{"to": "acme", "amount": 40}')
    assert result.result() == "paid 40 to acme"
    assert [(call["state"], call["result"]) for call in inbox.calls()] == [("succeeded", "paid 40 to acme")]


def test_a_rule_allows_or_denies(gate):
    assert gate(pay, wait=0)("acme", 5) == "paid 5 to acme"
    with pytest.raises(Rejected, match=r"A rule denied.*That is too much"):
        gate(pay)("acme", 5000)
    assert bank.payments() == ["acme 5"]


def test_a_retry_with_no_key_learns_how_its_call_ended(gate, inbox):
    gated = gate(pay, wait=0.05)
    with pytest.raises(Pending) as pending:
        gated("acme", 50)
    assert pickle.loads(pickle.dumps(pending.value)).call == pending.value.call
    inbox.act("reject", message="Wrong account.")
    with pytest.raises(Rejected, match=r"A person rejected.*Wrong account") as rejected:
        gated("acme", 50)
    assert rejected.value.call.id == pending.value.call.id
    with pytest.raises(Pending):
        gated("acme", 50)
    assert inbox.states() == ["rejected", "pending"]


def test_calls_that_end_without_running(so, inbox, background):
    with pytest.raises(NotRun, match="expired"):
        so.gate(pay, name="brief")("acme", 50)
    result = background(so.gate(pay), "acme", 50)
    assert so.cancel(inbox.first("pending")["id"]).state == "canceled"
    with pytest.raises(NotRun, match="canceled"):
        result.result()
    assert bank.payments() == []


def test_a_key_runs_once_and_gives_the_recorded_result(gate):
    def pay(to, amount):
        bank.transfer(to, amount)
        return {"id": 2**70 + 1, "fee": 0.1, "key": current_call().idempotency_key, "lines": [None]}

    gated = gate(pay, key=lambda call: call.args["to"])
    first = gated("acme", 5)
    assert first["key"].startswith("signoff_")
    assert gated("acme", 5) == first
    with pytest.raises(ApiError, match="use a new key"):
        gated("acme", 6)
    assert bank.payments() == ["acme 5"]
    with pytest.raises(RuntimeError, match="only inside"):
        current_call()


@pytest.mark.parametrize("key", [None, "", object()])
def test_a_key_that_would_not_survive_a_restart_is_refused(so, key):
    with pytest.raises(ValueError, match="the key"):
        so.gate(pay, key=lambda call: key)("acme", 5)


def test_with_no_key_two_like_calls_of_one_client_are_two_calls(gate, inbox, background):
    def slowly(to, amount):
        time.sleep(0.3)
        return pay(to, amount)

    gated = gate(slowly, name="pay")
    for result in [background(gated, "acme", 5), background(gated, "acme", 5)]:
        assert result.result() == "paid 5 to acme"
    assert (bank.payments(), inbox.states()) == (["acme 5"] * 2, ["succeeded"] * 2)


def test_with_no_key_a_call_after_the_end_is_a_new_one(gate):
    gated = gate(pay)
    gated("acme", 5)
    gated("acme", 5)
    assert bank.payments() == ["acme 5", "acme 5"]


@pytest.mark.parametrize(
    "error",
    [TimeoutError("bank timed out"), ConnectionRefusedError(), KeyError("id"), caused_by(OSError())],
    ids=repr,
)
def test_an_error_that_proves_nothing_is_unknown(gate, inbox, error):
    gated = gate(raising(error), wait=0)
    with pytest.raises(OutcomeUnknown, match=type(error).__name__) as unknown:
        gated("acme", 5)
    assert unknown.value.__cause__ is error
    with pytest.raises(OutcomeUnknown):
        gated("acme", 5)
    inbox.act("resolve", "unknown", result="It went through.")
    assert gated("acme", 5) == "It went through."
    assert bank.payments() == ["acme 5"]


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, asyncio.CancelledError])
def test_an_interruption_is_unknown_and_goes_on_up(gate, inbox, error):
    with pytest.raises(error):
        gate(raising(error))("acme", 5)
    assert inbox.states() == ["unknown"]


@pytest.mark.parametrize("error", [NoEffect("no funds"), caused_by(NoEffect())], ids=repr)
def test_no_effect_is_a_failure(gate, inbox, error):
    for _ in range(2):
        with pytest.raises(CallFailed, match="no funds"):
            gate(raising(error), key="k")("acme", 5)
    assert inbox.states() == ["failed"]


def test_an_inner_calls_lack_of_effect_says_nothing_of_the_outer(so, inbox):
    @so.gate
    def ping():
        so.gate(raising(NoEffect()))("acme", 5)

    with pytest.raises(OutcomeUnknown):
        ping()
    assert inbox.states() == ["unknown", "failed"]


def test_an_unknown_call_is_not_repeated_even_if_its_tool_never_asks(so):
    for client in (so, Signoff()):
        with pytest.raises(OutcomeUnknown):
            client.gate(raising(TimeoutError()), name="ping", wait=0)("acme", 5)
    assert len(bank.payments()) == 1


def test_an_idempotent_tool_is_tried_again_under_one_key(gate):
    keys = []

    def top_up(to, amount):
        keys.append(current_call().idempotency_key)
        raise TimeoutError

    with pytest.raises(OutcomeUnknown):
        gate(top_up)("acme", 5)
    assert keys == [keys[0]] * 3


def test_the_lease_is_kept_while_the_function_blocks(gate, inbox):
    def pay(to, amount):
        time.sleep(4.5)
        return inbox.states()

    assert gate(pay, client=Signoff(lease=3))("acme", 5) == ["running"]


def test_a_task_that_is_canceled_as_it_waits_never_runs(so, inbox):
    @so.gate
    async def pay(amount):
        bank.transfer("acme", amount)

    async def main():
        task = asyncio.create_task(pay(50))
        await asyncio.to_thread(inbox.first, "pending")
        task.cancel()
        await asyncio.wait([task])

    before = set(threading.enumerate())
    asyncio.run(main())
    inbox.act("approve")
    eventually(lambda: set(threading.enumerate()) <= before)
    assert (inbox.states(), bank.payments()) == (["approved"], [])


def test_many_waiting_tasks_starve_nothing(so, inbox):
    @so.gate
    async def pay(amount):
        return amount

    async def main():
        waiting = [asyncio.create_task(pay(100 + n)) for n in range(40)]
        await asyncio.to_thread(eventually, lambda: len(inbox.calls()) == len(waiting))
        return await pay(5)

    assert asyncio.run(main()) == 5


def test_work_that_would_outlast_the_claim_is_refused(so, inbox):
    async def later():
        bank.transfer("acme", 5)

    with pytest.raises(TypeError, match="generator"):
        so.gate(lambda: (yield), name="ping")
    with pytest.raises(OutcomeUnknown, match="async def"):
        so.gate(lambda: later(), name="ping")()
    assert bank.payments() == []


@pytest.mark.parametrize("key", [[], ["invoice-7"]])
class TestProcesses:
    def test_a_restart_picks_up_the_waiting_call(self, key, inbox, programs):
        first = programs.start(PLAIN, "50", *key)
        inbox.first("pending")
        first.kill()
        first.wait()
        inbox.act("approve")
        assert programs.run(PLAIN, "50", *key) == "paid 50 to acme"
        assert inbox.states() == ["succeeded"]

    def test_the_loser_of_a_race_gets_the_result(self, key, inbox, programs):
        racers = [programs.start(PLAIN, "50", *key, RACERS="3") for _ in range(3)]
        inbox.act("approve")
        assert [programs.finish(racer) for racer in racers] == ["paid 50 to acme"] * 3
        assert len(bank.payments()) == 1

    def test_a_kill_after_the_effect_pays_once(self, key, inbox, programs, relay):
        programs.run(PLAIN, "5", *key, DIE_AFTER_PAYING="1", status=-signal.SIGKILL)
        inbox.first("unknown")
        restart = programs.start(PLAIN, "5", *key, SIGNOFF_URL=relay.url)
        if key:
            assert "is unknown" in programs.finish(restart)
        else:
            eventually(lambda: ("get", None) in relay.seen)
            inbox.act("resolve", "unknown", result="It went through.")
            assert programs.finish(restart) == "It went through."
        assert len(bank.payments()) == 1
