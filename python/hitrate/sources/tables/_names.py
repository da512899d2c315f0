"""What the names of columns say about them."""

import re
from fnmatch import fnmatchcase

INDEX = re.compile(r"|unnamed: \d+|__index_level_\d+__|level_\d+|index|idx|row", re.I)
"""Row numbers, which differ between tables that pair well."""
LABEL = re.compile(
    r"(y[_ ]?)?(true|truth|test|actual|expected|gold|ground[_ ]?truth)([_ ]?(label|class))?"
    r"|(label|class|target|category)(s|[_ ]?id)?",
    re.I,
)
PREDICTION = re.compile(r"(y[_ ]?)?pred(s|icted|ictions?)?([_ ]?(label|class))?([_ ]?id)?", re.I)
WEIGHT = re.compile(r"(sample[_ ]?)?weights?", re.I)
ROW_FIGURE = re.compile(
    r"(sample[_ ]?)?weights?|loss|nll|entropy|margin|conf(idence)?|uncertainty|latency|timestamp",
    re.I,
)
"""What people save beside a row's logits, and which its values do not tell from one."""
NAME_OF_POSITION = re.compile(r"column(\d+$|[\[*?])")
"""The names that a table without a header gets, and patterns of them."""

_ID = re.compile(r"(?i:(.*[\W_])?id|file[_ ]?(name)?|(.*[\W_])?path|image)|.*[a-z]I[dD]")
_NUMBERED = re.compile(r"(.*?)((?:(?<![^\W_])-)?\d{1,18})(?:\.0)?[\])]?", re.A)


def is_id(name: str) -> bool:
    return bool(_ID.fullmatch(name)) and not (LABEL.fullmatch(name) or PREDICTION.fullmatch(name))


def is_known(name: str) -> bool:
    return is_id(name) or any(each.fullmatch(name) for each in (INDEX, LABEL, PREDICTION, WEIGHT))


def is_pattern(name: str) -> bool:
    return any(character in name for character in "*?[")


def matches(wanted: str, name: str) -> bool:
    return name == wanted or fnmatchcase(name.casefold(), wanted.casefold())


def numbered(name: str) -> tuple[str, int] | None:
    """A name such as `p_10` or `p_-1` as its stem and its number."""
    match = _NUMBERED.fullmatch(name)
    return (match[1], int(match[2])) if match else None
