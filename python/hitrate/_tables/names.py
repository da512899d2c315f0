"""What the name of a column says about it. Evidence in the values always comes first."""

import re
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

# Patterns stay text until they are used, since compiling them would slow `import hitrate`.
INDEX = r"(?i)|unnamed: \d+|__index_level_\d+__|level_\d+|index|idx|row"
"""Row numbers, which differ between tables that pair well."""
LABEL = (
    r"(?i)(y[_ ]?)?(true|truth|test|actual|expected|gold|ground[_ ]?truth)([_ ]?(label|class))?"
    r"|(label|class|target|category)(s|[_ ]?id)?|y"
)
PREDICTION = (
    r"(?i)((y[_ ]?|\.)?pred(s|ict|icted|ictions?)?|y[_ ]?hat)([_ ]?(label|class))?([_ ]?id)?"
)
WEIGHT = r"(?i)(sample[_ ]?)?weights?"
SCORES = r"(?i)(.*[\W_])?(logits?|scores?|prob(s|as?|abilit(y|ies))?|outputs?)"
ROW_FIGURE = WEIGHT + r"|loss|nll|entropy|margin|conf(idence)?|uncertainty|latency|timestamp"
"""What people save beside a row's scores, and which its values do not tell from one."""
POSITION = r"column(\d+|[\[*?].*)"
"""The name that every column has by its position, and patterns of those."""

_ID = r"(?i:(.*[\W_])?id|file[_ ]?(name)?|(.*[\W_])?path|image)|.*[a-z]I[dD]"
_ALSO_A_CLASS = r"(?i)true|truth|test|actual|expected|gold"
_NUMBER = r"(?a)((?:(?<![^\W_])-)?(?<!\d)\d{1,18})(?:\.0)?(?!\d)"

# A loop passes frames with the same columns again and again.
_remembered = lru_cache(maxsize=2**13)


class Affix(NamedTuple):
    """What stands around the class in the names of score columns, as in `p_cat` or `cat_prob`."""

    prefix: str = ""
    suffix: str = ""

    def inside(self, name: str) -> str | None:
        """The part of `name` between the two, or None if it lacks them."""
        fits = len(name) > len(self.prefix) + len(self.suffix)
        if not (fits and name.startswith(self.prefix) and name.endswith(self.suffix)):
            return None
        return name[len(self.prefix) : len(name) - len(self.suffix)]


@_remembered
def is_named(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, name) is not None


@_remembered
def is_id(name: str) -> bool:
    return is_named(_ID, name) and not (is_named(LABEL, name) or is_named(PREDICTION, name))


def is_usual_in_header(name: str) -> bool:
    """Whether a word is far likelier to name a column than a class."""
    usual = (_ID, INDEX, LABEL, PREDICTION, WEIGHT)
    return any(is_named(each, name) for each in usual) and not is_named(_ALSO_A_CLASS, name)


def looks_like_ids(cells: Sequence[str]) -> bool:
    """Whether cells are distinct, and are file names, paths or codes rather than plain words."""
    return len(set(cells)) == len(cells) and all(re.search(r"\d|[./]\w", cell) for cell in cells)


def is_pattern(name: str) -> bool:
    return any(character in name for character in "*?[")


def matches(wanted: str, name: str) -> bool:
    return name == wanted or fnmatchcase(name.casefold(), wanted.casefold())


@_remembered
def numbers_in(name: str) -> Mapping[Affix, int]:
    """Each number in a name, by what stands around it.

    >>> numbers_in("p_-1"), numbers_in("cat")
    ({Affix(prefix='p_', suffix=''): -1}, {})
    """
    found = re.finditer(_NUMBER, name)
    return {Affix(name[: each.start()], name[each.end() :]): int(each[1]) for each in found}


def as_series(names: Sequence[str]) -> tuple[Affix, list[int]] | None:
    """If names differ only in one number: what stands around it, and its value in each.

    >>> as_series(["p10_v2", "p9_v2"])
    (Affix(prefix='p', suffix='_v2'), [10, 9])
    """
    found = list(map(numbers_in, names))
    for affix in reversed(list(found[0])):
        if all(affix in each for each in found):
            return affix, [each[affix] for each in found]
    return None


def without_shared_words(names: Sequence[str]) -> list[str]:
    """The names, less the words that they all start or end with.

    >>> without_shared_words(["p_cat_v2", "p_car_v2"])
    ['cat', 'car']
    """
    prefix = re.sub(r"[^\W_]*\Z", "", _shared_start(names))
    end = _shared_start([name[len(prefix) :][::-1] for name in names])[::-1]
    affix = Affix(prefix, re.sub(r"\A[^\W_]*", "", end))
    inner = list(filter(None, map(affix.inside, names)))
    return inner if len(inner) == len(names) else list(names)


def affixes_around(words: Collection[str], names: Sequence[str]) -> dict[Affix, int]:
    """Each affix that turns some of `words` into `names`, in any letter case, and how many."""
    folded = {word.lower() for word in words}
    # A few words are enough to propose affixes. Long ones are the least likely to fit by chance.
    proposing = sorted(filter(None, folded), key=lambda word: (-len(word), word))[:8]
    proposed = {Affix()}
    for name in names:
        for word in filter(name.lower().__contains__, proposing):
            for match in re.finditer(f"(?={re.escape(word)})", name, re.IGNORECASE):
                start, end = match.start(), match.start() + len(word)
                if not (_splits_number(name, start) or _splits_number(name, end)):
                    proposed.add(Affix(name[:start], name[end:]))
    known = {name.lower() for name in names}
    counts = {
        affix: sum(f"{affix.prefix}{word}{affix.suffix}".lower() in known for word in folded)
        for affix in sorted(proposed, key=lambda each: (sum(map(len, each)), each))[:64]
    }
    return {affix: count for affix, count in counts.items() if count}


def _shared_start(names: Sequence[str]) -> str:
    first, last = min(names), max(names)  # Any others lie between them.
    differing = (at for at, (a, b) in enumerate(zip(first, last, strict=False)) if a != b)
    return first[: next(differing, len(first))]


def _splits_number(name: str, at: int) -> bool:
    return at > 0 and re.fullmatch(r"[\d-]\d", name[at - 1 : at + 1]) is not None
