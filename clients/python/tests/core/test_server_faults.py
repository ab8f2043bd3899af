import asyncio
import threading
import traceback

import bank
import pytest
from conftest import eventually

from signoff import ApiError, OutcomeUnknown, Pending, Signoff, Unavailable


def pay(amount: int) -> str:
    return bank.transfer("acme", amount)


@pytest.mark.parametrize("fault", ["drop", "lose", 500, 503, 429])
@pytest.mark.parametrize("step", ["calls", "claim", "result"])
def test_each_step_is_retried_and_pays_once(relay, inbox, step, fault):
    relay.faults[step] = [fault, fault]
    assert Signoff(relay.url).gate(pay, wait=0)(5) == "paid 5 to acme"
    assert relay.faults[step] == []
    assert (bank.payments(), inbox.states()) == (["acme 5"], ["succeeded"])


@pytest.mark.parametrize("step", ["calls", "claim"])
@pytest.mark.parametrize(("fault", "error"), [("drop", Unavailable), (503, Unavailable), (200, ApiError)])
def test_a_server_that_is_away_never_means_go_ahead(relay, step, fault, error):
    relay.faults[step] = [fault] * 100
    with pytest.raises(error):
        Signoff(relay.url, retry_for=0.2).gate(pay)(5)
    assert bank.payments() == []


def test_a_wait_outlasts_an_outage(relay, inbox, background):
    relay.faults["get"] = ["drop", 503, "drop"]
    result = background(Signoff(relay.url, retry_for=0).gate(pay), 50)
    eventually(lambda: relay.faults["get"] == [])
    inbox.act("approve")
    assert result.result() == "paid 50 to acme"


def test_a_wait_that_ends_in_an_outage_is_pending(relay):
    relay.faults["get"] = ["drop"] * 100
    with pytest.raises(Pending):
        Signoff(relay.url).gate(pay, wait=0.3)(50)


def test_a_result_is_offered_after_its_caller_has_gone_on(relay, inbox, monkeypatch):
    monkeypatch.setattr("signoff._attempt._EXIT_GRACE", 0.1)
    relay.faults["result"] = ["drop"] * 1000
    assert Signoff(relay.url, retry_for=0).gate(pay)(5) == "paid 5 to acme"
    assert inbox.states() == ["running"]
    relay.faults.clear()
    assert inbox.first("succeeded")["result"] == "paid 5 to acme"


def test_a_result_after_a_lost_lease_is_recorded(relay, inbox):
    relay.faults["heartbeat"] = ["drop"] * 1000
    Signoff(relay.url, lease=1).gate(lambda amount: inbox.first("unknown")["state"], name="pay")(5)
    assert inbox.states() == ["succeeded"]


def test_a_claim_that_is_won_after_a_cancel_is_given_up(relay, inbox):
    claiming, canceled = threading.Event(), threading.Event()
    relay.faults["claim"] = [lambda: (claiming.set(), canceled.wait())]

    @Signoff(relay.url).gate
    async def pay(amount):
        bank.transfer("acme", amount)

    async def main():
        task = asyncio.create_task(pay(5))
        await asyncio.to_thread(claiming.wait)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    canceled.set()
    assert "canceled before it began" in inbox.first("failed")["result"]
    assert bank.payments() == []


@pytest.mark.parametrize("status", [302, 307, 401, 503])
def test_the_token_is_in_no_error_and_follows_no_redirect(relay, inbox, caplog, status):
    relay.faults["calls"] = [status] * 100  # whose detail repeats the token
    client = Signoff(relay.url, retry_for=0.1)
    with pytest.raises(ApiError) as error:
        client.gate(pay)(5)
    assert error.value.status == status
    assert {step for step, _ in relay.seen} == {"calls"}
    assert inbox.token not in "".join([*traceback.format_exception(error.value), repr(client), caplog.text])


def test_the_token_stays_out_of_the_ledger(so, inbox):
    def ping():
        raise OSError(inbox.token)

    with pytest.raises(OutcomeUnknown):
        so.gate(ping)()
    assert inbox.token not in str(inbox.calls())


def test_mistaken_settings_name_their_variable(inbox):
    with pytest.raises(ApiError, match="SIGNOFF_TOKEN"):
        Signoff(token="").gate(pay)(5)
    for settings in ({"token": "hunter2\nx"}, {"url": "http://a:hunter2@127.0.0.1"}, {"url": "hunter2:7470"}):
        with pytest.raises(ValueError, match="SIGNOFF_") as error:
            Signoff(**settings)
        assert "hunter2" not in str(error.value)
