"""A bank whose book is a file, so that payments can be counted across processes."""

import os
import signal
import time
from pathlib import Path

BOOK = Path("payments.txt")


def payments():
    return BOOK.read_text().splitlines() if BOOK.exists() else []


def transfer(to, amount):
    with BOOK.open("a") as book:
        print(to, amount, file=book)
    if os.environ.get("DIE_AFTER_PAYING"):
        os.kill(os.getpid(), signal.SIGKILL)
    if os.environ.get("RACERS"):
        time.sleep(0.5)  # so that the other racer finds the call running
    return f"paid {amount} to {to}"


def line_up():
    """Holds a racing process until all are ready."""
    Path(f"racer-{os.getpid()}").touch()
    while len(list(Path().glob("racer-*"))) < int(os.environ.get("RACERS", 0)):
        time.sleep(0.005)
