"""Give text labels the ids that the core counts, and match `ignore_class` to either kind."""

import itertools
from typing import Any

import numpy as np

from hitrate import _core
from hitrate._inputs.arguments import Inputs
from hitrate._inputs.dtypes import Array
from hitrate._inputs.options import Options
from hitrate._inputs.text import Text, value_of
from hitrate._scoring.layout import Layout
from hitrate._scoring.refusals import BAD_VALUE
from hitrate.errors import InputError, InputTypeError, InputValueError

# Ids for text that has no class: far from any id that a user ignores.
_IGNORED_WORD = -(2**31)
_UNKNOWN_WORD = _IGNORED_WORD + 1


class Numbering:
    """The ids of labels under one set of options."""

    def __init__(self, options: Options) -> None:
        self._options, self._classes = options, options.classes
        self._ignored_words = {label for label in options.ignore if isinstance(label, str)}
        self._ignored_ids = {label for label in options.ignore if isinstance(label, int)}

    def check(self, layout: Layout) -> None:
        """Refuse text whose ids the options do not settle."""
        classes = self._classes
        if layout.text_labels == layout.text_predictions:
            return
        argument = "y_true" if layout.text_labels else "y_pred"
        has_ids = layout.predictions in ("classes", "ranked")
        if classes is None and has_ids:
            raise InputValueError(
                "needs_classes",
                "Only {argument} holds text, so pass {classes} to say which text each id is.",
                "If the text is the same numbers written out, list the classes as numbers.",
                argument=argument,
            )
        if classes is None:
            raise InputValueError(
                "needs_classes",
                "{argument} holds text, so pass {classes} to say which class each score is for, "
                "such as {some_classes}.",
                argument=argument,
            )
        if has_ids and classes.has_misplaced_digits:
            raise InputValueError(
                "ambiguous",
                "{argument} holds numbers, which may be positions in {classes} or the names there.",
                "If they are the names, list the classes as numbers. If they are positions, pass "
                "{classes} as a mapping from each position to its name.",
                argument="y_pred" if layout.text_labels else "y_true",
            )

    def ignored_ids(self, layout: Layout) -> tuple[int, ...]:
        """The ids for the core to ignore, in whichever form `ignore_class` gave them."""
        classes, ids = (
            self._classes,
            [_IGNORED_WORD] * layout.has_text,
        )
        for label in self._options.ignore:
            position = classes.position_of_word(str(label)) if classes else None
            if isinstance(label, int) and not layout.text_labels:
                ids.append(label)
            elif classes and position is not None:
                ids.append(classes.id_at(position))
            elif isinstance(label, int):
                if classes and classes.position_of_id(label) is not None:
                    raise _ignores_nothing(label, "text", "the name of the class")
            elif not layout.text_labels and (value := value_of(label)) is not None:
                ids.append(value)
            elif not layout.has_text:
                raise _ignores_nothing(label, "numbers", "its number, or name it in {classes}")
        return tuple(ids)

    def ignored_positions(self) -> list[int]:
        """The positions of the classes that `ignore_class` may name, by their name or their id."""
        classes, positions = self._classes, []
        for label in self._options.ignore:
            id = label if isinstance(label, int) else value_of(label)
            if classes:
                positions.append(classes.position_of_word(str(label)))
            if id is not None:
                positions.append(classes.position_of_id(id) if classes else id)
        return [at for at in positions if at is not None and at >= 0]

    def numbered(self, inputs: Inputs) -> tuple[list[str] | None, Inputs]:
        """The classes found in the text, if `classes` does not list them, and the text as ids."""
        texts = {name: value for name, value in inputs.named().items() if isinstance(value, Text)}
        words = [word for text in texts.values() for word in text.words]
        found, ids = (None, self._listed_ids(words)) if self._classes else self._found_ids(words)
        numbered = {}
        for name, text in texts.items():
            numbered[name], ids = np.asarray(ids.take(text.codes)), ids[len(text.words) :]
        return found, inputs.replaced(numbered)

    def _listed_ids(self, words: list[Any]) -> Array:
        ids = [self._stand_in(w) if (id := self._id_of(w)) is None else id for w in words]
        return np.array(ids, np.int64 if self._classes and self._classes.has_own_ids else np.int32)

    def _found_ids(self, words: list[Any]) -> tuple[list[str], Array]:
        """The distinct classes among `words`, and each word's position among those."""
        objects = np.fromiter(words, object, len(words))
        codes, firsts = _core.factorize(objects)
        distinct = objects[firsts].tolist()
        if self._options.ignore or set(map(type, distinct)) != {str}:
            is_class = [isinstance(word, str) and not self.ignores(word) for word in distinct]
            ids = np.where(is_class, np.cumsum(is_class) - 1, list(map(self._stand_in, distinct)))
            distinct, codes = list(itertools.compress(distinct, is_class)), ids.take(codes)
        self._options.check_class_count(len(distinct))
        return distinct, codes.astype(np.int32, copy=False)

    def ignores(self, word: str) -> bool:
        return word in self._ignored_words or bool(
            self._ignored_ids and value_of(word) in self._ignored_ids
        )

    def restated(self, error: InputError, in_row: list[Any]) -> InputError:
        """`error`, which is about the id that stood in for a word, as one about the word."""
        word = next(filter(self._has_no_id, in_row), in_row[0])
        if not isinstance(word, str):
            fault, fix = "which is not text", "Fill it in, or give its row a weight of 0."
        elif self._classes and word in self._classes.repeated_names:
            fault, fix = "which is the name of several classes", "Pass integer labels."
        else:
            fault = "which is not one of the classes"
            fix = "If it is a class, add it to {classes}. If not, pass it as {ignore_class}."
            if self._classes and self._classes.from_columns:
                fault, fix = (
                    "which names no score column",
                    "If it is no class, pass it as {ignore_class}.",
                )
        return InputValueError(
            "unknown_class" if isinstance(word, str) else "missing",
            BAD_VALUE,
            fix,
            argument=error.argument,
            row=error.row,
            value=repr(word),
            fault=fault,
        )

    def _id_of(self, word: Any) -> int | None:
        if self._classes is None or not isinstance(word, str):
            return None
        position = self._classes.position_of_word(word)
        if position is None or (self._classes.names[position] != word and self.ignores(word)):
            return None
        return self._classes.id_at(position)

    def _has_no_id(self, word: Any) -> bool:
        if not isinstance(word, str):
            return True
        return self._classes is not None and self._id_of(word) is None and not self.ignores(word)

    def _stand_in(self, word: Any) -> int:
        return _IGNORED_WORD if isinstance(word, str) and self.ignores(word) else _UNKNOWN_WORD


def _ignores_nothing(label: int | str, labels_are: str, instead: str) -> InputError:
    return InputTypeError(
        "option",
        "{ignore_class} holds {label!r}, which no label can be, since {y_true} holds {labels_are}.",
        f"To leave a class out, pass {instead}.",
        argument="ignore_class",
        label=label,
        labels_are=labels_are,
    )
