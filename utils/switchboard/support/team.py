"""The `team` design: a learned router, desks in parallel, and no model call that adds nothing.

screen → route → desks (one wave at a time) → gather → close
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable
from langgraph.runtime import Runtime
from langgraph.types import Send

from switchboard.errors import SwitchboardError
from switchboard.support import views
from switchboard.support.context import Builder, Context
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
    last_workers: list[str]
    unclear: str  # the message that we have just asked about


def team_design(
    desks: Sequence[Desk],
    model: BaseChatModel | None,
    middleware: Sequence[AgentMiddleware],
    router: Router | None = None,
) -> Builder:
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
            choices = sorted(
                found.candidates, key=lambda name: name == REFUSAL
            )  # "something else" comes last
            question = f"Is this about {listed([subjects[name] for name in choices], 'or')}?"
            return {"jobs": [], "unclear": message, "answers": [direct(question, "needs_clarification")]}
        jobs = plan(message, found.tasks)
        may_escalate = ESCALATION in subjects and ESCALATION not in found.desks
        if may_escalate and is_repeat(message, found.tasks, previous, runtime.context):
            tasks = [{"topic": "ticket", "text": message}]
            jobs.append(Job(desk=ESCALATION, tasks=tasks, wave=len(jobs), conditional=False))
        kept = previous if found.desks == [REFUSAL] else found.tasks
        earlier = {
            "last_tasks": [asdict(task) for task in kept],
            "last_workers": [task.desk for task in previous],
        }
        return {"jobs": jobs, "unclear": "", **earlier}

    builder = frame(TeamState, "route").add_node(route).add_node(gather)
    for desk in desks:
        builder.add_node(desk.name, consult(build_specialist(desk, model, middleware=middleware)))
        builder.add_edge(desk.name, "gather")
    builder.add_conditional_edges("route", next_wave, [*subjects, "close"])
    return builder.add_conditional_edges("gather", next_wave, [*subjects, "close"])


def clarified(router: Router, unclear: str, reply: str, found: Route) -> Route:
    """The route for a reply to our own question. Nobody is asked twice: the best guess will do."""
    if found.sure and (len(reply.split()) > SHORT_REPLY or found.desks == [REFUSAL]):
        return found
    both = f"{unclear} {reply}"
    tasks = found.tasks if found.sure else router.route(both).tasks
    return Route([replace(task, text=both) for task in tasks], True, found.candidates)


def gather(state: TeamState) -> None:
    """Runs once, when every desk of a wave has answered."""


def next_wave(state: TeamState) -> list[Send] | str:
    left = state["jobs"][len(state["answers"]) :]
    return [
        Send(job["desk"], briefing(job, state)) for job in left if job["wave"] == left[0]["wave"]
    ] or "close"


def briefing(job: Job, state: TeamState) -> dict[str, Any]:
    """All that one desk is told: its part of the message, and the last exchange only if it took part in it."""
    part = " ".join(dict.fromkeys(task["text"] for task in job["tasks"]))
    asked = views.question(state["messages"]) if job["conditional"] else part
    took_part = job["desk"] in state.get("last_workers", [])
    earlier = views.history(state["messages"], turns=1) if took_part else []
    return {
        "messages": [*earlier, views.asking(asked, state["remembered"])],
        "tasks": job["tasks"],
        "notes": [views.uncited(answer) for answer in state["answers"]],
        "conditional": job["conditional"],
    }


def consult(agent: Runnable[Any, Any]) -> Callable[..., dict[str, Any]]:
    """A node that hands back the desk's answer, and none of its steps."""
    return lambda briefing: {"answers": agent.invoke(briefing)["messages"][-1:]}
