"""Decisions, their outcomes, and conversations that a person holds."""

import html
import json
import re
from dataclasses import replace

from running_server import MAYA, PERSON, REFUND, Site, connecttel, instagram
from switchboard.cli.main import main

THREAD = f"instagram/{MAYA}"


def propose(site):
    site.hook(instagram(REFUND))
    site.work()
    return site.client.get("/v1/approvals", headers=site.reviewer).json()[0]


def forms(site):
    """The hidden fields of each form on the page, after that of Sign out."""
    page = site.client.get("/review", headers=site.reviewer).text
    hidden = [
        re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', form) for form in page.split("<form")[2:]
    ]
    return [{name: html.unescape(value) for name, value in fields} for fields in hidden]


def press(site, form, button, **typed):
    return site.client.post("/review", data=form | {"do": button} | typed, headers=site.reviewer)


def test_a_decision_is_under_the_keys_name_and_is_told_once(team, stub):
    waiting = propose(team)
    assert (
        waiting["conversation"][0]["text"] == REFUND and waiting["evidence"][0].count("Mobile Plus, $45") == 2
    )
    assert team.decide(waiting["id"], reviewer="someone else").status_code == 422
    applied = [team.decide(waiting["id"]).json()["applied"] for _ in range(2)]
    team.hook(instagram(REFUND))
    team.work()
    assert applied == [True, False] and [entry.reviewer for entry in team.records.ledger()] == ["ana"]
    assert team.records.refunds()["CH-1011"] == 4500
    assert len(stub.texts()) == 2 and "was approved. Refunded $45" in stub.texts()[1]
    team.hook(instagram("Thanks", "m2"))
    team.work()
    assert (
        team.said(thread=THREAD)[1:4] == [*stub.texts()[:2], "Thanks"] and len(team.said(thread=THREAD)) == 5
    )


def test_a_plan_change_is_shown_with_the_present_plans(site):
    site.say('!change_plan {"plan": "Mobile Max"}')
    (waiting,) = site.client.get("/v1/approvals", headers=site.reviewer).json()
    assert "Has Mobile Plus, at $45 a month." in waiting["evidence"]


def test_a_decision_by_the_command_is_told_too(team, stub):
    assert main(["approvals", "reject", propose(team)["id"], "--reason", "It was paid back in cash"]) == 0
    team.work()
    team.work()
    assert len(stub.texts()) == 2 and "declined. The reason: It was paid back in cash." in stub.texts()[1]
    assert team.said(thread=THREAD)[-1] == stub.texts()[1]


def test_a_bad_decision_pays_nothing_and_an_edit_is_told_on_the_thread(team, stub):
    proposal = team.say(REFUND).json()["approvals"][0]["id"]
    for amount in (46, 0, -1, True, "20", 1e308, 10**400):
        assert team.decide(proposal, "edit", args={"amount": amount}).status_code == 422, amount
    assert "needs a reason" in team.decide(proposal, "reject").text
    assert team.decide("P-none").status_code == 404 and not team.records.ledger()
    team.decide(proposal, "edit", args={"amount": 20})
    team.work()
    assert "approved with a change. Refunded $20" in team.said()[-1] and not stub.requests


def test_a_rule_approves_under_its_own_name_and_is_told_in_the_reply(stub):
    rules = {"broken": lambda p: p.args["none"], "one month": lambda p: p.args["amount"] == 45}
    site = Site(replace(connecttel, auto_approve=rules), "team")
    site.hook(instagram(REFUND))
    site.work()
    site.work()
    assert [entry.reviewer for entry in site.records.ledger()] == ["rule: one month"]
    (told,) = stub.texts()
    assert told.startswith("Your request to refund $45") and "must approve" not in told
    assert told.index("Refunded $45") < told.index("The money then arrives")
    other = site.say("Please refund the late fee", "C006").json()
    assert other["status"] == "waiting_for_approval" and len(site.records.ledger()) == 1


def test_a_ticket_silences_the_team_until_it_is_handed_back(team, stub):
    team.hook(instagram(PERSON, "m1"))
    team.hook(instagram(REFUND, "m2"))
    team.work()
    (held,) = team.client.get("/v1/handovers", headers=team.reviewer).json()
    assert len(stub.texts()) == 1 and not team.records.proposals()
    assert held["conversation"][-1]["text"] == REFUND
    assert team.say("How much is my bill?").json()["status"] == "answered"  # another thread

    path, once = f"/v1/handovers/{held['ticket']}", team.reviewer | {"Idempotency-Key": "1"}
    statuses = [team.client.post(path, json={"text": text}, headers=once).status_code for text in "aa "]
    assert statuses == [200, 200, 422]
    team.client.post(path, json={"hand_back": True}, headers=team.reviewer)
    assert team.client.post(path, json={"text": "Late"}, headers=team.reviewer).status_code == 404
    team.hook(instagram("How much is my bill?", "m3"))
    team.work()
    assert stub.texts()[1] == "a" and len(stub.texts()) == 3 and not team.records.proposals()
    assert team.said(thread=THREAD)[2:5] == [REFUND, "a", "How much is my bill?"]


def test_the_commands_reply_and_hand_back(team, capsys):
    team.say(PERSON)
    silent = team.say("Hello?").json()
    assert (silent["status"], silent["answer"]) == ("with_person", "")
    main(["handovers", "list", "--json"])
    ticket = json.loads(capsys.readouterr().out)[0]["ticket"]
    assert main(["handovers", "reply", ticket, "Ana here."]) == main(["handovers", "back", ticket]) == 0
    assert main(["handovers", "back", ticket]) == 1
    assert team.said()[-2:] == ["Hello?", "Ana here."] and team.say("Hello").json()["answer"]


def test_a_reply_on_the_page_goes_once_to_the_thread_it_was_typed_under(team, stub):
    team.hook(instagram(PERSON))
    team.work()
    team.say(PERSON)
    first, second = forms(team)
    assert first["id"] == second["id"]
    for _ in range(2):
        assert press(team, first, "reply", text="Ana here.").status_code == 200
    team.work()
    assert stub.texts()[1:] == ["Ana here."] and "Ana here." not in team.said()


def test_the_page_takes_only_its_own_forms_and_keeps_what_was_typed(team):
    propose(team)
    (form,) = forms(team)
    assert press(team, form, "approve", token="forged").status_code == 403
    for amount in ("", "NaN", "9" * 400, "46"):
        refused = press(team, form, "approve", text="Goodwill", **{"arg.amount": amount})
        assert refused.status_code == 422 and "Goodwill" in refused.text
    assert 'value="46"' in refused.text and not team.records.ledger()
