"""The search agent of lesson 02: it searches when it needs a fact, and its answers cite their pages."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, AgentState, hook_config
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool, tool
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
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
        return (
            quote(pages) if pages else ("No page matches. Say that you could not find it.", {"empty": True})
        )

    return web_search


def _search_for_the_question(state: AgentState, reply_id: str | None = None) -> dict[str, Any]:
    question = next(message for message in reversed(state["messages"]) if message.type == "human")
    call = {"name": "web_search", "args": {"query": question.text}, "id": f"search_{len(state['messages'])}"}
    return {"messages": [AIMessage("", tool_calls=[call], id=reply_id, name="search")], "jump_to": "tools"}


class Searches(AgentMiddleware):
    """Search for the question in code: when the model only names the tool or, with `first`, before it is asked."""

    def __init__(self, first: bool) -> None:
        self.first = first

    @hook_config(can_jump_to=["tools"])
    def before_agent(self, state: AgentState, runtime: Runtime) -> dict[str, Any] | None:
        return _search_for_the_question(state) if self.first else None

    @hook_config(can_jump_to=["tools"])
    def after_model(self, state: AgentState, runtime: Runtime) -> dict[str, Any] | None:
        reply = state["messages"][-1]
        only_named = (
            isinstance(reply, AIMessage)
            and not reply.tool_calls
            and reply.text.strip().startswith("web_search")
        )
        return _search_for_the_question(state, reply.id) if only_named else None


def build_search_agent(
    model: BaseChatModel | None = None,
    search: Search | None = None,
    *,
    prompt: str = SEARCH_PROMPT,
    checkpointer: Checkpointer = None,
    tools: Sequence[BaseTool] | None = None,
    search_first: bool = False,
) -> CompiledStateGraph:
    """`search_first` suits documents that no model can know: it saves the call that decides to search."""
    return create_agent(
        model or get_chat_model(),
        [make_search_tool(search)] if tools is None else tools,
        system_prompt=prompt,
        middleware=[CallLimit(MAX_CALLS), Searches(search_first), cite_sources],
        checkpointer=checkpointer,
        name="search",
    ).with_config(recursion_limit=MAX_STEPS)


def build_closed_book_agent(model: BaseChatModel | None = None) -> CompiledStateGraph:
    """The same model with no search: the baseline that the agent has to beat."""
    agent = create_agent(model or get_chat_model(), system_prompt=CLOSED_BOOK_PROMPT, name="closed_book")
    return agent.with_config(recursion_limit=MAX_STEPS)
