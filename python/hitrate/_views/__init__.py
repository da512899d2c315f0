"""Results as text, HTML, JSON and plots. Views take plain figures, and compute none.

report, comparison    what there is to say about each result, as `tables`
terminal, html        lay those tables out
plot                  draws a report with Matplotlib
json_text             writes a result's figures as JSON
shown                 the methods that every result has
"""
