"""The counts behind a report as plain JSON types, and the checks on those that are loaded."""

from typing import Any, get_args

import numpy as np

from hitrate import _core
from hitrate._counting.report import ReportCounts
from hitrate._counting.samples import SampleCounts
from hitrate._counting.state import damaged, load_tally, save_tally
from hitrate._inputs.checks import check_flag, check_integer
from hitrate._inputs.classes import Classes
from hitrate._inputs.keys import check_saved_key
from hitrate._inputs.options import Options
from hitrate._scoring.verdicts import Content, Form

_MOST_COLUMNS = {"scores": _core.MAX_CLASSES, "binary": 2}


def save_counts(counts: ReportCounts) -> dict[str, Any]:
    form, columns, found, grouped, images, tags = counts.content
    return {
        "form": form,
        "columns": columns,
        "column_classes": list(found.names) if found else None,
        "words": list(counts.words),
        "checks_spellings": counts.checks_spellings,
        "grouped": grouped,
        "images": images,
        "tags": None if tags is None else list(tags),
        "groups": [[key, save_tally(tally)] for key, tally in counts.groups.items()],
        "samples": counts.samples and counts.samples.state(),
        **save_tally(counts.tally),
    }


def load_counts(options: Options, state: dict[str, Any]) -> ReportCounts:
    counts = ReportCounts(options)
    counts.content, words = _saved_content(state), state["words"]
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise damaged("its words are not a list of text")
    counts.words = list(words)
    if len(set(words)) < len(words) or (words and counts.content.form != "text"):
        raise damaged("its words are repeated or out of place")
    counts.checks_spellings = check_flag(state["checks_spellings"], "checks_spellings")
    counts.tally = load_tally(state, options.k)
    if not isinstance(state["groups"], list):
        raise damaged("its groups are not a list")
    counts.groups = {check_saved_key(key): load_tally(x, options.k) for key, x in state["groups"]}
    if state["samples"] is not None:
        counts.samples = SampleCounts.from_state(counts.quantities, state["samples"])
    for tally in (counts.tally, *counts.groups.values()):
        _check_pairs(counts, tally)
    _check_parts(counts)
    return counts


def _saved_content(state: dict[str, Any]) -> Content:
    form, columns, names, tags = (
        state[key] for key in ("form", "columns", "column_classes", "tags")
    )
    if form not in (None, *get_args(Form)):
        raise damaged("its form is unknown")
    if form in _MOST_COLUMNS:
        if not 2 <= check_integer(columns, "columns") <= _MOST_COLUMNS[form]:
            raise damaged("its number of columns is impossible")
    elif columns is not None or names is not None:
        raise damaged("it has columns without scores")
    if not isinstance(names, list | None):
        raise damaged("its column classes are not a list")
    if tags not in (None, [], ["by"], ["cluster"], ["by", "cluster"]):
        raise damaged("its tags are unknown")
    listed = Classes.checked(names)
    found = listed and Classes(listed.names, from_columns=True)
    grouped, images = (check_flag(state[name], name) for name in ("grouped", "images"))
    return Content(form, columns, found, grouped, images, None if tags is None else tuple(tags))


def _check_pairs(counts: ReportCounts, tally: _core.Tally) -> None:
    """A saved tally must be one that these options could have counted."""
    labels, predictions, weights = tally.pairs()
    listed = len(counts.classes or ())
    known = counts.content.columns or listed or len(counts.words)
    if listed and known != listed:
        raise damaged("it has another number of columns than classes")
    counted = max(labels.max(initial=-1), predictions.max(initial=-1)) + 1
    if counted > known and (known or counts.content.form not in ("classes", "ones")):
        raise damaged("it counts a class that it does not have")
    counts.options.check_class_count(max(known, labels.max(initial=0) + 1))
    totals, loss = tally.totals(), tally.loss()
    for name, part in (("counted", labels >= 0), ("correct", labels == predictions)):
        if not _is_close(weights[part].sum(), totals[name][1]):
            raise damaged("its classes do not add up to its totals")
    bins = counts.options.bins if counts.options.scores else None
    if (loss or totals["counted"][0]) and (loss and len(loss["bins"])) != bins:
        raise damaged("its losses are not those that its options ask for")
    if loss and (
        loss["loss"] < -totals["counted"][1] or loss["moments"][0] < -totals["squared_weight"]
    ):
        raise damaged("its loss is negative")


def _check_parts(counts: ReportCounts) -> None:
    """The groups, the samples and the clusters must each cover the rows."""
    tags, samples = counts.content.tags or (), counts.samples
    weight = counts.tally.totals()["counted"][1]
    in_groups = sum(tally.totals()["counted"][1] for tally in counts.groups.values())
    if not _is_close(in_groups, weight * ("by" in tags)):
        raise damaged("its groups do not add up to its totals")
    if ("cluster" in tags) != bool(samples and samples.clusters):
        raise damaged("its clusters are missing or out of place")
    for spreads in (samples.spreads, samples.independent_spreads()) if samples else ():
        for key, tally in [(None, counts.tally), *counts.groups.items()]:
            in_samples = spreads[key][2] if key in spreads else 0
            if not _is_close(in_samples, tally.totals()["counted"][1]):
                raise damaged("its samples do not add up to its totals")


def _is_close(ours: float, theirs: float) -> bool:
    return bool(np.isclose(ours, theirs, rtol=1e-9, atol=0))
