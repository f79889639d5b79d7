"""Keeps keys out of every trace, and personal data out of the traces that leave the machine.

Every repeat in these patterns is bounded, or cannot be retried from inside itself, so time grows linearly.
"""

import json
import os
import re
from collections.abc import Callable
from typing import Any

from switchboard import settings

SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|SECRET|TOKEN|PASSWORD)$", re.IGNORECASE)
# Hiding a stand-in such as "ollama" or "password" would only garble answers that use the word.
STAND_IN = re.compile(r".{0,7}|[a-z]{8,11}")

KEY = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
    r"(?:(?:sk-|pk-lf-|tvly-|lsv2_|pcsk_|hf_|ghp_|AIza)[\w-]{16,}|eyJ[\w.-]{30,})"
    r"|(?<=Bearer )[\w.~+/=-]{16,}"
)
EMAIL = re.compile(r"\w[\w.%+'-]{0,63}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
# A number stands alone unless it is an amount, a decimal's tail, or part of an id such as CH-1042.
ALONE = r"(?<![A-Za-z0-9_$£€])(?<![A-Z0-9]-)(?<!\d\.)"
ENDS = r"(?![A-Za-z0-9_]|\.\d|-\d)"
GAP = " \xa0"  # a number copied from a web page has no-break spaces
CARD = re.compile(
    rf"{ALONE}(?:[2-6]\d{{3}}(?:(?:[{GAP}.-]\d{{4}}){{3}}|[{GAP}-]\d{{6}}[{GAP}-]\d{{4,5}})|(\d{{13,19}})){ENDS}"
)
PHONE = re.compile(
    rf"""(?: (?<!\d)\+[1-9](?:[{GAP}.()-]{{0,2}}\d){{7,14}}                     # +44 20 7946 0958
      | {ALONE}(?:1[{GAP}.-]?)?(?:\([2-9]\d\d\)|[2-9]\d\d)[{GAP}.-]?\d{{3}}[{GAP}.-]?\d{{4}}  # (415) 555-0134
      | {ALONE}\(?0[1-9]\d{{1,3}}\)?[{GAP}-]?\d{{3,4}}[{GAP}-]?\d{{3,4}}             # 020 7946 0958
      | {ALONE}[2-9]\d\d-(?![1-9]\d00)\d{{4}}                               # 555-0134, but not 500-1000
    )(?:x\d{{1,5}})?{ENDS}""",
    re.VERBOSE,
)
# Set aside first: a line break inside JSON, whose letter belongs to no word, and a UUID.
KEPT = re.compile(r"(\\[nrt]|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?![\w@]))")


def redact(text: str) -> str:
    """Replace e-mail addresses, phone and card numbers, and keys. Amounts, dates and ids are left alone."""
    return _patterns(hide_secrets(text))


def redact_all(value: Any) -> Any:
    """`redact` every string in nested lists and dicts."""
    return _map_text(hide_secrets(value), _patterns)


def hide_secrets(value: Any) -> Any:
    """Replace the values of secret settings, in a string or in nested lists and dicts."""
    path = settings.env_file()
    everything = [*os.environ.items(), *(settings.read_env_file(path).items() if path else [])]
    values = {text.strip() for name, text in everything if SECRET_NAME.search(name)}
    values = {text for text in values if not STAND_IN.fullmatch(text)}
    secrets = sorted(values | {json.dumps(text)[1:-1] for text in values}, key=len, reverse=True)

    def hide(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "[key]")
        return text

    return _map_text(value, hide)


def _patterns(text: str) -> str:
    pieces = KEPT.split(KEY.sub("[key]", text))
    pieces[::2] = map(_personal_data, pieces[::2])
    return "".join(pieces)


def _personal_data(text: str) -> str:
    text = EMAIL.sub("[email]", text) if "@" in text else text
    return PHONE.sub("[phone]", mask_cards(text))


def mask_cards(text: str) -> str:
    return CARD.sub(lambda found: found[0] if found[1] and not _luhn(found[1]) else "[card]", text)


def _luhn(digits: str) -> bool:
    """The check digit that tells a card from any other long number."""
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(sum(divmod(number, 10)) for number in doubled) % 10 == 0


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {_map_text(key, change): _map_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_text(item, change) for item in value]
    return value
