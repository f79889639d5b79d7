import json
import math

import pytest
from switchboard.cli.main import main
from switchboard.errors import SwitchboardError
from switchboard.evals import Case
from switchboard.scoreboard.retrieval import evaluate_retrieval
from switchboard.search.documents.corpus import Page
from switchboard.search.retrieval import Retriever

PAGES = [Page("a", "A", "## One\nrouter\n## Two\nrouter"), Page("b", "B", "router cable socket light wall")]


def test_documents_are_ranked_and_not_chunks():
    cases = [Case("1", "router", expected_doc="a"), Case("2", "router", expected_doc="b")]
    cases += [Case("3", "bread", expected_doc="b"), Case("4", "bread", tags=["unanswerable"])]
    report = evaluate_retrieval(Retriever(PAGES, "keyword"), cases)
    assert (report.n, report.top1) == (3, pytest.approx(1 / 3))
    assert report.ndcg10 == pytest.approx((1 + 1 / math.log2(3) + 0) / 3)
    assert [miss.case.id for miss in report.misses] == ["2", "3"]


@pytest.mark.parametrize(("expected", "message"), [(None, "no expected_doc"), ("z", "not in the corpus")])
def test_a_case_that_cannot_be_scored_is_named(expected, message):
    with pytest.raises(SwitchboardError, match=f"Case 7 .*{message}"):
        evaluate_retrieval(Retriever(PAGES, "keyword"), [Case("7", "router", expected_doc=expected)])


def test_the_command_scores_the_knowledge_base(capsys):
    assert main(["eval", "retrieval", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["n"] >= 50
    assert result["top1"] > 0.8
    assert result["ndcg10"] > 0.9
    assert result["declines"]["rightly"] >= 2
    assert result["declines"]["wrongly"] <= 1
