"""The real engine, on requests that nobody has recorded."""

import json
import uuid

import pytest
from switchboard.course.cli import main
from switchboard.ui.prompt_box import PromptBox

pytestmark = pytest.mark.extras


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setenv("SWITCHBOARD_TIMEOUT", "900")
    monkeypatch.setenv("SWITCHBOARD_IDLE", "30")


def test_an_edited_prompt_is_answered_live_and_then_replayed(monkeypatch):
    monkeypatch.setenv("SWITCHBOARD_RECORDINGS", "use")
    box = PromptBox(f"You are desk {uuid.uuid4().hex[:6]}. Answer in one word.", "What colour is grass?")
    for source in ("live", "recorded"):
        box.submit().join()
        assert source in box.status.value
        assert box.reply.value


def test_search_answers_with_recordings_off(monkeypatch, capsys):
    monkeypatch.setenv("SWITCHBOARD_RECORDINGS", "off")
    assert main(["search", "Who won the 2024 Nobel Prize in Literature?", "--json"]) == 0
    run = json.loads(capsys.readouterr().out)
    assert run["recorded_calls"] == 0
    assert "Han Kang" in run["answer"]
