"""Say an error in one line, with the command's flags in place of Python's keywords."""

from hitrate.errors import InputError, Option, Wording

_COMMAND: Wording = {
    "k": Option("--k"),
    "axis": Option("--axis"),
    "ignore_class": Option("--ignore-class"),
    "classes": Option("--classes"),
    "threshold": Option("--threshold"),
    "scores": Option("--scores", "--scores {}"),
    "bins": Option("--bins"),
    "clip": Option("--clip"),
    "predicted": "--predicted",
    "confusion": "--confusion",
    "ranked": "--ranked",
    "id": Option("--id", "--id {!r}"),
    "by_position": "--by-position",
    "some_classes": "--classes cat,dog",
    "classes_from_0": Option("--classes", "--classes 0..{}"),
    "classes_from_1": Option("--classes", "--classes 1..{}"),
    "two_signs": "--classes=-1,1",
    "last_column": Option("", "a file with only that column of {}"),
    "use_scores": "leave out --threshold and --predicted",
    "use_binary": "--threshold (0.5 for probabilities, 0 for logits)",
    "use_predicted": "--predicted",
}


def explain(error: Exception) -> str:
    if isinstance(error, InputError):
        message = str(
            error.worded({"by": "--by", "cluster": "--cluster", **error.wording, **_COMMAND})
        )
    elif isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}."
    else:
        message = " ".join(str(error).split()) or type(error).__name__
    return printable(message)


def printable(text: str) -> str:
    """With escapes for what could steer a terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
