"""An `App` is all that is particular to one company. The rest of `support` serves any."""

import hashlib
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

from switchboard import settings
from switchboard.errors import SwitchboardError

if TYPE_CHECKING:
    from switchboard.support.agents.desks import Desk
    from switchboard.support.approvals.actions import Action, Check
    from switchboard.support.context import Context
    from switchboard.support.storage.records import Records
    from switchboard.support.storage.rows import Proposal

# The desks that fetch a person, that answer from the documents, and that decline.
ESCALATION, GUIDES, REFUSAL = "escalation", "guides", "refusal"
MAX_SLUG = 40  # characters, so that it fits in the name of a PostgreSQL schema


@dataclass(frozen=True)
class Replies:
    """What is said in fixed words. Blank ones are made from what the specialists are for."""

    greeting: str = ""
    refusal: str = ""
    ticket: str = "A person will be in touch."  # follows "I have opened priority ticket …"
    unknown_sender: str = (
        "I cannot match you to an account. Please write from the e-mail address on your account."
    )


class Later(Sequence["Desk"]):
    """Specialists that are built when first needed, so that a command which only reads the records starts sooner."""

    def __init__(self, build: Callable[[], Sequence["Desk"]]) -> None:
        self.built = cache(build)

    def __getitem__(self, index: Any) -> Any:
        return self.built()[index]

    def __len__(self) -> int:
        return len(self.built())


@dataclass(frozen=True, eq=False, repr=False)
class App:
    """Only the company's name and its specialists are required. docs/your-own-domain.md explains each field."""

    name: str
    specialists: Sequence["Desk"]
    # For the router, by specialist: messages that are for it. Or a folder with a text file for each.
    examples: Mapping[str, Sequence[str]] | Path | None = None
    embeddings: str = ""  # the router's model, if not the default
    documents: Path | None = None
    # The names of tools that only propose. A mapping also gives each a check of its arguments.
    needs_approval: Collection[str] | Mapping[str, "Check | None"] = ()
    actions: Mapping[str, "Action"] = field(default_factory=dict)  # by kind, for proposals that tools make
    auto_approve: Mapping[str, Callable[["Proposal"], bool]] = field(default_factory=dict)  # rules, by name
    cases: Path | None = None  # a case file, or a folder with team.jsonl and maybe routing.jsonl
    replies: Replies = Replies()
    prompts: Mapping[str, str] = field(default_factory=dict)  # for "supervisor" and "single"
    customer: str = "demo"  # who is asking when nobody is named
    records: Path | None = None  # a folder with schema.sql, and a CSV file for any table
    queries: type["Records"] | None = None  # a subclass with queries on those tables
    effects: Callable[["Context"], list[str]] | None = None  # what a run did to fresh records
    loose_ids: bool = False  # ids are in capitals, and may be typed in any case and with spaces
    gists: Path | None = None  # a folder with a text file for each topic's label, for a second opinion on it
    questions: Path | None = None  # a folder like `documents`, with what customers ask under each heading

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not re.search(r"\w", self.name):
            raise SwitchboardError('An app needs its company\'s name first: write App("Name", [Desk(...)]).')
        for name in ("examples", "documents", "cases", "records", "gists", "questions"):
            if isinstance(value := getattr(self, name), str | Path):
                object.__setattr__(self, name, path := Path(value).expanduser().resolve())
                if not path.exists():
                    raise SwitchboardError(f"{self.name}'s {name} are not at {path}: fix the path.")
        if isinstance(self.needs_approval, str):
            object.__setattr__(self, "needs_approval", [self.needs_approval])
        if self.needs_approval or not isinstance(self.specialists, Later):
            self._check_specialists()

    def _check_specialists(self) -> None:
        if not self.specialists or not all(hasattr(desk, "routines") for desk in self.specialists):
            raise SwitchboardError(f"{self.name} needs a list of specialists: give at least one `Desk`.")
        # A misspelt name would leave the tool running with no approval.
        tools = sorted({tool.name for desk in self.specialists for tool in desk.tools})
        if unknown := sorted(set(self.needs_approval) - set(tools)):
            raise SwitchboardError(
                f"needs_approval names {unknown[0]!r}, and no specialist has it: choose from {', '.join(tools)}."
            )
        # An approval finds its tool by name, and would run the wrong one.
        guarded = [t for desk in self.specialists for t in desk.tools if t.name in self.needs_approval]
        for first, second in combinations(guarded, 2):
            if first.name == second.name and (first.description, first.args) != (
                second.description,
                second.args,
            ):
                raise SwitchboardError(f"Two tools that need approval are called {first.name!r}: rename one.")

    def __repr__(self) -> str:
        return f"App({self.name!r}, {[desk.name for desk in self.specialists]})"

    @property
    def slug(self) -> str:
        words = "_".join(re.findall(r"[a-z0-9]+", self.name.lower()))
        if self.name.isascii() and 0 < len(words) <= MAX_SLUG:
            return words
        # The hash keeps apart the names that these letters cannot.
        digest = hashlib.sha256(self.name.encode(errors="replace")).hexdigest()[:8]
        return f"{words[: MAX_SLUG - 9]}_{digest}".lstrip("_")

    @property
    def suffix(self) -> str:
        """Ends the name of the app's folder or schema. The default app's have none."""
        return "" if self.slug == next(iter(settings.SHIPPED_APPS)) else f"_{self.slug}"

    @cached_property
    def lists_customers(self) -> bool:
        return bool(self.records and (self.records / "customers.csv").exists())

    def case_file(self, kind: str = "team") -> Path:
        if not self.cases:
            raise SwitchboardError(
                f"{self.name} has no cases: give its App `cases`, or name a file with --cases."
            )
        if not self.cases.is_dir():
            return self.cases
        return own if (own := self.cases / f"{kind}.jsonl").exists() else self.cases / "team.jsonl"


def current_app() -> App:
    """The app that `--app`, SWITCHBOARD_APP or the project in the working folder names."""
    return _load(*settings.app())


@cache
def _load(spec: str, folder: Path) -> App:
    module, _, name = spec.partition(":")
    module, shipped = module.removesuffix(".py"), ", ".join(settings.SHIPPED_APPS)
    if not all(part.isidentifier() for part in [*module.split("."), name or "app"]):
        raise SwitchboardError(f"{spec[:60]!r} names no app: write MODULE:NAME, or one of {shipped}.")
    if spec not in settings.SHIPPED_APPS.values():
        _look_in(folder, module)
    try:
        found: Any = getattr(import_module(module), name or "app", None)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise SwitchboardError(f"The app {spec} imports {error.name}: install it.") from None
        raise SwitchboardError(
            f"There is no module {module!r} in {folder}: write the app as MODULE:NAME, or choose from {shipped}."
        ) from None
    if not isinstance(found, App):
        raise SwitchboardError(
            f"{module} has no App called {name or 'app'}: add `{name or 'app'} = App(...)`."
        )
    return found


def _look_in(folder: Path, module: str) -> None:
    """An installed script, unlike `python`, does not import from the working folder."""
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    # Every project calls its module `app`, and one kernel may open two projects in turn.
    homes = {
        name: Path(file).parent
        for name, loaded in list(sys.modules.items())
        if name != "__main__" and (file := getattr(loaded, "__dict__", {}).get("__file__"))
    }
    other = homes.get(module, folder)
    if other != folder and (other / settings.PROJECT_FILE).is_file():
        for name in [name for name in homes if homes[name] == other]:
            del sys.modules[name]
