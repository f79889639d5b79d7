"""Small files that hold a user's work: written whole or not at all, and stamped with their format."""

import json
import uuid
from pathlib import Path
from typing import Any

from switchboard.errors import SwitchboardError


def write_whole(path: Path, text: str, encoding: str = "utf-8") -> Path:
    """A crash leaves the old file or the new one, and never half of either."""
    draft = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(text, encoding=encoding, errors="replace", newline="")
            return draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SwitchboardError(f"Cannot write {path} ({error.strerror}): choose another place.") from None


def write_stored(path: Path, version: int, content: dict[str, Any]) -> None:
    write_whole(path, json.dumps({"format": version, **content}, indent=1) + "\n")


def read_stored(path: Path, version: int, **required: type) -> dict[str, Any]:
    """What `write_stored` wrote, with fields of the required types. A missing file gives them empty."""
    if not path.exists():
        return {name: kind() for name, kind in required.items()}
    try:
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
        if stored.pop("format") > version:
            raise SwitchboardError(f"{path} was written by a newer Switchboard: upgrade to keep using it.")
        if all(isinstance(stored[name], kind) for name, kind in required.items()):
            return dict(stored)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        pass
    raise SwitchboardError(f"{path} is damaged: mend it, or move it away to start afresh.")
