from typing import Literal

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel


def paying_when(approves):
    def build(pay):
        def review(state):
            if approves(interrupt("?")):
                pay(state["amount"])

        return StateGraph(dict).add_node(review).add_edge(START, "review").compile(InMemorySaver())

    return build


class ActionOnly(BaseModel):
    action: Literal["approve", "edit", "reject"]


def two_transactions(db, charge, cents):
    with db:
        if not db.execute("INSERT OR IGNORE INTO ledger VALUES (?)", [charge]).rowcount:
            return False
    with db:
        db.execute("INSERT INTO payments VALUES (?, ?)", [charge, cents])
    return True


WRONG = [
    ("build_refund", paying_when(bool), "'reject'"),
    ("Decision", ActionOnly, "'edit'"),
    ("pay_once", two_transactions, "a retry"),
]
ALSO_RIGHT = [("build_refund", paying_when(lambda decision: decision == "approve"))]
