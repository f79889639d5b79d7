import pytest
from langchain_core.messages import AIMessage
from switchboard.models import calls, scripted
from switchboard.support import Context, build_specialist
from switchboard.support.agents.answers import checked

RECORD = {"text": "Home 100 is $40.", "failed": False}


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("You pay $40.00 for Home 100.", "You pay $40.00 for Home 100."),
        ("You pay $100 for Home.", RECORD["text"]),
        ("No, not $55: it is $40.", "No, not $55: it is $40."),
        ("<notes>It is $40.</notes>", "It is $40."),
        ("", RECORD["text"]),
    ],
)
def test_a_figure_with_no_source_never_reaches_the_customer(wording, expected):
    assert checked(AIMessage(wording), [RECORD], ["Is it $55?"]) == expected


def test_a_reply_that_was_cut_off_gives_way_to_the_record():
    assert (
        checked(AIMessage("It is", response_metadata={"finish_reason": "length"}), [RECORD], [])
        == RECORD["text"]
    )


def test_the_model_recovers_from_a_tool_error():
    model = scripted(calls("bill_summary", month="July"), calls("bill_summary", month="March"), "It is $150.")
    messages = build_specialist("billing", model).invoke({"messages": ["My bill?"]}, context=Context())[
        "messages"
    ]
    assert [message.status for message in messages if message.type == "tool"] == ["error", "success"]
    assert messages[-1].text == "It is $150."


def test_a_call_written_as_text_gives_way_to_the_page():
    page = {"text": "<page>Fees: It is $10.</page>", "sources": [{"id": "fees", "text": "It is $10."}]}
    assert checked(AIMessage('<tool_call>[{"name": "fee"}]</tool_call>'), [page], []) == "It is $10."


def test_a_model_that_repeats_a_call_is_left_with_no_tools():
    model = scripted(calls("data_usage"), calls("data_usage"), "You have used 9.4 GB.")
    build_specialist("billing", model).invoke({"messages": ["My data?"]}, context=Context())
    assert [bool(tools) for tools in model.offered] == [True, True, False]


BILL = {"text": "Your December bill is $105, paid on 4 December. That is $5 more than November's $100."}


@pytest.mark.parametrize(
    ("wording", "kept"),
    [
        ("Your December bill is currently $105.", True),
        ("Your November bill is $105.", False),
        ("Your December bill is $100.", False),
        ("Your December bill of $105 was due on 4 December.", False),
        ("Your December bill is $105, and I have cancelled it.", False),
        ("You paid $200.", False),
    ],
)
def test_the_local_model_may_only_rearrange_its_sources(wording, kept):
    reply = AIMessage(wording, response_metadata={"system_fingerprint": "switchboard live 1.00s"})
    assert checked(reply, [BILL], ["I paid $200"]) == (wording if kept else BILL["text"])


def test_the_local_model_cannot_claim_an_action_that_was_refused():
    reply = AIMessage(
        "I have unlocked it.", response_metadata={"system_fingerprint": "switchboard live 1.00s"}
    )
    assert (
        checked(reply, [{"text": "I have changed nothing.", "failed": True}], []) == "I have changed nothing."
    )


@pytest.mark.parametrize(("asked", "kept"), [("And what about Gold?", False), ("And what about Tin?", True)])
def test_the_local_model_may_not_leave_out_what_was_asked_about(asked, kept):
    plans = {"text": "You are on Silver. We also offer Gold."}
    reply = AIMessage(
        "You are on Silver.", response_metadata={"system_fingerprint": "switchboard live 1.00s"}
    )
    assert checked(reply, [plans], [asked]) == (reply.text if kept else plans["text"])
