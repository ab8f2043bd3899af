"""What the peers share: the model's script, the paid effect, and the shape of the job."""

import importlib
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")


def refuse_network(event: str, _: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError("the benchmarks are offline")


sys.addaudithook(refuse_network)

ALICE = '{"to":"alice","amount":5}'
BOB = '{"to":"bob","amount":900}'


class Call(NamedTuple):
    id: str
    args: str


# A script gives the model's next calls, from how many results it has seen. None means "done".
Script = Callable[[int], Sequence[Call]]


def once(*calls: Call) -> Script:
    return lambda results: () if results else calls


@dataclass
class World:
    script: Script = field(default_factory=lambda: once(Call("c1", ALICE)))
    ran: list[str] = field(default_factory=list)
    # Each payment is also added to this file, takes this many seconds, and then kills the process.
    log: Path | None = None
    delay: float = 0
    die: bool = False

    def pay(self, to: str, amount: int) -> str:
        self.ran.append(f"{to}:{amount}")
        if self.log:
            with self.log.open("a") as log:
                log.write(f"{to}:{amount}\n")
        if self.delay:
            time.sleep(self.delay)
        if self.die:
            os.kill(os.getpid(), signal.SIGKILL)
        return "paid"


world = World()

Message = dict[str, str]


def history(n: int) -> list[Message]:
    """Returns n earlier messages of 200 bytes each, and then the request."""
    earlier = [
        {"role": ("user", "assistant")[i % 2], "content": (f"message {i} " + "lorem ipsum " * 17)[:200]}
        for i in range(n)
    ]
    return [*earlier, {"role": "user", "content": "Pay the invoice."}]


class Step(NamedTuple):
    """Where a run has stopped: at the calls that it shows, or else at its final text."""

    pending: list[str]
    text: str
    # What the application keeps in order to resume: the run's state, or its id.
    saved: str


class Peer(Protocol):
    """The job in one library. An approval is whatever that library resumes from."""

    def start(self, messages: list[Message]) -> Step: ...

    def approve(self, paused: Step, answers: Sequence[bool]) -> Any:
        """Loads a paused run, and approves or rejects its first calls."""

    def resume(self, approval: Any) -> Step: ...

    def freeze(self, approval: Any) -> str: ...

    def thaw(self, frozen: str) -> Any: ...

    def edit_store(self, old: str, new: str) -> None:
        """Replaces text in whatever the library has stored itself."""

    def size(self, paused: Step) -> int:
        """Returns the bytes of the state that a resume loads."""

    def drop(self, paused: Step) -> None:
        """Deletes whatever the library has stored of a run."""


def load(name: str, folder: Path | None = None) -> Peer:
    """Returns "openai" or "langgraph". Processes that give the same folder share their runs."""
    peer: Peer = importlib.import_module(f"{name}_peer").new(folder)
    return peer
