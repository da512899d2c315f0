"""The names under which format 1 pickled a report."""

from hitrate._figures.confusion import Pairs
from hitrate._figures.report import Confused
from hitrate.report import Report

__all__ = ["Confused", "Pairs", "Report"]
