"""Blocking work, off the caller's thread."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def spawn(work: Callable[[], T], *, daemon: bool = True) -> Future[T]:
    """Starts work in a thread of its own. Canceling the future does not stop it.

    A pool would not do: a few calls that wait for days would fill it, and starve the rest.
    """
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(
        target=contextvars.copy_context().run, args=(run,), name="signoff", daemon=daemon
    ).start()
    return future
