"""What metrics and `Evaluator` share: configs, merging and saved state."""

import copyreg
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from hitrate import _core
from hitrate._scoring.refusals import explain
from hitrate._scoring.rule import native_k
from hitrate.errors import InputError, InputTypeError, InputValueError


class Stateful(ABC):
    """Counts that add up over batches, merge with their like, and save as plain JSON types."""

    _kind: str
    """Names the counts in saved states. A user's subclass inherits it."""
    _format = 1
    """The version of the state that it writes. It reads every earlier one through `_migrated`."""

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

    def _migrated(self, state: Mapping[str, Any]) -> Mapping[str, Any]:
        """A state of any earlier format, in the current one."""
        return state

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """A new instance with nothing counted.

        Args:
            config: What `get_config()` returned, here or on Keras's metric of the same name.
        """
        return cls(**config)

    def merge_state(self, others: Iterable[Self]) -> None:
        """Add other instances' counts to this one's.

        Args:
            others: Instances of this class with these options. They stay as they are.
        """
        if not isinstance(others, Iterable):
            raise InputTypeError("state", "merge_state takes a list, as in merge_state([other]).")
        others = list(others)
        for other in others:
            if not isinstance(other, Stateful):
                fact = "Cannot merge an object of type {type} into {ours}."
                raise InputTypeError("state", fact, type=type(other).__name__, ours=self._kind)
            self._check_alike(other._kind, other._options(), "merge")
        self._merge(others)

    def state_dict(self) -> dict[str, Any]:
        """Everything counted so far, as plain JSON types that later releases can load."""
        return {
            "format": self._format,
            "kind": self._kind,
            "options": self._options(),
            "counts": self._save_counts(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Replace the counts with saved ones.

        Args:
            state: What `state_dict()` returned on an instance of this class with these options.
        """
        if not isinstance(state, Mapping):
            fact = "The state must be a dict from state_dict(), not {type}."
            raise InputTypeError("state", fact, type=type(state).__name__)
        version = state.get("format")
        if type(version) is not int or version < 1:
            raise damaged(f"its format number is {version!r:.20}")
        if version > self._format and state.get("kind", self._kind) == self._kind:
            raise InputValueError(
                "state",
                "The state has format {version}, from a newer hitrate than this one, "
                "which reads format {ours}.",
                "Upgrade hitrate.",
                version=version,
                ours=self._format,
            )
        for key, expected in (("kind", str), ("options", dict), ("counts", dict)):
            if not isinstance(state.get(key), expected):
                raise damaged(f"{key!r} is missing or of the wrong type")
        state = self._migrated(state)
        self._check_alike(state["kind"], state["options"], "load")
        try:
            self._load_counts(state["counts"])
        except KeyError as error:
            raise damaged(f"{error} is missing") from error
        except (AttributeError, TypeError, ValueError, OverflowError) as error:
            if isinstance(error, InputError) and error.kind == "state":
                raise
            raise damaged(str(error).removesuffix(".")) from error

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
            fact = "Cannot {verb} the state of {theirs} into {ours}."
            raise InputValueError("state", fact, verb=verb, theirs=kind, ours=self._kind)
        ours = self._options()
        if options.keys() != ours.keys():
            raise damaged(f"its options are {list(options)}")
        for key, value in ours.items():
            if options[key] != value:
                raise InputValueError(
                    "state",
                    "Cannot {verb} a state counted with {key}={theirs!r:.80} "
                    "into one with {key}={ours!r:.80}.",
                    verb=verb,
                    key=key,
                    theirs=options[key],
                    ours=value,
                )


def damaged(cause: str) -> InputValueError:
    return InputValueError("state", "The state is damaged: {cause}.", cause=cause)


def save_tally(tally: _core.Tally) -> dict[str, Any]:
    loss = tally.loss()
    return {**tally.state(), "loss": spelled_out(loss)} if loss else tally.state()


# Dask sends accumulators between its workers, and copies them.
copyreg.pickle(_core.Tally, lambda tally: (load_tally, (save_tally(tally), tally.k())))


def spelled_out(value: Any) -> Any:
    """JSON has no NaN or infinity, so those become the text that `float` reads back."""
    if isinstance(value, dict):
        return {key: spelled_out(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(spelled_out, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def read_back(value: Any) -> Any:
    """What `spelled_out` was given."""
    if isinstance(value, dict):
        return {key: read_back(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(read_back, value))
    if isinstance(value, float) and not math.isfinite(value):
        raise damaged("it has a number that JSON does not")
    return float(value) if value in ("nan", "inf", "-inf") else value


def load_tally(state: dict[str, Any], k: Sequence[int]) -> _core.Tally:
    try:
        return _core.Tally.from_state(state, native_k(k), read_back(state.get("loss")))
    except _core.Refusal as refusal:
        raise damaged(refusal.args[1]["cause"]) from None


def add_tally(total: _core.Tally, part: _core.Tally, positions: list[int] | None = None) -> None:
    """Add all of `part` or nothing. Its class `i` becomes `positions[i]`."""
    try:
        total.add(part, positions)
    except _core.Refusal as refusal:
        raise explain(refusal) from None
