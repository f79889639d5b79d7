"""`switchboard ask`: one message to the support system."""

import uuid
from argparse import Namespace
from pathlib import Path

from switchboard.cli.commands import Commands
from switchboard.cli.commands.options import app_flag, offer_variant
from switchboard.cli.output import Result, run_result


def register(commands: Commands) -> None:
    parser = commands.add_parser("ask", help="write to the support team, as a customer")
    parser.add_argument("message")
    parser.add_argument("--customer", metavar="ID", help="default: the app's own")
    parser.add_argument("--thread", metavar="ID", help="carry on a conversation")
    parser.add_argument("--design", help="single, supervisor, tools, routed or team (the default)")
    parser.add_argument("--docs", type=Path, metavar="DIR", help="answer from your own documents")
    parser.add_argument("--audit", action="store_true", help="show who called which tool")
    offer_variant(parser)
    parser.set_defaults(handler=ask)


def ask(args: Namespace) -> Result:
    from switchboard.scoreboard.systems import build_support
    from switchboard.support import Service, Storage
    from switchboard.support.conversation.threads import Thread

    storage = Storage.open()
    graph = build_support(
        args.design, args.variant, docs=args.docs, checkpointer=storage.checkpointer, store=storage.store
    )
    thread = args.thread or uuid.uuid4().hex[:8]
    customer = storage.records.app.customer if args.customer is None else args.customer
    run = Service(graph, storage.records).ask(args.message, customer, thread)

    notes = [
        f"{s['agent']}: {s['tool']}({s['args']}) -> {s['result']}" for s in run.audit_trail() if args.audit
    ]
    notes += [
        f"To approve it: switchboard approvals approve {pending['id']}{app_flag(args)}"
        for pending in run.approvals
    ]
    if ticket := Thread(storage.records, storage.records.admit(customer), thread).ticket:
        notes.append(
            f"A person holds this thread. To hand it back: switchboard handovers back {ticket}{app_flag(args)}"
        )
    notes.append(
        f"Status: {run.status}. Specialists: {', '.join(run.workers) or 'none'}. To carry on: --thread {thread}"
    )
    return run_result(run, *notes)
