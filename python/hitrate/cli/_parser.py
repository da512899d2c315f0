"""The command line, and its help."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from hitrate._core import __version__

_SOURCES = """\
sources:
  A source is PATH or PATH:NAME. PATH is .npy, .npz, .safetensors, Parquet, Arrow,
  JSON Lines, or a text table such as CSV, which may be compressed. It may also be
  a folder of Parquet parts, or a pattern for shards, which are taken in natural
  order. NAME is an array in an archive or, in a table, a column, a pattern of
  columns or a list of them. Put patterns in quotes.
"""
_SCORE = f"""{_SOURCES}
examples:
  hitrate score labels.npy logits.npy --k 1,5
  hitrate score run.npz:labels run.npz:logits --ignore-class=-100
  hitrate score run.csv:label 'run.csv:p_*' --confusion --html report.html
  hitrate score solution.csv submission.csv --id image --misses misses.csv
  hitrate score labels.npy 'part-*.safetensors:logits' --json --fail-under 0.9

exit status:
  0, or 1 under --fail-under, or 2 for bad input or no rows.
"""
_COMPARE = f"""{_SOURCES}
examples:
  hitrate compare labels.npy baseline.npy candidate.npy
  hitrate compare run.csv:label 'run.csv:a_*' 'run.csv:b_*' --k 5 --json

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
        command = commands.add_parser(
            name,
            help=summary,
            description=f"Print {summary}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.add_argument("y_true", metavar="LABELS", help="class ids, text or one-hot rows")
        return command

    score = add_command("score", "accuracy, top-k and per-class figures", _SCORE)
    score.add_argument("y_pred", metavar="PREDICTIONS", help="scores or predicted classes")
    score.add_argument(
        "--k", type=_ks, default=[1], metavar="1,5", help="each k for top-k accuracy"
    )
    _add_shared_options(score)
    score.add_argument(
        "--weights", dest="sample_weight", metavar="SOURCE", help="a weight for each row"
    )
    score.add_argument("--confusion", action="store_true", help="count the confusion matrix too")
    score.add_argument("--misses", type=Path, metavar="FILE", help="write the top-1 misses as CSV")
    score.add_argument(
        "--fail-under", type=_share, metavar="0.9", help="exit with 1 if top-1 accuracy is lower"
    )

    compare = add_command("compare", "whether model B beats model A on the same rows", _COMPARE)
    compare.add_argument("pred_a", metavar="A", help="the first model's predictions")
    compare.add_argument("pred_b", metavar="B", help="the second model's")
    compare.add_argument("--k", type=int, default=1, metavar="1", help="compare top-k hits")
    _add_shared_options(compare)
    compare.set_defaults(misses=None, fail_under=None, confusion=False)

    options, extra = parser.parse_known_args(argv)
    if extra:
        hint = (
            ""
            if extra[0].startswith("-")
            else ". Put a pattern in quotes, so that the shell leaves it"
        )
        commands.choices[options.command].error(f"unexpected argument {extra[0]!r}{hint}")
    return options


def _add_shared_options(command: argparse.ArgumentParser) -> None:
    form = command.add_mutually_exclusive_group()
    form.add_argument("--axis", type=int, metavar="N", help="the class axis, by default the last")
    form.add_argument("--predicted", action="store_true", help="the predictions are classes")
    form.add_argument(
        "--threshold",
        type=float,
        metavar="0.5",
        help="a row has one score, and is positive above this",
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


def _share(text: str) -> float:
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text) or float(text) > 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not from 0 to 1. For 90%, pass 0.9")
    return float(text)


def _labels(text: str) -> list[int | str]:
    words = map(str.strip, text.split(","))
    return [int(word) if re.fullmatch(r"0|-?[1-9]\d*", word) else word for word in words]
