from langgraph.checkpoint.memory import InMemorySaver
from switchboard.models import scripted
from switchboard.support import Approvals, Context, build_design
from switchboard.ui.approval_desk import ApprovalDesk
from switchboard.ui.prompt_box import PromptBox

HTML = "<img src=x onerror=alert(1)>"


def waiting():
    context, saver = Context(), InMemorySaver()
    team = build_design("team", scripted("unused"), saver)
    team.invoke(
        {"messages": ["Refund the duplicate charge."]}, {"configurable": {"thread_id": "1"}}, context=context
    )
    (card,) = ApprovalDesk(Approvals(context.records, saver)).cards.values()
    return context.records, card


def test_an_edited_amount_is_paid_once_however_often_it_is_clicked():
    records, card = waiting()
    card.fields["amount"].value = 20
    for thread in [card.approve(), card.approve()]:
        thread.join()
    assert [entry.ran["amount"] for entry in records.ledger()] == [20]


def test_a_rejection_needs_a_reason_and_shows_it_as_text():
    records, card = waiting()
    card.reject().join()
    assert "needs a reason" in card.status.value
    assert records.ledger() == []
    card.reason.value = HTML
    card.reject().join()
    assert "&lt;img" in card.status.value


def test_the_prompt_box_sends_the_edited_prompt_and_shows_the_reply_as_text():
    model = scripted(HTML)
    box = PromptBox("Old.", "Hello", model)
    box.system.value = "New."
    box.submit().join()
    assert model.requests[0][0].text == "New."
    assert "&lt;img" in box.reply.value
