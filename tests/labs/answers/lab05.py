import re


def on_every_hash(document):
    parts = [part.strip().partition("\n") for part in document.split("#")]
    return [(heading, text.strip()) for heading, _, text in parts if text]


def by_pattern(document):
    parts = [part.strip() for part in re.split(r"(?m)^#+ (.*)$", document)[1:]]
    return [pair for pair in zip(parts[::2], parts[1::2], strict=True) if pair[1]]


def asks_first(question, search, model):
    name, text, cosine = search(question)[0]
    reply = model.invoke(f"{text} {question}").text
    return f"{reply} {name}" if cosine >= 0.3 else "Our guides do not cover that."


WRONG = [
    ("sections", on_every_hash, "Dial #86"),
    ("grounded_answer", asks_first, "number of model calls"),
    (
        "fuse",
        lambda rankings: list(dict.fromkeys(name for each in rankings for name in each)),
        "['b', 'a', 'c']",
    ),
]
ALSO_RIGHT = [("sections", by_pattern)]
