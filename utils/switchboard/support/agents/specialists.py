"""A specialist is `create_agent` on one desk's prompt and tools. Its habits are middleware.

routine (code) → model ⇄ tools → answer (code)
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, NotRequired

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, AgentState, ToolErrorMiddleware, hook_config
from langchain.agents.middleware.types import (
    ModelRequest,
    ModelResponse,
    OmitFromOutput,
    PrivateStateAttr,
    ToolCallRequest,
)
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.prebuilt import ToolNode
from langgraph.runtime import Runtime
from langgraph.types import Checkpointer

from switchboard.errors import SwitchboardError
from switchboard.models import get_chat_model
from switchboard.models.limits import CallLimit
from switchboard.support.agents import prompting
from switchboard.support.agents.answers import checked, desk_answer, to_tell
from switchboard.support.agents.consent import Consent
from switchboard.support.agents.desks import Desk
from switchboard.support.agents.prompts import load_prompt
from switchboard.support.agents.reader import Reader
from switchboard.support.agents.routines import Finding, Work, finding, tool_error
from switchboard.support.agents.tools import from_context
from switchboard.support.context import Context, Graph, require_context
from switchboard.support.designs.roster import desks_of

MAX_CALLS = 4
MAX_STEPS = 100  # a backstop: the call limit comes first, and explains itself
REPLY = load_prompt("wording")


class DeskState(AgentState):
    # What a router can add to the messages.
    tasks: NotRequired[
        Annotated[list[dict[str, str]], OmitFromOutput]
    ]  # a topic, a text, maybe a gist and a detail
    notes: NotRequired[Annotated[list[str], OmitFromOutput]]
    shared: NotRequired[Annotated[bool, OmitFromOutput]]  # whether the message has other jobs too
    conditional: NotRequired[Annotated[bool, OmitFromOutput]]
    conversation: NotRequired[
        Annotated[list[AnyMessage], OmitFromOutput]
    ]  # for actions; the model is not shown it
    # What the routines leave for the model.
    findings: NotRequired[Annotated[list[Finding], PrivateStateAttr]]
    offered: NotRequired[Annotated[list[str], PrivateStateAttr]]


def notes_for(state: Any) -> list[str]:
    return [*state.get("notes", []), *map(prompting.uncited, prompting.desk_answers(state["messages"]))]


class Routines(AgentMiddleware[DeskState, Context]):
    """Take the steps that need no model, before the model can do anything."""

    state_schema = DeskState

    def __init__(self, desk: Desk, reader: Reader) -> None:
        self.desk = desk
        self.reader = reader
        self.node = ToolNode(desk.tools, handle_tool_errors=tool_error)

    def before_agent(self, state: DeskState, runtime: Runtime[Context]) -> dict[str, Any]:
        findings: list[Finding] = []
        offered: list[str] = []
        searched: set[str] = set()
        tasks = state.get("tasks") or [{"topic": "", "text": prompting.question(state["messages"])}]
        shared = state.get("shared", False) or len(tasks) > 1
        for task in tasks:
            work = Work(
                task["text"],
                require_context(runtime.context),
                self.node,
                notes_for(state),
                prompting.remembered(state["messages"]),
                state.get("conditional", False),
                reader=self.reader,
                gist=task.get("gist", ""),
                detail=task.get("detail", ""),
                doubted=bool(task.get("doubted")),
                conversation=state.get("conversation") or state["messages"],
                topic=f"{self.desk.name}.{task['topic']}",
                searched=searched,
            )
            if routine := self.desk.routines.get(task["topic"]) or self.desk.routines.get(""):
                routine(work)
            else:
                work.offer(*(tool.name for tool in self.desk.tools))
            # The local model may add no word, so beside another answer its wording is not worth a call.
            work.chose |= self.reader.local and shared and not work.offered
            findings += [found for found in to_tell(work) if found not in findings]
            offered += work.offered
        return {"findings": findings, "offered": offered}


class Focus(AgentMiddleware[DeskState, Context]):
    """Show the model a bounded history, what is already known, and only the tools on offer."""

    state_schema = DeskState

    def __init__(self, desk: Desk) -> None:
        self.desk = desk

    def narrowed(self, request: Any) -> ModelRequest[Context]:
        state, messages = request.state, request.messages
        facts = [found for found in state["findings"] if "reply" not in found]
        known = [
            prompting.tagged("customer_said_earlier", prompting.remembered(messages)),
            prompting.tagged("notes", notes_for(state)),
            # Pages come tagged. Records are our own words, and a small model would copy a tag round them.
            *(f"Tool result: {f['text'] if 'sources' in f else prompting.plain(f['text'])}" for f in facts),
        ]
        asked = prompting.plain(prompting.question(messages))
        gists = [task["gist"] for task in state.get("tasks", []) if task.get("gist")]
        if gists and prompting.history(messages):  # they say what "that one" is
            asked += f" ({prompting.plain('; '.join(gists))})"
        if notes_for(state) and state["offered"]:  # or it looks up again what the other desk has answered
            asked += (
                f"\nThe notes answer one part. Deal with the other, which is about: {self.desk.description}"
            )
        if known := list(filter(None, known)):
            asked = "\n".join([*known, "", f"The customer says: {asked}", *[REPLY] * (not state["offered"])])
        steps = prompting.own_steps(messages, self.desk.name)
        made = [
            (call["name"], str(call["args"])) for step in steps for call in getattr(step, "tool_calls", [])
        ]
        # A model that has made the same call twice will make it a third time. With no tools, it answers.
        offered = state["offered"] if len(set(made)) == len(made) else []
        return request.override(
            messages=[*prompting.history(messages), HumanMessage(asked), *steps],
            tools=[tool for tool in request.tools if tool.name in offered],
            tool_choice="required" if self.desk.tool_first and offered and not (facts or steps) else None,
        )

    def wrap_model_call(self, request: ModelRequest[Context], handler: Callable[..., Any]) -> ModelResponse:
        return handler(self.narrowed(request))

    async def awrap_model_call(
        self, request: ModelRequest[Context], handler: Callable[..., Awaitable[Any]]
    ) -> ModelResponse:
        return await handler(self.narrowed(request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        return _not_on_offer(request) or handler(request)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Awaitable[Any]]) -> Any:
        return _not_on_offer(request) or await handler(request)


def _not_on_offer(request: ToolCallRequest) -> ToolMessage | None:
    """Hiding a tool does not stop a model from naming it, least of all one that a page has told to."""
    call = request.tool_call
    if call["name"] in request.state["offered"]:
        return None
    text = f"{call['name']} is not available for this request."
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status="error")


class Answer(AgentMiddleware[DeskState, Context]):
    """Skip a model call that could only reword a tool's exact reply, and put the desk's answer together."""

    state_schema = DeskState

    def __init__(self, desk: Desk, stop_after_action: bool) -> None:
        self.desk = desk
        self.stop_after_action = stop_after_action

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: DeskState, runtime: Runtime[Context]) -> dict[str, Any] | None:
        steps = prompting.own_steps(state["messages"], self.desk.name)
        if steps:
            last_call = max(index for index, step in enumerate(steps) if isinstance(step, AIMessage))
            latest, may_stop = _findings(steps[last_call:]), self.stop_after_action
            may_stop &= len(state.get("tasks", [])) < 2  # or the other task would go unanswered
        else:
            latest, may_stop = state["findings"], not state["offered"]
        return {"jump_to": "end"} if may_stop and latest and all("reply" in f for f in latest) else None

    def after_agent(self, state: DeskState, runtime: Runtime[Context]) -> dict[str, Any]:
        steps = prompting.own_steps(state["messages"], self.desk.name)
        reply = next((step for step in steps[-1:] if prompting.is_answer(step)), None)
        findings, messages = state["findings"] + _findings(steps), state["messages"]
        heard = [prompting.question(messages), *prompting.remembered(messages), *notes_for(state)]
        wording = checked(reply, findings, heard) if reply else ""
        answer = desk_answer(self.desk.name, wording, findings)
        if reply:  # keep its id, so that it is replaced, and its usage
            metadata = reply.response_metadata | answer.response_metadata
            answer = reply.model_copy(update={"content": answer.content, "response_metadata": metadata})
        # A router's word holds for one turn, even on a thread.
        return {"messages": [answer], "tasks": [], "notes": [], "conditional": False, "conversation": []}


def _findings(steps: Sequence[Any]) -> list[Finding]:
    return [finding(step) for step in steps if isinstance(step, ToolMessage)]


def build_specialist(
    desk: Desk | str,
    model: BaseChatModel | None = None,
    *,
    middleware: Sequence[AgentMiddleware] = (),
    checkpointer: Checkpointer = None,
    stop_after_action: bool = True,
) -> Graph:
    """The agent of a desk, or of the chosen app's desk with this name. Run it with `context=Context(customer)`."""
    if isinstance(desk, str):
        desks = {known.name: known for known in desks_of()}
        if desk not in desks:
            raise SwitchboardError(f"There is no desk {desk!r}: choose from {', '.join(desks)}.")
        desk = desks[desk]
    desk = replace(desk, tools=[from_context(tool) for tool in desk.tools])
    model = desk.model or model or get_chat_model("worker")
    reader = Reader(model, middleware)
    habits: list[AgentMiddleware[Any, Any]] = [
        Routines(desk, reader),
        Answer(desk, stop_after_action),
        CallLimit(MAX_CALLS, desk.name),
        Focus(desk),
        Consent(reader),
        ToolErrorMiddleware(lambda error, request: tool_error(error)),
    ]
    return create_agent(
        model,
        desk.tools,
        system_prompt=desk.prompt,
        middleware=[*habits, *middleware],
        context_schema=Context,
        checkpointer=checkpointer,
        name=desk.name,
    ).with_config(recursion_limit=MAX_STEPS)
