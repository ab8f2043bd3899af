"""plain.py AMOUNT [KEY] pays with the decorator alone."""

import sys

import bank

from signoff import OutcomeUnknown, Signoff


@Signoff(lease=1).gate(key=sys.argv[2] if sys.argv[2:] else None)
def pay(to: str, amount: int) -> str:
    return bank.transfer(to, amount)


bank.line_up()
try:
    print(pay("acme", int(sys.argv[1])))
except OutcomeUnknown as error:
    print(error)
