"""`switchboard eval retrieval`: score retrieval alone, with no language model."""

import argparse
from dataclasses import asdict
from pathlib import Path

from switchboard.cli.commands import Commands
from switchboard.cli.output import Result
from switchboard.errors import SwitchboardError


def register(eval_commands: Commands) -> None:
    parser = eval_commands.add_parser("retrieval", help="is the right document found?")
    parser.add_argument("--corpus", type=Path, metavar="PATH", help="default: the app's documents")
    parser.add_argument("--cases", type=Path, metavar="F", help="questions, each with an expected_doc")
    parser.add_argument("--mode", choices=("hybrid", "keyword", "dense"), default="hybrid")
    parser.set_defaults(handler=run)


def run(args: argparse.Namespace) -> Result:
    from switchboard.evals import load_cases
    from switchboard.scoreboard import retrieval
    from switchboard.search.retrieval import open_retriever
    from switchboard.support import current_app

    if not (corpus := args.corpus or current_app().documents):
        raise SwitchboardError(f"{current_app().name} has no documents: name some with --corpus.")
    if args.corpus and not args.cases:
        raise SwitchboardError("Your own corpus needs its own questions: add --cases.")
    cases = load_cases(args.cases) if args.cases else retrieval.retrieval_cases()
    retriever = open_retriever(corpus, args.mode, None if args.corpus else current_app().questions)
    report = retrieval.evaluate_retrieval(retriever, cases)
    data = {"mode": args.mode, "n": report.n, "top1": report.top1, "ndcg10": report.ndcg10}
    text = (
        f"{args.mode.capitalize()} retrieval, {report.n} questions, {len(retriever.pages)} documents\n"
        f"Right document first: {report.top1:.1%}\nnDCG@10: {report.ndcg10:.3f}"
    )
    if report.n < len(cases):
        declines = retrieval.count_declines(retriever, cases)
        data["declines"] = asdict(declines)
        text += (
            f"\nDeclined {declines.rightly} of {declines.unanswerable} unanswerable questions, "
            f"and {declines.wrongly} of {declines.answerable} answerable ones"
        )
    return Result(text, data)
