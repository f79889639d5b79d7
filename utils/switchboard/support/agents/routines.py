"""A desk's work in code. When the topic is known, no model is needed to pick the tool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.runnables.config import ensure_config, merge_configs
from langchain_core.tools import ToolException
from langgraph.prebuilt import ToolNode

from switchboard.errors import SwitchboardError
from switchboard.support.agents import prompting, stand_in
from switchboard.support.agents.choosing import Option, Unchosen, choose, options_of, unlike
from switchboard.support.agents.looking_up import answer_from
from switchboard.support.agents.reader import Reader, transcript
from switchboard.support.context import Context

PAGES = 3
MAX_NAMED = 4  # options in a question to the customer
NOT_UNDERSTOOD = "I did not understand that, so I have done nothing. Could you put it another way?"
HOW_MUCH = "I have changed nothing yet. How much of it do you mean?"
NOTHING_TO_DO = "I can see nothing on your account that I could do that to, so I have changed nothing."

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
    """What a routine is handed: the request, and the things it can do about it."""

    text: str
    context: Context
    tools: ToolNode
    notes: list[str] = field(default_factory=list)  # what other desks have said in this turn
    remembered: list[str] = field(default_factory=list)  # what the customer has said of themselves
    conditional: bool = False  # a caller may set this, to have the desk's model weigh each action as a tool
    findings: list[Finding] = field(default_factory=list)
    offered: list[str] = field(default_factory=list)
    reader: Reader = field(kw_only=True)
    # What the model made of the message. Both are empty when the router alone chose the topic.
    gist: str = field(default="", kw_only=True)
    detail: str = field(default="", kw_only=True)  # such as the month
    doubted: bool = field(default=False, kw_only=True)  # whether another reading found no order
    conversation: Sequence[BaseMessage] = field(default=(), kw_only=True)  # ends with the whole message
    topic: str = field(default="", kw_only=True)  # as `desk.topic`
    searched: set[str] = field(default_factory=set, kw_only=True)  # by this desk, in this turn
    chose: bool = field(default=False, init=False)  # whether the model has been asked to choose

    @property
    def query(self) -> str:
        """The request in words that stand alone, for a search."""
        return f"{self.text} ({self.gist})" if self.gist not in ("", self.text) else self.text

    def read(self, tool: str, /, **args: Any) -> Finding:
        """Call a tool, and keep its result for the answer."""
        return self._call(tool, args)

    def look_up(self, tool: str, /, **args: Any) -> None:
        """Call a search tool, and quote the one of its `sources` that answers, or say that none does.

        The tool finds in its config's metadata how many `pages` the model will read.
        """
        if (search := f"{tool} {args}") in self.searched:
            return
        self.searched.add(search)
        if self.reader.script:
            self.read(tool, **args)
        elif pages := self._call(tool, args, pages=PAGES).get("sources"):
            self.chose = True
            self.findings[-1] = answer_from(self.reader, self.query, pages)

    def _call(self, tool: str, args: dict[str, Any], **metadata: Any) -> Finding:
        request = AIMessage("", tool_calls=[{"name": tool, "args": args, "id": f"step_{len(self.findings)}"}])
        config = merge_configs(ensure_config(), {"metadata": metadata})
        # Through a ToolNode, so that the tool gets its runtime and the call is traced like any other.
        (result,) = self.tools.invoke({"messages": [request]}, config)["messages"]
        self.findings.append({"reply": result.text} if result.status == "error" else finding(result))
        return self.findings[-1]

    def act(self, tool: str, /, **args: Any) -> bool:
        """Call a tool that changes something, if the model reads that the customer asked for it.

        With no arguments, the model chooses among the tool's options. In doubt the customer is asked.
        Returns False if they seem not to want it, so that the routine can answer them in another way.
        """
        action = self.tools.tools_by_name.get(tool)
        options = options_of(action, args, self.context, self.detail) if action else []
        if not options:
            self.say(NOTHING_TO_DO if action else tool_error(LookupError(tool)))
            return True
        choice = None if self.conditional else self._choose(tool, options)
        if choice is Unchosen.OTHER:
            self.gist = ""  # it was a misreading, and would mislead a search
            return False
        if choice is None:
            self.offer(tool)
        elif isinstance(choice, Option) and self.doubted:
            self.suggest(f"I have changed nothing. Do you want me to {choice.says}?", self.topic)
        elif isinstance(choice, Option):
            self.read(tool, **choice.args)
        elif choice is Unchosen.NONSENSE:
            self.say(NOT_UNDERSTOOD, "needs_clarification")
        elif choice is Unchosen.HOW_MUCH:
            self.ask(HOW_MUCH, self.topic)
        elif len(options) == 1:
            self.ask(f"I have changed nothing. Do you want me to {options[0].says}?", self.topic)
        elif choice is Unchosen.WHICH or len(options) <= MAX_NAMED:
            named = [option.says for option in options[:MAX_NAMED]]
            more = ["something else"] * (len(options) > MAX_NAMED)
            self.ask(
                f"I have changed nothing yet. Which do you want me to do: {'; or '.join(named + more)}?",
                self.topic,
            )
        else:
            self.ask("I have changed nothing. If you want me to, tell me exactly what to do.", self.topic)
        return choice is not Unchosen.NONE

    def _choose(self, tool: str, options: Sequence[Option]) -> Option | Unchosen | None:
        if self.reader.script:
            return stand_in.pick(self.reader.script, tool, self.text, options)
        self.chose = True
        history, message = (
            prompting.history(self.conversation, turns=1),
            prompting.question(self.conversation),
        )
        gist = f"\nIn short: {prompting.plain(self.gist)}" if self.gist else ""
        said = transcript(history, message, self.notes) + gist
        action = self.tools.tools_by_name[tool]
        return choose(self.reader, said, options, unlike(action), (action.metadata or {}).get("prompt", ""))

    def ask(self, question: str, topic: str) -> None:
        """Put a question to the customer. A yes goes to the routine for `topic`, written `desk.topic`."""
        self.findings.append({"reply": question, "status": "needs_clarification", "offer": topic})

    def suggest(self, question: str, topic: str) -> None:
        """As `ask`, at the end of an answer that is whole without it."""
        self.findings.append({"reply": question, "offer": topic})

    def offer(self, *tools: str) -> None:
        """Let the model call these. It is shown no others, and can run no others."""
        self.offered += tools

    def say(self, reply: str, status: str = "answered") -> None:
        """Answer in these exact words."""
        self.findings.append({"reply": reply, "status": status})


Routine = Callable[[Work], None]
