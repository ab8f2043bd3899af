"""One claimed attempt: its lease, its function and its report."""

import asyncio
import atexit
import concurrent.futures
import contextlib
import inspect
import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from . import _errors, _json, _values
from ._api import Api, call_path, log
from ._call import Call
from ._errors import ApiError, NoEffect, SignoffError
from ._threads import spawn

# How long a report may hold up a program that has been told to stop.
_EXIT_GRACE = 5.0
# A little more than the server keeps, so that it says that the text was cut.
_MAX_RESULT_LENGTH = 257 * 1024

_current: ContextVar[Call] = ContextVar("signoff.current_call")
_undelivered: set[Future[Call | None]] = set()


def current_call() -> Call:
    """Returns the call that the running function was approved for, with its `idempotency_key`."""
    try:
        return _current.get()
    except LookupError:
        raise RuntimeError("current_call() works only inside a gated function") from None


@atexit.register
def _await_reports() -> None:
    concurrent.futures.wait(_undelivered.copy(), _EXIT_GRACE)


@dataclass(frozen=True)
class Work:
    """What to do with the approved arguments."""

    bind: Callable[[dict[str, Any]], Callable[[], Any]]
    """Builds the arguments, with no effect, and returns the function that has the effect."""
    is_async: bool
    record: Callable[[Any], Any] = lambda value: value
    """Picks what to keep of the function's value."""


@dataclass(frozen=True)
class Success:
    call: Call
    value: Any
    replayed: bool = False
    """The value is the recorded JSON, not what the function returned."""


class Attempt:
    """Holds a claim from its creation. Exactly one of `run`, `run_async` and `abandon` must follow.

    Heartbeats and the report go from threads, so that neither needs the caller's event loop.
    """

    def __init__(self, api: Api, approved: Call, claimed: Call, lease: float) -> None:
        self._api = api
        self._approved = approved  # in which secrets are masked
        self._claimed = claimed
        self._lease = lease
        self._reported = threading.Event()
        spawn(self._keep_lease)

    def run(self, work: Work) -> Success | None:
        """Runs the function. None means that the server has more to say, such as "try again"."""
        try:
            with self._as_current():
                value = _finished(self._bind(work)())
        except BaseException as error:
            report = self._report(_failure(error))
            concurrent.futures.wait([report], self._patience(error))
            self._raise_if_final(error, report)
            return None
        report = self._report(_success(work, value))
        concurrent.futures.wait([report], self._patience(None))
        return Success(_answer(report) or self._approved, value)

    async def run_async(self, work: Work) -> Success | None:
        if not work.is_async:
            # A thread cannot be canceled, so it reports for itself when it ends.
            return await asyncio.wrap_future(spawn(lambda: self.run(work), daemon=False))
        try:
            with self._as_current():
                value = await self._bind(work)()
        except BaseException as error:
            report = self._report(_failure(error))
            if not isinstance(error, GeneratorExit):  # after which nothing may be awaited
                await _await_report(report, self._patience(error))
            self._raise_if_final(error, report)
            return None
        report = self._report(_success(work, value))
        await _await_report(report, self._patience(None))
        return Success(_answer(report) or self._approved, value)

    def abandon(self) -> None:
        self._report({"error": "its caller was canceled before it began"})

    def _bind(self, work: Work) -> Callable[[], Any]:
        try:
            return work.bind(self._claimed.args)
        except Exception as error:
            raise NoEffect(f"the approved arguments do not fit the function: {error}") from error

    @contextlib.contextmanager
    def _as_current(self) -> Iterator[None]:
        token = _current.set(self._claimed)
        try:
            yield
        finally:
            _current.reset(token)

    def _patience(self, error: BaseException | None) -> float | None:
        """Says how long the caller waits for its report. Delivery goes on after that."""
        if error is not None and not isinstance(error, Exception):
            return _EXIT_GRACE
        return None if math.isinf(self._api.retry_for) else max(self._api.retry_for, _EXIT_GRACE)

    def _raise_if_final(self, error: BaseException, report: Future[Call | None]) -> None:
        if not isinstance(error, Exception):
            raise error
        recorded = _answer(report)
        if recorded is None:
            ending = _errors.failed if _had_no_effect(error) else _errors.unknown
            raise ending(self._approved, self._api.redact(_describe(error))) from error
        if recorded.state in ("failed", "unknown"):
            raise _errors.ended_without_result(recorded) from error

    def _keep_lease(self) -> None:
        interval = self._lease / 3
        body = {"lease": f"{self._lease:.3f}s", "attempt": self._claimed.attempts}
        while not self._reported.wait(interval):
            try:
                path = call_path(self._claimed.id, "heartbeat")
                self._api.request(path, body, retry_for=0, timeout=max(interval, 1))
            except ApiError as error:
                if error.status == 409:  # the claim is lost, but a late result is still recorded
                    return

    def _report(self, outcome: dict[str, Any]) -> Future[Call | None]:
        report = spawn(lambda: self._deliver(outcome))
        _undelivered.add(report)
        report.add_done_callback(_undelivered.discard)
        return report

    def _deliver(self, outcome: dict[str, Any]) -> Call | None:
        """Offers the outcome to the server for as long as the process lives."""
        body = {name: self._storable(value) for name, value in outcome.items()}
        body["attempt"] = self._claimed.attempts
        try:
            return self._api.call(call_path(self._claimed.id, "result"), body, retry_for=math.inf)
        except ApiError as error:
            if "result" in outcome and error.status in (400, 413, 422) and outcome != _UNRECORDABLE:
                return self._deliver(_UNRECORDABLE)
            log.error("the outcome of %s was not recorded: %s", self._claimed.id, error)
            return None
        finally:
            self._reported.set()

    def _storable(self, value: Any) -> Any:
        text = value if isinstance(value, str) else _json.dumps(value)
        stored = self._api.redact(text)[:_MAX_RESULT_LENGTH]
        return value if stored == text else stored


_UNRECORDABLE = {"result": "It succeeded, with a result that could not be recorded."}


def _finished(value: Any) -> Any:
    """Refuses a value that stands for work yet to be done, which would be done outside the claim."""
    if inspect.iscoroutine(value):
        value.close()
    if inspect.isawaitable(value) or inspect.isgenerator(value) or inspect.isasyncgen(value):
        raise TypeError("the function returned before its work was done; gate an async def that awaits it")
    return value


def _success(work: Work, value: Any) -> dict[str, Any]:
    # The effect has happened, so no flaw in its value may turn it into a failure.
    with contextlib.suppress(Exception):
        result = _values.encode(work.record(value))
        _json.dumps(result)
        return {"result": result}
    with contextlib.suppress(Exception):
        return {"result": str(value)}
    return _UNRECORDABLE


def _failure(error: BaseException) -> dict[str, Any]:
    return {"error" if _had_no_effect(error) else "unknown": _describe(error)}


def _had_no_effect(error: BaseException) -> bool:
    """Only the function can know: even a refused connection may be its second, after one that paid."""
    seen = set()
    cause: BaseException | None = error
    # What a gated function inside this one said of itself says nothing of this one.
    while cause is not None and id(cause) not in seen and not isinstance(cause, SignoffError):
        if isinstance(cause, NoEffect):
            return True
        seen.add(id(cause))
        cause = cause.__cause__
    return False


def _describe(error: BaseException) -> str:
    name, text = type(error).__name__, ""
    with contextlib.suppress(Exception):
        text = str(error)
    if isinstance(error, NoEffect):
        return text or str(error.__cause__ or "it had no effect")
    return f"{name}: {text}" if text else name


def _answer(report: Future[Call | None]) -> Call | None:
    return report.result() if report.done() else None


async def _await_report(report: Future[Call | None], timeout: float | None) -> None:
    with contextlib.suppress(asyncio.TimeoutError):
        await asyncio.wait_for(asyncio.wrap_future(report), timeout)
