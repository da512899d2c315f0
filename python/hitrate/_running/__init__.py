"""Take a call's inputs to its accumulators: whole, block by block, by samples, or on Dask.

call        binds the tables, and chooses among those ways; `naming` puts files into errors
measure     lets a metric or a function skip all this for plain arrays
contest     a call with several models
by_samples  stacks samples of unequal size, and decodes masks
grid        cuts arguments into blocks that hold the same rows
blocks      reads the blocks in turn, under a `progress` bar
on_dask     makes a task of each
"""
