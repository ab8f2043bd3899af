"""What the adapters tell a model."""

from . import _json
from ._call import Call
from ._errors import CallError, Pending, SignoffError


def edit_notice(call: Call) -> str:
    """Goes before a result, since the model's own turn still shows the arguments that it gave."""
    if not call.edited:
        return ""
    return f"The approver changed this call's arguments to {_json.dumps(call.args)}.\n"


def explain(error: SignoffError) -> str:
    """Words why a call has no result. It raises what is no answer for a model, and must stop the run."""
    if isinstance(error, CallError) and not isinstance(error, Pending):
        return edit_notice(error.call) + str(error)
    if getattr(error, "status", None) in (409, 413, 422):  # its key has other arguments, or it is too large
        return f"This call was refused: {error}"
    raise error
