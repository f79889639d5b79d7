from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph_supervisor import create_supervisor


def default_handoffs(supervisor, worker):
    workers = [create_agent(worker, name=name) for name in ("billing", "technical")]
    return create_supervisor(workers, model=supervisor).compile()


def with_bookkeeping(messages):
    return " ".join(m.text for m in messages if m.type == "ai" and m.name != "supervisor")


def only_one(state):
    if len(state["messages"]) > 2:
        return {"messages": [AIMessage("Done.", id=state["messages"][-1].id)]}


def drops_the_call(state):
    *earlier, reply = state["messages"]
    new = [call for call in reply.tool_calls if call["name"] not in {m.name for m in earlier}]
    return {"messages": [reply.model_copy(update={"tool_calls": new})]}


WRONG = [
    ("build_supervisor", default_handoffs, "`refund`"),
    ("customer_reply", with_bookkeeping, "Transferring back"),
    ("once_each", only_one, "workers that ran"),
]
ALSO_RIGHT = [("once_each", drops_the_call)]
