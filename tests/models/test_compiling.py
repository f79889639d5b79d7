"""pip is replaced by a stand-in, since a real build takes minutes."""

import shutil
import subprocess
from importlib.metadata import version

import pytest
from switchboard.cli.main import main


@pytest.fixture
def pip(monkeypatch):
    def run(command, env, **_):
        run.calls.append((command, env["CMAKE_ARGS"]))
        return subprocess.CompletedProcess(command, run.status)

    run.calls, run.status = [], 0
    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(shutil, "which", lambda program: f"/bin/{program}")
    return run


def test_the_installed_version_is_built_from_source_with_the_users_own_options_last(pip, monkeypatch):
    monkeypatch.setenv("CMAKE_ARGS", "-DGGML_BLAS=ON")
    assert main(["prepare", "--compile"]) == 0
    ((command, options),) = pip.calls
    assert command[-3:] == ["--no-binary", "xllamacpp", f"xllamacpp=={version('xllamacpp')}"]
    assert options.startswith("-DLLAMA_LLGUIDANCE=OFF") and options.endswith("-DGGML_BLAS=ON")


def test_a_missing_tool_is_named_before_anything_is_fetched(pip, monkeypatch, capsys):
    monkeypatch.setattr(shutil, "which", lambda program: program != "cmake")
    assert main(["prepare", "--compile"]) != 0
    assert ("Compiling needs cmake:" in capsys.readouterr().err, pip.calls) == (True, [])


def test_a_failed_build_is_an_error(pip, capsys):
    pip.status = 1
    assert main(["prepare", "--compile"]) != 0
    assert "did not compile" in capsys.readouterr().err
