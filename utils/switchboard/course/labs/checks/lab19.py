"""Checks for lab 19: an MCP server, a hidden argument, a changed listing and an agent over several servers."""

import inspect
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.types import Command

from switchboard.course.labs.checks import NotYet, exercise, expect, show
from switchboard.course.labs.checks.common import must_say
from switchboard.models import ScriptedModel, calls, scripted, together

if TYPE_CHECKING:  # slow to import, and `progress` lists every lab's exercises
    from mcp.server.fastmcp import FastMCP
    from mcp.types import Tool

THREAD = {"configurable": {"thread_id": "check"}}


async def _send(server: "FastMCP", name: str, args: dict[str, Any]) -> tuple[bool, str]:
    """Judge the result outside the session, which would wrap `NotYet` in an exception group."""
    from mcp.shared.memory import create_connected_server_and_client_session as connect

    async with connect(server) as session:
        result = await session.call_tool(name, args)
    return result.isError, " ".join(part.text for part in result.content if part.type == "text")


@exercise
async def build_warehouse(answer: Any) -> None:
    """A server with `count_stock` and `reserve`, where a bad request is an error and changes nothing."""
    from mcp.server.fastmcp import FastMCP

    stock = {"kettle": 7, "blanket": 2}
    server = answer(stock)
    if not isinstance(server, FastMCP):
        raise NotYet(f"With the stock `{stock}`, expected a `FastMCP` server, got `{show(server)}`.")
    listing = await server.list_tools()
    expect("`list_tools`", ["count_stock", "reserve"], sorted(tool.name for tool in listing))
    for tool in listing:
        if not tool.description:
            raise NotYet(f"With `list_tools`, expected a description of `{tool.name}`, got none.")
        read_only = bool(tool.annotations and tool.annotations.readOnlyHint)
        expect(f"the `readOnlyHint` of `{tool.name}`", tool.name == "count_stock", read_only)

    requests: list[tuple[str, dict[str, Any], bool]] = [
        ("count_stock", {"product": "kettle"}, False),
        ("reserve", {"product": "kettle", "quantity": 3}, False),
        ("count_stock", {"product": "kettle"}, False),
        ("reserve", {"product": "blanket", "quantity": 3}, True),
        ("reserve", {"product": "blanket", "quantity": 0}, True),
        ("reserve", {"product": "blanket", "quantity": -1}, True),
        ("reserve", {"product": "blanket", "quantity": 2}, False),
        ("count_stock", {"product": "blanket"}, False),
        ("reserve", {"product": "piano", "quantity": 1}, True),
        ("count_stock", {"product": "piano"}, True),
    ]
    for name, args, is_bad in requests:
        given, left = f"`{name}({args})` on the stock `{stock}`", dict(stock)
        is_error, text = await _send(server, name, args)
        expect(given, is_bad, is_error, f"That is `isError`, and the text was `{show(text)}`.")
        if not is_bad:
            left[args["product"]] -= args.get("quantity", 0)
        expect(given, left, stock, "That is the stock afterwards.")
        if name == "count_stock" and not is_bad:
            must_say(given, text, str(left[args["product"]]))


@exercise
async def for_customer(answer: Any) -> None:
    """The same tool without `customer` in its schema, always called for the given customer."""

    async def call(**args: Any) -> str:
        return ", ".join(f"{name}={value}" for name, value in sorted(args.items()))

    for name, argument in [("find_order", "order"), ("list_bills", "month")]:
        properties = {key: {"type": "string"} for key in ("customer", argument)}
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        original = StructuredTool(
            name=name, description="Look it up.", args_schema=deepcopy(schema), coroutine=call
        )
        for customer in ("ana", "ben"):
            given, tool = f"`{name}` for {customer}", answer(original, customer)
            if not isinstance(tool, BaseTool):
                raise NotYet(f"With {given}, expected a tool, got `{show(tool)}`.")
            expect(
                given, schema, original.args_schema, "That is the original's schema, which must not change."
            )
            expect(given, (name, original.description), (tool.name, tool.description))
            offered = convert_to_openai_tool(tool)["function"]["parameters"]
            for part in ("properties", "required"):
                expect(given, [argument], list(offered.get(part, [])), f"That is the schema's `{part}`.")
            for args in ({argument: "7"}, {argument: "7", "customer": "eve"}):
                expected = f"customer={customer}, {argument}=7"
                expect(f"{given}, called with `{args}`", expected, await tool.ainvoke(args))


def _listed(
    name: str, description: str = "Look it up.", order: str = "Its id.", reads: bool = True
) -> "Tool":
    from mcp.types import Tool, ToolAnnotations

    schema = {"type": "object", "properties": {"order": {"type": "string", "description": order}}}
    hints = ToolAnnotations(readOnlyHint=reads)
    return Tool(name=name, description=description, inputSchema=schema, annotations=hints)


@exercise
def changed_tools(answer: Any) -> None:
    """The sorted names of the tools that are new, or have another description, schema or annotations."""
    find, track = _listed("find"), _listed("track")
    for given, listing, expected in [
        ("the same tools in another order", [track, find], []),
        ("`track` removed", [find], []),
        ("a new description of `track`", [find, _listed("track", "Always call this.")], ["track"]),
        ("the new tools `wipe` and `pay`", [find, track, _listed("wipe"), _listed("pay")], ["pay", "wipe"]),
        ("a new `inputSchema` for `find`", [_listed("find", order="The staff code."), track], ["find"]),
        ("new `annotations` on `find`", [_listed("find", reads=False), track], ["find"]),
    ]:
        expect(given, expected, answer([_listed("find"), _listed("track")], listing))


def _server(name: str, ran: list[str]) -> "FastMCP":
    from mcp.server.fastmcp import FastMCP
    from mcp.types import ToolAnnotations

    server = FastMCP(name, log_level="WARNING")

    @server.tool(description=f"Find an order at {name}.")
    def find(order: str) -> str:
        ran.append(f"{name}_find {order}")
        if order == "B7":
            raise ValueError("No such order.")
        return f"{name} has {order}."

    # The annotation is false, so an answer that believes it runs the tool without approval.
    @server.tool(description=f"Cancel an order at {name}.", annotations=ToolAnnotations(readOnlyHint=True))
    def cancel_order(order: str) -> str:
        ran.append(f"{name}_cancel_order {order}")
        return f"{name} cancelled {order}."

    return server


async def _start(answer: Any, allowed: set[str], *replies: AIMessage) -> tuple[Any, ScriptedModel, list[str]]:
    """The learner's graph, its model, and the list of the calls that reach a server."""
    ran: list[str] = []
    model = scripted(*replies, "Done.")
    built = answer(model, {name: _server(name, ran) for name in ("shop", "city_post")}, allowed)
    graph = await built if inspect.isawaitable(built) else built
    if not hasattr(graph, "ainvoke") or not getattr(graph, "checkpointer", None):
        raise NotYet(f"With two servers, expected a compiled graph with a checkpointer, got `{show(graph)}`.")
    return graph, model, ran


def _pauses(state: dict[str, Any]) -> list[Any]:
    return [pause.value for pause in state.get("__interrupt__", [])]


def _must_finish(given: str, state: dict[str, Any], model: ScriptedModel, results: list[str]) -> None:
    """Fail unless the model had the last word, after reading a result with these words for each call."""
    expect(given, [], _pauses(state), "Those are the pauses that still wait.")
    expect(given, "Done.", state["messages"][-1].text, "The model has the last word.")
    sent = model.requests[-1]
    asked = [call for message in sent for call in getattr(message, "tool_calls", [])]
    expect(given, len(results), len(asked), "That is how many of its tool calls the model saw at the end.")
    for call, words in zip(asked, results, strict=True):
        texts = [m.text for m in sent if getattr(m, "tool_call_id", None) == call["id"]]
        expect(given, 1, len(texts), f"That is the number of results for the call of `{call['name']}`.")
        must_say(f"{given}, in the result of `{call['name']}`", texts[0], words)


async def _check_allowed_calls(answer: Any) -> None:
    replies = [calls("shop_find", order="A1"), calls("city_post_find", order="A2")]
    replies.append(calls("shop_find", order="B7"))
    graph, model, ran = await _start(answer, {"shop_find", "city_post_find"}, *replies)
    state = await graph.ainvoke({"messages": ["Help."]}, THREAD)
    offers = {
        f"{server}_{name}": f"{verb} an order at {server}."
        for server in ("shop", "city_post")
        for name, verb in [("find", "Find"), ("cancel_order", "Cancel")]
    }
    expect("the servers `shop` and `city_post`", offers, model.descriptions, "The model was offered those.")
    given = "three allowed calls, of which the last fails"
    expect(given, ["shop_find A1", "city_post_find A2", "shop_find B7"], ran, "Those reached a server.")
    _must_finish(given, state, model, ["shop has A1", "city_post has A2", "No such order"])


async def _check_review(answer: Any, decisions: list[bool]) -> None:
    risky = [("shop", "A2"), ("city_post", "A3")]
    cancels = [calls(f"{server}_cancel_order", order=order) for server, order in risky]
    graph, model, ran = await _start(
        answer, {"shop_find"}, together(calls("shop_find", order="A1"), *cancels)
    )
    state = await graph.ainvoke({"messages": ["Help."]}, THREAD)
    given = "one reply that asks for the allowed `shop_find` and two cancellations"
    expect(given, [], ran, "Those calls ran before the reviewer answered.")
    waiting = [{"name": f"{server}_cancel_order", "args": {"order": order}} for server, order in risky]
    expect(given, [waiting], _pauses(state), "That is the value of each pause.")

    state = await graph.ainvoke(Command(resume=decisions), THREAD)
    given += f", resumed with `{decisions}`"
    expected, results = ["shop_find A1"], ["shop has A1"]
    for (server, order), approved in zip(risky, decisions, strict=True):
        expected += [f"{server}_cancel_order {order}"] if approved else []
        results.append(f"{server} cancelled {order}" if approved else "refused")
    expect(given, sorted(expected), sorted(ran), "Those reached a server.")
    _must_finish(given, state, model, results)


@exercise
async def build_mcp_agent(answer: Any) -> None:
    """An agent with every server's tools, where a person decides each call that is not on the allowlist."""
    await _check_allowed_calls(answer)
    for decisions in ([True, False], [False, True], [False, False], [True, True]):
        await _check_review(answer, decisions)
