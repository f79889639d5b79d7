import re

from sklearn.metrics import accuracy_score, balanced_accuracy_score


def threshold_by(measure, nudge=0):
    return lambda labels, numbers: (
        max(numbers, key=lambda t: measure(labels, [n >= t for n in numbers])) - nudge
    )


WRONG = [
    ("read_ruling", lambda reply: "yes" in reply.lower()[:7], "Not sure"),
    ("balanced_accuracy", accuracy_score, "0.9"),
    ("best_threshold", threshold_by(accuracy_score), "at your 0.1"),
    (
        "amounts_supported",
        lambda source, reply: all(a in source for a in re.findall(r"\$\d+", reply)),
        "You owe $4.",
    ),
]
ALSO_RIGHT = [
    ("balanced_accuracy", balanced_accuracy_score),
    ("best_threshold", threshold_by(balanced_accuracy_score, 0.01)),
]
