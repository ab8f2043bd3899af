"""Ledgers hold these keys. If a later client made others, a call that had run would run again."""

from signoff._proposal import Invocation, Options, Origin, build_proposal

ARGS = {"to": "é", "amount": 2.5}


def key_of(options: Options, origin: Origin) -> str | None:
    return build_proposal("pay", ARGS, {}, options, Invocation(ARGS), origin).key


def test_the_key_of_a_named_action_never_changes():
    key = key_of({"key": "order é/1"}, Origin())
    assert key == "0d227b57c551bfbb775834f428719e9c64b21f23c2704522397951155646a9d2"


def test_the_key_of_a_frameworks_call_never_changes():
    key = key_of({}, Origin(call_id="call_1", conversation="thread-1"))
    assert key == "caa8d5e95994d2b48160b90cd8bc248381e6f665defb02889ac9f624e13a7deb"
