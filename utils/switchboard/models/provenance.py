"""Whether a reply was replayed or live, and how long the model really took over it.

The stamp travels in `system_fingerprint`, the one field of the Chat Completions format that describes the
backend and that ChatOpenAI passes on for plain, structured and streamed replies alike.
"""

import re
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

STAMP = re.compile(r"switchboard (recorded|live) (\d+\.\d+)s")


@dataclass(frozen=True)
class Provenance:
    recorded: bool
    seconds: float | None = None  # None when the model is not the local one: time the call instead

    @property
    def stamp(self) -> str:
        return f"switchboard {'recorded' if self.recorded else 'live'} {self.seconds:.2f}s"

    @classmethod
    def from_stamp(cls, fingerprint: str | None) -> "Provenance":
        match = STAMP.match(fingerprint or "")
        return cls(match[1] == "recorded", float(match[2])) if match else cls(recorded=False)

    def __str__(self) -> str:
        source = "recorded" if self.recorded else "live"
        return source if self.seconds is None else f"{source}, {self.seconds:.1f} s"


def provenance(reply: BaseMessage) -> Provenance:
    """Where a model's reply came from. Prints as, say, `recorded, 3.2 s`."""
    return Provenance.from_stamp(reply.response_metadata.get("system_fingerprint"))
