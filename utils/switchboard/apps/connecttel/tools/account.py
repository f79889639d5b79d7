"""The account desk's tools."""

from itertools import count

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime

from switchboard.apps.connecttel.policy import LOCK_AFTER, RESET_LINK_MINUTES
from switchboard.apps.connecttel.queries import records_of
from switchboard.support.agents.choosing import changes
from switchboard.support.agents.tool_results import Result, action, report
from switchboard.support.agents.tools import call_key
from switchboard.support.context import Context
from switchboard.support.storage.rows import Letter


@tool(response_format="content_and_artifact")
def account_status(runtime: ToolRuntime[Context]) -> Result:
    """Whether the account is locked, and the contact details on file."""
    customer = records_of(runtime.context).customer(runtime.context.customer)
    failed = customer.failed_sign_ins
    if customer.locked:
        state = f"Your account is locked after {failed} failed sign-ins."
    elif failed:
        state = f"Your account is active. Failed sign-ins: {failed}; it locks at {LOCK_AFTER}."
    else:
        state = "Your account is active and not locked."
    text, _ = report(state, f"Your details on file: {customer.name}, {customer.email}, {customer.phone}.")
    return text, {"locked": customer.locked}


@changes("unlock the account", topic="account.unlock")
@tool(response_format="content_and_artifact")
def unlock_account(runtime: ToolRuntime[Context]) -> Result:
    """Unlock the account of a customer who is locked out and wants to get in."""
    records, customer = records_of(runtime.context), runtime.context.customer
    with records.transaction():
        if not records.customer(customer).locked:
            return action("Your account is not locked. If you cannot sign in, ask me for a reset link.")
        records.unlock(customer)
    return action("I have unlocked your account, so you can sign in again.")


OTHER_RESETS = [
    "reset the Wi-Fi password",
    "reset the password or PIN of the voicemail, mailbox, router or TV",
    "send the link to a different e-mail address",
]


@changes("send a link to reset the account's password", topic="account.reset", unlike=OTHER_RESETS)
@tool(response_format="content_and_artifact")
def send_reset_link(runtime: ToolRuntime[Context]) -> Result:
    """E-mail a password reset link to the address on file."""
    records = records_of(runtime.context)
    customer = records.customer(runtime.context.customer)
    lasts = f"It lasts {RESET_LINK_MINUTES} minutes."
    with records.transaction():
        if runtime.context.delivery:  # a message that is delivered again sends no second link
            name = f"reset-{call_key(runtime.context, 'send_reset_link', {})}"
        else:
            names = (f"reset-{customer.id}-{number}" for number in count(1))
            name = next(name for name in names if not records.has_letter(name))
        body = f"Choose a new password with this link: https://connecttel.example/{name}\n{lasts}"
        records.send(Letter(name, customer.id, "reset_link", "email", customer.email, body))
    return action(f"I have sent a password reset link to {customer.email}.", lasts)
