"""What reports, comparisons and rankings all say about their rows."""

from hitrate._views.tables import counted

NO_ROWS = "No rows were counted."
CLIP = "The option clip sets a least probability, such as 1e-15."


def accuracy_name(k: int) -> str:
    return "accuracy" if k == 1 else f"top-{k} accuracy"


def hits_in_rows(hits: int, rows: int) -> str:
    return f"{counted(hits, 'hit', 'hits')} in {counted(rows, 'row', 'rows')}"


def ignored_rows(rows: int) -> list[str]:
    return [f"{counted(rows, 'row was', 'rows were')} ignored."] if rows else []


def with_interval(ends: str) -> str:
    return ends and f"95% interval {ends}"


def independent_units(samples: int | None, clusters: int | None) -> list[str]:
    """What the intervals take to be independent, unless that is the rows."""
    if (count := clusters or samples or 0) < 2:
        return []
    unit = "clusters" if clusters else "samples, such as sequences or images"
    return [f"Intervals are over {count:,} {unit}."]
