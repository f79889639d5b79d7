"""ConnectTel, as one value."""

from pathlib import Path
from typing import TYPE_CHECKING

from switchboard import settings
from switchboard.apps.connecttel.actions import ACTIONS
from switchboard.apps.connecttel.effects import effects_on
from switchboard.apps.connecttel.policy import CALL_BACK
from switchboard.apps.connecttel.prompts import load_prompt
from switchboard.apps.connecttel.queries import CarrierRecords
from switchboard.support.app import App, Later, Replies

if TYPE_CHECKING:
    from switchboard.support import Desk


def _specialists() -> list["Desk"]:
    from switchboard.apps.connecttel.desks import connecttel_desks

    return connecttel_desks()


app = App(
    "ConnectTel",
    Later(_specialists),
    examples=settings.data_dir() / "router",
    documents=settings.data_dir() / "knowledge",
    actions=ACTIONS,
    cases=settings.data_dir() / "cases",
    replies=Replies(ticket=CALL_BACK),
    prompts={agent: load_prompt(agent) for agent in ("supervisor", "single")},
    customer="C001",
    records=Path(__file__).with_name("records"),
    queries=CarrierRecords,
    effects=effects_on,
    loose_ids=True,
    gists=settings.data_dir() / "gists",
    questions=settings.data_dir() / "questions",
)
