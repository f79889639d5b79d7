from typing import TypedDict

from langgraph.graph import START, StateGraph


def drops_the_system_message(messages, turns):
    return messages[[i for i, m in enumerate(messages) if m.type == "human"][-turns:][0] :]


def shared(state, runtime):
    runtime.store.put(("notes",), state["note"], {})
    return {"notes": [item.key for item in runtime.store.search(("notes",))]}


def one_item(state, runtime):
    item = runtime.store.get(("notes",), runtime.context.customer)
    notes = sorted({*(item.value["notes"] if item else []), state["note"]})
    runtime.store.put(("notes",), runtime.context.customer, {"notes": notes})
    return {"notes": notes}


class Balance(TypedDict, total=False):
    dollars: float
    cents: int
    charge: int


def converts_every_time(saver):
    def add(state):
        return {"cents": round(state.get("dollars", 0) * 100) + state["charge"]}

    return StateGraph(Balance).add_node(add).add_edge(START, "add").compile(saver)


WRONG = [
    ("last_turns", drops_the_system_message, "rules"),
    ("keep_note", shared, "C002"),
    ("build_balance", converts_every_time, "a second time"),
]
ALSO_RIGHT = [("keep_note", one_item)]
