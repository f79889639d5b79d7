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


def language_of(text: str) -> str:
    """English in doubt, and for any language that the team does not write."""
    odds = dict(_identifier().rank(NAME.sub("", text).lower()))
    best = max(odds, key=odds.__getitem__)
    clear = odds[best] >= CLEAR * sum(odds[code] for code in LANGUAGES)
    return LANGUAGES.get(best, ENGLISH) if clear else ENGLISH


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
