"""Results as plain data, and the figures that follow from them. Nothing here reads or shows.

report, comparison, ranking    the counts, and each figure as a property
classes, confusion, loss       the parts of a report
statistics                     intervals and tests for plain rows
spread, clusters               those for samples and clusters
values                         the numbers and arrays that metrics and functions return
"""
