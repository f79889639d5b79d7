"""Variants meet the course's agents: what each agent is as shipped, and the system with one of them changed."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool

import switchboard.support
from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.evals import Variant, load_variant
from switchboard.evals.datasets.cases import digest
from switchboard.models import get_chat_model
from switchboard.search import load_corpus
from switchboard.search.agent import CLOSED_BOOK_PROMPT, SEARCH_PROMPT, build_search_agent, make_search_tool
from switchboard.search.providers import get_search
from switchboard.support import Desk, build_design, current_app
from switchboard.support.context import Graph
from switchboard.support.conversation.offers import REPLIES
from switchboard.support.designs.roster import desks_of, prompt_of
from switchboard.support.routing.router import gists_of
from switchboard.support.routing.training_data import examples_of, load_examples

ALONE = ("model", "search")  # one model call, and the search agent: neither belongs to the support system


def desk_names() -> list[str]:
    """The chosen app's specialists that have a prompt."""
    return [desk.name for desk in current_app().specialists if desk.prompt]


def agents() -> list[str]:
    return list(dict.fromkeys([*ALONE, *desk_names(), "supervisor", "single"]))


def as_shipped(agent: str) -> Variant:
    """An agent's own prompt and descriptions. A supervisor's tools are the desks."""
    if agent not in agents():
        raise SwitchboardError(f"There is no agent {agent!r}: choose from {', '.join(agents())}.")
    if agent == "model":
        return Variant("shipped", agent, CLOSED_BOOK_PROMPT)
    desks = desks_of()
    parts: Sequence[BaseTool | Desk]
    if agent == "search":
        parts = [make_search_tool(lambda query: [])]
    else:
        parts = (
            desks
            if agent == "supervisor"
            else [t for d in desks if agent in (d.name, "single") for t in d.tools]
        )
    prompts = {"search": SEARCH_PROMPT} | {desk.name: desk.prompt for desk in desks if desk.prompt}
    prompt = prompts.get(agent) or prompt_of(current_app(), agent)
    return Variant("shipped", agent, prompt, {part.name: part.description for part in parts})


def named(variant: Variant | str | None) -> Variant | None:
    return load_variant(variant) if isinstance(variant, str) else variant


def designs_with(agent: str) -> list[str]:
    """The designs that have this agent, the usual one first."""
    if agent in desk_names():
        return ["team", "supervisor", "tools", "routed"]
    return {"single": ["single"], "supervisor": ["supervisor", "tools"]}.get(agent, [])


def design_for(variant: Variant | None, design: str | None = None) -> str:
    """The design to run: the one asked for, if the variant's agent is in it."""
    if variant is None:
        return design or "team"
    if not (homes := designs_with(variant.agent)):
        raise SwitchboardError(
            f"The variant {variant.name} is of no agent of {current_app().name}: choose its app with --app, "
            "or use it with `search` or `eval search`."
        )
    if design not in (None, *homes):
        raise SwitchboardError(f"The {design} design has no {variant.agent} agent: use --design {homes[0]}.")
    return design or homes[0]


def build_support(
    design: str | None = None,
    variant: Variant | str | None = None,
    *,
    docs: str | Path | None = None,
    **options: Any,
) -> Graph:
    """One of the four designs, with the variant's agent changed. The options are those of `build_design`."""
    variant = named(variant)
    design = design_for(variant, design)
    if variant is None:
        return build_design(design, docs=docs, **options)
    desks, model = desks_of(docs=docs), variant.chat_model()
    options["app"] = current_app()
    if variant.agent in desk_names():
        desks = [
            replace(d, prompt=variant.prompt, tools=variant.described(d.tools), model=model)
            if d.name == variant.agent
            else d
            for d in desks
        ]
        return build_design(design, desks=desks, **options)
    if variant.agent == "single":
        tools = {
            tool.name: tool for tool in variant.described([tool for desk in desks for tool in desk.tools])
        }
        desks = [replace(desk, tools=[tools[tool.name] for tool in desk.tools]) for desk in desks]
    else:
        worker = get_chat_model("worker")
        desks = [
            replace(d, description=variant.descriptions.get(d.name, d.description), model=worker)
            for d in desks
        ]
    return build_design(design, model, desks=desks, prompt=variant.prompt, **options)


def build_alone(variant: Variant, corpus: Path | None = None) -> Runnable[Any, Any]:
    """A single model call or the search agent, as the variant has it."""
    if variant.agent not in ALONE:
        raise SwitchboardError(
            f"The variant {variant.name} is of a support agent: use it with `ask` or `eval team`."
        )
    if variant.agent == "model":
        return create_agent(variant.chat_model(), system_prompt=variant.prompt or None, name="closed_book")
    tools = variant.described([make_search_tool(get_search(corpus))])
    return build_search_agent(
        variant.chat_model(), prompt=variant.prompt, tools=tools, search_first=bool(corpus)
    )


def variant_versions(variant: Variant | None) -> dict[str, str]:
    return (
        {"variant": f"{variant.name} {digest([json.dumps(asdict(variant), sort_keys=True)])}"}
        if variant
        else {}
    )


def support_versions() -> dict[str, str]:
    """Hashes of all that decides the support system's answers, apart from its model."""
    app = current_app()
    code = [Path(switchboard.support.__file__).parent, source_of_app()]
    return {
        "graph": _digest(code, "*.py"),
        "prompt": _digest(code, "*.md"),
        "router": digest(
            [json.dumps(examples_of(app) | gists_of(app) | load_examples(REPLIES), sort_keys=True)]
        ),
        "memory": _digest([settings.data_dir() / "memory"], "*.txt"),
        "documents": digest(
            page.text for path in (app.documents, app.questions) if path for page in load_corpus(path)
        ),
    }


def source_of_app() -> Path:
    return Path(str(sys.modules[settings.app()[0].partition(":")[0].removesuffix(".py")].__file__)).parent


def _digest(folders: Sequence[Path], pattern: str) -> str:
    """Of the files in these folders and in their folders, but for a virtual environment and the like."""
    paths = [
        path
        for folder in folders
        for depth in ("", "[!.]*/", "[!.]*/*/")
        for path in sorted(folder.glob(depth + pattern))
    ]
    return digest(path.read_text(encoding="utf-8", errors="replace") for path in paths)
