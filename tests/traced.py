"""Small graphs on the scripted model, for the tests of tracing and of its views."""

from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph_supervisor import create_supervisor
from switchboard.models import Provenance, calls, scripted


@tool(response_format="content_and_artifact")
def get_bill(month: str):
    """Read a bill."""
    return f"{month}: $80.00, up from $65.00", {
        "sources": [{"id": f"bill-{month}", "title": f"{month} bill", "text": "The whole bill."}]
    }


def stamped(reply, seconds, recorded=True):
    """A scripted reply that carries the local model's stamp."""
    message = AIMessage(reply) if isinstance(reply, str) else reply
    message.response_metadata = {"system_fingerprint": Provenance(recorded, seconds).stamp}
    return message


def agent(*replies, name="billing", tools=(get_bill,), **options):
    return create_agent(scripted(*replies), list(tools), name=name, **options)


def supervised(output_mode="full_history", others=()):
    """Four calls, stamped as recorded, that took 2, 3, 4 and 1.5 seconds."""
    billing = agent(stamped(calls("get_bill", month="May"), 3), stamped("It rose from $65.00 to $80.00.", 4))
    boss = scripted(stamped(calls("transfer_to_billing"), 2), stamped("It is $80.00, up from $65.00.", 1.5))
    workers = [billing, *(agent("Hello.", name=name) for name in others)]
    return create_supervisor(workers, model=boss, output_mode=output_mode).compile()
