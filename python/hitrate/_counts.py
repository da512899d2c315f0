"""The state behind a report: a tally, and what is known about its classes and rows."""

from typing import Any, Literal, Self, TypeAlias, get_args

from hitrate import _core
from hitrate._options import check_flag, check_integer

Form: TypeAlias = Literal["scores", "binary", "classes", "text"]

_FORMS: dict[Form, str] = {
    "scores": "scores",
    "binary": "one score per row",
    "classes": "predicted classes",
    "text": "predicted text",
}
_MOST_COLUMNS = {"scores": 2**24, "binary": 2}


class Counts:
    """Counts of one batch, or of many added together.

    Attributes:
        form: What `y_pred` held, or None before the first batch.
        columns: The number of classes, where the scores' shape gives it.
        words: The id of each class found in text.
        grouped: Whether rows had several axes, and so are not independent.
    """

    def __init__(
        self,
        tally: _core.Tally,
        form: Form | None = None,
        columns: int | None = None,
        words: list[str] | None = None,
        grouped: bool = False,
    ) -> None:
        self.tally = tally
        self.form = form
        self.columns = columns
        self.words = {word: at for at, word in enumerate(words)} if words else {}
        self.grouped = grouped

    def add(self, other: "Counts") -> None:
        """Add all of `other`, or raise and add nothing."""
        if self.form and other.form and (self.form, self.columns) != (other.form, other.columns):
            raise ValueError(
                f"y_pred held {self._description()} before, and holds {other._description()} now. "
                "Batches and merged states must be alike."
            )
        if other.words:
            new = {word: at for at, word in enumerate(self.new_words(other), len(self.words))}
            renumber = [new[word] if word in new else self.words[word] for word in other.words]
            self.tally.add(other.tally, renumber)
            self.words |= new
        else:
            self.tally.add(other.tally)
        self.form = self.form or other.form
        self.columns = self.columns or other.columns
        self.grouped |= other.grouped

    def new_words(self, other: "Counts") -> list[str]:
        return [word for word in other.words if word not in self.words]

    def state(self) -> dict[str, Any]:
        return {
            "form": self.form,
            "columns": self.columns,
            "words": list(self.words),
            "grouped": self.grouped,
            **self.tally.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        form, columns, words = state["form"], state["columns"], state["words"]
        if form not in (None, *get_args(Form)):
            raise ValueError(f"its form is {form!r}")
        if form in _MOST_COLUMNS:
            if not 2 <= check_integer(columns, "columns") <= _MOST_COLUMNS[form]:
                raise ValueError(f"it has {columns!r:.20} columns")
        elif columns is not None:
            raise ValueError("it has columns without scores")
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise ValueError("its words are not a list of text")
        if len(set(words)) < len(words) or (words and form != "text"):
            raise ValueError("its words are repeated or out of place")
        grouped = check_flag(state["grouped"], "grouped")
        return cls(_core.Tally.from_state(state), form, columns, words, grouped)

    def _description(self) -> str:
        return (
            f"{self.columns} score columns"
            if self.form == "scores"
            else _FORMS[self.form or "scores"]
        )
