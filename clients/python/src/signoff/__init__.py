"""Make an agent ask before it spends or destroys. What was approved is what runs, and it runs once.

Gate a function with `Signoff.gate`. For a framework's own pause, see `signoff.openai_agents` and
`signoff.langgraph`.
"""

from ._attempt import current_call
from ._call import Call
from ._client import Signoff
from ._errors import (
    ApiError,
    CallError,
    CallFailed,
    NoEffect,
    NotRun,
    OutcomeUnknown,
    Pending,
    Rejected,
    SignoffError,
    Unavailable,
)
from ._proposal import Invocation, Options

__all__ = [
    "ApiError",
    "Call",
    "CallError",
    "CallFailed",
    "Invocation",
    "NoEffect",
    "NotRun",
    "Options",
    "OutcomeUnknown",
    "Pending",
    "Rejected",
    "Signoff",
    "SignoffError",
    "Unavailable",
    "current_call",
]
