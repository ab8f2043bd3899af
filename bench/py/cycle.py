"""cycle.py PEER N times the whole cycle with N earlier messages, and prints JSON."""

import json
import statistics
import sys
import time

from world import ALICE, Message, Peer, history, load, world


def median_microseconds(peer: Peer, messages: list[Message], at_least: int) -> float:
    """Makes cycles for two seconds, and checks each."""
    times: list[float] = []
    end = time.perf_counter() + 2
    while len(times) < at_least or time.perf_counter() < end:
        world.ran = []
        began = time.perf_counter()
        paused = peer.start(messages)
        paid_early = bool(world.ran)
        done = peer.resume(peer.approve(paused, [True]))
        times.append((time.perf_counter() - began) * 1e6)
        if paid_early or (paused.pending, world.ran, done.text) != ([ALICE], ["alice:5"], "done"):
            sys.exit(f"the cycle showed {paused.pending}, paid {world.ran}, and ended with {done.text!r}")
        peer.drop(paused)
    return statistics.median(times)


def main(name: str, earlier: str) -> None:
    peer, messages = load(name), history(int(earlier))
    first = peer.start(messages)
    size = peer.size(first)
    peer.drop(first)
    median_microseconds(peer, messages, at_least=3)  # to warm up
    print(json.dumps({"medianUs": median_microseconds(peer, messages, at_least=9), "bytes": size}))


if __name__ == "__main__":
    main(*sys.argv[1:])
