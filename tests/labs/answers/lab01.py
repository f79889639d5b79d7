from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool
from pydantic import BaseModel


def all_human(system, earlier, question):
    return [SystemMessage(system), *(HumanMessage(text) for pair in earlier for text in pair), question]


def as_pairs(system, earlier, question):
    turns = [turn for asked, said in earlier for turn in (("user", asked), ("assistant", said))]
    return [("system", system), *turns, ("user", question)]


class AnyService(BaseModel):
    service: str
    area: str | None


@tool
def exact_case(plan: str) -> str:
    """Look up a plan's price."""
    return str({"Mobile Lite": 25, "Mobile Plus": 45}.get(plan, "unknown"))


WRONG = [
    ("conversation", all_human, "2 earlier turns"),
    ("Fault", AnyService, "gas"),
    ("plan_price", exact_case, "mobile plus"),
    ("answer_calls", lambda reply, tools: [tools[1].invoke(c) for c in reply.tool_calls[:1]], "2 calls"),
]
ALSO_RIGHT = [("conversation", as_pairs)]
