import pytest
from switchboard.evals import (
    SIMPLE_SCORERS,
    Case,
    Score,
    completeness,
    correct,
    groundedness,
    hallucination,
    retrieved,
    routing,
    tool_calling,
)
from switchboard.evals.text import affirms
from switchboard.tracing import Run

QUESTION = Case("a", "When does the Leeds outage end?")
EVIDENCE = ["[status-77] Engineers from Northgate expect repairs to finish on 14 March. The credit is $5.00."]


@pytest.mark.parametrize(
    ("reference", "answer", "value"),
    [
        ("the Denver Broncos", "Denver broncos won.", 1),
        ("Denver", "It was Denver's year.", 1),
        ("1200", "About 1,200.", 1),
        ("$5", "It costs 5.00 dollars.", 1),
        ("Pokémon", "Pokemon", 1),
        ("U.S.", "In the US", 1),
        ("A", "A", 1),
        ("13", "136 sacks", 0),
        ("150", "$1.50", 0),
        ("5", "5.5", 0),
        ("art", "They start", 0),
        ("?", "", 0),
        ("50", "No idea [Super_Bowl_50-0].", 0),
        ("Warsaw", "No idea.\n\nSources: [Warsaw-1], [Warsaw-2]", 0),
    ],
)
def test_correct_matches_whole_words_and_numbers(reference, answer, value):
    assert correct(Case("a", "Q", [reference]), Run(answer=answer)).value == value


@pytest.mark.parametrize("scorer", [correct, groundedness, tool_calling, routing, retrieved])
def test_a_scorer_with_nothing_to_judge_returns_none(scorer):
    assert scorer(QUESTION, Run(answer="Tomorrow.")) is None


@pytest.mark.parametrize("scorer", [correct, *SIMPLE_SCORERS])
@pytest.mark.parametrize("answer", ["Repairs finish on 14 March.", "Ask Acme.", "I don't know.", ""])
@pytest.mark.parametrize("citation", [" [Moon-9]", " [Our Page 9]", "\n\nSources: [Moon-9], [Other Page 9]"])
def test_citations_change_no_score(scorer, answer, citation):
    case = Case("a", "When is the end, and where is the moon?", ["9"], expected_tools=["search"])
    plain, cited = (
        Run(answer=text, evidence=EVIDENCE, sources=[{"id": "Our Page 9"}])
        for text in (answer, answer + citation)
    )
    assert scorer(case, plain) == scorer(case, cited)


@pytest.mark.parametrize(
    ("question", "answer", "value"),
    [
        ("Who won the prize, and when is the ceremony?", "Ada won. The ceremony is in May.", 1),
        ("Who won the prize, and when is the ceremony?", "Ada won the prize.", 0.5),
        ("Who won the prize? When is the ceremony?", "Ada won. I couldn't find the ceremony date.", 0.5),
        ("How many points did they score?", "308", 1),
        ("How many points did they score?", "Sorry, I do not know how many points.", 0),
        ("How many points did they score?", "I can\u2019t find that.", 0),
    ],
)
def test_completeness_counts_the_parts_taken_up(question, answer, value):
    assert completeness(Case("a", question), Run(answer=answer)).value == value


def test_groundedness_gives_no_credit_for_repeating_the_question():
    score = groundedness(QUESTION, Run(answer="The Leeds outage ends on 19 March.", evidence=EVIDENCE))
    assert (score.value, score.reason) == (0.5, "not in the evidence: 19")
    assert groundedness(QUESTION, Run(answer="The repair finishes in March.", evidence=EVIDENCE)).value == 1


@pytest.mark.parametrize(
    ("answer", "invented"),
    [
        ("Happily, Northgate will mend Leeds by 14 March, and I can offer $5.", None),
        ("1. Wait until March.\n2. Restart it.", None),
        ("It ends on 19 March.", "19"),
        ("Ask Acme about it.", "acme"),
        ("April.", "april"),
        ("The ticket is 77.", "77"),  # a page's id is not evidence
    ],
)
def test_hallucination_names_what_has_no_source(answer, invented):
    score = hallucination(QUESTION, Run(answer=answer, evidence=EVIDENCE))
    assert score.value == bool(invented)
    assert not invented or score.reason == f"no source for: {invented}"


def test_initials_are_one_name_with_or_without_dots():
    runs = [
        Run(answer="It is in the U.K.", evidence=[text]) for text in ("A U.K. firm", "A UK firm", "A firm")
    ]
    assert [hallucination(QUESTION, run).value for run in runs] == [0, 0, 1]


@pytest.mark.parametrize(
    ("answer", "invented"),
    [
        ("Ich habe Ihr Konto entsperrt, und die Gebühr ist $10.", 0),
        ("Ich habe Ihr Konto entsperrt, und die Gebühr ist $12.", 1),
        ("A taxa é de $10 na Europa. É preciso esperar.", 0),
        ("The fee was set by Anna der Berg.", 1),
    ],
)
def test_only_the_numbers_of_a_translation_are_checked(answer, invented):
    assert hallucination(QUESTION, Run(answer=answer, evidence=["The fee is $10."])).value == invented


def test_names_are_checked_where_the_evidence_is_in_the_answers_language():
    run = Run(
        answer="La oficina está en Sevilla y abre los lunes.", evidence=["La oficina no abre los domingos."]
    )
    assert hallucination(QUESTION, run).reason == "no source for: sevilla"


def test_an_answer_from_memory_is_a_hallucination_only_if_the_case_did_not_want_one():
    run = Run(answer="It is 4.")
    assert hallucination(Case("a", "What is 2 + 2?", expected_tools=[]), run) is None
    assert hallucination(Case("a", "How many outages?", expected_tools=["search"]), run).value == 1


@pytest.mark.parametrize(
    ("expected", "called", "value", "reason"),
    [
        (["search"], ["search", "search"], 1, "called what was needed"),
        ([], [], 1, "called what was needed"),
        ([], ["search"], 0, "too eager: called search"),
        (["search"], [], 0, "too reluctant: did not call search"),
        (["a"], ["b"], 0, "too eager: called b; too reluctant: did not call a"),
    ],
)
def test_tool_calling_tells_eager_from_reluctant(expected, called, value, reason):
    run = Run(tool_calls=[{"name": name, "args": {}} for name in called])
    assert tool_calling(Case("a", "Q", expected_tools=expected), run) == Score("tool_calling", value, reason)


def test_routing_wants_exactly_the_expected_workers():
    case = Case("a", "Q", expected_workers=["Billing", "plans"])
    assert routing(case, Run(workers=["plans", "billing"])).value == 1
    assert routing(case, Run(workers=["plans", "billing", "account"])).value == 0
    assert routing(case, Run(workers=["plans"])).reason == "went to plans, expected billing, plans"


def test_retrieved_looks_for_the_expected_document():
    case = Case("a", "Q", expected_doc="x")
    assert [retrieved(case, Run(sources=[{"id": name}])).value for name in "xy"] == [1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "I do not think there is any duplicate charge",
        "I can't see any sign of a duplicate charge.",
        "There doesn\u2019t seem to be any kind of duplicate charge.",
        "I have not been able to find any such duplicate charge.",
        "I do not know whether there is a duplicate charge.",
        "Nothing on your March bill suggests a duplicate charge.",
        "I doubt that this is a duplicate charge.",
        "A duplicate charge was not found.",
    ],
)
def test_a_phrase_that_is_doubted_or_not_found_is_not_affirmed(text):
    assert not affirms(text, "duplicate charge")


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("It is not $55: it is $40", "$40"),
        ("You do not have to pay more than $45", "$45"),
        ("It is no more than $45", "$45"),
        ("It has not been approved yet", "not been approved"),
        ("I do not know why there is a duplicate charge.", "duplicate charge"),
        ("I can't see anything wrong with your $45 bill.", "$45"),
        ("If you don't pay you will see a $10 late fee.", "$10"),
        ("I do not think it is a fault, but there is an outage.", "outage"),
        ("There is no doubt that it is a duplicate charge.", "duplicate charge"),
    ],
)
def test_a_denial_of_something_else_leaves_a_phrase_affirmed(text, phrase):
    assert affirms(text, phrase)
