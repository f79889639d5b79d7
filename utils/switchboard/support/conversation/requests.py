"""Tools on a customer's earlier requests. They belong to no desk, and serve any app's proposals."""

from langchain_core.tools import ToolException, tool
from langgraph.prebuilt import ToolRuntime

from switchboard.support.agents.choosing import Option, changes
from switchboard.support.agents.tool_results import Result, action
from switchboard.support.approvals.outcomes import outcome_of
from switchboard.support.approvals.withdrawals import requests_of, waiting, withdraw
from switchboard.support.context import Context


@tool(response_format="content_and_artifact")
def request_status(runtime: ToolRuntime[Context]) -> Result:
    """What has become of the customer's requests and tickets."""
    records, customer = runtime.context.records, runtime.context.customer
    outcomes = [outcome_of(records, proposal) for proposal in requests_of(records, customer)]
    tickets = records.tickets(customer)
    for ticket in [ticket for ticket in tickets if ticket.status == "open"]:
        outcomes += [
            f"Your ticket {ticket.id} is still open.",
            records.app.replies.ticket * bool(ticket.priority),
        ]
    outcomes = outcomes or [f"Your ticket {ticket.id} is closed." for ticket in tickets[-1:]]
    if not outcomes:
        text = "I do not know: I have no record of a request from you."
        return text, {"reply": text, "unknown": True}
    return action(*outcomes)


def _waiting_options(context: Context, detail: str) -> list[Option]:
    pending = waiting(context.records, context.customer)
    each = [Option(f"withdraw the request to {p.summary}", {"proposals": [p.id]}) for p in pending]
    every = Option("withdraw all of the requests", {"proposals": [proposal.id for proposal in pending]})
    return [*each, every] if len(each) > 1 else each


@changes("withdraw a request", _waiting_options)
@tool(response_format="content_and_artifact")
def withdraw_request(runtime: ToolRuntime[Context], proposals: list[str]) -> Result:
    """Take back requests that are still waiting for approval."""
    records = runtime.context.records
    found = [records.proposal(proposal) for proposal in proposals]
    if any(proposal not in requests_of(records, runtime.context.customer) for proposal in found):
        raise ToolException("You have made no such request.")
    for proposal in found:
        withdraw(records, proposal.id)
    return action(*(outcome_of(records, proposal) for proposal in found))


# For any other action, "don't do it" must be answered "none". For this one it is the order.
withdraw_request.metadata = {**(withdraw_request.metadata or {}), "prompt": "withdrawing"}
