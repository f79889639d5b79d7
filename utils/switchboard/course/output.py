"""What a command hands back to the command line."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Result:
    text: str  # for a person
    data: Any = None  # for `--json`
    ok: bool = True  # False exits with status 1
