"""The queries on ConnectTel's own tables, in SQL that is not particular to SQLite."""

from datetime import date
from typing import TYPE_CHECKING, Any

from switchboard.apps.connecttel.policy import NEXT_FIRST, TODAY
from switchboard.apps.connecttel.rows import (
    Bill,
    Charge,
    Chargeback,
    Outage,
    Plan,
    Subscriber,
    Subscription,
    Usage,
)
from switchboard.errors import SwitchboardError
from switchboard.support import Records

if TYPE_CHECKING:
    from switchboard.support import Context

SERVICES = ("mobile", "internet", "tv")
EVIDENCE = {
    "agreements": "SELECT * FROM agreements WHERE customer = ? ORDER BY day, plan",
    "usage": "SELECT * FROM usage WHERE customer = ? ORDER BY month",
    "sign_ins": "SELECT * FROM sign_ins WHERE customer = ? ORDER BY day, activity",
    "call_notes": "SELECT * FROM call_notes WHERE customer = ? ORDER BY day",
}


class CarrierRecords(Records):
    Customer = Subscriber
    NEW_CUSTOMER = (("area", ""), ("autopay", 0), ("failed_sign_ins", 0), ("story", ""))

    def today(self) -> date:
        return TODAY

    def first_ticket_number(self, customer: str) -> tuple[str, int]:
        return f"TK-{customer[1:]}", len(self.tickets(customer)) + 1

    def unlock(self, customer: str) -> None:
        self.execute("UPDATE customers SET failed_sign_ins = 0 WHERE id = ?", customer)

    def plans(self) -> list[Plan]:
        """The catalogue, service by service, the cheapest first."""
        plans = [Plan(*row) for row in self.query("SELECT * FROM plans ORDER BY cents, name")]
        return sorted(plans, key=lambda plan: SERVICES.index(plan.service))

    def subscriptions(self, customer: str) -> dict[str, Subscription]:
        """The customer's subscriptions by service, in the order of SERVICES."""
        sql = "SELECT plan, line, measured_mbps, fault FROM subscriptions WHERE customer = ?"
        lines = {plan: line for plan, *line in self.query(sql, customer)}
        return {p.service: Subscription(p, *lines[p.name]) for p in self.plans() if p.name in lines}

    def charges(self, customer: str) -> list[Charge]:
        sql = """
            SELECT c.id, c.month, c.kind, c.description, c.cents, b.issued, r.cents,
                   c.kind = 'plan' AND EXISTS (
                       SELECT 1 FROM charges earlier
                       WHERE earlier.customer = c.customer AND earlier.month = c.month
                         AND earlier.description = c.description AND earlier.id < c.id), r.refunded_on
            FROM charges c
            JOIN bills b ON b.customer = c.customer AND b.month = c.month
            LEFT JOIN refunds r ON r.charge = c.id
            WHERE c.customer = ? ORDER BY c.month, c.id"""
        return [Charge(*row) for row in self.query(sql, customer)]

    def bills(self, customer: str) -> dict[str, Bill]:
        """The customer's bills by month, the oldest first."""
        sql = """
            SELECT b.month, b.due, b.cents, p.paid_on FROM bills b
            LEFT JOIN payments p ON p.customer = b.customer AND p.month = b.month
            WHERE b.customer = ? ORDER BY b.month"""
        charges = self.charges(customer)
        return {
            month: Bill(month, due, cents, paid_on, tuple(c for c in charges if c.month == month))
            for month, due, cents, paid_on in self.query(sql, customer)
        }

    def refunds(self) -> dict[str, int]:
        """Cents paid back, by charge id."""
        return {row[0]: row[1] for row in self.query("SELECT charge, cents FROM refunds ORDER BY charge")}

    def add_refund(self, charge: str, cents: int) -> None:
        sql = """INSERT INTO refunds VALUES (?, ?, ?)
                 ON CONFLICT (charge) DO UPDATE SET cents = refunds.cents + excluded.cents"""
        self.execute(sql, charge, cents, TODAY.isoformat())

    def plan_changes(self, customer: str) -> list[Plan]:
        """The plans that the customer has been approved to move to, in the order of approval."""
        plans = {plan.name: plan for plan in self.plans()}
        sql = "SELECT plan FROM plan_changes WHERE customer = ? ORDER BY number"
        return [plans[row[0]] for row in self.query(sql, customer)]

    def coming_plans(self, customer: str) -> dict[str, Plan]:
        """By service, the plan that starts on the first of next month."""
        return {plan.service: plan for plan in self.plan_changes(customer)}

    def add_plan_change(self, customer: str, plan: str) -> None:
        with self.transaction():
            row = customer, len(self.plan_changes(customer)) + 1, plan, NEXT_FIRST.isoformat()
            self.execute("INSERT INTO plan_changes VALUES (?, ?, ?, ?)", *row)

    def usage(self, customer: str) -> dict[str, Usage]:
        """Usage by month, the oldest first. This month's is the usage so far."""
        return {row["month"]: Usage(*row[1:]) for row in self.query(EVIDENCE["usage"], customer)}

    def outages(self, area: str) -> list[Outage]:
        """Open and past outages, the latest first."""
        sql = "SELECT * FROM outages WHERE area = ? ORDER BY started DESC"
        return [Outage(*row) for row in self.query(sql, area)]

    def chargebacks(self) -> list[Chargeback]:
        return [Chargeback(*row) for row in self.query("SELECT * FROM chargebacks ORDER BY id")]

    def chargeback(self, chargeback: str) -> Chargeback:
        known = {found.id: found for found in self.chargebacks()}
        if (wanted := chargeback.strip().upper()) not in known:
            raise SwitchboardError(
                f"There is no chargeback {chargeback[:40]!r}: use one of {', '.join(known)}."
            )
        return known[wanted]

    def filings(self) -> dict[str, str]:
        """The response that was sent to the bank, by chargeback id."""
        return {row[0]: row[1] for row in self.query("SELECT chargeback, response FROM filings ORDER BY 1")}

    def add_filing(self, chargeback: str, response: str) -> None:
        self.execute("INSERT INTO filings VALUES (?, ?, ?)", chargeback, response, TODAY.isoformat())

    def evidence(self, customer: str, source: str) -> list[dict[str, Any]]:
        """What one source holds on a customer, for answering a chargeback."""
        if source not in EVIDENCE:
            raise SwitchboardError(f"There is no source {source!r}: use one of {', '.join(EVIDENCE)}.")
        return [dict(row) for row in self.query(EVIDENCE[source], customer)]


def records_of(context: "Context") -> CarrierRecords:
    if not isinstance(context.records, CarrierRecords):
        raise SwitchboardError("ConnectTel's tools need ConnectTel's records: choose the app connecttel.")
    return context.records
