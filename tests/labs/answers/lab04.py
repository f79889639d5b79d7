from langchain.agents.middleware import ToolErrorMiddleware
from langchain_core.tools import ToolException, tool


@tool
def always_northgate() -> str:
    """The customer's area."""
    return "Northgate"


def forgets_earlier_refunds(dollars, charged, refunded):
    if not 0 < round(dollars * 100) <= charged:
        raise ToolException(f"At most ${(charged - refunded) / 100}.")
    return round(dollars * 100)


WRONG = [
    ("my_area", always_northgate, "C007 signed in"),
    ("refund_cents", forgets_earlier_refunds, "$35.01"),
    ("safe_errors", ToolErrorMiddleware(lambda error, request: str(error)), "not meant for the model"),
]
ALSO_RIGHT = [
    ("safe_errors", ToolErrorMiddleware(lambda e, _: str(e) if isinstance(e, ToolException) else "Failed.")),
]
