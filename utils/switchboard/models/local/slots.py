"""Which of a shared engine's slots a request waits for.

The engine answers several requests at once, each in a slot. A slot keeps the prompt that it has read, and cannot
share it. So four learners who ask the team together would make it read the team's long instructions four times.
"""

import json
import zlib

from switchboard.models.replay.recordings import Json

ROOM_SLOTS = 4
ANY_SLOT = -1
LONG = 1000  # characters. Reading as many again takes longer than waiting for another's reply


def slot_for(request: Json) -> int:
    """Requests with the same long instructions share a slot. An engine with fewer slots wraps the number round."""
    tools, earlier = request.get("tools"), request["messages"][:-1]
    if len(json.dumps([tools, earlier])) < LONG:
        return ANY_SLOT
    return zlib.crc32(json.dumps([tools, earlier[:1]]).encode()) % ROOM_SLOTS
