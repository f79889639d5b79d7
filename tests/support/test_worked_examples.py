"""What the supervisor's model is shown. The engine is replaced by a stand-in."""

import pytest
from switchboard.apps.connecttel.prompts import load_prompt
from switchboard.models import get_chat_model, scripted
from switchboard.models.local import live
from switchboard.models.replay.recordings import Reply
from switchboard.support import Context, build_design
from switchboard.support.designs.supervisor import NEXT
from switchboard.support.designs.worked_examples import instructions
from switchboard.tracing import trace

DESK_OF = {"to_sales": "sales", "to_repairs": "repairs"}
PROMPT = """Route it.

Customer: it broke, and I want another
About: a fault; buying => repairs, sales

Customer: where is my parcel
About: a delivery => shipping

Customer: it broke

<notes>repairs answered: Send it back.</notes>
About: all is answered => Done

A rule that was added later."""


def test_the_local_model_gets_the_examples_of_its_own_desks_as_turns():
    shown = [
        (message.text, [call["name"] for call in getattr(message, "tool_calls", [])])
        for message in instructions(PROMPT, get_chat_model(), DESK_OF)
    ]
    assert shown == [
        ("Route it.\n\nA rule that was added later.", []),
        ("it broke, and I want another", []),
        ("About: a fault; buying\n", ["to_repairs", "to_sales"]),
        ("it broke\n\n<notes>repairs answered: Send it back.</notes>", []),
        ("About: all is answered\nDone", []),
    ]


def test_any_other_model_gets_those_without_notes_as_text():
    (system,) = instructions(PROMPT, scripted("Done"), DESK_OF)
    assert system.text.endswith("About: a delivery => shipping\n\nA rule that was added later.")


def test_the_shipped_examples_ask_what_the_code_asks():
    prompt = load_prompt("supervisor")
    assert prompt.count(f"</notes>\n{NEXT}\n") == prompt.count("<notes>") > 0


@pytest.mark.parametrize("design", ["supervisor", "tools"])
def test_the_examples_call_only_tools_that_are_on_offer_and_stay_out_of_the_reply(design, monkeypatch):
    requests = []

    def generate(spec, request, timeout):
        requests.append(request)
        (refusal,) = [tool["function"] for tool in request["tools"] if "refusal" in tool["function"]["name"]]
        yield Reply("About: sport\n", [{"name": refusal["name"], "arguments": "{}"}], "tool_calls", 1, 1, 0.1)

    monkeypatch.setattr(live, "generate", generate)
    monkeypatch.setenv("SWITCHBOARD_RECORDINGS", "off")
    run = trace(build_design(design), "Who won?", context=Context("C001"))
    calls = [call for message in requests[0]["messages"] for call in message.get("tool_calls", [])]
    offered = {tool["function"]["name"] for tool in requests[0]["tools"]}
    assert {call["function"]["name"] for call in calls} == offered
    assert (run.workers, "About" in run.answer) == (["refusal"], False)
