import html

from langchain.agents.middleware import ModelFallbackMiddleware, ModelRetryMiddleware, wrap_tool_call
from langchain_core.messages import ToolMessage


@wrap_tool_call
def for_ever(request, handler):
    has_read = any(message.name == "read_guide" for message in request.state["messages"])
    if has_read and request.tool_call["name"] == "change_plan":
        return ToolMessage("No.", tool_call_id=request.tool_call["id"])
    return handler(request)


WRONG = [
    (
        "resilience",
        lambda spare: [ModelRetryMiddleware(initial_delay=0), ModelFallbackMiddleware(spare)],
        "twice",
    ),
    ("quote", lambda page: f"<page>{page.replace('</page>', '')}</page>", "number of tags"),
    ("quarantine", for_ever, "[['read_guide'], ['change_plan']]"),
]
ALSO_RIGHT = [("quote", lambda page: f"<page>{html.escape(page)}</page>")]
