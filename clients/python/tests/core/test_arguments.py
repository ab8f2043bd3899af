import enum
import inspect
import typing
from dataclasses import dataclass
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypedDict
from uuid import UUID

import pytest

from signoff import CallFailed, NotRun, Pending, Signoff, _json, _values


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclass
class Line:
    price: Decimal
    due: date


class Point(NamedTuple):
    x: Decimal


class Fee(TypedDict):
    rate: Decimal


class RunContext:
    """Has the name, the module and the attributes of Pydantic AI's."""

    __module__ = "pydantic_ai._run_context"

    def __init__(self, tool_call_id):
        self.tool_call_id, self.prompt = tool_call_id, "Pay the acme invoice."


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (int, 2**80 + 1),
        (float, 0.1),
        (Decimal, Decimal("0.1000000000000000000000001")),
        (Decimal | str, "1"),
        (str | Decimal, Decimal("1.50")),
        (int | bool, True),
        (date | None, None),
        (datetime, datetime(2027, 1, 2, 3, tzinfo=timezone.utc)),
        (UUID, UUID(int=7)),
        (Path, Path("/a/b")),
        (Speed, Speed.FAST),
        (Literal["a", 1], 1),
        (Annotated[Decimal, "x"], Decimal(3)),
        (list[Line], [Line(Decimal("9.90"), date(2027, 1, 1))]),
        (tuple[int, Speed], (1, Speed.SLOW)),
        (frozenset[int], frozenset({1, 2})),
        (dict[int, Decimal], {1: Decimal("2.0")}),
        (Point, Point(Decimal("1.5"))),
        (Fee, {"rate": Decimal("0.25")}),
        (typing.Any, [1.5, Decimal("0.12345678901234567890123")]),
    ],
)
def test_a_value_comes_back_as_it_went(hint, value):
    assert repr(_values.decode(_json.loads(_json.dumps(_values.encode(value))), hint)) == repr(value)


@pytest.mark.parametrize(
    ("hint", "text"),
    [(int, "2.5"), (int, "true"), (bool, "1"), (str, "1"), (Decimal, '"NaN"'), (Speed, '"x"'), (Line, "{}")],
)
def test_a_value_is_never_bent_to_fit(hint, text):
    with pytest.raises(TypeError):
        _values.decode(_json.loads(text), hint)


@pytest.mark.parametrize("text", ["9007199254740993", "0.1000000000000000000000001", "1e999"])
def test_a_number_is_never_rounded_to_fit_a_float(text):
    with pytest.raises(TypeError):
        _values.decode(_json.loads(text), float)


def test_an_edit_arrives_exact_and_in_the_parameters_types(so, inbox, background):
    @so.gate
    def order(account: int, /, lines: "list[Line]", *tags: Speed, rate: Decimal = Decimal("0.10"), **more):
        return account, lines, tags, rate, more

    result = background(order, 2**64 + 1, [Line(Decimal("1.000000000000000001"), date(2027, 1, 1))], note="x")
    assert inbox.first("pending")["args"] == {
        "account": 2**64 + 1,
        "lines": [{"price": Decimal("1.000000000000000001"), "due": "2027-01-01"}],
        "tags": [],
        "rate": Decimal("0.10"),
        "note": "x",
    }
    inbox.edit("""{"account": 18446744073709551619, "tags": ["fast"], "rate": 0.3333333333333333333333,
        "lines": [{"price": 2, "due": "2027-02-02"}], "other": 0.5}""")
    lines = [Line(Decimal(2), date(2027, 2, 2))]
    want = (2**64 + 3, lines, (Speed.FAST,), Decimal("0.3333333333333333333333"), {"other": 0.5})
    assert repr(result.result()) == repr(want)


def test_an_edit_that_the_function_cannot_take_never_runs(so, inbox, background):
    result = background(so.gate(lambda due, n: pytest.fail("it ran"), name="plan"), date(2027, 1, 1), 1)
    inbox.edit('{"due": "2027-01-01"}', expect=422)
    inbox.edit('{"due": "2027-01-01", "n": 1, "extra": 1}', expect=422)
    inbox.edit('{"due": "soon", "n": 1}')
    with pytest.raises(CallFailed, match="'due'"):
        result.result()


def test_a_change_while_the_call_waits_does_not_run(so, inbox, background):
    payees = ["acme"]
    result = background(so.gate(lambda payees: payees, name="plan"), payees)
    inbox.first("pending")
    payees.append("initech")
    inbox.act("approve")
    assert result.result() == ["acme"]


def test_the_signature_is_kept_and_a_context_is_no_argument(so, inbox):
    async def plain(ctx: RunContext, amount: int = 1) -> int:
        """Pay."""

    gated = so.gate(plain)
    assert inspect.iscoroutinefunction(gated)
    assert (gated.__name__, gated.__doc__) == ("plain", "Pay.")
    assert inspect.signature(gated) == inspect.signature(plain)
    assert typing.get_type_hints(gated) == typing.get_type_hints(plain)

    class Books:
        @so.gate(ignore=["db"])
        def pay(self, ctx: RunContext, db, amount: int):
            db.append(ctx.tool_call_id)

    db = []
    for call_id in ("a", "a", "b"):
        Books().pay(RunContext(call_id), db, 5)
    assert db == ["a", "b"]
    assert [call["args"] for call in inbox.calls()] == [{"amount": 5}] * 2


def test_options_reach_the_card(so, inbox):
    details = {"agent": "Payer", "conversation": "c" * 300, "requester": "bob", "data": {"tenant": "x"}}
    gated = so.gate(lambda n: n, name="plan", wait=0, note=lambda call: f"For {call.args['n']}.", **details)
    with pytest.raises(Pending) as pending:
        gated(7)
    call = so.get(pending.value.call.id).raw
    assert (call["caller_agent"], call["requester"], call["request_note"]) == ("Payer", "bob", "For 7.")
    assert call["data"] == {"tenant": "x"}
    assert call["caller_conversation"].startswith("ccc")


@pytest.mark.parametrize("value", [object(), float("nan"), "\ud800", {1: 1, "1": 2}], ids=ascii)
def test_what_no_card_could_show_is_refused(so, inbox, value):
    with pytest.raises(TypeError, match="'x' cannot be shown"):
        so.gate(lambda x: x, name="ping")(value)
    assert inbox.calls() == []


def test_arguments_that_the_server_refuses(so):
    with pytest.raises(NotRun, match="refused"):
        so.gate(lambda x: x, name="ping")(_json.loads("[" * 70 + "]" * 70))


def test_a_secret_reaches_the_function_alone(so, inbox, background):
    result = background(so.gate(lambda password: password[::-1], name="connect"), "first secret")
    inbox.edit('{"password": "second secret"}')
    assert result.result() == "terces dnoces"


def test_a_recorded_result_is_rebuilt_into_the_return_type(so):
    @so.gate(key=1)
    def ping() -> Line:
        return Line(Decimal("1.10"), date(2027, 1, 1))

    assert repr(ping()) == repr(ping())


@pytest.mark.parametrize("value", [None, "", "null", "[1]", 0, False, 1e300], ids=repr)
def test_a_result_keeps_its_json_type(so, value):
    gated = so.gate(lambda: value, name="ping", key=1)
    assert repr(gated()) == repr(gated()) == repr(value)


@pytest.mark.parametrize("value", [object(), "\ud800", ["x" * 5_000_000], float("inf")], ids=type)
def test_no_result_can_undo_a_success(so, inbox, value):
    assert so.gate(lambda: value, name="ping")() is value
    assert inbox.states() == ["succeeded"]


@pytest.mark.parametrize("options", [{"name": "a b"}, {"wait": -1}, {"keys": 1}, {"ignore": "db"}])
def test_mistaken_options_are_refused_at_once(options):
    def pay(db): ...

    with pytest.raises((ValueError, TypeError)):
        Signoff().gate(pay, **options)
