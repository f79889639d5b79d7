"""`switchboard ask`: one message to the support system."""

import uuid
from argparse import Namespace
from pathlib import Path

from switchboard.course.commands import Commands
from switchboard.course.output import Result, run_result


def register(commands: Commands) -> None:
    parser = commands.add_parser("ask", help="write to ConnectTel's support, as a customer")
    parser.add_argument("message")
    parser.add_argument("--customer", metavar="ID", default="C001", help="C001 to C024 (default: C001)")
    parser.add_argument("--thread", metavar="ID", help="carry on a conversation")
    parser.add_argument("--design", default="team", help="single, supervisor, tools or team (the default)")
    parser.add_argument("--docs", type=Path, metavar="DIR", help="answer from your own documents")
    parser.add_argument("--audit", action="store_true", help="show who called which tool")
    parser.set_defaults(handler=ask)


def ask(args: Namespace) -> Result:
    from switchboard.support import Context, Storage, build_design
    from switchboard.support.turns import MAX_MESSAGE
    from switchboard.tracing import trace
    from switchboard.tracing.redaction import mask_cards

    storage = Storage.open()
    context = Context(args.customer, storage.records)
    graph = build_design(args.design, checkpointer=storage.checkpointer, store=storage.store, docs=args.docs)
    thread = args.thread or uuid.uuid4().hex[:8]
    key = f"{context.customer}/{thread}"  # so that no name opens another customer's thread, or a review
    # A graph saves its input before any node runs, so cards are masked and excess is dropped out here.
    message = args.message[: MAX_MESSAGE + 1] if len(args.message) > MAX_MESSAGE else mask_cards(args.message)
    with storage.records.lock(key):  # of two messages at once on one thread, one would be lost
        run = trace(graph, message, thread=key, context=context)
    run.thread = thread

    notes = [
        f"{s['agent']}: {s['tool']}({s['args']}) -> {s['result']}" for s in run.audit_trail() if args.audit
    ]
    notes += [f"To approve it: switchboard approvals approve {pending['id']}" for pending in run.approvals]
    desks = ", ".join(run.workers) or "none"
    return run_result(run, *notes, f"Status: {run.status}. Desks: {desks}. To carry on: --thread {thread}")
