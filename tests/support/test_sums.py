import pytest
from chats import Chat
from switchboard.search.documents.corpus import Page
from switchboard.support.agents.sums import with_total


@pytest.mark.parametrize(
    ("text", "question", "added"),
    [
        ("A van is $40 a day.", "and for 3 days?", "3 days come to $120."),
        ("A van is $19.99 per day.", "Ten days (asks about 10 days)", "10 days come to $199.90."),
        ("It is $5 for each day, so $5 a day.", "a 14-day hire", "14 days come to $70."),
        ("A van is $40 a day.", "one day", ""),
        ("A van is $40 a day.", "3 days or 4 days?", ""),
        ("A van is $40 a day.", "1.5 days, or 3-4 days", ""),
        ("A van is $40 a day.", "I took it 3 days ago", ""),
        ("A van is $40 a day, and a car $30 a day.", "3 days", ""),
        ("A van is $1,400 a day.", "3 days", ""),
        ("A van is $400 a month.", "3 days", ""),
    ],
)
def test_a_sum_needs_one_rate_and_one_count(text, question, added):
    assert with_total(Page("van", "Vans", text), question).text == text + (
        added and f" At that rate, {added}"
    )


def test_the_sum_is_in_the_answer_and_in_its_evidence():
    reading = "English: asks the cost of 6 days of roaming => guide"
    run = Chat("C004").say("What would 6 days of roaming cost?", reading)
    assert "6 days come to $72" in run.answer
    assert "$72" in "".join(run.evidence)
