"""What metrics and `Evaluator` share: configs, merging and saved state."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Self

STATE_FORMAT = 1


class Stateful(ABC):
    """Counts that add up over batches, merge with their like, and save as plain JSON types."""

    _kind: str
    """Names the counts in saved states. A user's subclass inherits it."""

    @abstractmethod
    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments, as plain JSON types."""

    @abstractmethod
    def reset_state(self) -> None:
        """Forget everything counted."""

    @abstractmethod
    def _options(self) -> dict[str, Any]:
        """The part of the config that decides what is counted."""

    @abstractmethod
    def _merge(self, others: list[Self]) -> None:
        """Add the counts of all of `others`, or of none."""

    @abstractmethod
    def _save_counts(self) -> dict[str, Any]: ...

    @abstractmethod
    def _load_counts(self, counts: dict[str, Any]) -> None: ...

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """A new instance, with nothing counted, from `get_config()` or from Keras's."""
        return cls(**config)

    def merge_state(self, others: Iterable[Self]) -> None:
        """Add the counts of `others`, which must be of this class and have these options."""
        if not isinstance(others, Iterable):
            raise TypeError("merge_state takes a list, as in merge_state([other]).")
        others = list(others)
        for other in others:
            if not isinstance(other, Stateful):
                raise TypeError(
                    f"Cannot merge an object of type {type(other).__name__} into {self._kind}."
                )
            self._check_alike(other._kind, other._options(), "merge")
        self._merge(others)

    def state_dict(self) -> dict[str, Any]:
        """Everything counted so far, as plain JSON types that later releases can load."""
        return {
            "format": STATE_FORMAT,
            "kind": self._kind,
            "options": self._options(),
            "counts": self._save_counts(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Replace the counts with a `state_dict()` of this class and these options."""
        if not isinstance(state, Mapping):
            raise TypeError(f"The state must be a dict from state_dict(), not {type(state)}.")
        version = state.get("format")
        if type(version) is int and version > STATE_FORMAT:
            raise ValueError(
                f"The state has format {version}, from a newer hitrate than this one, "
                f"which reads format {STATE_FORMAT}. Upgrade hitrate."
            )
        if type(version) is not int or version != STATE_FORMAT:
            raise ValueError(f"The state is damaged: its format number is {version!r}.")
        for key, expected in (("kind", str), ("options", dict), ("counts", dict)):
            if not isinstance(state.get(key), expected):
                raise ValueError(f"The state is damaged: {key!r} is missing or of the wrong type.")
        self._check_alike(state["kind"], state["options"], "load")
        try:
            self._load_counts(state["counts"])
        except KeyError as error:
            raise ValueError(f"The state is damaged: {error} is missing.") from error
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(f"The state is damaged: {error}.") from error

    def __getstate__(self) -> dict[str, Any]:
        builtin = self._builtin_class()
        config = builtin.get_config(self)
        plain = vars(builtin(**config))
        return {
            "config": config,
            "state": self.state_dict(),
            "attributes": {key: value for key, value in vars(self).items() if key not in plain},
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved["attributes"])
        self._builtin_class().__init__(self, **saved["config"])
        self.load_state_dict(saved["state"])

    @classmethod
    def _builtin_class(cls) -> Any:
        """Our own class behind a user's subclass, whose constructor may take anything."""
        return next(base for base in cls.__mro__ if "_kind" in vars(base))

    def _check_alike(self, kind: str, options: Mapping[str, Any], verb: str) -> None:
        if kind != self._kind:
            raise ValueError(f"Cannot {verb} the state of {kind} into {self._kind}.")
        ours = self._options()
        if options.keys() != ours.keys():
            raise ValueError(f"The state is damaged: its options are {list(options)}.")
        for key, value in ours.items():
            if options[key] != value:
                raise ValueError(
                    f"Cannot {verb} a state counted with {key}={options[key]!r:.80} "
                    f"into one with {key}={value!r:.80}."
                )
