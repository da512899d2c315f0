"""One call, from its inputs as the user passed them to its accumulators."""

import importlib
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hitrate._counting.accumulator import Accumulator, add_batch
from hitrate._counting.fractions import Fractions
from hitrate._inputs.arguments import NOT_MODELS, TAGS, Inputs
from hitrate._inputs.arrays import as_array
from hitrate._inputs.classes import Classes
from hitrate._inputs.dimensions import by_dimension_names
from hitrate._inputs.dtypes import ArrayLike
from hitrate._inputs.frameworks import framework_of, is_instance
from hitrate._inputs.keys import as_tag
from hitrate._inputs.lazy import BLOCK_ROWS, Source, is_lazy, is_plain
from hitrate._inputs.ragged import check_listed_indexes, differ_in_size, has_sample_files
from hitrate._inputs.text import as_labels
from hitrate._running.blocks import UNKNOWN_LENGTH, count_in_blocks
from hitrate._running.grid import Grid
from hitrate._scoring.judge import Judge
from hitrate._scoring.layout import Described, describe, kind_of
from hitrate._tables.opening import has_columns, needs_binding
from hitrate.errors import InputError, Wording

if TYPE_CHECKING:
    from hitrate._tables.binding import Binding


class Call:
    """Counts one set of inputs. Use it in a `with` block, in which errors name files and lines."""

    def __init__(self, judge: Judge, inputs: Inputs, wording: Wording | None = None) -> None:
        """`wording` says what errors call the models, where a parameter's name would not do."""
        self._wording = wording or {}
        self._judge, self._given, self._inputs = judge, inputs, inputs
        self._binding: Binding | None = None
        self._streamed: Mapping[str, Any] = {}
        """The arguments that are still to be read from their tables."""

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, InputError):
            from hitrate._running import naming

            error.worded(self._wording)
            selections = self._binding.selections if self._binding else {}
            found = self.classes if self.classes and self.classes.from_columns else None
            naming.name_sources(error, self._given.named(), self._inputs.named(), selections, found)

    def count(self, accumulators: Sequence[Accumulator], progress: bool | None = None) -> None:
        """Add every row to `accumulators`, which start empty."""
        y_true, models, weight, tags, _ = given = self._given
        if type(y_true) in (list, tuple, type(None)):
            check_listed_indexes(given)
        are_plain = all(map(is_plain, (y_true, weight, *models.values(), *tags.values())))
        if differ_in_size(given) or (not are_plain and has_sample_files(given)):
            _by_samples().count_samples(accumulators, self._judge, given, progress)
        elif are_plain and not (progress or (tags and self._has_many_sums(given))):
            add_batch(accumulators, self._judge, given)
        else:
            self._count_prepared(accumulators, progress)

    def _count_prepared(self, accumulators: Sequence[Accumulator], progress: bool | None) -> None:
        self._prepare()
        models = self._inputs.models
        is_in_parts = progress or self._streamed or any(map(is_lazy, self._arrays().values()))
        is_in_parts = is_in_parts or self._has_many_sums(self._inputs)
        # A slice of a tensor would lose its Keras mask. It fits in memory, so the labels do too.
        if any(map(framework_of, models.values())) or not is_in_parts:
            add_batch(accumulators, *self.whole())
        elif self._judge.looks_for_masks(self._described(0)):
            self._count_as_scores(accumulators, progress)
        else:
            self._count_in_parts(accumulators, progress)

    def _count_as_scores(self, accumulators: Sequence[Accumulator], progress: bool | None) -> None:
        """A fraction in any block shows that floats are no masks. Without one, each must pass."""
        judge, fractions = self._judge, Fractions()
        self._judge = Judge(judge.options._replace(axis=-1), judge.needs)
        try:
            self._count_in_parts([*accumulators, fractions], progress)
        except InputError:
            self._check_blocks(judge, fractions)
            raise
        self._check_blocks(judge, fractions)

    def _check_blocks(self, judge: Judge, fractions: Fractions) -> None:
        self._judge = judge
        if fractions.models != self._inputs.models.keys():
            self._count_in_parts([], progress=False)

    def _count_in_parts(self, accumulators: Sequence[Accumulator], progress: bool | None) -> None:
        models = self._inputs.models
        lazy = [name for name in models if is_lazy(models[name]) or name in self._streamed]
        if lazy and all(_is_dask(models[name]) for name in lazy):
            self._read_tables()
            _dask().count_on_dask(accumulators, self._grid(), self._arrays(), lazy[0], progress)
        elif self._binding and self._streamed:
            array = self._array_rows()
            grid, spans = self._grid_with_tables(self._binding, array), self._binding.batches(array)
            count_in_blocks(accumulators, grid, self._arrays(), spans, progress)
        else:
            count_in_blocks(accumulators, self._grid(), self._arrays(), None, progress)

    def whole(self) -> tuple[Judge, Inputs]:
        """The inputs in memory, and the judge for them."""
        self._prepare()
        self._read_tables()
        lazy = {name: each for name, each in self._arrays().items() if is_lazy(each)}
        whole = {
            name: each[()] if isinstance(each, Source) else each for name, each in lazy.items()
        }
        return self._judge, self._inputs.replaced(whole)

    @property
    def classes(self) -> Classes | None:
        """As the options listed them or, after `count`, as the names of columns gave them."""
        return self._judge.options.classes

    def description(self) -> str:
        """How the tables were read, after `count`. It is empty if there were none."""
        return self._binding.description() if self._binding else ""

    def _has_many_sums(self, inputs: Inputs) -> bool:
        """Whether the sums of all samples at once would take more memory than a block's."""
        if not inputs.tags:
            return False
        shape: Any = getattr(next(iter(inputs.models.values())), "shape", ())
        has_sequences = len(shape) > 1 + (self._judge.options.axis is not None)
        return (has_sequences or "cluster" in inputs.tags) and math.prod(shape[:1]) > BLOCK_ROWS

    def _prepare(self) -> None:
        """Give every argument a shape, and decide what the columns of tables mean."""
        if self._inputs is not self._given:
            return
        given, options = by_dimension_names(self._given.named()), self._judge.options
        binds = needs_binding(given, options)
        arrays = {
            name: _with_shape(name, value)
            for name, value in given.items()
            if not (binds and has_columns(value))
        }
        self._inputs = self._given.replaced(arrays)
        if not binds:
            return
        from hitrate._tables.binding import Binding  # Arrays need none of the rules for tables.

        self._binding = binding = Binding(given, arrays, options)
        self._judge, self._streamed = self._judge.with_classes(binding.classes), binding.selections
        if binding.joins:
            self._inputs, self._streamed = self._inputs.replaced(binding.joined()), {}
        elif not binding.selections:
            binding.whole()  # There are only indexes to compare.

    def _read_tables(self) -> None:
        if self._binding and self._streamed:
            self._inputs, self._streamed = self._inputs.replaced(self._binding.whole()), {}

    def _arrays(self) -> dict[str, ArrayLike]:
        return {
            name: each for name, each in self._inputs.named().items() if name not in self._streamed
        }

    def _array_rows(self) -> tuple[str, int] | None:
        """An argument that knows the length of the rows' first axis, and that length."""
        for name, value in self._arrays().items():
            if value.shape and (name != "sample_weight" or value.shape[0] > 1):
                return name, int(value.shape[0])
        return None

    def _grid_with_tables(self, binding: "Binding", array: tuple[str, int] | None) -> Grid:
        rows = array[1] if array else binding.rows
        try:
            return self._grid(UNKNOWN_LENGTH if rows is None else rows)
        except InputError as error:
            refusal = error
        # The message must give the tables' true shapes, so read them to their end.
        self._grid(sum(span.stop - span.start for span, _ in binding.batches()))
        raise refusal

    def _grid(self, table_rows: int = 0) -> Grid:
        return Grid(self._judge, self._described(table_rows))

    def _described(self, table_rows: int) -> Inputs:
        described = {name: describe(value) for name, value in self._arrays().items()}
        for name, selection in self._streamed.items():
            described[name] = Described(
                (table_rows, *selection.row_shape), kind_of(selection.dtype)
            )
        return self._inputs.replaced(described)


def _with_shape(name: str, value: ArrayLike) -> ArrayLike:
    if is_instance(value, "dask.dataframe", "Series") or is_instance(
        value, "dask.dataframe", "DataFrame"
    ):
        value = _dask().from_frame(value)
    if _is_dask(value):
        return _dask().with_known_shape(value)
    if is_lazy(value) or (framework_of(value) and name not in NOT_MODELS):
        return value
    if name in TAGS:
        return as_tag(value, name)
    return as_array(value, name) if name == "sample_weight" else as_labels(value, name)


def _is_dask(value: ArrayLike) -> bool:
    """Those of Dask's `array.query-planning` cannot be cut into tasks, and are only sliced."""
    return is_instance(value, "dask.array", "Array") and hasattr(value, "to_delayed")


def _by_samples() -> Any:
    return importlib.import_module("hitrate._running.by_samples")


def _dask() -> Any:
    return importlib.import_module("hitrate._running.on_dask")
