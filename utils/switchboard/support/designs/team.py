"""The `team` design: the model reads the message once, code does what it asks, and desks answer in parallel.

screen → route → desks (one wave at a time) → gather → close
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime
from langgraph.types import Send

from switchboard.errors import RecordingMiss, SwitchboardError
from switchboard.languages import ENGLISH, language_of
from switchboard.models import get_chat_model
from switchboard.models.failures import ModelFailure, explain
from switchboard.support.agents import prompting
from switchboard.support.agents.answers import ASK_FOR_A_PERSON, merged
from switchboard.support.agents.desks import Desk
from switchboard.support.agents.reader import Reader
from switchboard.support.agents.specialists import build_specialist
from switchboard.support.app import ESCALATION, REFUSAL
from switchboard.support.context import Builder, Context
from switchboard.support.conversation import story
from switchboard.support.conversation.listener import Listener
from switchboard.support.conversation.repairs import OFFER_A_PERSON
from switchboard.support.conversation.translating import translated
from switchboard.support.designs.frame import Turn, direct, frame, outcome
from switchboard.support.routing.planning import Job, plan
from switchboard.support.routing.router import Router, Task

PART_FAILED = "I could not deal with the rest of your message just now: please send that part again."


class TeamState(Turn):
    jobs: list[Job]
    last_tasks: list[dict[str, Any]]  # of the last turn that reached a desk, for "and last month?"
    last_workers: list[str]
    unclear: str  # the message that we have just asked about
    language: str


def team_design(
    desks: Sequence[Desk],
    model: BaseChatModel | None,
    middleware: Sequence[AgentMiddleware],
    router: Router,
    reads: bool = True,
) -> Builder:
    """With `reads` off it is the `routed` design: the router picks the desk, and the desk's model its tools."""
    names = [desk.name for desk in desks]
    # LangGraph only logs a `Send` to a node that does not exist, and the customer gets no reply.
    if missing := sorted(set(router.desks("hello")) - set(names)):
        raise SwitchboardError(
            f"The router can choose {missing[0]!r}, and there is no such desk: add it, or remove its examples."
        )
    # Where every desk brings its own model, no other is needed.
    shared = desks[0].model if all(desk.model for desk in desks) else None
    reader = Reader(model or shared or get_chat_model("supervisor"), middleware)
    listener = Listener(desks, router, reader if reads else None)

    def route(state: TeamState, runtime: Runtime[Context]) -> dict[str, Any]:
        previous = state.get("last_tasks", [])
        heard = listener.understand(
            state["messages"], runtime.context, [Task(**task) for task in previous], state.get("unclear", "")
        )
        tasks = [
            {"desk": s["desk"], "topic": f"{s['desk']}.{s['topic']}", "text": s["text"], "confidence": 1.0}
            for s in heard.steps
            if s["desk"] != REFUSAL
        ]
        language, before = heard.language, state.get("language", ENGLISH)
        if language == ENGLISH != before:  # "ok" is no change of language
            language = language_of(prompting.question(state["messages"]), in_doubt=before)
        return {
            "jobs": plan(heard.steps, desks),
            "answers": heard.answers,
            "language": language,
            "unclear": heard.unclear,
            "last_tasks": tasks or previous,
            # A desk that picks its own tools needs the last exchange to know what "it" is.
            "last_workers": [task["desk"] for task in previous] + sorted(listener.plain),
        }

    def close(state: TeamState) -> dict[str, Any]:
        reply = closing_reply(state["answers"], listener.person, offers=reads)
        asking = [answer.name for answer in state["answers"] if prompting.uncited(answer).endswith("?")]
        reply.response_metadata["awaits"] = next((name for name in asking if name in listener.plain), "")
        if state.get("language", ENGLISH) != ENGLISH:
            with suppress(ModelFailure):  # the customer must still hear what was done
                reply = translated(reply, state["language"], reader)
        return outcome(state, reply)

    builder = frame(TeamState, "route", close).add_node(route).add_node(gather)
    for desk in desks:
        if not reads and desk.tools:
            desk = replace(desk, routines={topic: do for topic, do in desk.routines.items() if not topic})
        builder.add_node(desk.name, consult(desk.name, build_specialist(desk, model, middleware=middleware)))
        builder.add_edge(desk.name, "gather")
    builder.add_conditional_edges("route", next_wave, [*names, "close"])
    return builder.add_conditional_edges("gather", next_wave, [*names, "close"])


def closing_reply(answers: Sequence[AIMessage], person: str, offers: bool = True) -> AIMessage:
    """The answers as one, marked with what the next turn must know.

    `person` is the topic that fetches one, if any does. Without `offers`, the customer has to ask for one.
    """
    if any(answer.name == ESCALATION for answer in answers):  # the person can answer what the guides cannot
        answers = [answer for answer in answers if not answer.response_metadata.get("unknown")]
    marks = [answer.response_metadata for answer in answers]
    if all("error" in mark for mark in marks):
        raise ModelFailure(marks[0]["error"])
    reply = merged(answers, person and (OFFER_A_PERSON if offers else ASK_FOR_A_PERSON))
    offered = [mark["offer"] for mark in marks if mark.get("offer")]
    offered = offered or [person] * (offers and any(mark.get("unknown") for mark in marks))
    reply.response_metadata["offer"] = offered[-1] if offered else ""
    reply.response_metadata["misses"] = max(mark.get("misses", 0) for mark in marks)
    return reply


def gather(state: TeamState) -> None:
    """Runs once, when every desk of a wave has answered."""


def next_wave(state: TeamState) -> list[Send] | str:
    left = state["jobs"][sum(bool(answer.name) for answer in state["answers"]) :]
    return [
        Send(job["desk"], briefing(job, state)) for job in left if job["wave"] == left[0]["wave"]
    ] or "close"


def briefing(job: Job, state: TeamState) -> dict[str, Any]:
    """All that one desk is told: its part of the message, and the last exchange only if it took part in it."""
    part = " ".join(dict.fromkeys(task["text"] for task in job["tasks"]))
    took_part = job["desk"] in state.get("last_workers", [])
    earlier = prompting.history(state["messages"], turns=1) if took_part else []
    # An order may hang on what the records say. A quoted guide only distracts the model that chooses.
    heard = [
        a for a in state["answers"] if job["desk"] == ESCALATION or not a.response_metadata.get("quotes")
    ]
    return {
        "messages": [*earlier, prompting.asking(part, state["remembered"])],
        "tasks": job["tasks"],
        "notes": [prompting.uncited(answer) for answer in heard],
        "conversation": state["messages"][-2 * story.TURNS - 1 :],
        "shared": len(state["jobs"]) > 1,
        "alone": len(state["jobs"]) == 1 and not state["answers"],
    }


def consult(desk: str, agent: Runnable[Any, Any]) -> Callable[..., dict[str, Any]]:
    """A node that hands back the desk's answer, and none of its steps."""

    def node(briefing: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"answers": agent.invoke(briefing)["messages"][-1:]}
        except Exception as error:
            if briefing.get("alone") or isinstance(error, GraphBubbleUp | RecordingMiss):
                raise
            # Another desk may have done something, which the customer must hear of.
            failed = direct(PART_FAILED, "failed", error=explain(error))
            return {"answers": [failed.model_copy(update={"name": desk})]}

    return node
