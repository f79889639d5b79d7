import pytest
from langchain.agents import create_agent
from loopback import serve
from switchboard import settings
from switchboard.errors import SwitchboardError
from switchboard.models import Provenance
from switchboard.models.chat import get_chat_model
from switchboard.tracing import Run, cost_on, load_prices, trace


def hosted_run(monkeypatch, model, usage=True, **fields):
    reply = fields | {"model": model, "choices": [{"message": {"role": "assistant", "content": "Hi."}}]}
    if usage:
        reply["usage"] = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
    with serve(lambda request: (200, reply)) as stub:
        monkeypatch.setenv("OPENAI_BASE_URL", stub.url)
        return trace(create_agent(get_chat_model(model=f"openai:{model}")), "Hello")


def write_prices(text, encoding="utf-8"):
    (settings.home() / "prices.toml").write_text(text, encoding=encoding)


def test_a_hosted_model_is_priced_by_its_undated_name(monkeypatch):
    run = hosted_run(monkeypatch, "gpt-4o-mini-2024-07-18")
    assert (run.source, run.cost) == ("live", pytest.approx(0.00021))


def test_an_unknown_cost_is_not_zero(monkeypatch):
    assert hosted_run(monkeypatch, "gpt-4o-audio").cost is None
    assert hosted_run(monkeypatch, "gpt-4o", usage=False).cost is None


def test_a_reply_with_the_local_models_stamp_is_free_and_timed_by_it(monkeypatch):
    run = hosted_run(monkeypatch, "small", system_fingerprint=Provenance(True, 7.25).stamp)
    assert (run.cost, run.source, run.model_seconds) == (0, "recorded", 7.25)


def test_the_learners_prices_win():
    write_prices('"GPT-4o" = { Input = 1, output = 2 }\n"llama3:8b" = { input = 0, output = 0 }', "utf-8-sig")
    run = Run(prompt_tokens=1_000_000, completion_tokens=500_000)
    assert [cost_on(run, name) for name in ("openai:gpt-4o", "llama3:8b", "gpt-4.1")] == [2, 0, 6]
    with pytest.raises(SwitchboardError, match="no price for 'other'"):
        cost_on(run, "other")


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("a = {", "utf-8", "TOML"),
        ("gpt-4.1 = { input = 1, output = 2 }", "utf-8", "in quotes"),
        ('a = { input = "$1", output = 2 }', "utf-8", "two numbers"),
        ("a = { input = -1, output = 2 }", "utf-8", "two numbers"),
        ("version = 2", "utf-8", "version 1"),
        ("version = 1", "utf-16", "UTF-8"),
    ],
)
def test_a_bad_price_file_is_named_with_its_cause(text, encoding, cause):
    write_prices(text, encoding)
    with pytest.raises(SwitchboardError, match=rf"prices\.toml.*{cause}"):
        load_prices()
