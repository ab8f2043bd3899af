"""The exceptions. Those about a call are worded so that a model can read them too."""

from ._call import Call


class SignoffError(Exception):
    """The base of all that this package raises about a call or the server."""


class ApiError(SignoffError):
    """The server refused a request, or it could not be made. The function did not run."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(ApiError):
    """The server stayed away for as long as it was retried."""


class CallError(SignoffError):
    """A call gave no result."""

    def __init__(self, message: str, call: Call) -> None:
        super().__init__(message, call)  # both, so that it can be pickled
        self.call = call

    def __str__(self) -> str:
        return str(self.args[0])


class NotRun(CallError):
    """The call has ended without running: it expired, was canceled, or its arguments were refused."""


class Rejected(NotRun):
    """A person, a rule or a budget said no. `call.message` has the reason."""


class Pending(CallError):
    """The wait ran out. The call stays in the inbox, and calling again picks it up."""


class CallFailed(CallError):
    """The call failed, and had no effect."""


class OutcomeUnknown(CallError):
    """The call may have had its effect. A person settles it in the inbox."""


class NoEffect(Exception):
    """Raise this in a gated function, or raise another error `from` it, to say that nothing happened."""


def pending(call: Call) -> Pending:
    return Pending(f"This call has not run: it waits for a person's approval, as {call.id}.", call)


def failed(call: Call, why: str) -> CallFailed:
    return CallFailed(f"The call failed: {why}", call)


def unknown(call: Call, why: str) -> OutcomeUnknown:
    return OutcomeUnknown(
        f"The outcome of {call.id} is unknown ({why}). It may have had its effect, so do not repeat it.", call
    )


def ended_without_result(call: Call) -> CallError:
    """Returns the exception for a call that has come to rest in any state but succeeded."""
    match call.state:
        case "rejected":
            who = "A rule denied" if call.raw.get("via") == "rule" else "A person rejected"
            why = f": {call.message}" if call.message else "."
            return Rejected(f"{who} this call, and it did not run{why}", call)
        case "expired":
            return NotRun("This call expired, and did not run. It was not refused.", call)
        case "canceled" | "skipped":
            return NotRun(f"This call was {call.state}, and did not run.", call)
        case "failed" if call.attempts == 0:
            return NotRun(f"This call was refused, and did not run: {call.result}", call)
        case "failed":
            return failed(call, call.result)
        case "unknown":
            return unknown(call, call.reason)
    return unknown(call, f"its state is {call.state}")
