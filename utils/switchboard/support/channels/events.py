"""The one shape that every channel's events are put into."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Inbound:
    id: str  # the same on every delivery of this message
    conversation: str
    sender: str  # as the records would hold it; blank if the channel doubts who it is
    text: str
    attachments: int = 0
    reply: dict[str, str] = field(default_factory=dict)  # what the channel needs to address an answer


@dataclass(frozen=True)
class Skipped:
    """An event that gets no reply."""

    reason: str
    malformed: bool = False


@dataclass(frozen=True)
class Channel:
    contact: str  # the column of `customers` that holds its senders
    read: Callable[[bytes], Iterable[Inbound | Skipped]]  # one delivery may hold several events
    write: Callable[[Inbound, str], tuple[str, list[str]]]  # where the reply goes, and its bodies
