"""The search agent of lesson 02: it searches when it needs a fact, and its answers cite their pages."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool, tool
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from switchboard.models import get_chat_model
from switchboard.models.limits import CallLimit
from switchboard.search.citations import cite_sources, quote, snippet
from switchboard.search.providers import Search, get_search

PROMPTS = Path(__file__).with_name("prompts")
SEARCH_PROMPT = (PROMPTS / "search.md").read_text(encoding="utf-8").strip()
CLOSED_BOOK_PROMPT = (PROMPTS / "closed_book.md").read_text(encoding="utf-8").strip()
MAX_CALLS = 4
MAX_STEPS = 30  # a backstop: the call limit comes first, and explains itself


def make_search_tool(search: Search | None = None) -> BaseTool:
    """The `web_search` tool, over the provider that the settings choose unless given another."""
    find = search or get_search()

    @tool(response_format="content_and_artifact")
    def web_search(query: str) -> tuple[str, dict[str, Any]]:
        """Search the web for facts and news."""
        pages = [replace(page, text=snippet(page.text, query)) for page in find(query)]
        return quote(pages) if pages else ("No page matches. Say that you could not find it.", {})

    return web_search


def build_search_agent(
    model: BaseChatModel | None = None,
    search: Search | None = None,
    *,
    prompt: str = SEARCH_PROMPT,
    checkpointer: Checkpointer = None,
) -> CompiledStateGraph:
    return create_agent(
        model or get_chat_model(),
        [make_search_tool(search)],
        system_prompt=prompt,
        middleware=[CallLimit(MAX_CALLS), cite_sources],
        checkpointer=checkpointer,
        name="search",
    ).with_config(recursion_limit=MAX_STEPS)


def build_closed_book_agent(model: BaseChatModel | None = None) -> CompiledStateGraph:
    """The same model with no search: the baseline that the agent has to beat."""
    agent = create_agent(model or get_chat_model(), system_prompt=CLOSED_BOOK_PROMPT, name="closed_book")
    return agent.with_config(recursion_limit=MAX_STEPS)
