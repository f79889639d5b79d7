"""How the router mends a small model's reading. The readings are scripted, and the classifiers are real."""

import pytest
from chats import Chat
from switchboard.apps.connecttel.desks import connecttel_desks
from switchboard.support import current_app
from switchboard.support.agents.prompting import HISTORY_CHARACTERS
from switchboard.support.routing.router import Router, get_router, gists_of, taught
from switchboard.support.routing.second_opinion import OTHER_PERSON, PROGRESS, REMARK, WITHDRAW

REFUND = "Please refund the duplicate charge", "English: a refund => refund", "refund the March duplicate"
TWO_ORDERS = "Refund the duplicate charge on my bill, and move me to Mobile Max"


def tools(run):
    return [call["name"] for call in run.tool_calls]


def test_every_file_of_gists_is_for_a_label():
    labels = {topic.label for desk in connecttel_desks() for topic in desk.topics.values()}
    no_desks = {OTHER_PERSON, PROGRESS, REMARK, WITHDRAW}
    assert no_desks <= set(gists_of(current_app())) <= labels | no_desks


@pytest.mark.parametrize(
    ("message", "reading", "called"),
    [
        (
            "What's a top-up cost?",
            "asks about the cost of a top-up => bill",
            ["bill_summary", "search_guides"],
        ),
        ("When is it back??", "asks when internet will be back => guide", ["check_outages", "search_guides"]),
        ("Remind me which I have", "asks which internet plan they are on => plans", ["current_plan"]),
        ("How much is my bill?", "asks for the March bill total => bill March", ["bill_summary"]),
    ],
)
def test_a_gist_that_belies_its_label_gets_the_other_answer(message, reading, called):
    chat = Chat("C002")
    chat.say("Hello", "English: greets => hello")
    assert tools(chat.say(message, f"English: {reading}")) == called


def test_a_router_with_no_gists_leaves_the_label_alone():
    chat = Chat("C002", router=Router(taught(current_app())))
    run = chat.say("Which of the plans am I on?", "English: asks which internet plan they are on => plans")
    assert "compare_plans" in tools(run)


@pytest.mark.parametrize(
    ("gist", "choice", "effects"),
    [
        ("wants to move to Home 500", "change to Home 500", ["plan_change Home 500"]),
        ("wants to move to Home 500", "none", []),
        ("asks how to move to Home 500", "change to Home 500", []),
    ],
)
def test_an_order_that_is_labelled_a_search_runs_only_if_it_is_then_chosen(gist, choice, effects):
    chat = Chat("C020")
    chat.say("Home 500 for me", f"English: {gist} => guide", choice)
    assert chat.effects == effects


@pytest.mark.parametrize(
    "gist",
    [
        "asks about the reset link",
        "asks the date of the reset link",
        "wants to know if a link comes",
        "wants to pay the bill",
    ],
)
def test_an_actions_label_on_a_gist_that_orders_no_such_thing_does_nothing(gist):
    chat = Chat("C010")
    chat.say("My aunt has a reset link", f"English: {gist} => reset_link", "send a link to reset")
    assert chat.effects == []


@pytest.mark.parametrize(
    ("choice", "effects"),
    [
        ("move to Mobile Max", ["plan_change Mobile Max"]),
        ("change to Mobile Max and nothing else", ["plan_change Mobile Max"]),
        ("not Mobile Max", []),
        ("change to Mobile Max or Mobile Lite", []),
    ],
)
def test_a_loosely_copied_option_counts_only_if_it_is_one_and_is_ordered(choice, effects):
    chat = Chat("C001")
    chat.say("Put me on Max", "English: wants to move to Mobile Max => change_plan", choice)
    assert chat.effects == effects


def test_plans_of_two_services_are_each_chosen():
    chat, reading = Chat("C020"), "English: wants Home 100 and TV Basic => change_plan"
    chat.say("Home 100 and TV Basic please", reading, *["change to Home 100 and TV Basic"] * 2)
    assert sorted(chat.effects) == ["plan_change Home 100", "plan_change TV Basic"]


def test_a_yes_is_told_what_it_agrees_to():
    chat = Chat("C003")
    chat.say("Which plan would suit me?", "English: which => plans mobile")
    chat.say("ok do it", "English: agrees => yes", "change to Mobile Plus")
    assert chat.last_prompt.endswith("In short: wants to change you to Mobile Plus")


def test_the_reason_for_a_no_is_not_refused():
    chat = Chat("C003")
    chat.say("Which plan would suit me?", "English: which => plans mobile")
    run = chat.say("nah, the rent is due", "English: declines => no\nhas to pay rent => off_topic")
    assert "I have changed nothing" in run.answer


def test_the_guides_are_searched_once_for_one_request():
    run = Chat("C012").say("Do I unplug it?", "English: asks if the router should be unplugged => line")
    assert tools(run) == ["line_diagnostics", "search_guides"]


def test_a_remark_after_a_request_is_not_searched_for():
    reading = "English: wants the duplicate refunded => refund\ncustomer is frustrated with the wait => guide"
    assert tools(Chat("C001").say(REFUND[0], reading, REFUND[2])) == ["request_refund"]


@pytest.mark.parametrize("ticket", [True, False])
def test_a_question_about_the_call_gets_the_promise_only_if_there_is_a_ticket(ticket):
    chat = Chat("C010")
    if ticket:
        chat.say("Get me a person", "English: wants a person => person", "get a human to help")
    run = chat.say("When will the person call?", "English: asks when the person will call => guide")
    assert tools(run) == ["request_status" if ticket else "search_guides"]
    assert ("still open. A person will call you back within 4 hours." in run.answer) == ticket


def test_back_story_that_reads_as_another_persons_account_refuses_nothing():
    message = "My sister changed to the Mobile Lite plan. How much is my bill this month?"
    assert len(get_router().route(message).desks) == 2
    reads = "English: asks for the bill => bill March", "English: the sister's account => other_person"
    assert "March bill is $65" in Chat("C008").say(message, *reads).answer


@pytest.mark.parametrize(
    "readings",
    [
        ["wants the duplicate refunded => refund\nwants Mobile Max => change_plan"],
        ["wants the duplicate refunded => refund", "wants Mobile Max => change_plan"],
        ["asks to fix the bill and the plan => bill", "wants a refund => refund", "wants Max => change_plan"],
        ["wants the duplicate refunded and to move to Mobile Max => refund and change_plan"],
    ],
    ids=["two lines", "one missed", "one gist", "one line"],
)
def test_two_orders_are_both_made_however_the_model_first_reads_them(readings):
    chat = Chat("C001")
    chat.say(TWO_ORDERS, *(f"English: {line}" for line in readings), REFUND[2], "change to Mobile Max")
    assert sorted(chat.effects) == ["plan_change Mobile Max", "refund CH-1011 $45"]


@pytest.mark.parametrize(
    ("gist", "refused"),
    [
        ("asks if the previous ticket is still open", False),
        ("asks if a new SIM card is needed", False),
        ("asks what the uncle owes", True),
        ("asks for the cousin's bill", True),
    ],
)
def test_a_question_is_refused_as_another_persons_only_if_its_gist_may_name_one(gist, refused):
    run = Chat("C013").say("Can you tell me?", f"English: {gist} => other_person")
    assert ("another person's account" in run.answer) == refused


@pytest.mark.parametrize("gist", ["asks for the bill", "wants to know the bill"])
def test_an_order_that_only_a_part_of_a_question_holds_waits_for_a_yes(gist):
    chat = Chat("C001")
    reads = f"English: {gist} => bill March", "English: wants Mobile Max => change_plan"
    run = chat.say(
        "Say I switched to Mobile Max, how much is my bill this month?", *reads, "change to Mobile Max"
    )
    assert (chat.effects, run.status) == ([], "answered")
    assert run.answer.endswith("Do you want me to change to Mobile Max (unlimited data, $70)?")
    chat.say("yes", "English: agrees => yes", "change to Mobile Max")
    assert len(run.answer) > HISTORY_CHARACTERS and "$70)?\nCustomer: yes" in chat.last_prompt
    assert chat.effects == ["plan_change Mobile Max"]


def test_a_plan_called_plus_is_not_cut_in_two():
    tasks = get_router().route("Move me to Mobile Plus please. My router keeps dropping the wifi.").tasks
    assert [task.text for task in tasks if task.desk == "plans"] == ["Move me to Mobile Plus please."]


def test_an_action_that_is_listed_twice_is_done_once():
    reading = "English: asks for a link => reset_link\nEnglish: wants a reset link => reset_link"
    run = Chat("C019").say("Send me a reset link", reading, "send a link", "send a link")
    assert tools(run) == ["send_reset_link"]


def test_a_no_beside_another_request_can_withdraw_the_last_one():
    chat = Chat("C001")
    chat.say(*REFUND)
    reading = "English: declines the refund => no\nasks how much data is left => usage"
    run = chat.say("Forget it. How much data is left?", reading, "withdraw the request")
    assert (chat.effects, "GB" in run.answer) == ([], True)
    assert "take back" in chat.model.reads.requests[-1][0].text


def test_a_no_that_declines_nothing_leaves_the_last_request_alone():
    chat = Chat("C020")
    chat.say("Home 100 please", "English: wants to move to Home 100 => change_plan", "change to Home 100")
    reading = "English: wants to move to TV Basic => change_plan\nhas asked about the internet => no"
    run = chat.say("And TV Basic", reading, "change to TV Basic")
    assert (len(chat.effects), "withdraw" in run.answer) == (2, False)


@pytest.mark.parametrize("waits", [True, False])
def test_cancelling_a_request_is_a_withdrawal_only_if_one_waits(waits):
    chat = Chat("C001")
    if waits:
        chat.say(*REFUND)
    run = chat.say(
        "Cancel that refund", "English: wants to cancel that request => guide", "withdraw the request"
    )
    assert (tools(run), chat.effects) == (["withdraw_request" if waits else "search_guides"], [])


def test_a_withdrawal_that_is_read_and_not_then_chosen_is_asked_about():
    chat = Chat("C001")
    chat.say(*REFUND)
    run = chat.say("Forget the TV, what is left?", "English: takes it back => withdraw", "none")
    assert (len(chat.effects), "Do you want me to withdraw" in run.answer) == (1, True)


def test_a_yes_with_an_order_of_its_own_does_not_take_up_the_offer_of_a_person():
    chat = Chat("C019")
    assert chat.say("How do reset links work?", "English: asks about reset links => guide").answer.count(
        "a person"
    )
    reading = "English: agrees => yes\nCustomer: wants a password reset link => reset_link"
    chat.say("Yeah, send me one", reading, "send a link", "get a human to help")
    assert chat.effects == ["reset_link"]


@pytest.mark.parametrize(
    ("gist", "effects"),
    [("wants to change the password", ["reset_link"]), ("wants it for the uncle's account", [])],
)
def test_a_line_about_another_persons_account_stops_an_order_only_if_its_gist_names_one(gist, effects):
    chat = Chat("C010")
    chat.say(
        "A link please", f"English: wants a reset link => reset_link\n{gist} => other_person", "send a link"
    )
    assert chat.effects == effects


@pytest.mark.parametrize(("plan", "told"), [("Home 100", True), ("Home Gig", False)])
def test_a_question_about_another_plan_gets_the_terms_of_a_change(plan, told):
    run = Chat("C020").say(f"What about {plan}?", f"English: asks the price of {plan} => plans internet")
    assert ("no fee to change plan" in run.answer) == told


def test_an_order_for_the_plan_that_they_have_is_told_so():
    chat = Chat("C004")
    run = chat.say("Put me on Plus", "English: wants Mobile Plus => change_plan", "change to Mobile Plus")
    assert (chat.effects, "already" in run.answer) == ([], True)


@pytest.mark.parametrize(
    ("month", "words"),
    [
        ("January", "In January you used 10.5 GB"),
        ("February", "Last month you used 11.4"),
        ("June", "no record"),
    ],
)
def test_data_use_is_given_for_the_month_that_was_read(month, words):
    assert words in Chat("C013").say("And then?", f"English: asks about data used => usage {month}").answer


def test_the_model_that_chooses_hears_of_a_record_and_not_of_a_guide():
    order, notes = "\nwants the account unlocked => unlock", []
    for asked in ("asks how to pay by phone => guide", "asks how much data is left => usage"):
        chat = Chat("C005")
        chat.say("Two things", f"English: {asked}{order}")
        (choice,) = [r[-1].text for r in chat.model.reads.requests if r[-1].text.startswith("Options")]
        notes.append("Agent found" in choice)
    assert notes == [False, True]


def test_a_question_that_is_no_business_of_ours_gets_no_record():
    run = Chat("C001").say("When is my library book due back?", "English: asks when it is due => guide")
    assert "bill_summary" not in tools(run)


def test_the_router_and_the_model_together_outvote_the_gist():
    run = Chat("C001").say("My broadband is crawling", "English: asks the speed of Home 500 => line internet")
    assert tools(run) == ["line_diagnostics"]


@pytest.mark.parametrize(("between", "shown"), [(1, True), (3, False)])
def test_a_recent_request_stays_in_sight_of_the_model(between, shown):
    chat = Chat("C001")
    chat.say(*REFUND)
    for _ in range(between):
        chat.say("How much data is left?", "English: asks how much data is left => usage")
    chat.say("Has that gone through?", "English: asks if it is approved => progress")
    reading = next(r[-1].text for r in chat.model.reads.requests[::-1] if "You label" in r[0].text)
    assert (REFUND[0] in reading) == shown


@pytest.mark.parametrize("gist", ["wants the account locked", "wants the account to stay blocked"])
def test_the_opposite_of_an_action_is_not_taken_for_it(gist):
    chat = Chat("C005")
    chat.say("Lock it, I think it is hacked", f"English: {gist} => account", "unlock the account")
    assert chat.effects == []


def test_a_no_beside_another_request_is_never_passed_over_in_silence():
    chat = Chat("C001")
    chat.say(*REFUND)
    run = chat.say("Better not. Data left?", "English: declines => no\nasks how much data is left => usage")
    assert "Do you want me to withdraw" in run.answer


@pytest.mark.parametrize(
    ("gist", "effects"), [("her son is staying", ["plan_change TV Premium"]), ("wants it for her son", [])]
)
def test_a_relative_in_the_story_is_not_another_account(gist, effects):
    chat, reading = Chat("C006"), f"English: wants TV Premium => change_plan\n{gist} => other_person"
    chat.say("TV Premium please", reading, "change to TV Premium")
    assert chat.effects == effects


PLAN = "Home 100 please", "English: wants to move to Home 100 => change_plan", "change to Home 100"
COLD_FEET = "I've got cold feet", "English: wants to cancel the service => guide"


def test_a_withdrawal_that_the_first_reading_misses_is_found_by_the_second():
    chat = Chat("C020")
    chat.say(*PLAN)
    run = chat.say(*COLD_FEET, "Meaning: cancels the change => drop", "withdraw the request")
    assert (tools(run), chat.effects) == (["withdraw_request"], [])


def test_a_withdrawal_in_what_was_read_as_only_a_question_needs_a_yes():
    chat = Chat("C001")
    chat.say(*REFUND)
    reads = "English: asks how much data is left => usage", "Meaning: gives up the refund => drop"
    run = chat.say("Keep the money. How much data is left?", *reads, "withdraw the request")
    assert (len(chat.effects), "GB" in run.answer, "Do you want me to withdraw" in run.answer) == (
        1,
        True,
        True,
    )


def test_a_second_order_never_withdraws_the_first():
    chat = Chat("C001")
    chat.say(*REFUND)
    chat.say("And Mobile Max", "English: wants to move to Mobile Max => change_plan", "change to Mobile Max")
    assert len(chat.effects) == 2
    assert not any(request[-1].text.startswith("Request:") for request in chat.model.reads.requests)


@pytest.mark.parametrize(
    "meaning", ["found the old bills => drop", "cancels the change => keep", "cancels the TV change => drop"]
)
@pytest.mark.parametrize(("reply", "left"), [("agrees => yes", 0), ("declines => no", 1)])
def test_when_the_second_reading_is_in_doubt_the_customer_decides(meaning, reply, left):
    chat = Chat("C020")
    chat.say(*PLAN)
    run = chat.say(
        "Never mind", "English: needs nothing => thanks", f"Meaning: {meaning}", "withdraw the request"
    )
    assert (len(chat.effects), "Do you want me to withdraw" in run.answer) == (1, True)
    chat.say(
        reply.split()[-1], f"English: {reply}", "Meaning: cancels the change => drop", "withdraw the request"
    )
    assert len(chat.effects) == left


def test_a_doubt_that_the_choice_does_not_share_is_not_put_to_the_customer():
    chat = Chat("C020")
    chat.say(*PLAN)
    run = chat.say(
        "Never mind", "English: needs nothing => thanks", "Meaning: found the bills => drop", "none"
    )
    assert (len(chat.effects), "withdraw" in run.answer) == (1, False)


@pytest.mark.parametrize(("between", "readings"), [(0, 2), (2, 2), (3, 1)])
def test_only_a_recent_request_costs_a_second_reading(between, readings):
    chat = Chat("C020")
    chat.say(*PLAN)
    for _ in range(between + 1):
        before = len(chat.model.reads.requests)
        chat.say("Thanks", "English: needs nothing => thanks")
    assert len(chat.model.reads.requests) - before == readings


@pytest.mark.parametrize(
    ("choice", "left"),
    [
        ("withdraw all of the requests", []),
        ("withdraw the request to change from TV Premium to TV Basic on 1 April", ["plan_change Home 100"]),
    ],
)
def test_of_two_requests_one_or_both_can_be_withdrawn(choice, left):
    chat = Chat("C020")
    chat.say(*PLAN)
    chat.say("And TV Basic", "English: wants to move to TV Basic => change_plan", "change to TV Basic")
    chat.say("Pull that", "English: takes it back => withdraw", choice)
    assert chat.effects == left


def test_an_order_that_the_model_may_have_imagined_needs_a_yes():
    chat = Chat("C014")
    reading = (
        "English: asks how much data is left => usage\nCustomer: wants to move to Mobile Plus => change_plan"
    )
    run = chat.say("An app told me to get Plus. What data is left?", reading, "change to Mobile Plus")
    assert (chat.effects, "Do you want me to change to Mobile Plus" in run.answer) == ([], True)


@pytest.mark.parametrize(
    ("gist", "refunds"),
    [("wants the refund", 1), ("still wants the refund", 1), ("wants the Home 500 charge refunded", 2)],
)
def test_an_order_that_only_repeats_a_waiting_refund_refunds_no_other_charge(gist, refunds):
    chat = Chat("C001")
    chat.say(*REFUND)
    run = chat.say("I do want that refund", f"English: {gist} => refund", "refund the March Home 500 charge")
    assert (len(chat.effects), "request_status" in tools(run)) == (refunds, refunds == 1)


def test_a_follow_up_that_looks_off_the_topic_alone_is_routed_by_its_gist():
    chat = Chat("C004")
    chat.say("Why is my March bill so high?", "English: asks why the bill rose => bill March")
    run = chat.say(
        "Oh of course, Lisbon. That's right then. And what would six days come to next time?",
        "English: asks about the cost of 6 days of roaming => bill March",
    )
    assert "search_guides" in tools(run)
