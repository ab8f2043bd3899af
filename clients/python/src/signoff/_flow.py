"""Takes one invocation from its proposal to its ending. The decorator and the adapters share it."""

import asyncio
import contextlib
import math
import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from . import _errors, _json
from ._api import REQUEST_TIMEOUT, Api, call_path, log
from ._attempt import Attempt, Success, Work
from ._call import Call
from ._errors import ApiError, CallFailed, NotRun
from ._proposal import Proposal
from ._threads import spawn

_LONG_POLL = 25.0
_RUNNING_POLL = 0.25
_TURN_POLL = 0.05
_MAX_REFUSED_CLAIMS = 5


@dataclass(frozen=True)
class Keyless:
    """What one client knows of its calls that have no key, by their fingerprints."""

    turns: dict[str, "Flow"] = field(default_factory=dict)
    """The invocation that is under way."""
    unfinished: dict[str, str] = field(default_factory=dict)
    """The id of a call whose ending nobody has had."""


class Flow:
    def __init__(
        self, api: Api, proposal: Proposal, *, wait: float | None, lease: float, keyless: Keyless
    ) -> None:
        self._api = api
        self._proposal = proposal
        self._deadline = time.monotonic() + (math.inf if wait is None else wait)
        self._lease = lease
        self._keyless = keyless
        self._call_id: str | None = None
        self._stop = threading.Event()

    def propose(self) -> Call:
        """Proposes the call, or finds it again."""
        if self._call_id:
            return self._api.call(call_path(self._call_id), stop=self._stop)
        call = self._api.call("/v1/calls", self._proposal.body, key=self._proposal.key, stop=self._stop)
        self._call_id = call.id
        return call

    async def propose_async(self) -> Call:
        try:
            return await asyncio.wrap_future(spawn(self.propose))
        except asyncio.CancelledError:
            self._stop.set()
            raise

    def run(self, work: Work) -> Success:
        while not self._take_turn():
            time.sleep(_TURN_POLL)
        with self._in_turn():
            while True:
                step = self._advance()
                if success := step.run(work) if isinstance(step, Attempt) else step:
                    return success

    async def run_async(self, work: Work) -> Success:
        while not self._take_turn():  # another thread or event loop may have the turn
            await asyncio.sleep(_TURN_POLL)
        with self._in_turn():
            while True:
                step = await self._advance_async()
                if success := await step.run_async(work) if isinstance(step, Attempt) else step:
                    return success

    def _take_turn(self) -> bool:
        """Makes identical calls with no key go one after another.

        Side by side, the server would take the second for a restart of the first, and two payments
        would be reported where one was made.
        """
        if self._proposal.key:
            return True
        return self._keyless.turns.setdefault(self._proposal.fingerprint, self) is self

    @contextlib.contextmanager
    def _in_turn(self) -> Iterator[None]:
        """Ends the turn, and lets a retry learn how its call ended. The server rejoins only open calls."""
        if self._proposal.key:
            yield
            return
        self._call_id = self._keyless.unfinished.pop(self._proposal.fingerprint, None)
        try:
            yield
        except BaseException as error:
            is_gone = isinstance(error, ApiError) and error.status in (404, 410)
            if self._call_id and not is_gone and not isinstance(error, NotRun | CallFailed):
                self._keyless.unfinished[self._proposal.fingerprint] = self._call_id
            raise
        finally:
            del self._keyless.turns[self._proposal.fingerprint]

    async def _advance_async(self) -> Attempt | Success:
        step = spawn(self._advance)
        try:
            return await asyncio.wrap_future(step)
        except BaseException:
            self._stop.set()
            step.add_done_callback(_abandon_if_claimed)
            raise

    def _advance(self) -> Attempt | Success:
        """Blocks until the call is claimed here or has succeeded. It raises for any other ending."""
        call = self.propose()
        announced, refused_claims = "", 0
        while not self._stop.is_set():
            if call.state == "succeeded":
                return Success(call, call.raw.get("result_json", call.result), replayed=True)
            if call.state == "approved":
                self._refuse_blind_repeat(call)
                try:
                    return self._claim(call)
                except ApiError as error:
                    # Another process has won, or the last check has sent the call back.
                    refused_claims += 1
                    if error.status != 409 or refused_claims > _MAX_REFUSED_CLAIMS:
                        raise
                call = self.propose()
            elif call.state == "running":  # elsewhere; it ends, or its lease does
                self._stop.wait(_RUNNING_POLL)
                call = self.propose()
            elif self._waits_for_person(call):
                if announced != call.state:
                    announced = call.state
                    log.warning(
                        "%s (%s) is %s, and waits at %s", call.id, call.tool, call.state, self._api.url
                    )
                call = self._await_person(call)
            elif call.undecided:
                raise _errors.pending(call)
            else:
                raise _errors.ended_without_result(call)
        raise _errors.pending(call)

    def _waits_for_person(self, call: Call) -> bool:
        # With no key, nothing leads back to a call once it is settled. Were a restart to give up
        # on an unknown one, the restart after that would begin the action anew.
        needs_settling = call.state == "unknown" and not self._proposal.key
        return (call.undecided or needs_settling) and time.monotonic() < self._deadline

    def _await_person(self, call: Call) -> Call:
        began = time.monotonic()
        left = max(self._deadline - began, 0)
        poll = min(left, _LONG_POLL)
        path = f"{call_path(call.id)}?wait={poll:.3f}s"
        try:
            latest = self._api.call(path, retry_for=left, timeout=poll + REQUEST_TIMEOUT, stop=self._stop)
        except _errors.Unavailable:
            return call  # the wait has run out
        if latest.state == call.state:  # in case the server did not hold the request
            self._stop.wait(min(poll, 1) - (time.monotonic() - began))
        return latest

    def _refuse_blind_repeat(self, call: Call) -> None:
        """Keeps a model from repeating, under a new id, a call whose outcome is unknown.

        A person who approves such a repeat has been warned by its card. A rule has not.
        """
        person_has_seen_it = call.raw.get("approved") and call.raw.get("via") != "standing"
        if person_has_seen_it or call.attempts or self._proposal.keyed_by_user:
            return
        for earlier in self._api.list_calls(state="unknown", tool=call.tool):
            if earlier.id != call.id and _repeats(call, earlier):
                with contextlib.suppress(ApiError):  # it stays unclaimed in any case
                    self._api.request(call_path(call.id, "cancel"), {}, retry_for=0)
                self._call_id = earlier.id
                raise _errors.unknown(earlier, f"this call repeats it, and did not run; {earlier.reason}")

    def _claim(self, call: Call) -> Attempt:
        # Under its key, a claim whose answer is lost can be repeated.
        body = {"key": secrets.token_urlsafe(24), "lease": f"{self._lease:.3f}s"}
        claimed = self._api.call(call_path(call.id, "claim"), body, stop=self._stop)
        if claimed.id != call.id or claimed.state != "running":
            raise ApiError(f"the answer to the claim of {call.id} is not a claim")
        return Attempt(self._api, call, claimed, self._lease)


def _repeats(call: Call, earlier: Call) -> bool:
    same_scope = all(call.raw.get(name) == earlier.raw.get(name) for name in ("caller_conversation", "data"))
    earlier_args = (earlier.args, earlier.raw.get("proposed_args"))
    return same_scope and any(_json.same(call.args, args) for args in earlier_args)


def _abandon_if_claimed(step: Future[Attempt | Success]) -> None:
    if step.exception() is None and isinstance(attempt := step.result(), Attempt):
        attempt.abandon()
