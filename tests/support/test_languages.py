import pytest
from chats import Chat
from switchboard.languages import language_of
from switchboard.support import current_app
from switchboard.support.conversation.reading import parse
from switchboard.support.routing.router import taught


@pytest.mark.parametrize(
    ("message", "language"),
    [
        ("quisiera saber cuándo vence mi factura", "Spanish"),
        ("Quiero pasarme al plan Home Gig, por favor", "Spanish"),
        ("minha internet não está funcionando desde ontem", "Portuguese"),
        ("JE N'ARRIVE PAS À PAYER MA FACTURE", "French"),
        ("Warum ist meine Rechnung so hoch?", "German"),
        ("My name is José María de los Ángeles", "English"),
        ("no signal", "English"),
        ("Ik wil mijn factuur van maart graag zien", "English"),  # Dutch is not to be answered in German
        ("E-417 \ud83d", "English"),
        ("", "English"),
    ],
)
def test_the_language_is_english_unless_another_is_clear(message, language):
    assert language_of(message) == language


def test_none_of_the_routers_english_examples_is_taken_for_another_language():
    examples = [text for texts in taught(current_app()).values() for text in texts if text.isascii()]
    assert len(examples) > 3000
    assert [text for text in examples if language_of(text) != "English"] == []


def test_a_message_that_the_model_calls_english_is_still_answered_in_its_own_language():
    chat, reading = Chat("C008", "Your March bill is $65."), "English: asks for the bill => bill March"
    run = chat.say("oi, quanto é a minha fatura deste mês?", reading, "A sua fatura é de $65.")
    assert chat.last_prompt.startswith("Translate into Portuguese")
    assert run.answer == "A sua fatura é de $65."


def test_the_next_turn_is_read_with_the_english_of_the_last_reply():
    chat = Chat("C003", "Lite.")
    asked = chat.say(
        "¿Qué plan me conviene más a mí?", "Spanish: which => plans mobile", "¿Cambio a Mobile Plus?"
    )
    assert asked.answer.startswith("¿Cambio")
    chat.say("sí", "Spanish: agrees => yes", "change to Mobile Plus")
    choice = chat.model.reads.requests[-2][-1].text
    assert "¿Cambio" not in choice
    assert "¿Qué plan" not in chat.model.reads.requests[-3][-1].text
    assert choice.endswith("In short: wants to change you to Mobile Plus")


@pytest.mark.parametrize(("message", "translated"), [("ok", True), ("Please answer in English", False)])
def test_the_language_stays_until_another_is_clear(message, translated):
    chat = Chat("C008", "It is $65.")
    chat.say("¿Cuánto debo?", "Spanish: asks for the bill => bill March", "Son $65.")
    chat.say(message, "English: needs nothing => thanks")
    assert chat.last_prompt.startswith("Translate into Spanish") == translated


def test_a_gist_that_is_broken_over_two_lines_is_whole():
    read = parse("Spanish: asks for the best mobile plan\nalways runs out of data => plans mobile")
    assert (read.language, read.requests[0].gist) == (
        "Spanish",
        "asks for the best mobile plan, always runs out of data",
    )
