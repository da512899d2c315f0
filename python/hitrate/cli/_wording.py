"""Say an error in one line, with the command's flags in place of Python's keywords."""

import re

_FLAGS = {
    "axis=None": "--predicted",
    "axis=": "--axis=",
    "threshold=": "--threshold=",
    "use threshold": "use --threshold",
    "ignore_class": "--ignore-class",
    "confusion=True": "--confusion",
    " k=": " --k=",
    "pass classes": "pass --classes",
    " in classes": " in --classes",
    " to classes": " to --classes",
    "threshold, classes": "--threshold, --classes",
    ", such as classes=model.classes_": "",
    "pass id=": "pass --id ",
    " to hitrate.open": "",
}
_QUOTED = r"(?<!\w)'.*?'(?!\w)"
"""The user's own text, which stays as it is."""


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}."
    else:
        phrases = "|".join([_QUOTED, *map(re.escape, _FLAGS)])
        message = re.sub(phrases, lambda match: _FLAGS.get(match[0], match[0]), f" {error}")
    message = " ".join(message.split()) or type(error).__name__
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in message)
