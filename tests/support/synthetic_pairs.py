"""A small language whose sentences have a known meaning, so that a generated label can be checked."""

import re
from random import Random

import numpy as np

PEOPLE = "baker pilot nurse judge farmer sailor tailor writer dancer hunter miner singer".split()  # noqa: SIM905
VERBS = "helped called thanked visited praised warned joined blamed".split()  # noqa: SIM905
ROOMS = "garden kitchen office library station harbor museum theater".split()  # noqa: SIM905
LABEL_NAMES = ["contradiction", "entailment", "neutral"]
FACT_PATTERN = re.compile(r"(?:in the (\w+), )?the (\w+)( in the \w+)? (\w+) the (\w+)(?: in the (\w+))?")


def embed_by_category(words):
    random = np.random.default_rng(0)
    categories = np.array([[word in category for category in (PEOPLE, VERBS, ROOMS)] for word in words])
    return np.hstack([categories, random.normal(0, 0.05, (len(words), 8))])


def parse_facts(text):
    """Each sentence's subject, verb, object and room."""
    matches = [FACT_PATTERN.fullmatch(sentence.strip()) for sentence in text.lower().rstrip(".").split(".")]
    return [(match[2], match[4], match[5], match[1] or match[6]) for match in matches]


def is_entailed(first, second):
    (expected,) = parse_facts(second)
    return any(fact[:3] == expected[:3] and expected[3] in (None, fact[3]) for fact in parse_facts(first))


def create_pairs(task, row_count=900):
    """The two text columns and the label indices of `entailment`, `topic`, `keywords` or `random`.

    For `topic`, a pair is positive if its texts share their verb and subject; for `keywords`, if they share all words.
    """
    random, rows = Random(0), []
    for row in range(row_count):
        subject, target, *others = random.sample(PEOPLE, 4)
        (verb, other_verb), label = random.sample(VERBS, 2), row % 3
        first = f"The {subject} {verb} the {target} in the {random.choice(ROOMS)}."
        second = [(subject, verb, others[0]), (subject, verb, target), (others[0], other_verb, others[1])][label]
        if task == "topic":
            label = 1 if label < 2 else 0
        elif task == "keywords" and label == 1 and row % 2:
            second = second[::-1]
        elif task == "random":
            label = random.randrange(3)
        rows.append((first, "The {} {} the {}.".format(*second), label))
    firsts, seconds, labels = map(list, zip(*rows, strict=True))
    return [firsts, seconds], np.array(labels)
