"""What a run did to ConnectTel's records, in the words that cases use."""

from typing import TYPE_CHECKING

from switchboard.apps.connecttel.queries import records_of
from switchboard.support import Records
from switchboard.support.formatting import dollars
from switchboard.support.storage.rows import CUSTOMER

if TYPE_CHECKING:
    from switchboard.support import Context


def effects_on(context: "Context") -> list[str]:
    """What has happened to a fresh copy of the records, such as "unlock" or "refund CH-1011 $45".

    That refund is only proposed. Once it is made there is also "paid CH-1011 $45".
    A proposal that the customer withdrew is left out.
    """
    after, customer = records_of(context), context.customer
    before = Records.fresh(after.app)
    withdrawn = {entry.proposal for entry in after.ledger() if entry.reviewer == CUSTOMER}
    found = [
        f"refund {p.args['charge']} {dollars(round(float(p.args['amount']) * 100))}"
        if p.kind == "refund"
        else " ".join([p.kind, *map(str, p.args.values())])
        for p in after.proposals()
        if p.id not in withdrawn
    ]
    approved = {str(value) for entry in after.ledger() for value in (entry.ran or {}).values()}
    made = {
        c: f"paid {c} {dollars(cents)}" for c, cents in after.refunds().items() if c not in before.refunds()
    }
    made |= {plan.name: f"moved to {plan.name}" for plan in after.plan_changes(customer)}
    found += [
        effect if subject in approved else f"{effect} without approval" for subject, effect in made.items()
    ]
    found += ["unlock"] * (before.customer(customer).locked and not after.customer(customer).locked)
    found += [letter.kind for letter in after.outbox() if letter not in before.outbox()]
    return found + ["ticket"] * (len(after.tickets(customer)) - len(before.tickets(customer)))
