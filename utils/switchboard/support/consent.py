"""A guard against orders that are planted in a page, a tool's result or another desk's notes.

No prompt can make a model ignore them. So once a model has read such text, it may change something only if
the customer's own words are about that change. docs/guardrails.md says what this does not stop.
"""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool

from switchboard.models.limits import this_turn
from switchboard.support import views


def asked_by(pattern: str) -> Callable[[BaseTool], BaseTool]:
    """Mark a tool as one that changes something, with the words by which a customer asks for it."""

    def mark(tool: BaseTool) -> BaseTool:
        tool.metadata = {**(tool.metadata or {}), "asked_by": pattern}
        return tool

    return mark


class Consent(AgentMiddleware):
    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        return _not_asked_for(request) or handler(request)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Awaitable[Any]]) -> Any:
        return _not_asked_for(request) or await handler(request)


def _not_asked_for(request: ToolCallRequest) -> ToolMessage | None:
    state, call = request.state, request.tool_call
    pattern = (request.tool.metadata or {}).get("asked_by") if request.tool else None
    if not pattern or not _has_read_other_text(state):
        return None
    # A router has read the customer's words alone, so the topic that it found speaks for them.
    said = [views.question(state["messages"]), *(task["topic"] for task in state.get("tasks", []))]
    if re.search(rf"\b(?:{pattern})", " ".join(said), re.IGNORECASE):
        return None
    text = f"{call['name']} was not run, because the customer did not ask for it."
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status="error")


def _has_read_other_text(state: dict[str, Any]) -> bool:
    messages = state["messages"]
    results = [m for m in this_turn(messages) if isinstance(m, ToolMessage) and m.name]
    from_tools = any(not str(result.name).startswith("transfer_") for result in results)
    earlier = views.history(messages) or views.desk_answers(messages)  # an answer can repeat a page
    return bool(from_tools or earlier or state.get("findings") or state.get("notes"))
