"""Results as text, HTML, JSON and plots. Views take plain figures, and compute none.

report, groups, comparison, ranking    what there is to say about each result, as `tables`
terminal, html, markdown               lay those tables out
plots/                                 draws each result with Matplotlib
figures, json_text                     a result's figures as JSON, flat numbers and data frames
drafts                                 writes a file whole or not at all
shown                                  the methods that every result has
"""
