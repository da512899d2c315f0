"""One reader of named columns, for files, pandas, Polars and Arrow alike.

table               what a table offers: its columns, their first values, and batches of rows
frames, arrow       tables in memory; files are in `sources`
plan                a pure function that decides what the columns mean. It asks `choice` and
                    `scores` which ones an argument is, and `matching` which class each is.
lookalikes          refuses columns that only look like scores
order               keeps a metric's later batches in the order of its first
one_hot             tells one-hot rows from labels and flags
names, groups       what the names of columns say about them
tags                the columns of groups, clusters and ids
binding             reads the tables of one call side by side, as the plan says
pairing, joining    check that rows belong together, or put them together by id
"""
