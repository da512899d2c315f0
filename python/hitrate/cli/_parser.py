"""The command line, and its help."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from hitrate._core import __version__
from hitrate._inputs.options import BINS

_ABSENT = {
    **dict.fromkeys(("y_true", "by", "misses", "fail_under", "margin")),
    **dict.fromkeys(("confusion", "hits", "fail_if_worse"), False),
    "bins": BINS,
}
"""What an option means for a command that does not have it."""

_SOURCES = """\
sources:
  A source is PATH or PATH:NAME. PATH is .npy, .npz, .safetensors, Parquet, Arrow,
  JSON Lines, or a text table such as CSV, which may be compressed. It may also be
  a folder of Parquet parts or of PNG masks, or a pattern for shards, which are
  taken in natural order. NAME is an array in an archive or, in a table, a column,
  a pattern of columns or a list of them. Put patterns in quotes.
"""
_SCORE = f"""{_SOURCES}
examples:
  hitrate score labels.npy logits.npy --k 1,5
  hitrate score run.npz:labels run.npz:logits --ignore-class=-100 --scores logits
  hitrate score run.csv run.csv --by run.csv:site --cluster run.csv:patient
  hitrate score labels/ predictions/ --ignore-class 255 --by file
  hitrate score run.csv:label 'run.csv:p_*' --confusion --html report.html
  hitrate score solution.csv submission.csv --id image --misses misses.csv
  hitrate score labels.npy 'part-*.safetensors:logits' --json --fail-under 0.9

exit status:
  0, or 1 under --fail-under, or 2 for bad input or no rows.
"""
_COMPARE = f"""{_SOURCES}
examples:
  hitrate compare labels.npy base.npy new.npy --fail-if-worse
  hitrate compare run.csv:label 'run.csv:a_*' 'run.csv:b_*' --k 5 --json
  hitrate compare float32.npy int8.npy --scores logits
  hitrate compare --hits a.jsonl:acc b.jsonl:acc --id doc_id --margin 0.01

exit status:
  0, or 1 if a gate is missed, or 2 for bad input, no rows or a gate without a test.
"""
_RANK = f"""{_SOURCES}
examples:
  hitrate rank labels.npy checkpoints/*.npy
  hitrate rank --hits a.jsonl:acc b.jsonl:acc c.jsonl:acc --id doc_id

exit status:
  0, or 2 for bad input or no rows.
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"hitrate: {message}. See {self.prog} --help.\n")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="hitrate",
        description="Score saved predictions of any size.",
        epilog="example:\n  hitrate score labels.npy logits.npy --k 1,5",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"hitrate {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, summary: str, epilog: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"Print {summary}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    score = add_command("score", "accuracy, top-k, per-class figures and the loss", _SCORE)
    score.add_argument("y_true", metavar="LABELS", help="class ids, text or one-hot rows")
    score.add_argument("models", nargs=1, metavar="PREDICTIONS", help="scores or predicted classes")
    score.add_argument(
        "--k", type=_ks, default=[1], metavar="1,5", help="each k for top-k accuracy"
    )
    _add_shared_options(score)
    score.add_argument(
        "--by", metavar="SOURCE", help="report on each group too; 'file' for each PNG mask"
    )
    score.add_argument("--confusion", action="store_true", help="count the confusion matrix too")
    score.add_argument("--misses", type=Path, metavar="FILE", help="write the top-1 misses as CSV")
    score.add_argument(
        "--fail-under", type=_share, metavar="0.9", help="exit with 1 if top-1 accuracy is lower"
    )

    compare = add_command("compare", "whether model B beats model A on the same rows", _COMPARE)
    _add_models(compare, "[LABELS] A B", "without labels, only agreement and KL are found")
    compare.add_argument(
        "--fail-if-worse", action="store_true", help="exit with 1 if B is significantly worse"
    )
    compare.add_argument(
        "--margin",
        type=_margin,
        metavar="0.005",
        help="exit with 1 unless the 95%% interval shows that B loses less than this",
    )
    rank = add_command("rank", "models by accuracy, and which are tied with the best", _RANK)
    _add_models(rank, "LABELS MODEL [MODEL ...]", "a pattern in quotes is one model's shards")
    for command in (score, rank):
        command.add_argument(
            "--bins", type=int, default=BINS, metavar=str(BINS), help="bins for the calibration"
        )

    defaults = argparse.Namespace(**_ABSENT)
    options, extra = parser.parse_known_args(argv, defaults)
    _take_sources(commands.choices[options.command], options, extra)
    return options


def _add_models(command: argparse.ArgumentParser, usage: str, remark: str) -> None:
    command.usage = f"%(prog)s [options] {usage}"
    meaning = f"the labels, and then each model's predictions; {remark}"
    command.add_argument("models", nargs="+", metavar="SOURCE", help=meaning)
    command.add_argument("--k", type=int, default=1, metavar="1", help="compare top-k hits")
    command.add_argument(
        "--hits", action="store_true", help="there are no labels: each model has 1 or 0 for a row"
    )
    _add_shared_options(command)


def _take_sources(
    command: argparse.ArgumentParser, options: argparse.Namespace, extra: list[str]
) -> None:
    """Split off the labels. argparse leaves any sources that follow an option in `extra`."""
    for flag in (word for word in extra if word.startswith("-")):
        command.error(f"unexpected argument {flag!r}")
    models = options.models = [*options.models, *extra]
    labels = int(options.command != "score" and not options.hits)
    most = {"score": 1, "compare": 2 + labels}.get(options.command, len(models))
    if len(models) > most:
        hint = "Put a pattern in quotes, so that the shell leaves it"
        command.error(f"unexpected argument {models[most]!r}. {hint}")
    if len(models) < 2 and options.command != "score":
        command.error("at least two sources are required")
    if labels and len(models) == most:
        options.y_true = models.pop(0)


def _add_shared_options(command: argparse.ArgumentParser) -> None:
    form = command.add_mutually_exclusive_group()
    form.add_argument("--axis", type=int, metavar="N", help="the class axis, by default the last")
    form.add_argument("--predicted", action="store_true", help="the predictions are classes")
    form.add_argument(
        "--threshold",
        type=float,
        metavar="0.5",
        help="a row has one score, and is positive above this; with --scores, 0.5 is a probability",
    )
    command.add_argument(
        "--ignore-class",
        type=_labels,
        action="extend",
        metavar="LABELS",
        help="leave out rows with these labels, as in --ignore-class=-100,255",
    )
    command.add_argument(
        "--ranked", action="store_true", help="each row lists classes from best to worst"
    )
    command.add_argument(
        "--classes",
        metavar="CLASSES",
        help="each score column's class, as in cat,dog or 1..10, or a file with one a line",
    )
    command.add_argument(
        "--scores", choices=("logits", "probabilities"), help="what the scores are; adds the loss"
    )
    command.add_argument(
        "--clip", type=float, metavar="1e-15", help="the least probability, for the loss"
    )
    command.add_argument(
        "--weights", dest="sample_weight", metavar="SOURCE", help="a weight for each row"
    )
    command.add_argument(
        "--cluster", metavar="SOURCE", help="what related samples share, for the intervals"
    )
    pairing = command.add_mutually_exclusive_group()
    pairing.add_argument(
        "--id",
        metavar="COLUMN",
        help="join the tables on this column, or on A of the labels and B of the others with A,B",
    )
    pairing.add_argument(
        "--by-position", action="store_true", help="pair rows by position, whatever their ids say"
    )
    command.add_argument("--json", action="store_true", help="print JSON, and nothing else")
    command.add_argument("--html", type=Path, metavar="FILE", help="write a self-contained report")


def _ks(text: str) -> list[int]:
    try:
        return [int(each) for each in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of integers, like 1,5") from None


def _margin(text: str) -> float:
    return _share(text, "To allow a loss of half a point, pass 0.005")


def _share(text: str, example: str = "For 90%, pass 0.9") -> float:
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) or float(text) > 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not from 0 to 1. {example}")
    return float(text)


def _labels(text: str) -> list[int | str]:
    words = map(str.strip, text.split(","))
    return [int(word) if re.fullmatch(r"0|-?[1-9]\d*", word) else word for word in words]
