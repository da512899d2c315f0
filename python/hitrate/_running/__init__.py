"""Take a call's inputs to its accumulators: whole, block by block, or on Dask.

call        binds the tables, and chooses among the three ways; `naming` puts files into errors
measure     lets a metric or a function skip all this for plain arrays
grid        cuts arguments into blocks that hold the same rows
blocks      reads the blocks in turn, under a `progress` bar
on_dask     makes a task of each
"""
