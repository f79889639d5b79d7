import asyncio
import threading
from datetime import date
from enum import Enum

import pytest
from companies import Talk, company
from langchain_core.tools import BaseTool, ToolException, tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel
from switchboard.errors import SwitchboardError
from switchboard.models import calls, scripted
from switchboard.support import App, Context, Desk, Records, build_design, build_specialist
from switchboard.support.agents.tools import from_context
from switchboard.support.approvals.unfinished import UNKNOWN
from switchboard.tracing import trace

FORGED = calls("refund", amount=5, customer="eve", idempotency_key="forged")


def refund_tools(done):
    """The same tool in each way that people write one."""

    def refund(customer: str, amount: int, idempotency_key: str) -> str:
        """Refund an amount."""
        done.append((customer, amount, idempotency_key))
        return f"Refunded ${amount}."

    async def later(customer: str, amount: int, idempotency_key: str) -> str:
        """Refund an amount."""
        await asyncio.sleep(0)
        return refund(customer, amount, idempotency_key)

    async def with_runtime(runtime: ToolRuntime[Context], customerID: str, amount: int, idempotencyKey: str):
        """Refund an amount."""
        assert runtime.context.customer == customerID
        return await later(customerID, amount, idempotencyKey)

    class Refund(BaseTool):
        name: str = "refund"
        description: str = "Refund an amount."

        def _run(self, customer: str, amount: int, idempotency_key: str):
            raise NotImplementedError

        async def _arun(self, customer: str, amount: int, idempotency_key: str):
            return await later(customer, amount, idempotency_key)

    later.__name__ = "refund"
    return {
        "function": refund,
        "@tool": tool(refund),
        "async function": later,
        "async @tool": tool("refund")(with_runtime),
        "async class": Refund(),
    }


@pytest.fixture
def done():
    return []


@pytest.fixture(params=refund_tools([]))
def refund(request, done):
    return refund_tools(done)[request.param]


def test_the_model_is_shown_neither_the_customer_nor_the_key(refund):
    (given,) = company(refund).specialists[0].tools
    shown = convert_to_openai_tool(from_context(given))["function"]
    assert (shown["description"], list(shown["parameters"]["properties"])) == (
        "Refund an amount.",
        ["amount"],
    )


@pytest.mark.parametrize("call", [FORGED, calls("refund", amount=5)], ids=["forged", "left out"])
def test_the_customer_comes_from_context_whatever_the_model_writes(refund, done, call):
    run = Talk(company(refund), call).run
    ((customer, amount, key),) = done
    assert (customer, amount, len(key), run.evidence) == ("ada", 5, 32, ["Refunded $5."])


def test_a_tool_behind_approval_runs_only_then_and_once(refund, done):
    talk = Talk(company(refund, needs_approval=["refund"]), FORGED)
    assert (talk.run.status, talk.run.approvals[0]["args"], done) == (
        "waiting_for_approval",
        {"amount": 5},
        [],
    )
    with pytest.raises(SwitchboardError, match="cannot change 'customer'"):
        talk.approvals.approve(talk.proposal, "me", customer="eve")
    assert talk.approvals.approve(talk.proposal, "me", amount=3).entry.result == "Refunded $3."
    assert not talk.approvals.approve(talk.proposal, "you").applied
    assert done == [("ada", 3, f"fern_books-{talk.proposal}")]


def test_a_rejected_tool_never_runs(done):
    talk = Talk(company(refund_tools(done)["function"], needs_approval="refund"), FORGED)
    talk.approvals.reject(talk.proposal, "me", "No.")
    assert not talk.approvals.approve(talk.proposal, "you").applied
    assert done == []


def test_desks_that_are_given_by_hand_keep_both_guards(done):
    app = company(refund_tools(done)["function"], needs_approval=["refund"])
    talk = Talk(app, FORGED, desks=app.specialists)
    assert (talk.run.approvals[0]["args"], done) == ({"amount": 5}, [])
    alone = build_specialist(app.specialists[0], scripted(FORGED, "Done."))
    trace(alone, "Refund me.", context=Context("ada", talk.records))
    assert done[0][0] == "ada"


def test_a_message_that_is_delivered_again_gives_the_same_key(done):
    app = company(refund_tools(done)["function"])
    for delivery in ("mail-1", "mail-1", "mail-2"):
        graph = build_design("single", scripted(FORGED, "Done."), app=app)
        trace(graph, "Refund me.", context=Context("ada", Records.fresh(app), delivery=delivery))
    assert done[0] == done[1] != done[2]


@pytest.mark.parametrize("failure", ["raises", "hangs"])
def test_a_payment_that_times_out_is_in_doubt_and_is_retried_with_its_key(monkeypatch, failure):
    keys, paid, released = [], threading.Event(), threading.Event()

    def refund(amount: int, idempotency_key: str) -> str:
        """Refund an amount."""
        keys.append(idempotency_key)
        if len(keys) == 1:
            paid.set()
            released.wait(30 * (failure == "hangs"))
            raise TimeoutError
        return "Refunded."

    talk = Talk(company(refund, needs_approval=["refund"]), calls("refund", amount=5))
    monkeypatch.setenv("SWITCHBOARD_ACTION_TIMEOUT", "0.5")
    assert talk.approvals.approve(talk.proposal, "me").entry.result == UNKNOWN
    assert paid.wait(30)
    released.set()
    assert UNKNOWN.startswith("Approved, outcome unknown")
    assert [entry.proposal for entry in talk.approvals.in_doubt()] == [talk.proposal]
    assert not talk.approvals.reject(talk.proposal, "you", "It failed.").applied
    assert not talk.approvals.approve(talk.proposal, "you").applied
    monkeypatch.delenv("SWITCHBOARD_ACTION_TIMEOUT")
    assert talk.approvals.retry(talk.proposal).entry.result == "Refunded."
    assert keys == [keys[0]] * 2
    assert talk.approvals.in_doubt() == []


@pytest.mark.parametrize(
    ("error", "handled"), [(ToolException, False), (ToolException, True), (SwitchboardError, False)]
)
def test_a_tools_own_refusal_leaves_the_request_waiting(error, handled):
    @tool
    def refund(amount: int) -> str:
        """Refund an amount."""
        if amount > 4:
            raise error("That is more than was paid.")
        return "Refunded."

    refund.handle_tool_error = handled
    talk = Talk(company(refund, needs_approval=["refund"]), calls("refund", amount=5))
    with pytest.raises(SwitchboardError, match="more than was paid"):
        talk.approvals.approve(talk.proposal, "me")
    assert (len(talk.approvals.pending()), talk.records.ledger()) == (1, [])
    assert talk.approvals.approve(talk.proposal, "me", amount=4).entry.result == "Refunded."


def test_a_check_refuses_before_anything_is_proposed(done):
    def check(records, customer, args):
        raise SwitchboardError(f"{customer} has no order.")

    talk = Talk(company(refund_tools(done)["function"], needs_approval={"refund": check}), FORGED)
    assert "ada has no order." in talk.run.answer
    assert talk.approvals.pending() == done == []


class Speed(Enum):
    FAST = "fast"


class Address(BaseModel):
    street: str


def test_typed_arguments_survive_the_wait(done):
    def resend(to: Address, speed: Speed, day: date, note: str | None = None) -> str:
        """Send the order again."""
        done.append((to, speed, day, note))
        return "Sent."

    call = calls("resend", to={"street": "1 Elm Row"}, speed="fast", day="2027-01-04")
    talk = Talk(company(resend, needs_approval=["resend"]), call)
    assert "None" not in talk.run.answer
    talk.approvals.approve(talk.proposal, "me")
    assert done == [(Address(street="1 Elm Row"), Speed.FAST, date(2027, 1, 4), None)]


def test_mistakes_that_would_run_the_wrong_tool_are_refused():
    ours = refund_tools([])["function"]
    other = tool("refund", description="Refund a gift card.")(lambda card: "Done.")
    with pytest.raises(SwitchboardError, match=r"names 'refnud'.*choose from refund"):
        company(ours, needs_approval=["refnud"])
    with pytest.raises(SwitchboardError, match="Two tools that need approval are called 'refund'"):
        App("Fern", [Desk("a", "A.", "", [ours]), Desk("b", "B.", "", [other])], needs_approval=["refund"])
    with pytest.raises(SwitchboardError, match="with a docstring"):
        company(lambda: "")


def test_a_proposal_names_a_lone_number():
    def freeze_membership(weeks: int) -> str:
        """Freeze the membership."""
        return "Frozen."

    talk = Talk(
        company(freeze_membership, needs_approval=["freeze_membership"]), calls("freeze_membership", weeks=3)
    )
    assert "freeze membership (weeks 3)" in talk.run.answer
