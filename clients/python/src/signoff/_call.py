"""A call as the server describes it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Call:
    """A call in the ledger, as it was when it was read."""

    id: str
    tool: str
    state: str
    """Such as pending, approved, running, succeeded, failed, unknown, rejected, expired or canceled."""
    args: dict[str, Any] = field(repr=False)
    """After any edit, with fractions as Decimal. Secrets are masked, except in `current_call()`."""
    edited: bool = field(repr=False)
    attempts: int = field(repr=False)
    idempotency_key: str = field(repr=False)
    """The same in every attempt and process. Give it to any service that takes one."""
    reason: str = field(repr=False)
    """Why it asks, or why its outcome is unknown."""
    message: str = field(repr=False)
    """What whoever rejected it said."""
    result: str = field(repr=False)
    """Its output or error, as text."""
    raw: dict[str, Any] = field(repr=False)
    """Every field that the server sent."""

    @classmethod
    def from_json(cls, raw: dict[str, Any]) -> "Call":
        return cls(
            id=raw["id"],
            tool=raw["tool"],
            state=raw["state"],
            args=raw.get("args") or {},
            edited=raw.get("edited", False),
            attempts=raw.get("attempts", 0),
            idempotency_key=raw.get("idempotency_key", ""),
            reason=raw.get("reason", ""),
            message=raw.get("message", ""),
            result=raw.get("result") or "",
            raw=raw,
        )

    @property
    def undecided(self) -> bool:
        """Whether it waits for a decision."""
        return self.state in ("pending", "held")
