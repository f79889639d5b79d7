"""What the two small models gave for the course's own texts, so that a replayed lesson need not load them."""

import os
from collections.abc import Callable

from switchboard.models.replay import recordings
from switchboard.models.replay.recordings import Json, Reply


def replayed(model: str, revision: str, request: Json, compute: Callable[[], str]) -> str:
    """The recorded result, or else a fresh one. Only `switchboard record` keeps it, so a user's text is never kept."""
    key = recordings.make_key(model, revision, request)
    if recordings.mode() != "off" and (recorded := recordings.find(key)):
        return recorded.content
    result = compute()
    if recordings.SESSION in os.environ:
        recordings.save(key, model, request, Reply(result, [], "stop", 0, 0, 0))
    return result
