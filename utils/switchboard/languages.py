"""Which of the languages that the team writes a text is in."""

import re
from functools import cache
from typing import Any

ENGLISH = "English"
LANGUAGES = {
    "en": ENGLISH,
    "es": "Spanish",
    "fr": "French",
    "de": "German",
    "pt": "Portuguese",
    "it": "Italian",
}
CLEAR = 0.8  # a share of the probability of those six; docs/conversation.md has the reason
NAME = re.compile(r"(?<=[\w,] )[A-ZÀ-Ý][a-zß-ÿ]+")  # "José María" and "Mobile Plus" say nothing of it


def language_of(text: str, in_doubt: str = ENGLISH) -> str:
    """A language that the team does not write is in doubt too."""
    odds = dict(_identifier().rank(NAME.sub("", text).lower()))
    best = max(odds, key=odds.__getitem__)
    clear = odds[best] >= CLEAR * sum(odds[code] for code in LANGUAGES)
    return LANGUAGES.get(best, in_doubt) if clear else in_doubt


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
