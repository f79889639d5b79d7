"""Settings, from the environment or a `.env` file, and the folders the course reads and writes.

Values are read at each call, so an edit to `.env` needs no kernel restart. The file is never copied into
`os.environ`: it cannot overwrite a real key, nor switch on some library's own telemetry.
"""

import functools
import io
import math
import os
import re
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from dotenv import find_dotenv
from dotenv.parser import parse_stream

from switchboard.errors import SwitchboardError
from switchboard.files import read_text

PROJECT_FILE = "switchboard.toml"
SHIPPED_APPS = {name: f"switchboard.apps.{name}.app:app" for name in ("connecttel", "shop")}
CURLY_QUOTES = "\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb"
PLACEHOLDER = re.compile(
    r"<.*>|(sk-|tvly-)?(\.\.\.|\u2026|x{3,})|(sk-|tvly-)?(your|paste|insert)[-_ ].*|change-?me", re.IGNORECASE
)


def env_file() -> Path | None:
    """The nearest `.env` in the working folder or above it, unless SWITCHBOARD_ENV_FILE is a path or `off`."""
    if named := os.environ.get("SWITCHBOARD_ENV_FILE", "").strip():
        return None if named.lower() == "off" else Path(named).expanduser()
    found = find_dotenv(usecwd=True)
    return Path(found) if found else None


def read_env_file(path: Path) -> dict[str, str]:
    """The settings in one file. An error names the line and never a value, which may be a key."""
    values = {}
    for entry in parse_stream(io.StringIO(read_text(path))):
        source = entry.original.string
        line = entry.original.line + source[: -len(source.lstrip())].count("\n")
        if entry.error or (entry.key and entry.value is None):
            raise SwitchboardError(f"{path}, line {line}, is not NAME=value: fix it or start it with #.")
        value = (entry.value or "").strip()
        if value and (value[0] in CURLY_QUOTES or value[-1] in CURLY_QUOTES):
            raise SwitchboardError(f"{path}, line {line}, has curly quotes round {entry.key}: remove them.")
        if entry.key and _is_set(value):
            values[entry.key.upper()] = value
    return values


def _is_set(value: str) -> bool:
    return bool(value) and not PLACEHOLDER.fullmatch(value)


def setting(name: str, default: str = "") -> str:
    """A setting's value. The environment wins over `.env`; a blank or a placeholder counts as not set."""
    if _is_set(value := os.environ.get(name, "").strip()):
        return value
    path = env_file()
    return read_env_file(path).get(name, default) if path else default


def secret(name: str, needed_for: str) -> str:
    """A key that must be set, and fit to go in an HTTP header."""
    value = setting(name)
    if not value:
        raise SwitchboardError(f"{needed_for} needs {name}: set it in .env or in the environment.")
    if not (value.isascii() and value.isprintable()):
        raise SwitchboardError(f"{name} holds a character no key has, such as a curly quote: paste it again.")
    return value


def _quoted(value: str) -> str:
    # A long value may be a key, pasted on the wrong line.
    return repr(value) if len(value) <= 16 else "not understood"


def choice(name: str, options: tuple[str, ...]) -> str:
    """A setting with fixed options, the first of which is the default."""
    value = setting(name, options[0]).lower()
    if value not in options:
        raise SwitchboardError(f"{name} is {_quoted(value)}: set it to one of {', '.join(options)}.")
    return value


def seconds(name: str, default: float) -> float:
    """A setting that is a length of time."""
    text = setting(name, str(default))
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise SwitchboardError(f"{name} is {_quoted(text)}: set it to a number of seconds above zero.")
    return value


def address(name: str, default: str = "", example: str = "") -> str:
    """A setting that is a web address, without its last slash. Blank if it is not set and has no default."""
    url = setting(name, default).rstrip("/")
    try:
        parts = urlsplit(url)
        if not url or (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0):
            return url
    except ValueError:
        pass
    raise SwitchboardError(f"{name} is not an address: write it like {example or default}.")


def _folder(name: str, default: Path) -> Path:
    path = Path(setting(name, str(default))).expanduser()
    if not path.is_absolute() and not os.environ.get(name) and (source := env_file()):
        # A kernel runs in notebooks/ and a command in the folder above; both must mean the same place.
        path = source.parent / path
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SwitchboardError(
            f"Cannot use {path} ({error.strerror}): set {name} to another folder."
        ) from None
    return path.resolve()


def home() -> Path:
    """The learner's own state: threads, ledger, traces, experiments, progress and live replies."""
    return _folder("SWITCHBOARD_HOME", platformdirs.user_data_path("switchboard", appauthor=False) / "home")


def cache() -> Path:
    """Converted models and indexes. Safe to delete, and to copy to another machine."""
    return _folder("SWITCHBOARD_CACHE", platformdirs.user_cache_path("switchboard", appauthor=False))


def app() -> tuple[str, Path]:
    """The chosen app as MODULE:NAME, and the folder to look for that module in.

    SWITCHBOARD_APP comes first, then the project in or above the working folder, then the first shipped app.
    """
    here = Path.cwd()
    project = next((folder for folder in (here, *here.parents) if (folder / PROJECT_FILE).is_file()), None)
    name = setting("SWITCHBOARD_APP")
    if project and not name:
        try:
            name = tomllib.loads(read_text(project / PROJECT_FILE))["app"].strip()
        except (tomllib.TOMLDecodeError, KeyError, AttributeError):
            name = ""
        if not name:
            raise SwitchboardError(f'{project / PROJECT_FILE} names no app: write app = "app:app".')
    name = name or next(iter(SHIPPED_APPS))
    return SHIPPED_APPS.get(name.lower(), name), project or here


@functools.cache
def course_dir() -> Path:
    """The folder that holds data/, notebooks/, labs/ and solutions/: inside a wheel, or the checkout."""
    package = Path(__file__).resolve().parent
    return package / "bundled" if (package / "bundled").is_dir() else package.parents[1]


def prepared_dir() -> Path:
    """What the shipped apps would otherwise compute at first use."""
    return data_dir() / "prepared"


def data_dir() -> Path:
    return course_dir() / "data"


def notebooks_dir() -> Path:
    return course_dir() / "notebooks"
