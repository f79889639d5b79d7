import pytest
from loopback import refusing, serve
from switchboard import settings
from switchboard.cli.main import main
from switchboard.course.setup import kit
from switchboard.errors import SwitchboardError
from switchboard.models import get_chat_model, provenance


def test_the_model_is_not_shared_beyond_loopback_without_a_key(capsys, monkeypatch):
    from switchboard.models.local import server

    monkeypatch.setattr(server, "start", lambda *args: pytest.fail("it started"))
    assert main(["serve-model", "--host", "0.0.0.0"]) == 1
    assert "SWITCHBOARD_SERVER_KEY" in capsys.readouterr().err


def test_a_rooms_client_replays_first_and_says_when_the_server_is_gone(monkeypatch):
    with refusing() as address:
        monkeypatch.setenv("SWITCHBOARD_SERVER", address)
        monkeypatch.setenv("SWITCHBOARD_RECORDINGS", "use")
        assert provenance(
            get_chat_model().invoke("In one sentence, what does a phone company's support desk do?")
        ).recorded
        with pytest.raises(SwitchboardError, match="check SWITCHBOARD_SERVER"):
            get_chat_model().invoke("Nobody recorded this.")


def test_a_shared_model_that_is_still_loading_is_to_be_waited_for(monkeypatch):
    loading = {"error": {"code": 503, "message": "Loading model", "type": "unavailable_error"}}
    with serve(lambda request: (503, loading)) as stub:
        monkeypatch.setenv("SWITCHBOARD_SERVER", stub.url)
        monkeypatch.setenv("SWITCHBOARD_RECORDINGS", "off")
        with pytest.raises(SwitchboardError, match="still loading: run this again"):
            get_chat_model().invoke("Hello?")


def test_a_request_names_no_slot_which_could_be_writing_another_clients_reply(monkeypatch):
    with serve(lambda request: (500, {"error": {}})) as stub:
        monkeypatch.setenv("SWITCHBOARD_SERVER", stub.url)
        monkeypatch.setenv("SWITCHBOARD_RECORDINGS", "off")
        with pytest.raises(SwitchboardError):
            get_chat_model().invoke([("system", "Be brief. " * 200), "Why?"])
        assert "id_slot" not in stub.requests[-1].json


def test_a_kit_has_the_pins_of_the_platform_that_it_is_for():
    names = {name: {pin.split("==")[0] for pin in kit.pins_for(name, "3.12")} for name in kit.PLATFORMS}
    assert "pywinpty" in names["windows"] - names["linux"]
    assert "appnope" in names["mac"] - names["linux"]


def test_a_kits_models_reach_an_empty_cache_and_overwrite_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("SWITCHBOARD_CACHE", str(tmp_path / "teacher"))
    (model := settings.cache() / "models" / "a.gguf").parent.mkdir()
    model.write_text("weights")
    kit.pack_models(tmp_path / "kit", [model])
    monkeypatch.setenv("SWITCHBOARD_CACHE", str(tmp_path / "learner"))
    assert [kit.unpack_models(tmp_path / "kit") for _ in range(2)] == [1, 0]
    assert (tmp_path / "learner/models/a.gguf").read_text() == "weights"


@pytest.mark.parametrize(
    "command", [["grade", "."], ["prepare", "--from-kit", "."], ["prepare", "--kit=k", "--platform=dos"]]
)
def test_mistakes_get_a_sentence(command, capsys):
    assert main(command) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
