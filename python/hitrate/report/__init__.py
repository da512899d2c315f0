"""The report: its figures, and the ways to show them."""

from hitrate.report._figures import Report

__all__ = ["Report"]
