import operator
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from switchboard.search import make_search_tool


class BothAdd(TypedDict):
    queries: Annotated[list, operator.add]
    answer: Annotated[str, operator.add]


class OwnReducer(TypedDict):
    queries: Annotated[list, lambda old, new: [*old, *new]]
    answer: str


def no_loop(model):
    builder = StateGraph(MessagesState).add_node("model", lambda s: {"messages": model.invoke(s["messages"])})
    return builder.add_edge(START, "model").compile()


def one_thread(model):
    agent = create_agent(model, checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    return lambda customer, text: agent.invoke({"messages": [text]}, config)["messages"][-1].text


def silent_retry(model, messages):
    return next(reply for _ in range(3) if not (reply := model.invoke(messages)).invalid_tool_calls)


WRONG = [
    ("Research", BothAdd, "draftfinal"),
    ("build_agent", no_loop, "searches 1 times"),
    ("make_chat", one_thread, "Omar said that"),
    ("ask_with_retry", silent_retry, "not told"),
]
ALSO_RIGHT = [("Research", OwnReducer), ("build_agent", lambda m: create_agent(m, [make_search_tool()]))]
