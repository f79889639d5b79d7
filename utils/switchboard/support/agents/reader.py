"""The model as a reader: it is asked what the customer means, and its reply goes to code, never to the customer."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import Runnable
from langgraph.constants import TAG_HIDDEN, TAG_NOSTREAM

from switchboard.models import ScriptedModel
from switchboard.models.chat import is_local
from switchboard.support.agents import prompting

T = TypeVar("T")
WORD = re.compile(r"\w+")
AS_TURNS = 3
AGENT_CHARACTERS = 240  # of an earlier reply: its start says what it was about, and its end what it asked


class Reader:
    """Runs inside the desks' middleware, so that masking, retries and fallbacks cover its calls too.

    A scripted model cannot read. Unless it was given `reads`, `script` is set, and callers go by the router.
    """

    def __init__(self, model: BaseChatModel, middleware: Sequence[AgentMiddleware] = ()) -> None:
        self.script = model if isinstance(model, ScriptedModel) and not model.reads else None
        model = getattr(model, "reads", None) or model
        self.local = is_local(model)
        if self.local:  # or it goes on to write examples of its own
            model = model.model_copy(update={"stop": ["\n\n"]})
        agent = create_agent(model, middleware=middleware, checkpointer=False)
        # Neither its tokens nor its message.
        self.agent: Runnable[Any, Any] = agent.with_config(tags=[TAG_NOSTREAM, TAG_HIDDEN])

    def ask(self, instructions: Sequence[BaseMessage], text: str) -> str:
        """Keep `instructions` the same from call to call: the engine then reads them only once."""
        # Copies, because a graph gives each message an id.
        messages = [*(message.model_copy() for message in instructions), HumanMessage(text)]
        return str(self.agent.invoke({"messages": messages})["messages"][-1].text).strip()


def with_examples(rules: str, examples: Sequence[str], answer_starts: str) -> list[BaseMessage]:
    """The last few examples become turns, which teach the model to stop. As text, the others cost fewer tokens."""
    messages: list[BaseMessage] = [SystemMessage("\n\n".join([rules, *examples[:-AS_TURNS]]))]
    for example in examples[-AS_TURNS:]:
        asked, answer = re.split(rf"\n(?={answer_starts})", example, maxsplit=1)
        messages += [HumanMessage(asked), AIMessage(answer)]
    return messages


def meant(copied: str, choices: Mapping[str, T]) -> T | None:
    """The one choice that the model copied, even if it left an end off or ran on. A near miss is no choice."""
    said = _words(copied)
    spelled = {_words(text): choice for text, choice in choices.items()}
    fitting = [words for words in spelled if words == said]
    if not fitting and len(said.split()) > 1:
        fitting = [words for words in spelled if said in words or said.startswith(words)]
    return spelled[fitting[0]] if len(fitting) == 1 else None


def _words(text: str) -> str:
    return f" {' '.join(WORD.findall(text.lower()))} "


def transcript(history: Sequence[BaseMessage], message: str, notes: Sequence[str] = ()) -> str:
    """A line for each speaker, so that no message can hold a line that passes for the agent's."""
    earlier = [
        f"Earlier customer: {_line(m.text)}" if isinstance(m, HumanMessage) else f"Agent: {_ends(m.text)}"
        for m in history
    ]
    found = [f"Agent found: {_ends(note)}" for note in notes]
    return "\n".join([*earlier, *found, f"Customer: {_line(message)}"])


def _line(text: str) -> str:
    return prompting.plain(" ".join(text.split()))


def _ends(text: str) -> str:
    line, half = _line(text), AGENT_CHARACTERS // 2
    if len(line) <= AGENT_CHARACTERS:
        return line
    return f"{line[:half].rpartition(' ')[0]} … {line[-half:].partition(' ')[2]}"
