"""Errors about input. Each is data, and becomes a sentence only when it is shown.

A message is a template. Its fields are the error's own details, and words that depend on who is
asking: Python says `ignore_class` where the command says `--ignore-class`. Users' text goes into
the details and never into a template, so no layer has to edit a message.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

__all__ = ["InputError", "InputTypeError", "InputValueError"]


class Option(NamedTuple):
    """How a caller spells an option: `{axis}` gives its name, and `{axis:1}` sets it to 1."""

    name: str
    with_value: str = ""

    def __format__(self, value: str) -> str:
        return (self.with_value or self.name + "={}").format(value) if value else self.name


Wording: TypeAlias = Mapping[str, str | Option]

PYTHON: Wording = {
    **{name: Option(name) for name in ("k", "axis", "ignore_class", "classes", "threshold")},
    **{name: Option(name) for name in ("bins", "clip")},
    "scores": Option("scores", 'scores="{}"'),
    "predicted": "axis=None",
    "confusion": "confusion=True",
    "ranked": "ranked=True",
    "id": Option("id", "id={!r} to hitrate.open"),
    "by_position": "id=False to hitrate.open",
    "some_classes": "classes=model.classes_",
    "classes_from_0": Option("classes", "classes=range({} + 1)"),
    "classes_from_1": Option("classes", "classes=range(1, {} + 1)"),
    "two_signs": "classes=[-1, 1]",
    "last_column": Option("", "{}[:, 1]"),
    "use_ids": "a class axis in the predictions",
    "use_scores": "leave out threshold and axis=None",
    "use_one_hot": "labels in the shape of the scores",
    "use_binary": "threshold (0.5 for probabilities, 0 for logits)",
    "use_predicted": "axis=None",
}
"""The words of `evaluate` and `compare`. Metrics and the command replace some of them."""

_ARGUMENTS = (
    *("y_true", "y_pred", "pred_a", "pred_b", "hits_a", "hits_b"),
    *("sample_weight", "by", "cluster"),
)


class InputError(Exception):
    """The base of every error about input. Each is also a `ValueError` or a `TypeError`.

    Attributes:
        kind: A short name for what is wrong, such as "out_of_range" or "shapes".
        argument: The parameter at fault, such as "y_true", or None if it is no single one.
        row: The index of the first bad row, with one entry for each axis, or None.

    >>> import hitrate
    >>> try:
    ...     hitrate.evaluate([0, 7], [[0.9, 0.1], [0.2, 0.8]])
    ... except hitrate.InputError as error:
    ...     print(error.kind, error.argument, error.row)
    out_of_range y_true (1,)
    """

    ag_pass_through = True  # Otherwise TensorFlow's AutoGraph replaces it with a StagingError.

    def __init__(
        self,
        kind: str,
        fact: str = "",
        fix: str = "",
        /,
        *,
        argument: str | None = None,
        row: tuple[int, ...] | None = None,
        **details: Any,
    ) -> None:
        super().__init__(kind)
        self.kind, self.argument, self.row = kind, argument, row
        self.fact, self.fix, self.details = fact, fix, details
        self.wording: Wording = {}
        self._model = "y_pred"
        self._place: tuple[str, tuple[int, ...]] | None = None

    def about_model(self, model: str) -> Self:
        """Say that what the error calls `y_pred` was passed as the parameter `model`."""
        self._model = model
        self.argument = model if self.argument == "y_pred" else self.argument
        return self

    def found_at(self, place: str, row: tuple[int, ...] = ()) -> Self:
        """Say where a user finds the bad value: a file, a line of one, or a `row` in one."""
        self._place = place, row
        return self

    def worded(self, wording: Wording) -> Self:
        """Use these words for options, and these names for arguments."""
        self.wording = {**self.wording, **wording}
        return self

    @property
    def _named(self) -> Iterable[str]:
        """The arguments that the wording names, such as a ranking's models."""
        return self.wording.keys() - PYTHON.keys()

    def __str__(self) -> str:
        if not self.fact:  # Libraries that pass an error on make a new one from its message.
            return self.kind
        words = {**{name: name for name in _ARGUMENTS}, **PYTHON, **self.wording}
        is_data = self.argument in (*_ARGUMENTS, *self._named)
        argument = words.get(self.argument or "", self.argument) if is_data else self.argument
        place, row = self._place or (argument, self.row)
        at = f" at row {row[0] if len(row) == 1 else row}" if row else ""
        model = words.get(self._model, self._model)
        fields = {**words, "y_pred": model, "argument": place, "at": at}
        return f"{self.fact} {self.fix}".rstrip().format_map(fields | self.details)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kind,), vars(self)

    @property
    def args(self) -> tuple[str]:
        return (str(self),)

    @args.setter
    def args(self, args: tuple[Any, ...]) -> None:
        # Some libraries add their own context to an error in this way.
        self.fact, self.fix, self.details = "{message}", "", {"message": " ".join(map(str, args))}


class InputValueError(InputError, ValueError):
    """A wrong shape or value."""


class InputTypeError(InputError, TypeError):
    """An argument of the wrong type."""


class naming_model:  # A class, since a generator would slow each small batch.
    """A block in which errors about `y_pred` are about the parameter `model`."""

    def __init__(self, model: str) -> None:
        self._model = model

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError):
            error.about_model(self._model)


def listed(values: Iterable[object], most: int = 8) -> str:
    """Users' names for a message, which stays short however many there are."""
    shown = [repr(value[:40] if isinstance(value, str) else value) for value in values]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more if shown else "none"
