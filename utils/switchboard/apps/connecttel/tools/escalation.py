"""The escalation desk's tool."""

from switchboard.apps.connecttel.policy import CALL_BACK
from switchboard.support.agents.tickets import make_ticket_tool

open_ticket = make_ticket_tool(CALL_BACK, "escalation.ticket")
