from pathlib import Path

import pytest
from switchboard import settings
from switchboard.errors import SwitchboardError

KEY = "sk-real-0123456789"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"OPENAI_API_KEY=\u201c{KEY}\u201d".encode(), "curly quotes"),
        (f"OPENAI_API_KEY={KEY}".encode("utf-16"), "save it as UTF-8"),
        (f"OPENAI_API_KEY={KEY}".encode("utf-16-le"), "save it as UTF-8"),
        (f"\n{KEY}".encode(), "line 2"),
    ],
)
def test_a_bad_env_file_is_named_with_the_cause_and_without_the_key(content, cause):
    Path(".env").write_bytes(content)
    with pytest.raises(SwitchboardError, match=rf"\.env.*{cause}") as raised:
        settings.setting("OPENAI_API_KEY")
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    "line", ["\ufeffOPENAI_API_KEY={}\r\n", "export OPENAI_API_KEY = '{}'", "openai_api_key={} # mine"]
)
def test_a_file_as_people_save_it_is_read(line):
    Path(".env").write_bytes(line.format(KEY).encode())
    assert settings.setting("OPENAI_API_KEY") == KEY


@pytest.mark.parametrize("placeholder", ["", "your-key", "sk-...", "<key>"])
def test_a_placeholder_never_hides_a_real_key(placeholder, monkeypatch):
    for environment, file in [(KEY, placeholder), (placeholder, KEY)]:
        monkeypatch.setenv("OPENAI_API_KEY", environment)
        Path(".env").write_text(f"OPENAI_API_KEY={file}")
        assert settings.setting("OPENAI_API_KEY") == KEY


@pytest.mark.parametrize("value", ["soon", "0", "-1", "inf"])
def test_a_bad_timeout_is_refused(value, monkeypatch):
    monkeypatch.setenv("SWITCHBOARD_TIMEOUT", value)
    with pytest.raises(SwitchboardError, match="above zero"):
        settings.seconds("SWITCHBOARD_TIMEOUT", 1)
