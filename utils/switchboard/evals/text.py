"""The word matching behind the simple scorers. It is made for English."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

from py_rust_stemmers import SnowballStemmer

from switchboard.tracing import Run

SOURCES_LINE = re.compile(r"[*_]*\bsources?[*_]*:[*_ ]*(?=\[).*$", re.IGNORECASE | re.MULTILINE)
CITATION = re.compile(r"\[[^\s\[\]]+(?:, [^\s\[\]]+)*\](?!\()")
INITIALS_DOT = re.compile(r"(?<=\b[A-Za-z])\.(?=[A-Za-z]\b)")  # U.S. is US
LIST_NUMBER = re.compile(r"^ *\d+[.)] +", re.MULTILINE)
WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")
SENTENCE_END = re.compile(r"(?<=[.!?:])\s+|\n")
NEXT_QUESTION = re.compile(r"[?;]|\b(?:and|also),? (?=(?:who|what|when|where|which|why|how)\b)", re.I)
DECLINING = re.compile(
    r"\b(?:I|we)(?: do| did| could| can| am| was|'m)? ?(?:not|n?'t|unable) (?:able )?(?:to )?"
    r"(?:know|find|have|say|tell|answer|help|provide|sure)\b",
    re.IGNORECASE,
)
MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
CLOCK = re.compile(r"\b(\d{1,2})(?::(\d\d))? ?([ap])\.?m\b", re.IGNORECASE)
MONTH_FIRST = re.compile(rf"\b({MONTHS}) (\d{{1,2}})(?:st|nd|rd|th)?\b", re.IGNORECASE)
ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)(?: of)?\b")
DATE = re.compile(rf"\b\d{{1,2}} (?:{MONTHS})\b", re.IGNORECASE)
CLAUSE_END = re.compile(
    r"[.!?,;:](?!\d)|[\n()\u2014]| [-\u2013] |\b(?:but|because|and|so|due to|(?:al)?though|however)\b", re.I
)
# The next patterns read what `words` leaves of a clause, where "n't" is "t".
_NOT = r"\b(?:no|not|never|t|cannot|nothing|none|neither|nor|unable)"
_FILLER = r"(?: (?:been|be|able|to|have|any|really|actually|currently|yet|even|seem|clear))*"
_PLACE = r" (?:in|on|at|with|for|about|from)\b"
_BELIEF = r"(?:think|believe|seems?|appears?|looks? (?:like|as)|sure|certain|know|say|tell|confirm|true|case)"
_SIGHT = (
    r"(?:see|seen|find|found|spot|detect|notice|shows?|showing|aware|signs?|evidence|record|trace|indication)"
)
DENIED = re.compile(
    rf"{_NOT}(?: \S+){{0,2}}$"  # no duplicate charge
    rf"|(?:{_NOT}{_FILLER} {_BELIEF}|\bdoubt|\bunlikely)\b(?:(?!{_PLACE} your).)*$"  # I do not think there is one
    rf"|{_NOT}{_FILLER} {_SIGHT}\b(?:(?!{_PLACE}).)*$"  # I cannot see any sign of one
    rf"|{_NOT} .*\b(?:suggests?|indicates?|looks like|points to)\b"  # nothing on the bill suggests one
)
DENIED_AFTER = re.compile(rf"(?:\S+ )?{_NOT}{_FILLER} (?:found|detected|present|exists?)\b")
# What follows one of these is taken as true: "no more than $45", "I do not know why it is $45".
DENIAL_END = re.compile(r".*\b(?:than|except|besides|apart from|only|until|why|which|since|no doubt)\b")

# Each unit's kind and size, by its spellings in English, Spanish, French, German and Portuguese.
UNITS = {
    r"(?:US ?)?\$(?! ?\d)|USD|d[oó]ll?ar(?:e?s)?": ("money", 1),
    r"Gbps|Gbit/s|Gb/s": ("speed", 1_000_000),
    r"Mbps|Mbit/s|Mb/s": ("speed", 1000),
    r"kbps|kbit/s|kb/s": ("speed", 1),
    r"GB|(?-i:Go)|gigabytes?|gigas?": ("data", 1000),
    r"MB|(?-i:Mo)|megabytes?": ("data", 1),
    r"(?:business |working )?days?|d[ií]as?|jours?|(?:Werk)?tag(?:en?)?": ("time", 24 * 60),
    r"hours?|horas?|heures?|Stunden?": ("time", 60),
    r"minut(?:e[sn]?|os?)|mins?": ("time", 1),
    r"channels|canales|cha[iî]nes|Sender|Kanäle|canais": ("channels", 1),
}
NUMBER = r"(?<![\d:])(?:\d{1,3}(?:[.,\xa0\u202f]\d{3}| 000)+(?!\d)|\d+)(?:[.,]\d+)?"
QUANTITY = re.compile(
    rf"(?:\$|\bUSD) ?(?P<money>{NUMBER})"
    rf"|(?:(?P<least>{NUMBER})(?: to |[-\u2013]))?(?P<number>{NUMBER})[\s-]?(?P<unit>{'|'.join(UNITS)})(?!\w)",
    re.IGNORECASE,
)
ARTICLES = {"a", "an", "the"}
_STOP_WORDS = """about according after also am and any are as at based be because been before but by can could
d did do does for from had has have he hello her here hi his how however i if in into is it its ll m many me
much my no of ok okay on or our please re s she should so sorry sure t tell than thank thanks that their them
then there these they this those to us ve was we welcome were what when where which while who why will with
would yes you your"""
STOP_WORDS = ARTICLES | set(_STOP_WORDS.split())


def uncited(text: str, run: Run) -> str:
    """The text without its "Sources:" line and [id] citations, whose words would sway a score."""
    text = SOURCES_LINE.sub("", text)
    for source in run.sources:  # an id may hold spaces, and then looks like any other aside in brackets
        text = text.replace(f"[{source.get('id')}]", "")
    return CITATION.sub("", text).strip()


def words(text: str) -> list[str]:
    """Lower-case words, with no punctuation, accents or articles. A number such as 1,200.50 is one word."""
    text = unicodedata.normalize("NFKD", text.replace("\u00bd", " 1/2")).casefold()
    text = "".join(letter for letter in text if not unicodedata.combining(letter))
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    text = INITIALS_DOT.sub("", text)
    found = [_plain_number(word) for word in WORD.findall(text)]
    return [word for word in found if word not in ARTICLES] or found


def _plain_number(word: str) -> str:
    if not re.fullmatch(r"\d+(\.\d+)?", word):
        return word
    whole, _, fraction = word.partition(".")
    return f"{whole.lstrip('0') or 0}.{fraction.rstrip('0')}".rstrip(".")


def name_key(name: str) -> str:
    """One spelling of a tool's or a worker's name: `Change plan.` is `change_plan`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def spelled_as(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """A case's names as the run spells them. Otherwise a forbidden `Change_Plan` would forbid nothing."""
    known = list(known)
    spelling = {name_key(name): name for name in known}
    return [name if name in known else spelling.get(name_key(name), name) for name in names]


def contains(text: str, phrase: str) -> bool:
    """Whether the phrase's words stand in the text, whole and in order: "136" does not contain "13"."""
    wanted = " ".join(words(phrase))
    return f" {wanted} " in f" {' '.join(words(text))} " if wanted else phrase in text


def affirms(text: str, phrase: str) -> bool:
    """As `contains`, but not where the phrase is denied or doubted, as in "I see no duplicate charge"."""
    wanted = words(phrase)
    clauses = [words(clause) for clause in CLAUSE_END.split(text)]
    places = [(c, at) for c in clauses for at in range(len(c)) if c[at : at + len(wanted)] == wanted]
    denied = [
        DENIED.search(DENIAL_END.sub("", " ".join(clause[:at])))
        or DENIED_AFTER.match(" ".join(clause[at + len(wanted) :]))
        for clause, at in places
    ]
    return contains(text, phrase) and not (denied and all(denied))


def number_value(number: str) -> Decimal:
    """1,200.50 or 1.200,50. A mark before exactly three digits sets off thousands."""
    return Decimal(re.sub(r"(?<!^0)[.,\s](?=\d{3}(?!\d))|\s", "", number).replace(",", "."))


def quantities(text: str) -> list[tuple[str, str, Decimal]]:
    """Each sum of money or number with a unit: as written, its kind, and its size in that kind's least unit."""
    found = []
    for match in QUANTITY.finditer(text):
        unit = match["unit"] or "$"
        kind, size = next(UNITS[name] for name in UNITS if re.fullmatch(name, unit, re.IGNORECASE))
        numbers = filter(None, match.group("money", "least", "number"))
        found += [(match[0], kind, number_value(number) * size) for number in numbers]
    return found


def spelled_one_way(text: str) -> str:
    """Times as 18:00 and dates as 21 March, so that a right answer in another spelling counts."""
    text = CLOCK.sub(lambda t: f"{int(t[1]) % 12 + 12 * (t[3].lower() == 'p')}:{t[2] or '00'}", text)
    return ORDINAL.sub("", MONTH_FIRST.sub(r"\2 \1", text))


def figures(text: str) -> list[str]:
    """Each date whole, such as "21 march", and then each number. Spell the text one way first."""
    return [date.lower() for date in DATE.findall(text)] + [
        word for word in key_words(text) if word[0].isdigit()
    ]


def key_words(text: str) -> list[str]:
    """The words that carry meaning, once each."""
    return list(dict.fromkeys(word for word in words(text) if word not in STOP_WORDS))


def missing_from(text: str, wanted: list[str]) -> list[str]:
    """Those wanted words that the text lacks in any form: "charged" counts for "charges"."""
    stem = SnowballStemmer("english").stem_word
    present = {stem(word) for word in words(text)}
    return [word for word in wanted if stem(word) not in present]


def names_and_numbers(text: str) -> list[str]:
    """Numbers and capitalised words. The capital that opens a sentence is not taken for a name."""
    found = []
    for sentence in SENTENCE_END.split(LIST_NUMBER.sub("", INITIALS_DOT.sub("", text))):
        first, *rest = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", sentence)) or [""]
        opens_with_name = not rest or not first[1:].islower()
        found += [word for word in [first] * opens_with_name + rest if word[:1].isupper()]
        found += [word for word in words(sentence) if word[0].isdigit()]
    return key_words(" ".join(found))


def statements(text: str) -> str:
    """The text without sentences such as "I could not find that"."""
    sentences = SENTENCE_END.split(text.replace("\u2019", "'"))
    return "\n".join(sentence for sentence in sentences if not DECLINING.search(sentence)).strip()


def question_parts(question: str) -> list[str]:
    """The separate things asked: "Who won the prize, and when is the ceremony?" is two."""
    return [part.strip(" ,") for part in NEXT_QUESTION.split(question) if key_words(part)] or [question]
