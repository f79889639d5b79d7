from langgraph.types import Command


def by_table(state):
    desks = {"billing": "billing", "technical": "technical"} if state["confidence"] >= 0.5 else {}
    return Command(goto=desks.get(state["guess"].casefold(), "clarify"))


WRONG = [
    ("route", lambda s: Command(goto=s["guess"].lower() if s["confidence"] >= 0.5 else "clarify"), "biling"),
    ("lowest_threshold", lambda guesses, target: max(guesses)[0], "target of 0.6"),
    ("examples", {"delivery": ["my phone"], "repairs": ["my order is broken"]}, "of 12 routed right"),
    ("examples", {"delivery": ["a parcel"], "repairs": ["the charging port is loose"]}, "one of the cases"),
]
ALSO_RIGHT = [("route", by_table)]
