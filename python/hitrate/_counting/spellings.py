"""Without a list of classes, any slip in text labels would become a class of its own."""

import itertools
import unicodedata
from collections.abc import Set

from hitrate import _core
from hitrate._inputs.text import value_of
from hitrate.errors import InputValueError, listed


def words_by_side(words: list[str], tally: _core.Tally, ranked: bool) -> tuple[set[str], set[str]]:
    """The labels and the predictions of the counted rows. `words` name the tally's classes."""
    labels, predictions = (
        set(itertools.compress(words, sums.tolist())) for sums in tally.per_class()[:2]
    )
    if not ranked:
        return labels, predictions
    # The tally has only the first of each row's ranked classes, and whether a later one was a hit.
    has_hits = tally.totals()["top_k"][-1][0] > 0
    return labels, set(words) if has_hits else predictions | (set(words) - labels)


def check_spellings(labels: Set[str], predictions: Set[str], model: str = "y_pred") -> None:
    """Refuse the distinct words of two sides that probably name classes in different ways."""
    one_sided, words = labels ^ predictions, labels | predictions
    if one_sided and len(set(map(_plainest, words))) < len(words):
        _check_twins(words, labels, one_sided, model)
    if min(len(labels), len(predictions)) > 1 and labels.isdisjoint(predictions):
        raise InputValueError(
            "no_shared_class",
            "{y_true} has the classes {labels}, and {y_pred} has {predictions}. They share none.",
            "If they are the same classes under other names, rename one side. If the model is "
            "wrong on every row, list all of them in {classes}.",
            argument="y_pred",
            labels=listed(sorted(labels), 4),
            predictions=listed(sorted(predictions), 4),
        ).about_model(model)


def _check_twins(words: Set[str], labels: Set[str], one_sided: Set[str], model: str) -> None:
    spellings: dict[object, list[str]] = {}
    for word in sorted(words):
        spellings.setdefault(_plainest(word), []).append(word)
    # Within each set of twins, a prediction is blamed before a label.
    doubtful = [
        sorted(twins, key=lambda word: (word not in one_sided, word in labels))
        for twins in spellings.values()
        if twins[1:] and not one_sided.isdisjoint(twins)
    ]
    if doubtful:
        (word, twin, *_), *others = doubtful
        raise InputValueError(
            "spelling",
            "{argument} has {word!a}{at}, which looks like the class {twin!a}."
            + " Other such words are {others}." * bool(others),
            "If they are one class, spell them alike. If not, list every class in {classes}.",
            argument="y_true" if word in labels else "y_pred",
            word=word,
            twin=twin,
            others=listed(twins[0] for twins in others),
        ).about_model(model)


def _plainest(word: str) -> object:
    """A word without its letter case, its spaces, its Unicode form or its way to write a number."""
    letters = "".join(unicodedata.normalize("NFKC", word).casefold().split())
    value = value_of(letters) if letters[-1:].isdigit() else None
    return letters if value is None else value
