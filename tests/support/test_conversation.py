"""What the team does with a reading. The readings are scripted; tests/extras/test_understanding.py has real ones."""

import re

import pytest
from chats import Chat
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from loopback import refusing, serve
from switchboard.apps.connecttel.desks import connecttel_desks
from switchboard.models import get_chat_model
from switchboard.scoreboard.facts import effects_on
from switchboard.support import Approvals, Context, Desk, Service, build_design
from switchboard.support.agents.looking_up import IN_DOUBT, NOT_COVERED
from switchboard.support.routing.router import Router
from switchboard.support.routing.training_data import load_examples

REFUND = "Please refund the duplicate charge", "English: a refund => refund", "refund the March duplicate"
ACTIONS = [
    ("C005", "Please unlock my account", "unlock"),
    ("C019", "Send me a password reset link", "reset_link"),
    ("C001", "Please refund the duplicate charge", "refund"),
    ("C003", "Move me to Mobile Plus", "change_plan"),
    ("C009", "I want to speak to a person", "person"),
]


@pytest.mark.parametrize("choice", ["none", "which", "banana", ""])
@pytest.mark.parametrize(("customer", "message", "label"), ACTIONS)
def test_a_label_alone_does_nothing(customer, message, label, choice):
    chat = Chat(customer)
    run = chat.say(message, f"English: wants it => {label}", choice)
    assert (chat.effects, run.status) == ([], "needs_clarification")


@pytest.mark.parametrize(("customer", "message", "label"), ACTIONS)
def test_a_keyword_alone_does_nothing(customer, message, label):
    chat = Chat(customer)
    chat.say(message, "English: needs nothing => thanks")
    assert chat.effects == []


def test_asking_why_it_is_locked_gives_the_reason_and_a_yes_unlocks():
    chat = Chat("C005")
    assert "5 failed sign-ins" in chat.say("Why is my account locked?", "English: why => account").answer
    assert chat.effects == []
    chat.say("yes", "English: agrees => yes", "unlock the account")
    assert chat.effects == ["unlock"]


@pytest.mark.parametrize("label", ["yes", "no", "thanks", "guide"])
def test_a_reply_to_a_reset_link_sends_no_second_one(label):
    chat = Chat("C019")
    chat.say("Send me a reset link", "English: a link => reset_link", "send a link")
    chat.say("ok", f"English: replies => {label}")
    assert chat.effects == ["reset_link"]


def test_thanks_after_a_fault_opens_no_ticket():
    chat = Chat("C011")
    chat.say("My wifi dropped yesterday", "English: wifi drops => line internet")
    run = chat.say("Great, the wifi is working again, thank you", "English: thanks => thanks")
    assert (chat.effects, run.answer.startswith("Thank you.")) == ([], True)


@pytest.mark.parametrize(
    ("choice", "effects"),
    [
        ("refund only 2 of the roaming day passes, $24", ["refund CH-1041 $24"]),
        ("refund the March roaming charge | only half", ["refund CH-1041 $24"]),
        ("refund the March roaming charge | only $20", ["refund CH-1041 $20"]),
        ("refund the March roaming charge | only $500", []),
        ("refund the March roaming charge | only part", []),
        ("refund the March late fee", []),
    ],
)
def test_a_part_of_a_charge_is_worked_out_and_checked_in_code(choice, effects):
    chat = Chat("C004")
    chat.say("Refund some of the roaming day passes", "English: two passes refunded => refund", choice)
    assert chat.effects == effects


@pytest.mark.parametrize(
    ("gist", "choice", "question"),
    [
        ("the other days refunded", "refund only 3 of the roaming day passes, $36", "Which do you want"),
        ("the roaming charge refunded", "refund the March Mobile Plus charge, $45", "Which do you want"),
        ("the extra refunded", "refund the March roaming charge, $48 | only the extra", "How much of it"),
    ],
)
def test_a_refund_that_does_not_fit_the_reading_is_asked_about(gist, choice, question):
    chat = Chat("C004")
    run = chat.say("I was abroad for 3 days. Refund the rest", f"English: {gist} => refund", choice)
    assert (chat.effects, run.status) == ([], "needs_clarification")
    assert question in run.answer


def test_another_kind_of_password_gets_a_guide_and_no_link_or_offer_of_one():
    chat = Chat("C019")
    reads = "English: a reset => reset_link", "reset the Wi-Fi password", "Find or change the Wi-Fi password"
    run = chat.say("Reset my wifi password", *reads)
    assert (chat.effects, [call["name"] for call in run.tool_calls]) == ([], ["search_guides"])
    assert "Do you want me to send" not in run.answer


def test_a_yes_to_advice_proposes_that_plan():
    chat = Chat("C003")
    assert "Mobile Plus?" in chat.say("Which plan would suit me?", "English: which => plans mobile").answer
    run = chat.say("yes", "English: agrees => yes", "change to Mobile Plus")
    assert (chat.effects, run.status) == (["plan_change Mobile Plus"], "waiting_for_approval")


def test_a_withdrawn_request_cannot_be_approved_and_can_be_made_again():
    chat = Chat("C001")
    (proposal,) = chat.say(*REFUND).approvals
    run = chat.say("Actually no, don't", "English: takes it back => withdraw", "withdraw the request")
    assert (chat.effects, run.approvals, "withdrawn" in run.answer) == ([], [], True)
    assert not Approvals(chat.context.records, chat.saver).approve(proposal["id"], "ana").applied
    assert chat.say(*REFUND).status == "waiting_for_approval"


def test_a_bare_no_after_a_request_is_asked_about_before_it_withdraws():
    chat = Chat("C001")
    chat.say(*REFUND)
    assert "withdraw the request" in chat.say("no", "English: declines => no", "none").answer
    assert chat.effects == ["refund CH-1011 $45"]
    chat.say("yes", "English: agrees => yes")
    assert chat.effects == []


def test_an_answer_to_which_one_is_read_with_the_question():
    chat = Chat("C001")
    assert "CH-1011" in chat.say("Please refund my March bill", "English: a refund => refund", "which").answer
    chat.say("CH-1011", *REFUND[1:])
    assert "Earlier customer: Please refund my March bill" in chat.last_prompt
    assert chat.effects == ["refund CH-1011 $45"]


@pytest.mark.parametrize(
    ("detail", "words"),
    [
        ("January", "January bill is $40, due on 21 January"),
        ("May", "no bill for May"),
        ("March", "February's $40"),
    ],
)
def test_the_month_that_the_model_read_is_the_one_looked_up(detail, words):
    assert words in Chat("C004").say("when was it due?", f"English: the bill => bill {detail}").answer


def test_a_follow_up_with_no_month_stays_on_the_same_bill():
    chat = Chat("C004")
    chat.say("What was my January bill?", "English: the bill => bill January")
    assert "due on 21 January" in chat.say("when was it due?", "English: when due => bill due date").answer


def test_advice_that_failed_leads_to_a_ticket_with_the_whole_story():
    chat = Chat("C009")
    chat.say("Wi-Fi is weak upstairs", "English: weak wifi => guide", "Weak Wi-Fi in some rooms")
    assert (
        "get a person" in chat.say("I tried that and it didn't work", "English: no good => not_helped").answer
    )
    chat.say("yes", "English: agrees => yes", "get a human to help")
    chat.say("Get me a human by Friday", "English: a person => person", "get a human to help")
    summary = chat.context.records.tickets("C009")[-1].summary
    assert chat.effects == ["ticket"]
    assert all(words in summary for words in ("weak upstairs", "central spot", "didn't work", "by Friday"))


def test_a_person_is_offered_after_two_misses():
    chat = Chat("C009")
    offers = ["get a person" in chat.say("it is wrong", "English: ? => unclear").answer for _ in range(3)]
    assert (offers, chat.effects) == ([False, True, True], [])


def test_the_outcome_of_a_request_is_told_with_its_reason():
    chat = Chat("C001")
    (proposal,) = chat.say(*REFUND).approvals
    asking = "Has my refund been approved?", "English: approved? => progress"
    assert "not yet approved" in chat.say(*asking).answer
    Approvals(chat.context.records, chat.saver).reject(proposal["id"], "ana", "The bank reversed it.")
    assert "declined. The reason: The bank reversed it." in chat.say(*asking).answer


@pytest.mark.parametrize(
    ("title", "start", "offers"),
    [
        ("none", f"{IN_DOUBT}\n\nError E-417", True),
        ("Error E-204", f"{IN_DOUBT}\n\nError E-417", True),
        ("Error E-417", "TV error", False),
    ],
)
def test_a_page_is_the_answer_only_if_the_model_and_the_search_agree(title, start, offers):
    answer = Chat("C009").say("What does TV error E-417 mean?", "English: error E-417 => guide", title).answer
    assert (answer.startswith(start), "get a person" in answer) == (True, offers)


def test_a_page_that_the_model_turns_down_is_not_quoted_unless_it_is_close():
    answer = Chat("C009").say("Can I rent a van from you?", "English: van rental => guide", "none").answer
    assert answer.startswith(NOT_COVERED)


def test_no_signal_at_home_is_about_the_mobile():
    run = Chat("C001").say(
        "My phone has no signal at home", "English: no signal => line mobile", "No signal or"
    )
    assert "airplane mode" in run.answer


def test_a_proposal_is_named_even_if_the_model_then_fails():
    chat = Chat("C006", ConnectionError("down"))
    reads = ["English: wants Home 500 => change_plan", "English: the bill => bill", "change to Home 500"]
    run = chat.say("Move me to Home 500, and how much is my bill?", *reads)
    assert chat.effects == ["plan_change Home 500"]
    assert "Home 500" in run.answer and "send that part again" in run.answer


def test_another_persons_bill_is_refused():
    run = Chat("C003").say("How much is my neighbour's bill?", "English: his bill => other_person")
    assert (run.status, run.tool_calls) == ("refused", [])


@pytest.mark.parametrize(("translation", "english"), [("Son $150.", False), ("Son $15.", True)])
def test_a_translation_that_loses_an_amount_comes_with_the_english(translation, english):
    run = Chat("C001", "It is $150.").say("¿Cuánto debo?", "Spanish: the bill => bill March", translation)
    assert (run.answer.startswith(translation), "It is $150." in run.answer) == (True, english)


@pytest.mark.parametrize("money", ["150 Euro", "150 €", "€150", "R$ 150", "150 reais", "150 pesos"])
def test_a_translation_cannot_change_the_currency(money):
    run = Chat("C001", "It is $150.").say("Wie viel?", "German: the bill => bill March", f"Es sind {money}.")
    assert run.answer == "Es sind $150."


@pytest.mark.parametrize(("translation", "english"), [("Gesperrt. Entsperren?", False), ("Gesperrt.", True)])
def test_a_translation_that_loses_the_question_comes_with_the_english(translation, english):
    run = Chat("C005").say("Warum gesperrt?", "German: why it is locked => account", translation)
    assert run.answer.endswith("Do you want me to unlock it?") == english


def test_a_no_after_an_answer_is_understood():
    chat = Chat("C012", "It is $85.")
    chat.say("How much is Home Gig?", "English: the price of Home Gig => plans internet")
    assert "changed nothing" in chat.say("too steep, forget it", "English: declines => no").answer


def test_the_wording_of_a_follow_up_is_told_what_it_refers_to():
    chat = Chat("C012", "It is $85.")
    chat.say("What is faster than mine?", "English: a faster plan => plans internet")
    chat.say("how much is that one", "English: the price of Home Gig => plans internet")
    assert "that one (the price of Home Gig)" in chat.model.requests[-1][-1].text


@pytest.mark.parametrize(("customer", "said"), [("C017", ["you owe $100 in all"]), ("C001", [])])
def test_the_latest_bill_says_what_else_is_owed(customer, said):
    answer = Chat(customer).say("What do I owe?", "English: what is owed => bill March").answer
    assert re.findall(r"you owe \S+ in all", answer) == said


def test_a_question_about_a_past_refund_gets_its_amount():
    chat = Chat("C012")
    run = chat.say(
        "How much was my refund?", "English: asks for the amount that was refunded => refund", "none"
    )
    assert "We refunded $60" in run.answer and "on 24 February" in run.answer and chat.effects == []


@pytest.mark.parametrize(("plan", "searched"), [("Mobile Lite", True), ("Mobile Max", False)])
def test_another_plans_allowance_is_looked_up(plan, searched):
    chat = Chat("C008", router=Router(load_examples()))  # with gists, the plans' prices would answer it
    run = chat.say("How much data have I got?", f"English: the data on {plan} => usage")
    assert ("search_guides" in [call["name"] for call in run.tool_calls]) == searched


@pytest.mark.parametrize(("gist", "offered"), [("wants TV Premium", False), ("wants the 20 gig one", True)])
def test_a_named_plan_narrows_the_choice_to_its_service(gist, offered):
    chat = Chat("C006")
    chat.say("Move me up", f"English: {gist} => change_plan", "change to TV Premium")
    assert ("Home 500" in chat.last_prompt, chat.effects) == (offered, ["plan_change TV Premium"])


@pytest.mark.parametrize(
    ("amount", "effects"), [("$12", ["refund CH-1041 $12"]), ("$24", []), ("$12 or $24", [])]
)
def test_an_amount_stands_for_a_count(amount, effects):
    chat, choice = Chat("C004"), "refund only 1 of the roaming day passes, $12"
    chat.say(f"Give me back {amount} for the extra day", "English: the extra day refunded => refund", choice)
    assert chat.effects == effects


@pytest.mark.parametrize(
    ("gist", "choice", "effects"),
    [
        ("wants Home 500", "change to Home 500", ["plan_change Home 500"]),
        ("wants Home 500", "none", []),
        ("asks about Home 500", "change to Home 500", []),
    ],
)
def test_an_order_that_is_labelled_a_question_still_gets_a_choice(gist, choice, effects):
    chat = Chat("C020")
    chat.say("Switch my plan to Home 500", f"English: {gist} => plans internet", choice)
    assert chat.effects == effects


def test_two_actions_on_one_line_are_each_chosen():
    chat, reading = Chat("C005"), "English: wants both => unlock reset_link"
    chat.say("Unlock and a reset link please", reading, "unlock the account", "send a link to reset")
    assert sorted(chat.effects) == ["reset_link", "unlock"]


def test_a_weak_guess_against_a_refusal_searches_and_reads_no_record():
    message = "do u guys do summer internships? my son is studying engineering and looking for one"
    run = Chat("C016").say(message, "English: asks about internships => off_topic")
    assert [call["name"] for call in run.tool_calls] == ["search_guides"]


@pytest.mark.parametrize(("choice", "done"), [("none", []), ("renew", ["renewed"])])
def test_any_apps_action_waits_for_the_reading(choice, done):
    log = []

    @tool
    def renew() -> str:
        """Extend the loan."""
        log.append("renewed")
        return "Renewed."

    desk = Desk("loans", "Loans.", "p", [renew], {"renew": lambda work: work.act("renew")})
    router = Router(
        {"loans.renew": ["renew my book", "extend my loan"], "refusal.other": ["a joke", "the news"]}
    )
    chat = Chat("C001", desks=[desk, connecttel_desks()[-1]], router=router)
    chat.say("renew my book", "English: renew => loans", choice.replace("renew", "renew (Extend the loan)"))
    assert log == done


def test_a_reading_is_not_streamed_to_the_customer():
    chat = Chat("C001", "It is $150.")
    chat.reads = ["English: the bill => bill"]
    question, thread = {"messages": ["My bill?"]}, {"configurable": {"thread_id": "t"}}
    pieces = chat.graph.stream(question, thread, context=chat.context, stream_mode="messages", subgraphs=True)
    streamed = "".join(piece.text for _, (piece, _) in pieces)
    assert "$150" in streamed and "=>" not in streamed


def hosted_team(monkeypatch, url, design):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    return build_design(design, get_chat_model(model="openai:any", max_retries=0), InMemorySaver())


@pytest.mark.parametrize("design", ["team", "supervisor"])
@pytest.mark.parametrize(("customer", "message", "label"), ACTIONS)
def test_with_the_model_down_nothing_is_done(customer, message, label, design, monkeypatch):
    context = Context(customer)
    with refusing() as url:
        run = Service(hosted_team(monkeypatch, url, design), context.records).ask(message, customer, "t")
    assert (run.status, effects_on(context)) == ("failed", [])
    assert run.answer.startswith("Sorry, I cannot answer just now.")


@pytest.mark.parametrize("nonsense", ["", "the the the", "x => unlock", "yes", "{}"])
@pytest.mark.parametrize(("customer", "message", "label"), ACTIONS)
def test_with_the_model_answering_nonsense_nothing_is_done(customer, message, label, nonsense, monkeypatch):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": nonsense}}
    context = Context(customer)
    with serve(lambda request: (200, {"choices": [choice]})) as stub:
        run = Service(hosted_team(monkeypatch, stub.url, "team"), context.records).ask(message, customer, "t")
    assert effects_on(context) == []
    assert "I have done nothing" in run.answer


@pytest.mark.parametrize(
    ("message", "effects"),
    [
        ("I was away 3 days, so refund the other one", ["refund CH-1041 $12"]),
        ("One is right. Refund the rest", []),
    ],
)
def test_a_count_in_the_order_itself_will_do(message, effects):
    chat = Chat("C004")
    chat.say(
        message, "English: wants unused days refunded => refund", "refund only 1 of the roaming day passes"
    )
    assert chat.effects == effects


def test_a_customer_who_names_the_wrong_plan_hears_which_is_theirs():
    run = Chat("C002").say("How much data is left on my Mobile Plus?", "English: asks what is left => usage")
    assert "You are on Mobile Lite" in run.answer


@pytest.mark.parametrize(("month", "told"), [("February", True), ("January", False)])
def test_a_bill_that_was_paid_late_names_the_fee_on_the_next(month, told):
    run = Chat("C006").say(f"What about my {month} bill?", f"English: the bill => bill {month}")
    assert ("late fee of $10 on your March bill" in run.answer) == told


@pytest.mark.parametrize(
    ("choice", "effects"),
    [("refund the roaming charge, $48 (CH-1041)", ["refund CH-1041 $48"]), ("refund the charge, $48", [])],
)
def test_an_option_may_lack_one_word(choice, effects):
    chat = Chat("C004")
    chat.say("Refund the roaming", "English: wants the roaming charge refunded => refund", choice)
    assert chat.effects == effects


@pytest.mark.parametrize(
    ("gist", "question"), [("part of the Home 500 charge", "How much"), ("a part", "Which")]
)
def test_a_part_of_a_named_charge_lacks_only_its_amount(gist, question):
    run = Chat("C001").say("Refund some", f"English: wants {gist} refunded => refund", "which")
    assert question in run.answer
