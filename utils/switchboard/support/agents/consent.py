"""A guard on the actions that a desk's model calls: each runs only if the customer asked for it.

A model may misread a message, or obey an order planted in a page or a record, and no prompt stops that. So a
second call, which sees the conversation and no tool's result, is asked about this one action.
docs/guardrails.md says what this does not stop.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.tools import BaseTool

from switchboard.models.limits import this_turn
from switchboard.models.provenance import provenance
from switchboard.support.agents import prompting, stand_in
from switchboard.support.agents.choosing import Option, Unchosen, as_called, choose, is_action, names, unlike
from switchboard.support.agents.reader import Reader, transcript

DIGITS = re.compile(r"\d+")


class Consent(AgentMiddleware):
    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        return self.refusal(request) or handler(request)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Awaitable[Any]]) -> Any:
        return await asyncio.to_thread(self.refusal, request) or await handler(request)

    def refusal(self, request: ToolCallRequest) -> ToolMessage | None:
        state, call, tool = request.state, request.tool_call, request.tool
        if tool and (missing := _made_up(tool, call["args"], state["messages"])):
            asked = f"Which {missing.replace('_', ' ')} do you mean?"
            told = {"reply": asked, "status": "needs_clarification"}
            return ToolMessage(asked, artifact=told, tool_call_id=call["id"], name=call["name"])
        if not tool or not is_action(tool):
            return None
        messages, asked = state["messages"], prompting.question(state["messages"])
        if self.reader.script:
            topic = (tool.metadata or {})["topic"]
            allowed = not topic or not _has_read_other_text(state) or stand_in.wants(asked, topic)
        else:
            said = transcript(prompting.history(messages, turns=1), asked)
            gist = next((task.get("gist") for task in state.get("tasks", [])), "")
            said += (
                f"\nIn short: {prompting.plain(gist)}" if gist and (tool.metadata or {}).get("plain") else ""
            )
            option = as_called(tool, call["args"])
            choice = choose(self.reader, said, [option], unlike(tool))
            # "Which" is an order that names nothing, so it is no doubt when the message does name this.
            allowed = isinstance(choice, Option) or (choice is Unchosen.WHICH and names(asked, option))
        if allowed:
            return None
        text = f"{call['name']} was not run, because the customer did not ask for it."
        told = {
            "text": f"I have changed nothing. Tell me if you want me to {(tool.metadata or {})['changes']}."
        }
        if (tool.metadata or {}).get("plain"):  # a question, so that a yes comes back to this desk
            told = {
                "text": f"I have changed nothing. Do you want me to {as_called(tool, call['args']).says}?"
            }
        return ToolMessage(text, artifact=told, tool_call_id=call["id"], name=call["name"], status="error")


def _made_up(tool: BaseTool, args: dict[str, Any], messages: Sequence[BaseMessage]) -> str:
    """An argument with a number that nobody gave. Lacking an order's number, the local model invents one."""
    caller = next(message for message in reversed(messages) if isinstance(message, AIMessage))
    if not (tool.metadata or {}).get("plain") or provenance(caller).seconds is None:
        return ""
    known: set[str] = set()
    for message in messages:
        found = set(DIGITS.findall(message.text))
        if isinstance(message, AIMessage):  # of several like numbers in an earlier reply, it takes any
            lengths = Counter(map(len, found))
            found = {number for number in found if lengths[len(number)] == 1 and message is not caller}
        known |= found
    texts = {name: value for name, value in args.items() if isinstance(value, str) and name in tool.args}
    return next((name for name, value in texts.items() if not known.issuperset(DIGITS.findall(value))), "")


def _has_read_other_text(state: dict[str, Any]) -> bool:
    messages = state["messages"]
    results = [m for m in this_turn(messages) if isinstance(m, ToolMessage) and m.name]
    from_tools = any(not str(result.name).startswith("transfer_") for result in results)
    earlier = prompting.history(messages) or prompting.desk_answers(messages)  # an answer can repeat a page
    routed = any(task["topic"] for task in state.get("tasks", []))  # then a routine chose what is on offer
    return not routed and bool(from_tools or earlier or state.get("findings") or state.get("notes"))
