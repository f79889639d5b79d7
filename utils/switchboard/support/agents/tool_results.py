"""What the tools share: forgiving argument types, and the shape of a result."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from langchain_core.tools import ToolException
from pydantic import BeforeValidator

from switchboard.errors import SwitchboardError
from switchboard.support.storage.rows import Proposal

MAX_ARGUMENT = 500  # characters
MAX_STORY = 8000  # characters of a ticket
NEEDS_A_PERSON = " A person must approve it first."
BLANKS = {"", "null", "none", "n/a", "nil", "undefined"}

Result = tuple[str, dict[str, Any]]  # text for the model, and an artifact for the graph


def _text(value: Any, limit: int = MAX_ARGUMENT) -> Any:
    """A small model writes null, "null" or "" for an argument it means to leave out."""
    if isinstance(value, list | dict):
        return value
    text = " ".join(str(value).split())
    return "" if text.lower() in BLANKS else text[:limit]


def _amount(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number of dollars")
    if not isinstance(value, str):
        return value
    text = _text(value).lower().replace("$", "").removesuffix("dollars").strip()
    return None if text in ("", "all", "full") else text


Text = Annotated[str, BeforeValidator(_text)]
Story = Annotated[str, BeforeValidator(lambda value: _text(value, MAX_STORY))]
Dollars = Annotated[float | None, BeforeValidator(_amount)]


def report(*sentences: str) -> Result:
    return " ".join(filter(None, sentences)), {}


def action(*sentences: str) -> Result:
    """The artifact holds the exact words, so that no model rewords what was or was not done."""
    text, _ = report(*sentences)
    return text, {"reply": text}


def asked_for(proposal: Proposal) -> str:
    return f"I have asked to {proposal.summary}.{NEEDS_A_PERSON}"


def proposed(proposal: Proposal, once_approved: str) -> Result:
    text, artifact = action(
        {
            "pending": f"{asked_for(proposal)} {once_approved}",
            "approved": f"Your request to {proposal.summary} has already been approved.",
            "rejected": f"A person has already reviewed your request to {proposal.summary}, and declined it.",
        }[proposal.status]
    )
    if proposal.status == "pending":
        fields = ("id", "kind", "customer", "args", "summary")
        artifact["proposal"] = {name: getattr(proposal, name) for name in fields}
    return text, artifact


@contextmanager
def as_tool_error() -> Iterator[None]:
    """Here a failed check is the model's to fix, so it is raised as a tool's error."""
    try:
        yield
    except SwitchboardError as error:
        raise ToolException(str(error)) from None
