"""`switchboard approvals`: see and decide what is waiting for a person."""

import getpass
import json
from argparse import Namespace
from dataclasses import asdict
from textwrap import indent
from typing import TYPE_CHECKING

from switchboard.cli.commands import Commands
from switchboard.cli.output import Result, one_line
from switchboard.errors import SwitchboardError

if TYPE_CHECKING:
    from switchboard.support import Storage
    from switchboard.support.approvals.deciding import Approvals, Receipt

EDITS = {"amount": float, "plan": str, "response": str}


def register(commands: Commands) -> None:
    parser = commands.add_parser("approvals", help="list, approve or reject pending actions")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    actions.add_parser("list", help="what is waiting").set_defaults(handler=show_pending)
    actions.add_parser("ledger", help="who decided what, and what ran").set_defaults(handler=show_ledger)
    approving = actions.add_parser("approve", help="carry an action out, as proposed or edited")
    rejecting = actions.add_parser("reject", help="decline an action")
    for deciding, handler in [(approving, approve), (rejecting, reject)]:
        deciding.add_argument("id")
        deciding.add_argument("--reviewer", metavar="NAME", help="for the ledger (default: your login name)")
        deciding.set_defaults(handler=handler)
    approving.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="edit any argument"
    )
    for name, what, other in [
        ("retry", "run an action whose outcome is unknown again, with the same key", retry),
        ("reopen", "have a rejected request wait again", reopen),
    ]:
        again = actions.add_parser(name, help=what)
        again.add_argument("id")
        again.set_defaults(handler=other)
    for name, kind in EDITS.items():
        approving.add_argument(f"--{name}", type=kind, help=f"approve with another {name}")
    rejecting.add_argument("--reason", default="No reason was given.")


def _open(storage: "Storage | None" = None) -> "Approvals":
    from switchboard.support import Approvals, Storage

    storage = storage or Storage.open()
    return Approvals(storage.records, storage.checkpointer)


def show_pending(args: Namespace) -> Result:
    from switchboard.support import Storage
    from switchboard.support.approvals.unfinished import in_doubt, untouched

    storage, lines, rows = Storage.open(), [], []
    for proposal in storage.records.proposals(status="pending"):
        note = "" if untouched(storage.checkpointer, proposal.id) else _open(storage).cut_short(proposal)
        lines.append(f"{proposal.id}  {proposal.customer}  {one_line(proposal.summary)}")
        lines += [
            indent(text, "    ") for text in (str(proposal.args.get("response", "")), one_line(note)) if text
        ]
        rows.append(asdict(proposal) | ({"cut_short": note} if note else {}))
    lines = lines or ["Nothing is waiting."]
    lines += [
        f"{entry.proposal} is approved, and its outcome is unknown." for entry in in_doubt(storage.records)
    ]
    return Result("\n".join(lines), rows)


def show_ledger(args: Namespace) -> Result:
    from switchboard.support import Storage

    entries = Storage.open().records.ledger()
    lines = [
        f"{e.decided_at[:19]}  {e.proposal}  "
        + one_line(f"{e.decision} by {e.reviewer}. {e.result} {e.reason}")
        for e in entries
    ]
    return Result("\n".join(lines) or "Nothing has been decided.", [asdict(entry) for entry in entries])


def approve(args: Namespace) -> Result:
    approvals = _open()
    proposed = approvals.records.proposal(args.id).args
    edits = {name: getattr(args, name) for name in EDITS if getattr(args, name) is not None}
    for name, _, value in (text.partition("=") for text in args.set):
        try:
            edits[name] = value if isinstance(proposed.get(name, ""), str) else json.loads(value)
        except ValueError:
            raise SwitchboardError(
                f"{value[:40]!r} cannot be the {name}: write one like {proposed[name]!r}."
            ) from None
    who = args.reviewer or getpass.getuser()
    return _result(approvals.decide(args.id, action="edit" if edits else "approve", reviewer=who, args=edits))


def retry(args: Namespace) -> Result:
    return _result(_open().retry(args.id))


def reopen(args: Namespace) -> Result:
    proposal = _open().reopen(args.id)
    return Result(one_line(f"{proposal.id} is {proposal.status}: {proposal.summary}"), asdict(proposal))


def reject(args: Namespace) -> Result:
    return _result(_open().reject(args.id, args.reviewer or getpass.getuser(), args.reason))


def _result(receipt: "Receipt") -> Result:
    return Result(f"{one_line(receipt)}\napplied: {str(receipt.applied).lower()}", asdict(receipt))
