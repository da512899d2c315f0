"""What reports and comparisons both say about their rows."""

from hitrate._views.tables import counted

NO_ROWS = "No rows were counted."
NOT_INDEPENDENT = (
    "rows have several axes, and the tokens of a sequence or the pixels of an image are not "
    "independent."
)


def hits_in_rows(hits: int, rows: int) -> str:
    return f"{counted(hits, 'hit', 'hits')} in {counted(rows, 'row', 'rows')}"


def ignored_rows(rows: int) -> list[str]:
    return [f"{counted(rows, 'row was', 'rows were')} ignored."] if rows else []
