"""The tool that reads the knowledge base."""

from dataclasses import replace
from pathlib import Path

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, tool

from switchboard.search import load_corpus, open_retriever
from switchboard.search.citations import quote
from switchboard.support.agents.looking_up import NOT_COVERED
from switchboard.support.agents.sums import with_total
from switchboard.support.agents.tool_results import Result, Text
from switchboard.support.app import current_app


def make_guides_tool(docs: str | Path | None = None, questions: str | Path | None = None) -> BaseTool:
    """`search_guides`, on a folder of documents and their `questions`, or on the chosen app's."""
    for path in filter(None, [docs, questions]):
        load_corpus(path)  # a wrong path is the builder's to hear of, not a customer's

    @tool(response_format="content_and_artifact")
    def search_guides(query: Text, config: RunnableConfig) -> Result:
        """Search the help guides for error codes, how-to steps and rules."""
        folder, asked = (docs, questions) if docs else (current_app().documents, current_app().questions)
        pages = config.get("metadata", {}).get("pages", 1)
        hits = open_retriever(folder, questions=asked).find(query, pages)
        if not hits:
            # Declining is done in code: told that nothing was found, a small model answers from memory.
            return NOT_COVERED, {"reply": NOT_COVERED, "empty": True, "unknown": True}
        sections = [replace(hit.page, title=hit.page.title.rpartition(" > ")[2]) for hit in hits]
        return quote([with_total(section, query) for section in sections])

    return search_guides
