"""A desk's work in code. When the topic is known, no model is needed to pick the tool."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import ToolException
from langgraph.prebuilt import ToolNode

from switchboard.errors import SwitchboardError
from switchboard.support.context import Context

# A tool's result as `text`, with its artifact's keys. One with a `reply` reaches the customer word for word.
Finding = dict[str, Any]


def finding(message: ToolMessage) -> Finding:
    artifact = message.artifact if isinstance(message.artifact, dict) else {}
    return {"text": message.text, "failed": message.status == "error", **artifact}


def tool_error(error: Exception) -> str:
    """What may be said of a failed tool. An unexpected error's own words could hold a query or a key."""
    if isinstance(error, ToolException | SwitchboardError):
        return str(error)
    return f"That could not be done just now ({type(error).__name__}). Try again, or ask for a person."


@dataclass
class Work:
    """What a routine is handed: the request, and the four things it can do about it."""

    text: str
    context: Context
    tools: ToolNode
    notes: list[str] = field(default_factory=list)  # what other desks have said in this turn
    remembered: list[str] = field(default_factory=list)  # what the customer has said of themselves
    conditional: bool = False  # as in "if it is down, open a ticket"
    findings: list[Finding] = field(default_factory=list)
    offered: list[str] = field(default_factory=list)

    def read(self, tool: str, /, **args: Any) -> Finding:
        """Call a tool, and keep its result for the answer."""
        request = AIMessage("", tool_calls=[{"name": tool, "args": args, "id": f"step_{len(self.findings)}"}])
        # Through a ToolNode, so that the tool gets its runtime and the call is traced like any other.
        (result,) = self.tools.invoke({"messages": [request]})["messages"]
        self.findings.append({"reply": result.text} if result.status == "error" else finding(result))
        return self.findings[-1]

    def act(self, tool: str, /, **args: Any) -> None:
        """Call a tool that changes something, unless there is a condition for the model to weigh first."""
        if self.conditional:
            self.offer(tool)
        else:
            self.read(tool, **args)

    def offer(self, *tools: str) -> None:
        """Let the model call these. It is shown no others, and can run no others."""
        self.offered += tools

    def say(self, reply: str, status: str = "answered") -> None:
        """Answer in these exact words."""
        self.findings.append({"reply": reply, "status": status})


Routine = Callable[[Work], None]
