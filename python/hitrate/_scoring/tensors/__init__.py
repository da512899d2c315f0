"""The rule in array operations, for scores on a GPU and for compiled Keras steps.

`scan` finds each row's verdict, and `loss` its loss. They are the only statement of the rule
outside the crate, and the tests hold them to the crate's results. There are two callers:

device    hands the verdicts to the core, which checks the labels and counts
sums      counts them with more array operations, since a compiled step cannot call the core

`pieces` bounds the memory of both, and `distributions` checks a device's probabilities.
"""
