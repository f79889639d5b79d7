"""The two designs in which a model picks the desk: `supervisor` hands over, and `tools` calls desks as tools.

Both are as good as we could make them. The model sees a short view without the bookkeeping, no handoff is
lost or repeated, and the desks' answers reach the customer in their own words.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ModelRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage, HumanMessage, ToolCall
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool, tool
from langgraph.prebuilt import ToolRuntime
from langgraph_supervisor import create_handoff_tool, create_supervisor

from switchboard.models import get_chat_model
from switchboard.models.limits import this_turn
from switchboard.support.agents import prompting
from switchboard.support.agents.desks import Desk
from switchboard.support.agents.specialists import MAX_STEPS, build_specialist
from switchboard.support.app import current_app
from switchboard.support.context import Builder, Context
from switchboard.support.designs.frame import Turn, closing, direct, frame, request
from switchboard.support.designs.roster import desks_of, prompt_of
from switchboard.support.designs.worked_examples import instructions

MAX_HANDOFFS = 4
NO_DESK = "I could not tell which desk that is for. Could you put it another way?"
NEXT = (
    'If the customer asked for something else too, make a function call to that desk. Otherwise reply "Done".'
)


def progress(messages: Sequence[BaseMessage]) -> list[AnyMessage]:
    """What the supervisor reads: the question and, once a desk has answered, what it said."""
    asked = prompting.plain(prompting.question(messages))
    if answers := prompting.desk_answers(messages):
        said = prompting.tagged(
            "notes", [f"{answer.name} answered: {prompting.uncited(answer)}" for answer in answers]
        )
        asked = f"{asked}\n\n{said}\n{NEXT}"
    return [*prompting.history(messages), HumanMessage(asked)]


def still_to_do(messages: Sequence[BaseMessage], desk_of: dict[str, str]) -> list[ToolCall]:
    """The handoffs asked for in this turn that have not run: each desk once, and only so many."""
    turn = this_turn(messages)
    done = {answer.name for answer in prompting.desk_answers(turn)}
    waiting = [name for message in turn for name in message.response_metadata.get("waiting", [])]
    asked = [call["name"] for call in getattr(turn[-1], "tool_calls", [])]
    names = [name for name in dict.fromkeys(waiting + asked) if name in desk_of and desk_of[name] not in done]
    calls = [ToolCall(name=name, args={}, id=f"handoff_{desk_of[name]}", type="tool_call") for name in names]
    return calls[: max(0, MAX_HANDOFFS - len(done))]


def with_calls(reply: BaseMessage, calls: list[ToolCall], waiting: Sequence[ToolCall] = ()) -> dict[str, Any]:
    """An update that replaces the reply's tool calls."""
    metadata = reply.response_metadata | {"waiting": [call["name"] for call in waiting]}
    edited = AIMessage(
        str(reply.text), id=reply.id, name=reply.name, tool_calls=calls, response_metadata=metadata
    )
    return {"messages": [edited]}


def stranded(messages: Sequence[BaseMessage], desk_of: dict[str, str]) -> bool:
    """Whether the turn would end with no desk asked: the model answered by itself, or its handoff is broken."""
    return not prompting.desk_answers(messages) and not still_to_do(messages, desk_of)


def insist(
    model: BaseChatModel, tools: Sequence[BaseTool], told: Sequence[AnyMessage], asked: Sequence[BaseMessage]
) -> AIMessage:
    """The one retry, in which the model has to call a tool."""
    return model.bind_tools(tools, tool_choice="required").invoke([*told, *progress(asked)])


def handoff_tools(desks: Sequence[Desk]) -> list[BaseTool]:
    return [create_handoff_tool(agent_name=desk.name, description=desk.description) for desk in desks]


def supervisor_design(
    desks: Sequence[Desk], model: BaseChatModel | None, middleware: Sequence[AgentMiddleware], prompt: str
) -> Builder:
    chooser, handoffs = model or get_chat_model("supervisor"), handoff_tools(desks)
    desk_of = {handoff.name: desk.name for handoff, desk in zip(handoffs, desks, strict=True)}
    told = instructions(prompt, chooser, desk_of)

    def one_at_a_time(state: dict[str, Any]) -> dict[str, Any]:
        """Of two handoffs in one reply, `create_supervisor` silently runs one. The other waits here."""
        *earlier, reply = state["messages"]
        if stranded(state["messages"], desk_of):
            retried = insist(chooser, handoffs, told, earlier)
            reply = retried.model_copy(update={"id": reply.id, "name": reply.name})
        calls = still_to_do([*earlier, reply], desk_of)
        return with_calls(reply, calls[:1], calls[1:])

    agents: list[Any] = [build_specialist(desk, model, middleware=middleware) for desk in desks]
    graph = create_supervisor(
        agents,
        model=chooser,
        tools=list(handoffs),
        prompt=lambda state: [*told, *state["messages"]],
        pre_model_hook=lambda state: {"llm_input_messages": progress(state["messages"])},
        post_model_hook=one_at_a_time,
        parallel_tool_calls=True,
        output_mode="full_history",
        add_handoff_back_messages=True,
        context_schema=Context,
    )
    return _framed(desks, graph.compile().with_config(recursion_limit=MAX_STEPS))


class Delegate(AgentMiddleware[Any, Context]):
    """For the `tools` design: the same view, retry and cap. Its calls can all run at once."""

    def __init__(self, desk_of: dict[str, str], told: Sequence[AnyMessage] = ()) -> None:
        self.desk_of = desk_of
        self.told = told

    def wrap_model_call(self, request: ModelRequest[Context], handler: Callable[..., Any]) -> Any:
        view = request.override(messages=[*self.told, *progress(request.messages)])
        response = handler(view)
        if stranded([*request.messages, *response.result], self.desk_of):
            return handler(view.override(tool_choice="required"))
        return response

    async def awrap_model_call(
        self, request: ModelRequest[Context], handler: Callable[..., Awaitable[Any]]
    ) -> Any:
        view = request.override(messages=[*self.told, *progress(request.messages)])
        response = await handler(view)
        if stranded([*request.messages, *response.result], self.desk_of):
            return await handler(view.override(tool_choice="required"))
        return response

    def after_model(self, state: Any, runtime: Any) -> dict[str, Any]:
        return with_calls(state["messages"][-1], still_to_do(state["messages"], self.desk_of))


def as_tool(desk: Desk, agent: Runnable[Any, Any]) -> BaseTool:
    """The desk as a tool. It reads the customer's own words: asked to pass them on, a small model garbles them."""

    @tool(f"ask_{desk.name}", description=desk.description, response_format="content_and_artifact")
    def ask(runtime: ToolRuntime[Context]) -> tuple[str, AIMessage]:
        notes = [prompting.uncited(answer) for answer in prompting.desk_answers(runtime.state["messages"])]
        answer = agent.invoke(request(runtime.state) | {"notes": notes})["messages"][-1]
        return answer.text, answer

    return ask


def tools_design(
    desks: Sequence[Desk], model: BaseChatModel | None, middleware: Sequence[AgentMiddleware], prompt: str
) -> Builder:
    tools = [as_tool(desk, build_specialist(desk, model, middleware=middleware)) for desk in desks]
    chooser = model or get_chat_model("supervisor")
    desk_of = {ask.name: desk.name for ask, desk in zip(tools, desks, strict=True)}
    agent = create_agent(
        chooser,
        tools,
        middleware=[Delegate(desk_of, instructions(prompt, chooser, desk_of))],
        context_schema=Context,
        name="supervisor",
    )
    return _framed(desks, agent.with_config(recursion_limit=MAX_STEPS))


def _framed(desks: Sequence[Desk], graph: Runnable[Any, Any]) -> Builder:
    def supervisor(state: Turn) -> dict[str, Any]:
        messages = graph.invoke(request(state))["messages"]
        # The supervisor's last word is often "Glad to help!", so it counts only when no desk has answered.
        own = (
            direct(messages[-1].text, "answered")
            if messages[-1].text
            else direct(NO_DESK, "needs_clarification")
        )
        return {"answers": prompting.desk_answers(messages) or [own]}

    return frame(Turn, "supervisor", closing(desks)).add_node(supervisor).add_edge("supervisor", "close")


def first_handoff(message: str, model: BaseChatModel | None = None) -> str | None:
    """The desk that the supervisor would hand a message to, if any. No desk runs."""
    return next(iter(first_handoffs(message, model)), None)


def first_handoffs(
    message: str, model: BaseChatModel | None = None, prompt: str | None = None, desks: Sequence[Desk] = ()
) -> list[str]:
    """Every desk that the supervisor's first reply asks for."""
    prompt = prompt_of(current_app(), "supervisor") if prompt is None else prompt
    desks, asked = desks or desks_of(), [HumanMessage(message)]
    model, handoffs = model or get_chat_model("supervisor"), handoff_tools(desks)
    desk_of = {handoff.name: desk.name for handoff, desk in zip(handoffs, desks, strict=True)}
    told = instructions(prompt, model, desk_of)
    reply = model.bind_tools(handoffs).invoke([*told, *progress(asked)])
    if stranded([*asked, reply], desk_of):
        reply = insist(model, handoffs, told, asked)
    return [desk_of[call["name"]] for call in still_to_do([*asked, reply], desk_of)]
