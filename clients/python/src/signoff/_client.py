"""The client, and its decorator."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

from ._api import Api, call_path
from ._attempt import Work
from ._call import Call
from ._flow import Flow, Keyless
from ._proposal import Invocation, Options, Origin, Proposal, build_proposal, check_options
from ._signature import Arguments, Signature, is_async

if TYPE_CHECKING:
    from typing_extensions import Unpack

F = TypeVar("F", bound=Callable[..., Any])

DEFAULT_URL = "http://127.0.0.1:7470"


class Signoff:
    """A client of `signoff serve`. Threads and event loops can share one.

    Args:
        url: The server's address. The default is SIGNOFF_URL, or else http://127.0.0.1:7470.
        token: An agent's token. The default is SIGNOFF_TOKEN.
        lease: Seconds of silence after which a running call counts as unknown.
        retry_for: Seconds for which to retry a server that is away, before `Unavailable`. A call
            that waits for a person is retried for all of its wait. An outcome is offered for as
            long as the process lives, though its caller goes on after this time.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, lease: float = 15, retry_for: float = 60
    ) -> None:
        if not 1 <= lease <= 24 * 3600:
            raise ValueError("lease must be from 1 to 86400 seconds")
        if not retry_for >= 0:
            raise ValueError("retry_for must be a number of seconds")
        url = url or os.environ.get("SIGNOFF_URL") or DEFAULT_URL
        self._api = Api(url, os.environ.get("SIGNOFF_TOKEN", "") if token is None else token, retry_for)
        self._lease = lease
        self._keyless = Keyless()

    def __repr__(self) -> str:
        return f"Signoff({self._api.url!r})"

    @overload
    def gate(self, function: F, /, *, ignore: Collection[str] = (), **options: Unpack[Options]) -> F: ...

    @overload
    def gate(self, /, *, ignore: Collection[str] = (), **options: Unpack[Options]) -> Callable[[F], F]: ...

    def gate(
        self, function: F | None = None, /, *, ignore: Collection[str] = (), **options: Unpack[Options]
    ) -> F | Callable[[F], F]:
        """Makes a function, sync or async, run only as it was approved, and once.

        The gated function has the same signature. It returns the function's value, or the recorded
        one if the call has already succeeded. Otherwise it raises a `CallError` or an `ApiError`.

        Args:
            ignore: Parameters that are passed on without being shown or approved, such as a database
                connection. `self`, `cls` and a framework's context need not be listed.
            options: See `Options`.
        """
        if function is None:
            return lambda function: self.gate(function, ignore=ignore, **options)

        awaited = is_async(function)
        signature = Signature(function, ignore)
        name = options.get("name") or str(getattr(function, "__name__", ""))
        check_options(name, options)

        def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Flow, Work]:
            given = Arguments(signature, args, kwargs)
            invocation = Invocation(given.by_name, given.context)
            origin = _origin_of(given.context)
            proposal = build_proposal(name, given.proposed, given.schema(), options, invocation, origin)
            return self._flow(proposal, options.get("wait")), Work(given.bind, awaited)

        def gated(*args: Any, **kwargs: Any) -> Any:
            flow, work = begin(args, kwargs)
            return signature.result_of(flow.run(work))

        async def gated_async(*args: Any, **kwargs: Any) -> Any:
            flow, work = begin(args, kwargs)
            return signature.result_of(await flow.run_async(work))

        return cast(F, functools.wraps(function)(gated_async if awaited else gated))

    def get(self, call_id: str) -> Call:
        """Reads a call that this token proposed. It blocks."""
        return self._api.call(call_path(call_id))

    def cancel(self, call_id: str) -> Call:
        """Withdraws a call that has not been claimed. It blocks."""
        return self._api.call(call_path(call_id, "cancel"), {})

    def _flow(self, proposal: Proposal, wait: float | None) -> Flow:
        return Flow(self._api, proposal, wait=wait, lease=self._lease, keyless=self._keyless)


def _origin_of(context: Any) -> Origin:
    """Reads what a framework's context says of a call, by the attributes that are usual."""
    config = getattr(context, "config", None)
    thread = config.get("configurable", {}).get("thread_id") if isinstance(config, dict) else None
    prompt = getattr(context, "prompt", None)
    return Origin(
        call_id=getattr(context, "tool_call_id", None),
        agent=getattr(getattr(context, "agent", None), "name", None),
        conversation=getattr(context, "conversation_id", thread),
        messages=[("user", prompt)] if isinstance(prompt, str) else [],
    )
