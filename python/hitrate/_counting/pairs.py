"""The counts behind a comparison: the rows that each of two models got right."""

from typing import Self

from hitrate._counting.spellings import check_spellings
from hitrate._scoring.verdicts import Content, Needs, Verdicts
from hitrate.comparison import Comparison
from hitrate.errors import naming_model


class PairCounts:
    """An `Accumulator` for two models."""

    needs = Needs(paired=True)

    def __init__(self) -> None:
        self._total = Comparison()
        self._contents: dict[str, Content] = {}
        self._words: dict[str, set[str]] = {}
        """For each argument, the classes that were found in its text."""

    def add(self, verdicts: Verdicts) -> None:
        words = {}
        for name, verdict in verdicts.models.items():
            if verdict.words:
                classes = set(verdict.words)
                words["y_true"] = classes.intersection(verdict.y_true.words)
                words[name] = classes.intersection(verdict.y_pred.words)
        contents = {name: verdict.content for name, verdict in verdicts.models.items()}
        independent = not any(content.grouped for content in contents.values())
        assert verdicts.paired is not None
        self._take(Comparison(*verdicts.paired, independent), contents, words)

    def merge(self, other: Self) -> None:
        self._take(other._total, other._contents, other._words)

    def _take(
        self, comparison: Comparison, contents: dict[str, Content], words: dict[str, set[str]]
    ) -> None:
        joined = {}
        for name, content in contents.items():
            with naming_model(name):
                joined[name] = self._contents.get(name, content).joined(content)
        self._contents |= joined
        self._total += comparison
        for name, found in words.items():
            self._words.setdefault(name, set()).update(found)

    def result(self) -> Comparison:
        for name in filter(self._words.__contains__, self._contents):
            check_spellings(self._words["y_true"], self._words[name], name)
        return self._total
