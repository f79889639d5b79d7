"""What the team's last replies left open, which a short answer such as "yes" leans on."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from langchain_core.messages import BaseMessage

from switchboard.support.agents import prompting
from switchboard.support.conversation.reading import ORDER

RECENT = 3  # exchanges
OFFERED = re.compile(r"Do you want me (to [^?]+)\?")


def recent_marks(messages: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    """Each reply's `offer`, its `proposals` and the `misses` so far. The last reply comes first."""
    answers = filter(prompting.is_answer, reversed(messages))
    return [answer.response_metadata for answer in islice(answers, RECENT)]


def last_marks(messages: Sequence[BaseMessage]) -> dict[str, Any]:
    return next(iter(recent_marks(messages)), {})


def in_sight(messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
    """The last exchange, or all since a recent request: "has that gone through?" may reach back to it."""
    back = (turns for turns, marks in enumerate(recent_marks(messages), 1) if marks.get("proposals"))
    return prompting.history(messages, turns=next(back, 1))


def offered(messages: Sequence[BaseMessage]) -> str:
    """The gist of a yes, from the question that it answers."""
    last = next(prompting.untranslated(m) for m in reversed(messages) if prompting.is_answer(m))
    return "".join(ORDER + what for what in OFFERED.findall(last)[-1:])
