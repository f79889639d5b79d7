from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


def attempts_first(state):
    if state["attempts"] >= 3 or state["fraud"]:
        return "person"
    return "draft" if state["weight"] >= 2 else "collect"


def by_match(state):
    match state["fraud"], state["weight"] >= 2, state["attempts"] >= 3:
        case False, True, _:
            return "draft"
        case False, False, False:
            return "collect"
    return "person"


def one_node(write):
    def review(state):
        interrupt(write(state["objections"]))
        return {"status": "filed"}

    return StateGraph(dict).add_node(review).add_edge(START, "review").compile(InMemorySaver())


WRONG = [
    ("after_evidence", attempts_first, "expected `'draft'`"),
    ("what_repeats", lambda graph: ["collect", "weigh"], "finishes"),
    ("build_review", one_node, "calls to `write`"),
]
ALSO_RIGHT = [("after_evidence", by_match)]
