"""Money moves once, and only after a person has said so."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from desks import use
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import ValidationError
from switchboard.errors import SwitchboardError
from switchboard.models import calls, scripted
from switchboard.support import DESIGNS, Approvals, Context, Decision, Storage, build_design
from switchboard.support.approvals.actions import new_proposal
from switchboard.support.approvals.ledger import settle
from switchboard.support.approvals.review import build_review
from switchboard.support.approvals.unfinished import review_thread
from switchboard.support.approvals.withdrawals import withdraw
from switchboard.tracing import atrace, trace

REFUND = "Please refund the duplicate charge on my bill"
ASKS = calls("request_refund", charge="duplicate")
SCRIPTS = {
    "single": [ASKS, "Done"],
    "supervisor": [calls("transfer_to_billing"), ASKS, "Done"],
    "tools": [calls("ask_billing"), ASKS, "Done"],
    "team": ["Your bill is $150."],
}


class Support:
    def __init__(self, design="team"):
        self.context, self.saver = Context(), InMemorySaver()
        self.records = self.context.records
        self.graph = build_design(design, scripted(*SCRIPTS[design]), self.saver)
        self.approvals = Approvals(self.records, self.saver)
        self.run = self.ask(REFUND)
        self.id = self.run.approvals[0]["id"]

    def ask(self, message):
        return trace(self.graph, message, thread="t", context=self.context)

    @property
    def refunded(self):
        return self.records.refunds().get("CH-1011")

    def resume(self, value):
        review = build_review(self.saver)
        return review.invoke(Command(resume=value), review_thread(self.id), context=self.context)


@pytest.fixture
def support():
    return Support()


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design_pauses_and_refunds_once(design):
    support = Support(design)
    assert support.run.status == "waiting_for_approval"
    assert build_review(support.saver).get_state(review_thread(support.id)).interrupts
    assert support.refunded is None
    assert [support.approvals.approve(support.id, "ana").applied for _ in range(2)] == [True, False]
    assert support.refunded == 4500
    (entry,) = support.records.ledger()
    assert (entry.reviewer, entry.ran) == ("ana", {"charge": "CH-1011", "amount": 45})


def test_a_second_approval_does_not_approve_the_next_action(support):
    change = support.ask("Please move me to Mobile Max").approvals[0]["id"]
    for _ in range(2):
        support.approvals.approve(support.id, "ana")
    assert [proposal.id for proposal in support.approvals.pending()] == [change]
    assert support.records.plan_changes("C001") == []


def test_asking_again_makes_no_second_refund(support):
    assert support.ask(REFUND).approvals[0]["id"] == support.id
    support.approvals.approve(support.id, "ana")
    again = support.ask(REFUND)
    assert (again.status, support.approvals.pending()) == ("answered", [])
    assert "already been refunded" in again.answer


@pytest.mark.parametrize("value", [{"approved": "no"}, "yes", True, {"action": "reject", "reviewer": "ana"}])
def test_a_malformed_resume_leaves_the_thread_usable(support, value):
    with pytest.raises(ValidationError):
        support.resume(value)
    assert support.refunded is None
    assert support.approvals.approve(support.id, "ana").applied


def test_a_bad_edit_sent_straight_to_the_graph_pauses_again(support):
    state = support.resume({"action": "edit", "reviewer": "ana", "args": {"amount": 500}})
    assert "at most $45" in state["__interrupt__"][0].value["problem"]
    assert support.approvals.approve(support.id, "ana").applied


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"amount": 46}, r"at most \$45"),
        ({"amount": -5}, r"above \$0"),
        ({"amount": float("nan")}, "must be a number"),
        ({"amount": "all"}, "must be a number"),
        ({"charge": "CH-1010"}, "cannot change 'charge'"),
        ({"name": "change_plan"}, "cannot change 'name'"),
    ],
)
def test_an_edit_is_checked(support, edit, words):
    with pytest.raises(SwitchboardError, match=words):
        support.approvals.approve(support.id, "ana", **edit)
    assert (support.refunded, support.records.ledger()) == (None, [])


def test_the_ledger_holds_what_was_asked_and_what_ran(support):
    entry = support.approvals.approve(support.id.lower(), "ana", amount=20).entry
    assert (entry.decision, entry.proposed["amount"], entry.ran["amount"]) == ("edit", 45, 20)
    assert support.refunded == 2000


def test_a_rejection_stands(support):
    with pytest.raises(SwitchboardError, match="needs a reason"):
        support.approvals.reject(support.id, "ana", " ")
    assert support.approvals.reject(support.id, "ana", "Two lines, two charges.").applied
    assert not support.approvals.approve(support.id, "ben").applied
    assert support.refunded is None


def test_a_rejected_request_can_be_made_once_more_and_then_only_reopened(support):
    support.approvals.reject(support.id, "ana", "No.")
    (second,) = support.ask(REFUND).approvals
    assert support.approvals.reject(second["id"], "ana", "Still no.").applied
    assert "declined" in support.ask(REFUND).answer
    assert support.approvals.pending() == []
    third = support.approvals.reopen(support.id)
    assert [support.approvals.reopen(second["id"])] == support.approvals.pending() == [third]
    assert support.ask(REFUND).approvals[0]["id"] == third.id
    assert support.approvals.approve(third.id, "ben").applied
    assert [entry.decision for entry in support.records.ledger()] == ["reject", "reject", "approve"]
    assert support.approvals.reopen(support.id).status == "approved"
    assert support.refunded == 4500


def test_only_a_reviewers_rejection_can_be_reopened(support):
    with pytest.raises(SwitchboardError, match="is pending"):
        support.approvals.reopen(support.id)
    withdraw(support.records, support.id)
    with pytest.raises(SwitchboardError, match="customer withdrew"):
        support.approvals.reopen(support.id)
    draft = support.records.add_proposal(new_proposal("dispute", "CB-1:1", "C001", {}, "contest CB-1"))
    settle(support.records, draft.id, Decision(action="reject", reviewer="ana", reason="Too long."))
    with pytest.raises(SwitchboardError, match="workflow"):
        support.approvals.reopen(draft.id)
    assert support.approvals.pending() == []


def test_the_rest_of_a_partly_refunded_charge_can_be_asked_for_and_no_more(support):
    support.approvals.approve(support.id, "ana", amount=20)
    assert "$45, of which $20 is refunded" in use(support.context, "bill_summary").text
    assert "at most $25" in use(support.context, "request_refund", charge="duplicate", amount=45).text
    (rest,) = support.ask(REFUND).approvals
    assert rest["args"]["amount"] == 25
    with pytest.raises(SwitchboardError, match=r"at most \$25"):
        support.approvals.approve(rest["id"], "ana", amount=26)
    assert support.approvals.approve(rest["id"], "ana").applied
    assert support.refunded == 4500
    assert "$45, already refunded" in use(support.context, "bill_summary").text
    assert support.ask(REFUND).approvals == []


def test_an_unknown_id_starts_nothing(support):
    with pytest.raises(SwitchboardError, match="no proposal 'P-0'"):
        support.approvals.approve("P-0", "ana")
    assert support.saver.get_tuple(review_thread("P-0")) is None


def test_the_customer_can_write_while_an_approval_waits(support):
    reply = support.ask("How much is my bill this month?")
    assert (reply.status, "$150" in reply.answer) == ("answered", True)
    assert [message.type for message in reply.state["messages"]] == ["human", "ai"] * 2
    assert support.approvals.approve(support.id, "ana").applied


def test_a_customer_can_change_their_mind_and_back():
    context = Context("C001")
    approvals = Approvals(context.records, InMemorySaver())
    for plan in ["Mobile Max", "Mobile Lite", "Mobile Max"]:
        assert approvals.approve(
            use(context, "change_plan", plan=plan).artifact["proposal"]["id"], "ana"
        ).applied
    assert "You move to Mobile Max on 1 April" in use(context, "current_plan").text
    assert "already approved" in use(context, "change_plan", plan="Mobile Max").text


def plan_change(context, plan):
    return use(context, "change_plan", plan=plan).artifact["proposal"]["id"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_later_plan_change_replaces_a_waiting_one_for_that_service_alone(support, order):
    asked = [plan_change(support.context, plan) for plan in ["Mobile Max", "Home Gig", "Mobile Lite"]]
    applied = {proposal: support.approvals.approve(proposal, "ana").applied for proposal in asked[::order]}
    assert [applied[proposal] for proposal in asked] == [False, True, True]
    assert {plan.name for plan in support.records.plan_changes("C001")} == {"Mobile Lite", "Home Gig"}
    assert "instead to change" in support.records.ledger(asked[0])[0].reason


def test_an_approved_plan_change_can_be_changed_back(support):
    for plan in ["Mobile Max", "Mobile Plus"]:
        assert support.approvals.approve(plan_change(support.context, plan), "ana").applied
    assert "You move to" not in use(support.context, "current_plan").text
    assert "already on Mobile Plus" in use(support.context, "change_plan", plan="Mobile Plus").text


@pytest.mark.parametrize("plan", ["Home Gig", "gig", "from Mobile Plus to Home Gig", "TV", "", 500])
def test_an_edit_cannot_move_a_plan_change_to_another_service(support, plan):
    proposal = plan_change(support.context, "Mobile Max")
    with pytest.raises(SwitchboardError):
        support.approvals.approve(proposal, "ana", plan=plan)
    assert support.records.plan_changes("C001") == []
    assert support.approvals.approve(proposal, "ana", plan="lite").entry.ran == {"plan": "Mobile Lite"}


def test_sqlite_serves_async_code_and_other_threads(tmp_path):
    storage = Storage.open(tmp_path)
    graph = build_design("team", scripted("x"), storage.checkpointer, store=storage.store)
    run = asyncio.run(atrace(graph, REFUND, thread="t", context=Context("C001", storage.records)))
    approvals = Approvals(storage.records, storage.checkpointer)
    with ThreadPoolExecutor(6) as pool:
        receipts = list(pool.map(lambda _: approvals.approve(run.approvals[0]["id"], "ana"), range(6)))
    assert sum(receipt.applied for receipt in receipts) == 1
