"""The checks that need every batch, for accumulators that do not count each class."""

from typing import Self

from hitrate._counting.spellings import check_spellings, words_by_side
from hitrate._scoring.verdicts import Content, Needs, Verdicts
from hitrate.errors import naming_model


class Likeness:
    """An `Accumulator` of what each model's predictions were, and of each argument's words."""

    needs = Needs()

    def __init__(self) -> None:
        self._contents: dict[str, Content] = {}
        self._words: dict[str, set[str]] = {}

    def add(self, verdicts: Verdicts) -> None:
        words = {}
        for name, verdict in verdicts.models.items():
            if verdict.words:
                ranked = len(verdict.y_pred.shape) > len(verdict.y_true.shape)
                words["y_true"], words[name] = words_by_side(
                    verdict.words, verdict.found.tally, ranked
                )
        self._take({name: verdict.content for name, verdict in verdicts.models.items()}, words)

    def merge(self, other: Self) -> None:
        self._take(other._contents, other._words)

    @property
    def contents(self) -> list[Content]:
        return list(self._contents.values())

    def check_spellings(self) -> None:
        for name in filter(self._words.__contains__, self._contents):
            check_spellings(self._words["y_true"], self._words[name], name)

    def _take(self, contents: dict[str, Content], words: dict[str, set[str]]) -> None:
        joined = {}
        for name, content in contents.items():
            with naming_model(name):
                joined[name] = self._contents.get(name, content).joined(content)
        self._contents |= joined
        for name, found in words.items():
            self._words.setdefault(name, set()).update(found)
