"""`Judge`: a report's options applied to one batch after another."""

from functools import lru_cache
from typing import Any

import numpy as np

from hitrate import _core
from hitrate._inputs.arguments import Inputs
from hitrate._inputs.arrays import check_readable
from hitrate._inputs.classes import Classes
from hitrate._inputs.dtypes import Array, ArrayLike, is_accepted
from hitrate._inputs.frameworks import framework_of
from hitrate._inputs.keys import Keys, keys_of
from hitrate._inputs.options import Options
from hitrate._inputs.terms import joint_quantities, report_quantities
from hitrate._inputs.text import Text, as_labels
from hitrate._scoring.joint import scan_jointly
from hitrate._scoring.logits import ROWS_THAT_DECIDE, check_logits
from hitrate._scoring.reader import Reader, Reading, check_same_rows
from hitrate._scoring.scorer import Scorer
from hitrate._scoring.unlabelled import stand_in
from hitrate._scoring.verdicts import Content, Found, Needs, PerSample, Verdict, Verdicts
from hitrate.errors import InputError, naming_model

_NO_SAMPLES = PerSample()


class Judge:
    """Scans batches for what `needs` asks, and nothing else. A metric passes its own scorer."""

    def __init__(self, options: Options, needs: Needs, metric: Scorer | None = None) -> None:
        self.options, self.needs, self._metric = options, needs, metric
        self.reader = Reader(options, needs.classes, metric)
        self._quantities = report_quantities(options.k, options.scores is not None)

    def __reduce__(self) -> tuple[object, ...]:
        return Judge, (self.options, self.needs, self._metric)

    def with_classes(self, classes: Classes | None) -> "Judge":
        if classes == self.options.classes:
            return self
        if classes:
            self.options.check_class_count(len(classes))
        return Judge(self.options._replace(classes=classes), self.needs, self._metric)

    def for_predicted_classes(self) -> "Judge":
        """This judge or, if it would have to guess, one that takes the predictions for classes."""
        if not self.reader.guesses_axis():
            return self
        return Judge(self.options._replace(axis=None), self.needs, self._metric)

    def verdicts(self, batch: Inputs) -> Verdicts:
        y_true = None if batch.y_true is None else _as_given(batch.y_true, "y_true")
        models, readings = {}, {}
        for name, y_pred in batch.models.items():
            with naming_model(name):
                models[name] = y_pred = _as_given(y_pred, "y_pred")
                y_true = stand_in(self.options, y_pred) if y_true is None else y_true
                readings[name] = self.reader.reading_of_values(y_true, y_pred, batch.sample_weight)
        check_same_rows(readings)
        given = Inputs(y_true, models, batch.sample_weight)
        if not any(each.layout.has_text for each in readings.values()):
            return self._scan(batch, given, given, readings, None)

        words, ids = self.reader.numbering.numbered(given)
        try:
            return self._scan(batch, given, ids, readings, words)
        except InputError as error:
            text = given.named().get(error.argument or "")
            if not isinstance(text, Text) or error.row is None:
                raise
            reading = readings.get(error.argument or "")
            codes = text.codes
            if reading and reading.axis is not None:
                codes = np.moveaxis(codes, reading.axis, -1)
            in_row = codes.reshape(*next(iter(readings.values())).rows, -1)[error.row]
            raise self.reader.numbering.restated(
                error, [text.words[code] for code in in_row]
            ) from None

    def _scan(
        self,
        batch: Inputs,
        given: Inputs,
        ids: Inputs,
        readings: dict[str, Reading],
        words: list[str] | None,
    ) -> Verdicts:
        """`given` has the batch's arguments as arrays or tensors, and `ids` its text as numbers."""
        needs, joint, first = self.needs, None, next(iter(readings.values()))
        samples = self._per_sample(batch, first.content) if needs.samples else _NO_SAMPLES
        keys = keys_of(batch.tags, first.rows, not samples.sums) if batch.tags else {}
        if needs.joint:
            scorers = {name: reading.scorer for name, reading in readings.items()}
            each_found, joint, of_samples = scan_jointly(scorers, ids, needs.paired, samples)
        else:
            arguments = first.scorer, ids, needs, samples
            try:
                found, of_samples = _scan_one(*arguments, keys.get("by"))
            except InputError as error:
                if error.kind != "not_a_group":
                    raise
                keys = keys_of(batch.tags, first.rows, with_own_codes=False)
                found, of_samples = _scan_one(*arguments, keys["by"])
            each_found = [found]

        verdicts = {}
        for (name, reading), found in zip(readings.items(), each_found, strict=True):
            content = reading.content
            if keys and content.tags is not None:
                content = content._replace(tags=tuple(tag for tag in keys if tag != "id"))
            if content.form == "scores" and self.options.scores:
                with naming_model(name):
                    check_logits(self.options, found.tally, ROWS_THAT_DECIDE)
            verdicts[name] = Verdict(found, content, words, given.y_true, given.models[name])
        return Verdicts(verdicts, joint, of_samples, keys, batch.place)

    def _per_sample(self, batch: Inputs, content: Content) -> PerSample:
        has_loss = self.options.scores is not None
        if content.tags is None:  # There are no rows.
            return _NO_SAMPLES
        is_cut = batch.place is not None and batch.place.cuts_samples
        if "cluster" in batch.tags or (content.grouped and (is_cut or "by" in batch.tags)):
            return PerSample(sums=True)
        if not self.needs.joint:
            return PerSample(spreads=self._quantities) if content.grouped else _NO_SAMPLES
        has_masks = any(hasattr(each, "_keras_mask") for each in batch.models.values())
        if content.grouped or has_loss or has_masks or batch.sample_weight is not None:
            return PerSample(
                spreads=joint_quantities(len(batch.models), has_loss, self.needs.paired)
            )
        return _NO_SAMPLES


judge_for = lru_cache(maxsize=4)(Judge)
"""A loop calls with the same options each time, and a judge remembers what it worked out."""


def _scan_one(
    scorer: Scorer, ids: Inputs, needs: Needs, per_sample: PerSample, by: Keys | None
) -> tuple[Found, Array | None]:
    """What `needs` asks for, and what `per_sample` does, from one scan of the only model."""

    def scan(native: _core.Rule, *arrays: Any) -> Any:
        wanted = needs.hits, needs.outcomes, needs.fits, *per_sample
        return native.run(arrays[0], arrays[1], arrays[2], by and by.codes, *wanted)

    (y_pred,) = ids.models.values()
    tally, per_row, sums, groups = scorer.run(scan, ids.y_true, y_pred, ids.sample_weight)
    groups = [(by.values[code], each) for code, each in groups] if by else groups
    return Found(tally, *per_row, groups), sums  # type: ignore[call-arg]


def _as_given(value: ArrayLike, argument: str) -> ArrayLike:
    """A tensor of numbers stays as it is, on its device and with its mask."""
    ops = None if type(value) is np.ndarray else framework_of(value)
    if ops is None or not is_accepted(ops.dtype(value)):
        return as_labels(value, argument)
    check_readable(ops, value, argument)
    return value
