"""What ConnectTel's records hold, as plain values. Field order follows records/schema.sql."""

from dataclasses import dataclass

from switchboard.apps.connecttel.policy import LOCK_AFTER
from switchboard.support.storage.rows import Customer


@dataclass(frozen=True)
class Subscriber(Customer):
    area: str
    autopay: int
    failed_sign_ins: int

    @property
    def locked(self) -> bool:
        return self.failed_sign_ins >= LOCK_AFTER


@dataclass(frozen=True)
class Plan:
    name: str
    service: str
    cents: int
    allowance: int | None  # GB a month, Mbps or channels; None is unlimited
    extras: str | None


@dataclass(frozen=True)
class Subscription:
    plan: Plan
    line: str
    measured_mbps: int | None
    fault: str | None


@dataclass(frozen=True)
class Charge:
    id: str
    month: str
    kind: str
    description: str
    cents: int
    issued: str
    refunded_cents: int | None
    duplicate: int  # true when an earlier line of the same bill charges for the same plan
    refunded_on: str | None = None

    @property
    def left(self) -> int:
        """The cents that have not been refunded."""
        return self.cents - (self.refunded_cents or 0)


@dataclass(frozen=True)
class Bill:
    month: str
    due: str
    cents: int
    paid_on: str | None
    charges: tuple[Charge, ...]


@dataclass(frozen=True)
class Usage:
    month: str
    mobile_mb: int | None
    top_up_mb: int | None
    home_peak_mbps: int | None


@dataclass(frozen=True)
class Outage:
    id: str
    area: str
    service: str
    cause: str
    started: str
    expected: str | None
    ended: str | None


@dataclass(frozen=True)
class Chargeback:
    id: str
    customer: str
    payment: str
    cents: int
    reason: str
    claim: str
    opened: str
    respond_by: str
