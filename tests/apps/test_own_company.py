import pytest
from companies import Talk, company
from langgraph.checkpoint.memory import InMemorySaver
from loopback import serve
from openai_stub import OpenAI
from switchboard.apps.shop.app import app as shop
from switchboard.errors import SwitchboardError
from switchboard.models import calls, scripted
from switchboard.support import DESIGNS, ROUTED, Action, App, Context, Desk, Records, Service, build_design
from switchboard.support.approvals.actions import new_proposal
from switchboard.support.approvals.unfinished import UNKNOWN
from switchboard.tracing import trace


def find_order(number: str) -> str:
    """Find an order by its number."""
    return f"Order {number} has shipped."


def find_book(title: str) -> str:
    """Whether a book is in stock."""
    return "It is in stock."


DESKS = [
    Desk("orders", "Where an order or a parcel is.", "You find orders.", [find_order]),
    Desk("books", "Which books are in stock.", "You find books.", [find_book]),
]
FERN = App("Fern Books", DESKS)
MESSAGES = ["Where is my order?", "I want to speak to a human", "Who won the cup?", "hello"]


@pytest.mark.parametrize("design", [*DESIGNS, ROUTED])
@pytest.mark.parametrize("whose", ["own desks", "shop"])
def test_another_company_never_hears_of_connecttel(design, whose, monkeypatch):
    app, options = (shop, {"app": shop}) if whose == "shop" else (FERN, {"desks": DESKS})
    with serve(OpenAI()) as stub:
        monkeypatch.setenv("SWITCHBOARD_MODEL", "openai:stub")
        monkeypatch.setenv("OPENAI_BASE_URL", stub.url)
        monkeypatch.setenv("OPENAI_API_KEY", "not-a-key")
        records = Records.fresh(app)
        service = Service(build_design(design, checkpointer=InMemorySaver(), **options), records)
        runs = [service.ask(message, app.customer, str(n)) for n, message in enumerate(MESSAGES)]
    # The stub refuses some requests with no text at all.
    assert {run.error for run in runs} - {"The graph ended without an answer."} == {None}
    assert stub.requests
    tables = records.database.tables()
    stored = [
        list(row) for table in ["sqlite_master", *tables] for row in records.query(f"SELECT * FROM {table}")
    ]
    for seen in ([request.body for request in stub.requests], [run.answer for run in runs], stored):
        assert "connecttel" not in str(seen).lower()
    assert not {"bills", "plans", "subscriptions", "outages", "chargebacks"} & set(tables)


def test_own_desks_promise_no_ticket_and_name_no_desk_that_is_not_there():
    def unknown(work):
        work.findings.append({"reply": "I do not know.", "unknown": True})

    desks = [
        Desk("help", "How to do things.", "", routines={"": unknown}),
        Desk("refusal", "Other things.", ""),
    ]
    team, context = build_design("team", scripted("No."), desks=desks), Context("ada", Records.fresh(FERN))
    assert trace(team, "How to do things", context=context).answer == "I do not know."
    assert [desk.about for desk in desks] == ["how to do things", "something else"]


def test_one_desk_of_ones_own_makes_a_team():
    team = build_design("team", scripted("It has shipped."), desks=DESKS[:1])
    assert trace(team, "Where is my order?", context=Context("ada", Records.fresh(FERN))).workers == [
        "orders"
    ]


@pytest.mark.parametrize(
    "reads", [(), ["where the order is => orders", "a book => books"]], ids=["router", "model"]
)
def test_the_desk_that_asked_a_question_hears_the_answer(reads):
    model = scripted(
        "Which order number?", calls("find_order", number="B-77"), "It has shipped.", reads=reads
    )
    service = Service(build_design("team", model, InMemorySaver(), app=FERN), Records.fresh(FERN))
    assert service.ask("Where is my order?", "ada", "t").answer == "Which order number?"
    run = service.ask("the book one, B-77", "ada", "t")
    assert (run.workers, run.evidence) == (["orders"], ["Order B-77 has shipped."])
    assert "Which order number?" in [message.text for message in model.requests[1]]


def test_ids_that_differ_in_case_are_two_people():
    records = Records.fresh(FERN)
    assert [Context(name, records).customer for name in ("cus_aB12", "cus_Ab12")] == ["cus_aB12", "cus_Ab12"]
    records.add_priority_ticket("cus_aB12", "Help.")
    assert records.tickets("cus_Ab12") == []


def test_customers_whose_ids_end_alike_get_a_ticket_each():
    service = Service(build_design("team", scripted("Done."), InMemorySaver(), app=FERN), Records.fresh(FERN))
    for customer in ("A1", "B1"):
        assert "ticket" in service.ask("I want to speak to a human", customer, "t").answer
    (first,), (second,) = service.records.tickets("A1"), service.records.tickets("B1")
    assert first.id != second.id


def test_an_own_action_that_pays_and_then_times_out_is_paid_once():
    paid = []

    def pay(records, customer, args, idempotency_key):
        paid.append(idempotency_key)
        raise TimeoutError

    talk = Talk(company(find_order, actions={"pay": Action((), lambda records, customer, args: args, pay)}))
    proposal = talk.records.add_proposal(new_proposal("pay", "order 1", "ada", {}, "pay $5")).id
    assert talk.approvals.approve(proposal, "me").entry.result == UNKNOWN
    assert not talk.approvals.reject(proposal, "you", "It failed.").applied
    assert paid == [f"fern_books-{proposal}"]


def records_from(folder, schema, **tables):
    (folder / "schema.sql").write_text(schema)
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text)
    return Records.fresh(company(records=folder))


def test_a_schema_as_people_write_it_is_made_and_filled(tmp_path):
    schema = """/* The shop's tables;
                   one row an order. */
        CREATE TABLE "order" (id TEXT, "group" TEXT DEFAULT 'a;--b', seen INTEGER); -- Ann's
        CREATE TRIGGER noted AFTER INSERT ON "order" BEGIN UPDATE "order" SET seen = 1; END"""
    records = records_from(tmp_path, schema, order="ID,Group\n1,gifts\n2,\n")
    assert list(map(tuple, records.query('SELECT * FROM "order"'))) == [("1", "gifts", 1), ("2", "a;--b", 1)]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ("CREATE TABLE tickets (id TEXT);", "has a table called tickets: rename yours"),
        ("DROP TABLE orders;", "begin with a CREATE TABLE"),
        ("CREATE TABLE orders (id TEXT DEFAULT 'open);", "Cannot make the table orders"),
        ("CREATE TABLE orders (id TEXT PRIMARY KEY);", r"orders\.csv, line 3, does not fit"),
    ],
)
def test_a_mistake_in_the_records_is_named(tmp_path, schema, message):
    with pytest.raises(SwitchboardError, match=message):
        records_from(tmp_path, schema, orders="id\n1\n1\n")
