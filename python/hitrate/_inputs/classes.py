"""The class of each score column, and how a label finds its column."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeAlias

from hitrate._inputs.checks import Label, check_label, must
from hitrate._inputs.text import value_of
from hitrate.errors import InputTypeError, InputValueError

ClassesLike: TypeAlias = Iterable[Any] | Mapping[Any, Any] | None


class Classes:
    """The classes in the order of the score columns.

    Attributes:
        names: What a report calls each.
        ids: The integer label of each, or None if integer labels are positions.
        from_columns: Whether they were found in the names of columns. A header may spell a class
            in another letter case than the labels do.
    """

    def __init__(
        self, names: Sequence[Label], ids: Sequence[int] | None = None, from_columns: bool = False
    ) -> None:
        self.names = tuple(names)
        self.is_text = isinstance(self.names[0], str)
        if ids is None and not self.is_text:
            ids = tuple(map(int, self.names))
        self.ids = None if ids is None else tuple(ids)
        self.from_columns = from_columns

    @classmethod
    def checked(cls, classes: ClassesLike) -> Self | None:
        """The `classes` option: a list of the classes, or a mapping between ids and names."""
        if classes is None:
            return None
        if isinstance(classes, str | bytes | set | frozenset) or not isinstance(classes, Iterable):
            be = "list each column's class in order, like ['cat', 'dog'] or range(10)"
            raise must("classes", be, type(classes), InputTypeError)
        ids = None
        if isinstance(classes, Mapping):
            ids, classes = _by_id(classes)
        names = [check_label(each, "classes") for each in classes]
        if not names:
            raise must("classes", "list each column's class", names)
        if len({type(name) for name in names}) > 1:
            fact = "{classes} mixes numbers and text."
            raise InputTypeError("option", fact, "Use one or the other.", argument="classes")
        repeated, times = Counter(names if ids is None else ids).most_common(1)[0]
        if times > 1:
            raise InputValueError(
                "option",
                "{classes} holds {repeated!r} more than once.",
                "If two classes share a name, pass a mapping from each id to its name." * (not ids),
                argument="classes",
                repeated=repeated,
            )
        return cls(names, ids)

    def as_json(self) -> list[Label] | dict[str, Label]:
        """A value of the `classes` option that gives these classes."""
        if self.ids is None or self.ids == self.names:
            return list(self.names)
        return dict(zip(map(str, self.ids), self.names, strict=True))

    def id_at(self, position: int) -> int:
        return position if self.ids is None else self.ids[position]

    def position_of_id(self, id: int) -> int | None:
        if self.ids is None:
            return id if 0 <= id < len(self) else None
        return self._positions_by_id.get(id)

    def position_of_word(self, word: str) -> int | None:
        """The class that a text label names. Digits name a class that is that number."""
        if not self.is_text:
            return self._positions_by_name.get(value_of(word))
        position = self._positions_by_name.get(word)
        if position is None and self.from_columns:
            return self._positions_by_folded_name.get(word.casefold())
        return position

    @cached_property
    def has_own_ids(self) -> bool:
        """Whether integer labels must be looked up, and are not simply positions."""
        return self.ids not in (None, tuple(range(len(self))))

    @cached_property
    def repeated_names(self) -> set[Label]:
        return {name for name, times in Counter(self.names).items() if times > 1}

    @cached_property
    def has_misplaced_digits(self) -> bool:
        """Whether an integer could mean either a position or a name, and those differ."""
        if self.ids is not None:
            return False
        values = (value_of(str(name)) for name in self.names)
        return any(
            value != at and value in range(len(self))
            for at, value in enumerate(values)
            if value is not None
        )

    def __len__(self) -> int:
        return len(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Classes) and (self.names, self.ids) == (other.names, other.ids)

    def __hash__(self) -> int:
        return hash((self.names, self.ids))

    @cached_property
    def _positions_by_id(self) -> dict[Any, int]:
        return _unique_positions(self.ids or ())

    @cached_property
    def _positions_by_name(self) -> dict[Any, int]:
        return _unique_positions(self.names)

    @cached_property
    def _positions_by_folded_name(self) -> dict[Any, int]:
        return _unique_positions([str(name).casefold() for name in self.names])


def _unique_positions(keys: Sequence[Label]) -> dict[Any, int]:
    times = Counter(keys)
    return {key: at for at, key in enumerate(keys) if times[key] == 1}


def _by_id(mapping: Mapping[Any, Any]) -> tuple[list[int], list[Label]]:
    """The ids in order and their names, from a mapping such as `id2label` or `label2id`."""
    pairs = [(check_label(a, "classes"), check_label(b, "classes")) for a, b in mapping.items()]
    if all(isinstance(key, str) and isinstance(value, int) for key, value in pairs):
        pairs = [(value, key) for key, value in pairs]
    names: list[tuple[int, Label]] = []
    for key, name in pairs:
        id = key if isinstance(key, int) else value_of(key)  # JSON turns every key into text.
        if id is None or not isinstance(name, str):
            raise must("classes", "map integer ids to names", {key: name}, InputTypeError)
        names.append((id, name))
    return [id for id, _ in sorted(names)], [name for _, name in sorted(names)]
