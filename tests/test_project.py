import ast
import re
from pathlib import Path

import switchboard
from switchboard import settings

ROOT, PACKAGE = settings.course_dir(), Path(switchboard.__file__).parent
LAYERS = [{"errors"}, {"files"}, {"settings"}, {"models"}, {"search", "tracing"}, {"evals", "support"}]
LAYERS += [{"scoreboard"}, {"ui"}, {"course"}, {"__init__", "__main__"}]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_run_one_way():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        others = {name.split(".")[1] for name in imported_by(path) if name.startswith("switchboard.")} - {own}
        upward += [(path.name, other) for other in others if LEVEL.get(other, -1) >= LEVEL[own]]
    assert upward == []


def test_requirements_are_pinned_and_conda_installs_the_same():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    assert all(re.match(r"[\w.-]+==\S+( ;.*)?$", line) for line in lines if not line.strip().startswith("#"))
    assert re.search(r"-r requirements\.txt", (ROOT / "environment.yml").read_text())


def test_every_setting_is_documented():
    source = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    read = set(re.findall(r'(?:setting|address|choice|seconds|_folder)\(\s*"(SWITCHBOARD_\w+)"', source))
    assert read
    assert read <= set(
        re.findall(r"SWITCHBOARD_\w+", (ROOT / "docs/settings.md").read_text(encoding="utf-8"))
    )


def test_the_example_settings_change_nothing():
    assert settings.read_env_file(ROOT / ".env.example") == {}
