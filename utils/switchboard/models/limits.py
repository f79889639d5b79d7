"""Limits on an agent's loop. LangGraph's own step limit is about 10,000, and says nothing of what repeated."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, hook_config
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.runtime import Runtime

from switchboard.errors import SwitchboardError


class LoopError(SwitchboardError):
    """An agent used up its model calls without answering."""


def this_turn(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """The messages since the user last spoke."""
    asked = [index for index, message in enumerate(messages) if isinstance(message, HumanMessage)]
    return list(messages[asked[-1] + 1 if asked else 0 :])


def diagnose(replies: Sequence[AIMessage]) -> str:
    """What an agent kept doing."""
    if replies and (broken := replies[-1].invalid_tool_calls):
        return f"it called {broken[0]['name']} with arguments that are not valid JSON"
    calls = [call for reply in replies for call in reply.tool_calls]
    if not calls:
        return "it called no tool"
    name, times = Counter(call["name"] for call in calls).most_common(1)[0]
    variants = {
        json.dumps(call["args"], sort_keys=True, default=str) for call in calls if call["name"] == name
    }
    if times == 1:
        return f"it called {', '.join(call['name'] for call in calls)} once each"
    return (
        f"it called {name} {times} times with {'the same' if len(variants) == 1 else 'different'} arguments"
    )


class CallLimit(AgentMiddleware):
    """Allow an agent `calls` model calls a turn, and send broken tool arguments back to the model to try again."""

    def __init__(self, calls: int = 4, agent: str | None = None) -> None:
        self.calls = calls
        self.agent = agent  # when agents share one history, each is charged for its current visit only

    def before_model(self, state: AgentState, runtime: Runtime) -> None:
        latest_first = [m for m in reversed(this_turn(state["messages"])) if isinstance(m, AIMessage)]
        replies = list(takewhile(lambda reply: self.agent in (None, reply.name), latest_first))[::-1]
        if len(replies) >= self.calls:
            raise LoopError(
                f"The {self.agent + ' ' if self.agent else ''}agent made {len(replies)} model calls without "
                f"answering ({diagnose(replies)}): look at what its prompt asks and its tools return."
            )

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: AgentState, runtime: Runtime) -> dict[str, Any] | None:
        reply = state["messages"][-1]
        # Beside a valid call the loop goes round anyway, and `create_agent` reports the broken one itself.
        if not isinstance(reply, AIMessage) or reply.tool_calls or not reply.invalid_tool_calls:
            return None
        complaint = "The arguments were not valid JSON. Call the tool again."
        errors = [
            ToolMessage(complaint, tool_call_id=call["id"], name=call["name"], status="error")
            for call in reply.invalid_tool_calls
        ]
        return {"messages": errors, "jump_to": "model"}
