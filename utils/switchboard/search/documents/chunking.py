"""Cut documents into chunks along their structure: a section each, split further only when it is long."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from switchboard.errors import SwitchboardError
from switchboard.search.documents.corpus import Page
from switchboard.search.documents.tables import cut_table, find_tables

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

CHUNK_SIZE = 800  # characters, or about 170 tokens of a prompt
LONGEST_HEADING = 200  # anything longer is a paragraph that happens to sit above a rule
# Where to cut, best first: between paragraphs, list items, lines, sentences, words.
BREAKS = [r"\n\n(?=\S)", r"\n(?=[-*+] |\d+[.)] )", r"\n", r"(?<=[.!?]) ", " ", ""]


def chunk_pages(pages: Iterable[Page], size: int = CHUNK_SIZE) -> list[Page]:
    return [chunk for page in pages for chunk in chunk_page(page, size)]


def chunk_page(page: Page, size: int = CHUNK_SIZE) -> list[Page]:
    """Chunks of at most `size` characters, with ids like `tv#no-sound` and titles like `TV > No sound`."""
    if size < 1:
        raise SwitchboardError(f"A chunk cannot hold {size} characters: choose a size such as {CHUNK_SIZE}.")
    chunks: dict[str, Page] = {}
    used: dict[str, int] = {}
    for path, text in _sections(page.text):
        if path[:1] == [page.title]:
            path = path[1:]
        title = " > ".join(part for part in [page.title, *path] if part)
        name = f"{page.id}#{_slug(path[-1]) if path else 'top'}"
        for piece in _split(text, size):
            used[name] = used.get(name, 0) + 1
            chunk_id = name if used[name] == 1 else f"{name}~{used[name]}"
            chunks[chunk_id] = Page(chunk_id, title, piece)
    return list(chunks.values())


def document_id(chunk_id: str) -> str:
    """The id of the document that a chunk came from."""
    return chunk_id.rsplit("#", 1)[0]


def section_id(chunk_id: str) -> str:
    """What the ids of one section's chunks share."""
    return re.sub(r"~\d+$", "", chunk_id)


def _sections(text: str) -> Iterator[tuple[list[str], str]]:
    """Each section's path of headings and its own text."""
    lines = re.split(r"\r\n?|\n", text)
    tokens = _markdown().parse(text)
    headings = [
        (int(token.tag[1]), tokens[index + 1].content, token.map)
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
        if len(tokens[index + 1].content) <= LONGEST_HEADING
    ]
    path: dict[int, str] = {}
    start = 0
    for level, heading, (first, after) in [*headings, (0, "", [len(lines), len(lines)])]:
        body = "\n".join(lines[start:first]).strip()
        if not body and path and level <= max(path):
            body = path[max(path)]  # a heading with nothing under it would otherwise be in no chunk
        if body:
            yield list(path.values()), body
        path = {depth: name for depth, name in path.items() if depth < level}
        path[level] = " ".join(heading.split())
        start = after


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # A real parser knows that a `#` in a code block is no heading. Only the blocks are needed.
    return MarkdownIt().disable("inline")


def _split(text: str, size: int) -> list[str]:
    """A table is cut by itself, so that each part has the header. Neighbours that fit are joined again."""
    if len(text) <= size:
        return [text]
    if not (tables := find_tables(text)):
        return _split_prose(text, size)
    lines = text.split("\n")
    pieces: list[str] = []
    start = 0
    for first, after in [*tables, (len(lines), len(lines))]:
        prose = _split_prose("\n".join(lines[start:first]).strip(), size)
        for parts in filter(None, [prose, cut_table(lines[first:after], size, _split_prose)]):
            if pieces and len(joined := f"{pieces[-1]}\n\n{parts[0]}") <= size:
                pieces[-1:] = [joined, *parts[1:]]
            else:
                pieces += parts
        start = after
    return pieces


def _split_prose(text: str, size: int) -> list[str]:
    if len(text) <= size:
        return [text] if text else []
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(
        BREAKS, is_separator_regex=True, chunk_size=size, chunk_overlap=0
    )
    return [piece for piece in splitter.split_text(text) if piece.strip()]


def _slug(heading: str) -> str:
    return "-".join(re.findall(r"\w+", heading.casefold()))[:60].strip("-") or "section"
