"""Questions that a section answers. Indexed beside it, they let a customer's words find a writer's."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

from switchboard.search.documents.chunking import chunk_pages, section_id
from switchboard.search.documents.corpus import Page

BULLET = re.compile(r"^[-*+] +", re.MULTILINE)


def asked_of(chunks: Sequence[Page], questions: Iterable[Page]) -> dict[str, str]:
    """By the id of a chunk, its section's questions, one a line. `questions` has the documents' ids and headings."""
    asked: dict[str, list[str]] = defaultdict(list)
    for piece in chunk_pages(questions):
        asked[section_id(piece.id)].append(BULLET.sub("", piece.text))
    # Only a warning: a heading that is reworded must not stop every search.
    if strays := sorted(asked.keys() - {section_id(chunk.id) for chunk in chunks}):
        print(
            f"Skipped the questions under {len(strays)} heading(s), such as {strays[0]!r}: "
            "give each the file name and heading of a section in the documents.",
            file=sys.stderr,
        )
    return {chunk.id: "\n".join(lines) for chunk in chunks if (lines := asked.get(section_id(chunk.id)))}
