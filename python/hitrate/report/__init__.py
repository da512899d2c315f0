"""The report: its figures, and the ways to show them.

`_figures` derives the numbers, and `_content` decides what to say about them, as `_tables`.
`_terminal` and `_html` lay those out, and `_plot` draws. All that shows is imported on first use.
"""

from hitrate.report._figures import Report

__all__ = ["Report"]
