"""From the command line to a call's inputs and options."""

from argparse import Namespace
from typing import Any

from hitrate import sources
from hitrate._inputs.arguments import Inputs, tags_of
from hitrate._inputs.options import Options
from hitrate._inputs.ragged import SampleFiles
from hitrate._scoring.layout import is_whole
from hitrate._tables.table import TableArgument
from hitrate.errors import InputValueError

_PARAMETERS = {"score": ["y_pred"], "compare": ["pred_a", "pred_b"]}


def inputs_of(given: Namespace) -> Inputs:
    """A ranking's models are under their sources' names."""

    def opened(source: str | None) -> sources.Source | None:
        id: Any = False if given.by_position else given.id
        return None if source is None else sources.open(source, id=id)

    names = _PARAMETERS.get(given.command, given.models)
    if repeated := [name for name in set(names) if names.count(name) > 1]:
        raise InputValueError("option", "{source} is listed twice.", source=min(repeated))
    y_true = opened(given.y_true)
    models = dict(zip(names, map(opened, given.models), strict=True))
    if given.command == "rank" and y_true:
        _check_not_a_model(y_true, next(iter(models.values())))

    def tag(flag: str, source: str | None) -> object:
        if source == "file" and isinstance(y_true, SampleFiles):
            return list(y_true.stems)
        try:
            return opened(source)
        except FileNotFoundError:
            fact = "No file matches {flag} {source}."
            fix = "For a column, name its table too, as in run.csv:{source}."
            raise InputValueError("file", fact, fix, flag=flag, source=source) from None

    tags = tags_of(tag("--by", given.by), tag("--cluster", given.cluster))
    return Inputs(y_true, models, opened(given.sample_weight), tags)


def _check_not_a_model(labels: Any, model: Any) -> None:
    """The first file of `checkpoints/*.npy` would pass for soft labels."""
    if any(isinstance(each, TableArgument | SampleFiles) for each in (labels, model)):
        return
    if labels.ndim > 1 and labels.shape == model.shape and not is_whole(labels[:1]):
        raise InputValueError(
            "ambiguous",
            "{source} holds scores like the models', where the labels belong.",
            "Put the labels first. If these are soft labels, save their argmax.",
            source=labels.name,
        )


def options_of(given: Namespace) -> Options:
    classes = None
    if given.classes is not None:
        from hitrate.cli._classes import read_classes

        classes = read_classes(given.classes)
    options = Options.checked(
        k=given.k,
        axis=None if given.predicted else "auto" if given.axis is None else given.axis,
        ignore_class=given.ignore_class,
        classes=classes,
        confusion=given.confusion,
        threshold=given.threshold,
        ranked=given.ranked,
        scores=given.scores,
        bins=given.bins,
        clip=given.clip,
    )
    if given.hits and options != Options():
        fact = "With --hits, there are no labels or scores for the other options to apply to."
        raise InputValueError("option", fact, "Only --weights, --cluster and the pairing do.")
    return Options(axis=None, hits=True) if given.hits else options


def with_ids(inputs: Inputs) -> tuple[Inputs, str | None]:
    """The inputs with any column that names each sample, and that column's name."""
    from hitrate._tables.tags import id_column

    if isinstance(inputs.y_true, SampleFiles):
        return inputs._replace(tags={**inputs.tags, "id": list(inputs.y_true.stems)}), "file"
    for source in filter(None, map(id_column, (inputs.y_true, *inputs.models.values()))):
        return inputs._replace(tags={**inputs.tags, "id": source}), source.wanted
    return inputs, None
