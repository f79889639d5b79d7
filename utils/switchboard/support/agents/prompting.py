"""What a model is shown. The state holds everything; a prompt holds only what this call needs."""

from collections.abc import Sequence
from itertools import takewhile
from typing import TypeGuard

from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage

from switchboard.models.limits import this_turn
from switchboard.search.citations import SENTENCE_END, SOURCES

HISTORY_TURNS = 2
HISTORY_CHARACTERS = 400  # of each earlier message


def question(messages: Sequence[BaseMessage]) -> str:
    return next((str(m.text) for m in reversed(messages) if isinstance(m, HumanMessage)), "")


def asking(text: str, remembered: Sequence[str] = ()) -> HumanMessage:
    """A question that carries what is remembered, through graphs whose state holds nothing but messages."""
    return HumanMessage(text, response_metadata={"remembered": list(remembered)})


def remembered(messages: Sequence[BaseMessage]) -> list[str]:
    last = next((m for m in reversed(messages) if isinstance(m, HumanMessage)), None)
    return list(last.response_metadata.get("remembered", [])) if last else []


def is_answer(message: BaseMessage) -> TypeGuard[AIMessage]:
    return isinstance(message, AIMessage) and not (message.tool_calls or message.invalid_tool_calls)


def uncited(answer: BaseMessage) -> str:
    return answer.text.partition(SOURCES)[0]


def untranslated(answer: BaseMessage) -> str:
    """Shown an answer in Spanish, a small model translates it and does not read the reply to it."""
    return answer.response_metadata.get("english") or uncited(answer)


def history(messages: Sequence[BaseMessage], turns: int = HISTORY_TURNS) -> list[AnyMessage]:
    """The last few questions with their answers. Whole exchanges, so no tool result can lose its call.

    A refused message is left out: what the router kept from the desks must not reach them a turn later.
    """
    kept: list[AnyMessage] = []
    answer = None
    for message in reversed(messages[: len(messages) - len(this_turn(messages))]):
        if len(kept) >= 2 * turns:
            break
        if isinstance(message, HumanMessage):
            if answer and answer.response_metadata.get("status") != "refused":
                kept[:0] = [
                    HumanMessage(message.text[:HISTORY_CHARACTERS]),
                    AIMessage(_cut(untranslated(answer))),
                ]
            answer = None
        elif answer is None and is_answer(message):
            answer = message
    return kept


def _cut(answer: str) -> str:
    """A long answer keeps its closing question, or "yes" would be a reply to nothing."""
    if len(answer) <= HISTORY_CHARACTERS or not answer.endswith("?"):
        return answer[:HISTORY_CHARACTERS]
    closing = f" … {SENTENCE_END.split(answer)[-1][-HISTORY_CHARACTERS // 2 :]}"
    return answer[: HISTORY_CHARACTERS - len(closing)] + closing


def own_steps(messages: Sequence[BaseMessage], agent: str) -> list[BaseMessage]:
    """The agent's calls and their results since it was handed the work, without the handoff itself.

    A small model takes "Successfully transferred to billing" for a tool's result, and answers from it.
    """
    turn = reversed(this_turn(messages))
    steps = list(takewhile(lambda m: not isinstance(m, AIMessage) or m.name == agent, turn))
    while steps and not isinstance(steps[-1], AIMessage):
        steps.pop()
    return steps[::-1]


def desk_answers(messages: Sequence[BaseMessage]) -> list[AIMessage]:
    """What desks have answered in this turn, whether in a shared history or as the result of a tool."""
    found = [getattr(message, "artifact", None) or message for message in this_turn(messages)]
    return [m for m in found if isinstance(m, AIMessage) and "status" in m.response_metadata]


def plain(text: str) -> str:
    """Text that cannot open or close one of the prompt's tags."""
    return text.replace("<", "&lt;")


def tagged(tag: str, texts: Sequence[str]) -> str:
    return f"<{tag}>{' '.join(map(plain, texts))}</{tag}>" if texts else ""
