import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
import switchboard
from reference import public_names
from switchboard import released, settings

ROOT, PACKAGE = settings.course_dir(), Path(switchboard.__file__).parent
# Each may import only from the lines above its own.
LAYERS = [
    {"errors", "released", "housekeeping", "languages"},
    {"files", "sqlite", "postgres"},
    {"settings", "tables"},
    {"models"},
    {"search", "tracing"},
    {"evals", "support"},
    {"apps"},
    {"scoreboard"},
    {"server", "ui"},
    {"course"},
    {"cli"},
    {"__init__", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
NOT_FOR_USERS = {"SWITCHBOARD_CHAT_CUSTOMER", "SWITCHBOARD_RECORDING_SESSION"}  # from a command to its child


def imports_in(node, for_types):
    if isinstance(node, ast.ImportFrom):
        assert not node.level, "a relative import would go unseen"
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif for_types or not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports_in(child, for_types)


def imported_by(module, for_types=True):
    """All that it takes from the package, at the top or inside a function, as in "errors.SwitchboardError"."""
    names = imports_in(ast.parse(MODULES[module].read_text(encoding="utf-8")), for_types)
    return {name.removeprefix("switchboard.") for name in names if name.startswith("switchboard.")}


def inside(package):
    found = [module for module in MODULES if module.startswith(f"{package}.")]
    assert found
    return found


def test_imports_run_one_way():
    upward = []
    for module in MODULES:
        own = module.split(".")[0]
        others = {name.split(".")[0] for name in imported_by(module)} - {own}
        upward += [(module, other) for other in others if LEVEL[other] >= LEVEL[own]]
    assert upward == []


@pytest.mark.parametrize("package", ["support", "evals"])
def test_the_framework_imports_no_app(package):
    assert [(m, name) for m in inside(package) for name in imported_by(m) if name.startswith("apps")] == []


def test_the_package_imports_nothing_by_an_old_path():
    """A forward could bring in an app, or a higher layer, unseen."""
    gone = tuple(f"{old}." for old in released.MOVED.keys() - released.LEFT.keys())
    gone += tuple(f"{old}.{name}." for old, names in released.LEFT.items() for name in names)
    assert [(m, name) for m in MODULES for name in imported_by(m) if f"{name}.".startswith(gone)] == []


def test_no_modules_import_each_other_even_inside_a_function():
    def modules(names):  # never a package, whose __init__ only passes names on
        return {module for name in names for module in (name, name.rpartition(".")[0]) if module in MODULES}

    TopologicalSorter({m: modules(imported_by(m, for_types=False)) for m in MODULES}).prepare()


def test_the_framework_never_names_the_courses_company():
    files = [p for p in (PACKAGE / "support").rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    assert [p for p in files if b"connecttel" in (p.name.encode() + p.read_bytes()).lower()] == []


def test_the_shop_is_built_from_public_names_alone():
    public = {f"{module}.{name}" for module, name in public_names(ROOT / "docs/reference.md")}
    used = {name for module in inside("apps.shop") for name in imported_by(module)}
    assert {name for name in used if not name.startswith("apps.shop.")} <= {
        name.removeprefix("switchboard.") for name in public
    }


def test_requirements_are_pinned_and_conda_installs_the_same():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    assert all(re.match(r"[\w.-]+==\S+( ;.*)?$", line) for line in lines if not line.strip().startswith("#"))
    assert re.search(r"-r requirements\.txt", (ROOT / "environment.yml").read_text())


def test_every_setting_is_documented():
    source = "".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    read = set(re.findall(r'"(SWITCHBOARD_[A-Z_]*[A-Z])"', source)) - NOT_FOR_USERS
    assert read
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert read - set(re.findall(r"SWITCHBOARD_\w+", page)) == set()


def test_the_example_settings_change_nothing():
    assert settings.read_env_file(ROOT / ".env.example") == {}
