"""Running a system on cases."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import as_completed
from dataclasses import asdict
from threading import Lock
from typing import Any, get_args

from langchain_core.messages import HumanMessage
from langchain_core.runnables import Runnable
from langchain_core.runnables.config import ContextThreadPoolExecutor

from switchboard.errors import SwitchboardError
from switchboard.evals import store
from switchboard.evals.cases import Case, dataset_hash
from switchboard.evals.experiments import Experiment, Setup
from switchboard.evals.progress import progress_bar
from switchboard.evals.scores import Scorer, scorer_info, scorer_name
from switchboard.evals.scoring import mark_run
from switchboard.models.failures import explain
from switchboard.models.spec import Role, model_spec
from switchboard.tracing import Run, trace

Target = Runnable[Any, Any] | Callable[[Case], Run]


def run_case(graph: Any, case: Case, **options: Any) -> Run:
    """Play a case's history and then its question on a fresh thread. The options are those of `trace`.

    Returns the run of the question alone, or of an earlier turn if that one failed.
    """
    first, *later = [*case.history, case.question]
    run = trace(graph, first, **options)
    for turn in later:
        if run.status == "failed":
            break
        # A graph with no checkpointer remembers nothing, so it is handed the conversation so far.
        earlier = [] if getattr(graph, "checkpointer", None) else run.state.get("messages", [])
        question = {"messages": [*earlier, HumanMessage(turn)]} if earlier else turn
        run = trace(graph, question, **{**options, "thread": run.thread})
    return run


def evaluate(
    target: Target,
    cases: Sequence[Case],
    scorers: Sequence[Scorer],
    name: str = "experiment",
    *,
    versions: Mapping[str, str] | None = None,
    concurrency: int = 1,
    resume: bool = False,
) -> Experiment:
    """Run a graph, or a function from a case to a run, on every case, saving each result as it comes.

    `versions` names whatever else decides the results, such as the prompt and the graph. `resume` carries on
    an interrupted experiment with the same name, cases, models, scorers and versions, if there is one.
    """
    _check(target, cases, scorers, concurrency)
    setup = Setup(
        name=name,
        case_ids=[case.id for case in cases],
        dataset=dataset_hash(cases),
        models={role: model_spec(role).label for role in get_args(Role)},
        scorers=[{"name": scorer_name(scorer), **asdict(scorer_info(scorer))} for scorer in scorers],
        versions={key: str(value) for key, value in (versions or {}).items()},
    )
    earlier = store.reopen(setup) if resume else None
    experiment_id = earlier.id if earlier else store.create(setup)
    done = {result.case.id for result in earlier.results} if earlier else set()
    runs: dict[str, Run] = {}
    saving = Lock()

    def attempt(case: Case) -> None:
        run = runs[case.id] = _run(target, case)
        marks = mark_run(case, run, scorers)
        with saving:
            store.save_result(experiment_id, case, run, marks)

    with progress_bar(name, len(cases), len(done)) as advance:
        _for_each([case for case in cases if case.id not in done], attempt, advance, concurrency)

    experiment = store.load_experiment(experiment_id)
    for result in experiment.results:
        result.run = runs.get(result.case.id, result.run)  # the full run, with its spans
    return experiment


def _run(target: Target, case: Case) -> Run:
    try:
        run = run_case(target, case) if isinstance(target, Runnable) else target(case)
    except Exception as error:
        return Run(question=case.question, status="failed", error=explain(error))
    if not isinstance(run, Run):
        raise SwitchboardError(
            f"The target returned {type(run).__name__}: return trace(graph, case.question)."
        )
    return run


def _for_each(
    cases: list[Case], attempt: Callable[[Case], None], advance: Callable[[], object], concurrency: int
) -> None:
    if concurrency == 1:  # in this thread, so that Ctrl-C stops the case under way
        for case in cases:
            attempt(case)
            advance()
        return
    pool = ContextThreadPoolExecutor(concurrency)
    try:
        for future in as_completed([pool.submit(attempt, case) for case in cases]):
            future.result()
            advance()
    finally:
        pool.shutdown(cancel_futures=True)


def _check(target: Target, cases: Sequence[Case], scorers: Sequence[Scorer], concurrency: int) -> None:
    if not (isinstance(target, Runnable) or callable(target)):
        raise SwitchboardError("The target cannot be run: pass graph.compile(), or a function of a case.")
    if not isinstance(scorers, Sequence) or not all(map(callable, scorers)):
        raise SwitchboardError("The scorers must be a list of functions, such as [correct].")
    if not cases or not all(isinstance(case, Case) for case in cases):
        raise SwitchboardError("There are no cases to run: pass a list of Case, such as load_cases(path).")
    repeated, count = Counter(case.id for case in cases).most_common(1)[0]
    if count > 1:
        raise SwitchboardError(f"{count} cases have the id {repeated!r}: give each its own.")
    if isinstance(target, Runnable) and (blank := [case.id for case in cases if not case.question]):
        raise SwitchboardError(f"Case {blank[0]} has no question to ask: add one.")
    if concurrency < 1:
        raise SwitchboardError(f"A concurrency of {concurrency} runs nothing: use 1 or more.")
