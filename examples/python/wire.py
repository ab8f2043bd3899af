"""Send a wire once it is approved.

    pip install ../../clients/python
    signoff serve &
    export SIGNOFF_TOKEN=$(signoff token create payroll --role agent)
    python3 wire.py invoice-7 acme 250   # then approve it in the inbox

The script keeps no state. Stop it at any time and run it again: each invoice is paid once.
"""

import sys

from signoff import NoEffect, Signoff, SignoffError, current_call


@Signoff().gate(key=lambda call: call.args["invoice"])
def wire(invoice: str, to: str, amount: int) -> str:
    """Stands in for a bank. Give a real one the idempotency key."""
    if amount <= 0:
        raise NoEffect("the amount must be positive")
    with open("wires.txt", "a", encoding="utf-8") as book:
        print(to, amount, current_call().idempotency_key, file=book)
    return f"sent {amount} to {to}"


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    try:
        print(wire(sys.argv[1], sys.argv[2], int(sys.argv[3])))
    except SignoffError as error:
        sys.exit(str(error))
