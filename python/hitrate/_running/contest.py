"""A call with several models, from Python or from the command."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral

from hitrate._counting.joint import JointCounts
from hitrate._inputs.arguments import Inputs
from hitrate._inputs.checks import must
from hitrate._inputs.lazy import Source
from hitrate._inputs.options import Options
from hitrate._running.call import Call
from hitrate._scoring.judge import judge_for
from hitrate.comparison import Comparison
from hitrate.errors import InputTypeError, InputValueError
from hitrate.ranking import Ranking

MOST_MODELS = 1000


def run_comparison(
    options: Options, inputs: Inputs, names: Sequence[str] | None, progress: bool | None = None
) -> tuple[Comparison, str]:
    """The result, and how any tables were read."""
    has_labels = inputs.y_true is not None or options.hits
    if not has_labels and (options.ignore or options.k != (1,) or options.clip):
        raise InputValueError(
            "option",
            "{ignore_class}, {k} and {clip} need labels.",
            "To leave rows out without labels, give them a weight of 0.",
        )
    a, b = _pair_names(names, inputs.models.values())
    counts = JointCounts(options, list(inputs.models), paired=True)
    with Call(judge_for(options, counts.needs), inputs) as call:
        call.count([counts], progress)
        return counts.comparison((a, b), has_labels), call.description()


def run_ranking(
    options: Options, inputs: Inputs, progress: bool | None = None
) -> tuple[Ranking, str]:
    """`inputs.models` has the user's own names, and may be any object."""
    given = inputs.models
    if not isinstance(given, Mapping):
        raise must("models", "map each name to its predictions", type(given), InputTypeError)
    names = [int(name) if isinstance(name, Integral) else str(name) for name in given]
    if not 1 <= len(set(map(str, names))) == len(names) <= MOST_MODELS:
        raise must(
            "models", f"have from 1 to {MOST_MODELS:,} distinct names", len(set(map(str, names)))
        )
    # A parameter's name may stand in a message's template, where a user's text must not.
    models = {f"model_{at}": y_pred for at, y_pred in enumerate(given.values())}
    wording = {key: f"models[{name!r}]" for key, name in zip(models, names, strict=True)}
    counts = JointCounts(options, list(models), paired=False)
    with Call(judge_for(options, counts.needs), inputs._replace(models=models), wording) as call:
        call.count([counts], progress)
        return counts.ranking(names), call.description()


def _pair_names(names: Sequence[str] | None, models: Iterable[object]) -> Sequence[str]:
    if names is None:
        files = [model.name for model in models if isinstance(model, Source)]
        return files if len(set(files)) == 2 else ("A", "B")
    if not isinstance(names, list | tuple) or [type(name) for name in names] != [str, str]:
        raise must("names", "be two texts, such as ('float32', 'int8')", names, InputTypeError)
    return names
