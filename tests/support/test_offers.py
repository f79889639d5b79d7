"""What follows an offer. The readings are scripted as the local model wrote them, and the classifier is real."""

import pytest
from chats import Chat

YES = "English: agrees => yes"
PERSON = (
    "C019",
    ["How do reset links work?", "English: asks about reset links => guide"],
    "get a human to help",
)
UNLOCK = (
    "C005",
    ["Why is my account locked?", "English: asks why it is locked => account"],
    "unlock the account",
)


def reply_to(offer, message, reading=YES):
    """The choice agrees with the reading, so only the classifier can hold the action back."""
    customer, first, choice = offer
    chat = Chat(customer)
    assert "Do you want me to" in chat.say(*first).answer
    return chat, chat.say(message, reading, choice)


@pytest.mark.parametrize(("offer", "effect"), [(PERSON, "ticket"), (UNLOCK, "unlock")])
@pytest.mark.parametrize(
    "message", ["yes", "ok", "Yes please, go on", "that would be great thanks", "sí, claro"]
)
def test_a_yes_needs_no_confirmation(offer, effect, message):
    assert reply_to(offer, message)[0].effects == [effect]


@pytest.mark.parametrize("offer", [PERSON, UNLOCK])
@pytest.mark.parametrize("message", ["ah ok, fair enough", "yes that answers it", "yeah I'll think about it"])
def test_a_remark_that_is_read_as_a_yes_does_nothing_and_the_reply_says_so(offer, message):
    chat, run = reply_to(offer, message)
    assert (chat.effects, "I have changed nothing" in run.answer) == ([], True)


@pytest.mark.parametrize(
    ("message", "effects"),
    [("ok that makes sense", []), ("This is useless, I need to speak with a manager", ["ticket"])],
)
def test_a_reading_that_has_the_person_and_no_yes_is_checked_too(message, effects):
    assert reply_to(PERSON, message, "English: wants a person => person")[0].effects == effects


def test_an_order_for_something_else_fetches_no_person_until_they_say_yes():
    chat, run = reply_to(PERSON, "hm ok yeah send me one of those")
    assert (chat.effects, run.answer.endswith("help or call?")) == ([], True)
    chat.say("yes", YES, "get a human to help")
    assert chat.effects == ["ticket"]


def test_a_question_after_an_ok_is_answered():
    chat, run = reply_to(UNLOCK, "ok and how much is my bill", f"{YES}\nEnglish: asks for the bill => bill")
    assert (chat.effects, run.tool_calls[0]["name"]) == ([], "bill_summary")


def test_the_earlier_message_is_not_read_again_after_a_yes():
    chat, run = reply_to(UNLOCK, "yes", f"{YES}\nEarlier customer: asks why it is locked => account")
    assert [call["name"] for call in run.tool_calls] == ["unlock_account"]
    assert chat.effects == ["unlock"]


def test_a_remark_does_not_withdraw_a_request():
    chat = Chat("C020")
    chat.say("Home 500 please", "English: wants Home 500 => change_plan", "change to Home 500")
    doubt = "English: needs nothing => thanks", "Meaning: found the old bills => drop", "withdraw the request"
    assert "Do you want me to withdraw" in chat.say("Never mind", *doubt).answer
    run = chat.say("ok so it is still waiting, I see", YES)
    assert (chat.effects, run.tool_calls[0]["name"]) == (["plan_change Home 500"], "request_status")


@pytest.mark.parametrize(
    ("offer", "reading"),
    [(UNLOCK, "English: agrees to unlock => unlock"), (PERSON, f"{YES}\nwants a reset link => reset_link")],
)
def test_a_remark_that_is_read_as_an_order_does_nothing(offer, reading):
    chat = Chat(offer[0])
    chat.say(*offer[1])
    choice = "unlock the account" if offer is UNLOCK else "send a link"
    chat.say("Very good, thank you. My niece will do it with me on Sunday.", reading, choice)
    assert chat.effects == []


@pytest.mark.parametrize(
    ("message", "label", "effects"),
    [
        ("Oh I'd absolutely love that, if only I had the time. Maybe next month.", "later", []),
        (
            "Those five were all me, I had the capitals on. I should be grateful if you would.",
            "agent",
            ["unlock"],
        ),
    ],
)
def test_the_model_reads_a_long_reply_again_without_the_offer(message, label, effects):
    chat = Chat("C005")
    chat.say(*UNLOCK[1])
    chat.say(message, YES, f"Meaning: who is to act => {label}", "unlock the account")
    assert chat.effects == effects
    assert f"Customer: {message}" in [request[-1].text for request in chat.model.reads.requests]
