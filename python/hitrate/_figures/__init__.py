"""Results as plain data, and the figures that follow from them. Nothing here reads or shows.

report, comparison    the counts, and each figure as a property
statistics            intervals and tests
values                the numbers and arrays that metrics and functions return
"""
