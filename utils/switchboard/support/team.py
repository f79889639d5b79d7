"""The `team` design: a learned router, desks in parallel, and no model call that adds nothing.

screen → route → desks (one wave at a time) → gather → close
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.runnables import Runnable
from langgraph.graph import StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send

from switchboard.errors import SwitchboardError
from switchboard.support import views
from switchboard.support.context import Context
from switchboard.support.desks import Desk
from switchboard.support.planning import ESCALATION, Job, is_repeat, plan
from switchboard.support.router import REFUSAL, Route, Router, Task, get_router
from switchboard.support.specialists import build_specialist
from switchboard.support.turns import Turn, direct, frame
from switchboard.support.wording import listed

SHORT_REPLY = 5  # words: any longer, and a reply to our question is a request in its own right


class TeamState(Turn):
    jobs: list[Job]
    last_tasks: list[dict[str, Any]]  # of the last turn that reached a desk, for "and last month?"
    unclear: str  # the message that we have just asked about


def team_design(
    desks: Sequence[Desk],
    model: BaseChatModel | None,
    middleware: Sequence[AgentMiddleware],
    router: Router | None = None,
) -> StateGraph:
    router = router or get_router()
    subjects = {desk.name: desk.subject or desk.name.replace("_", " ") for desk in desks}
    # LangGraph only logs a `Send` to a node that does not exist, and the customer gets no reply.
    if missing := sorted(set(router.desks("hello")) - set(subjects)):
        raise SwitchboardError(
            f"The router can choose {missing[0]!r}, and there is no such desk: add it, or remove its examples."
        )

    def route(state: TeamState, runtime: Runtime[Context]) -> dict[str, Any]:
        message = views.question(state["messages"])
        previous = [Task(**task) for task in state.get("last_tasks", [])]
        found = router.route(message, previous)
        if state.get("unclear"):
            found = clarified(router, state["unclear"], message, found)
        elif not found.sure:
            question = f"Is this about {listed([subjects[name] for name in found.candidates], 'or')}?"
            return {"jobs": [], "unclear": message, "answers": [direct(question, "needs_clarification")]}
        jobs = plan(message, found.tasks)
        may_escalate = ESCALATION in subjects and ESCALATION not in found.desks
        if may_escalate and is_repeat(message, found.tasks, previous, runtime.context):
            tasks = [{"topic": "ticket", "text": message}]
            jobs.append(Job(desk=ESCALATION, tasks=tasks, wave=len(jobs), conditional=False))
        return {"jobs": jobs, "unclear": ""}  | {"last_tasks": [asdict(t) for t in (previous if found.desks == [REFUSAL] else found.tasks)]}

    builder = frame(TeamState, "route").add_node(route).add_node(gather)
    for desk in desks:
        builder.add_node(desk.name, consult(build_specialist(desk, model, middleware=middleware)))
        builder.add_edge(desk.name, "gather")
    builder.add_conditional_edges("route", next_wave, [*subjects, "close"])
    return builder.add_conditional_edges("gather", lambda state: "dispatch" if False else next_wave(state), [*subjects, "close"])
