import asyncio

from langgraph.graph import START, StateGraph
from langgraph.types import Send


async def as_they_finish(model, sections):
    return [(await reply).text for reply in asyncio.as_completed([model.ainvoke(s) for s in sections])]


async def with_tasks(model, sections):
    tasks = [asyncio.create_task(model.ainvoke(section)) for section in sections]
    return [(await task).text for task in tasks]


def one_task(shorten, combine):
    builder = StateGraph(dict).add_node("all", lambda s: {"summary": combine(map(shorten, s["sections"]))})
    return builder.add_edge(START, "all").compile()


WRONG = [
    ("summarise_all", as_they_finish, "the first the slowest"),
    ("to_desks", lambda state: [Send(desk, {"text": text}) for desk, text in state["tasks"]], "Any outage?"),
    ("as_node", lambda graph: lambda state: {"lines": graph.invoke(state)["lines"][-1:]}, "adds 2 lines"),
    ("build_digest", one_task, "in one task"),
]
ALSO_RIGHT = [("summarise_all", with_tasks)]
