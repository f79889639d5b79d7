"""The tool that fetches a person."""

from functools import cache

from langchain_core.tools import BaseTool, tool
from langgraph.prebuilt import ToolRuntime

from switchboard.support.agents.choosing import changes
from switchboard.support.agents.tool_results import Result, Story, action
from switchboard.support.context import Context
from switchboard.support.formatting import day


@cache  # a tool's schema is slow to build
def make_ticket_tool(promise: str, topic: str) -> BaseTool:
    """`open_ticket`. `promise` tells the customer what happens next, and `topic` is the router's label for it."""

    @changes("get a human to help or call", topic=topic)
    @tool(response_format="content_and_artifact")
    def open_ticket(runtime: ToolRuntime[Context], summary: Story) -> Result:
        """Open a priority ticket so that a person calls the customer back."""
        records, customer = runtime.context.records, runtime.context.customer
        with records.transaction():
            earlier = records.tickets(customer)
            if waiting := [ticket for ticket in earlier if ticket.priority and ticket.status == "open"]:
                added = records.add_to_ticket(waiting[0], summary)
                told = "I have added this conversation to it." if added else ""
                return _handing_over(
                    waiting[0].id, f"Your priority ticket {waiting[0].id} is already open.", told, promise
                )
            # A blank summary is no reason to keep a customer from a person.
            ticket = records.add_priority_ticket(customer, summary or "The customer asked for a person.")
        history = f"They will see your earlier ticket from {day(earlier[-1].opened)}." if earlier else ""
        return _handing_over(ticket.id, f"I have opened priority ticket {ticket.id}.", promise, history)

    return open_ticket


def _handing_over(ticket: str, *sentences: str) -> Result:
    text, artifact = action(*sentences)
    return text, artifact | {"ticket": ticket}
