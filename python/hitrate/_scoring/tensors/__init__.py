"""The rule in array operations, for scores on a GPU and for compiled Keras steps.

`scan` finds each row's verdict. It is the only statement of the rule outside the crate, and the
tests hold it to the crate's results. Two callers share it:

device    hands the verdicts to the core, which checks the labels and counts
sums      counts them with more array operations, since a compiled step cannot call the core
"""
