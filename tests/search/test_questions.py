from dataclasses import replace

import pytest
from switchboard.errors import SwitchboardError
from switchboard.search import Retriever, chunk_pages, load_corpus, open_retriever
from switchboard.search.documents.corpus import Page
from switchboard.search.questions import asked_of
from switchboard.search.retrieval import MODES
from switchboard.support import App, Desk, current_app
from switchboard.support.designs.roster import desks_of

GUIDE = "## Form 12\nHand it in at any branch.\n\n## Pet policy\nA dog may come into the shop."
ASKED = "## Form 12\n- my dog chewed the remote\n- the puppy ate my remote control"
PAGES, QUESTIONS = [Page("help", "Help", GUIDE)], [Page("help", "help", ASKED)]
CHEWED = "the dog has chewed my remote"


@pytest.mark.parametrize("mode", MODES)
def test_a_section_is_found_by_its_questions_and_comes_back_without_them(mode):
    assert Retriever(PAGES, mode).search(CHEWED)[0].page.id == "help#pet-policy"
    hits = Retriever(PAGES, mode, questions=QUESTIONS).search(CHEWED)
    assert [hit.page for hit in hits] == chunk_pages(PAGES)


def test_questions_take_nothing_from_a_match_with_the_sections_own_words():
    plain, widened = (Retriever(PAGES, "dense", questions=asked) for asked in ((), QUESTIONS))
    assert widened.search("hand in form 12", 1) == plain.search("hand in form 12", 1)


def test_every_chunk_of_a_long_section_has_all_its_questions():
    lines = [f"question {number} of a long list" for number in range(60)]
    chunks = chunk_pages([Page("help", "Help", "## Form 12\n" + "Hand it in. " * 100)])
    asked = asked_of(chunks, [Page("help", "Help", "## FORM 12\n* " + "\n* ".join(lines))])
    assert [text.splitlines() for text in asked.values()] == [lines, lines]


def test_questions_under_a_heading_that_is_gone_are_named_and_the_search_still_works(capsys):
    reworded = [replace(PAGES[0], text=GUIDE.replace("Form 12", "Form 13"))]
    assert len(Retriever(reworded, questions=QUESTIONS).search(CHEWED)) == 2
    assert "'help#form-12'" in capsys.readouterr().err


def test_every_shipped_section_has_questions_and_none_is_stray(capsys):
    chunks = chunk_pages(load_corpus(current_app().documents))
    assert set(asked_of(chunks, load_corpus(current_app().questions))) == {chunk.id for chunk in chunks}
    assert not capsys.readouterr().err


@pytest.fixture
def folders(tmp_path):
    for name, text in (("help", GUIDE), ("asked", ASKED)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "help.md").write_text(f"# Help\n\n{text}")
    return tmp_path / "help", tmp_path / "asked"


def test_an_edit_to_the_questions_is_seen_by_the_next_search(folders):
    docs, asked = folders
    assert open_retriever(docs, questions=asked).search(CHEWED)[0].page.id == "help#form-12"
    (asked / "help.md").write_text("# Help\n\n## Form 12\n- where do I sign")
    assert open_retriever(docs, questions=asked).search(CHEWED)[0].page.id == "help#pet-policy"


def test_an_apps_questions_serve_its_own_documents_only(folders):
    docs, asked = folders
    (asked / "help.md").write_text("# Help\n\n## Form 12\n- where can I hand in my dog")
    app = App("Pets", [Desk("help", "Any question.", "")], documents=docs, questions=asked)
    found = [desks_of(app, other)[0].tools[0].invoke("where can I hand in my dog") for other in (None, docs)]
    assert ["Form 12" in text for text in found] == [True, False]


def test_a_wrong_folder_of_questions_is_the_builders_to_hear_of(folders):
    with pytest.raises(SwitchboardError, match="questions are not at"):
        App("Pets", [Desk("help", "Any question.", "")], documents=folders[0], questions=folders[0] / "none")
