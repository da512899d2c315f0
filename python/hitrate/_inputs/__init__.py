"""What users pass, checked once and put in the forms that the layers above work with.

arguments    `Inputs`: the labels, each model's predictions and the weights of one call
options      `Options`: what to count, from `checks` on each value and from `classes`
arrays       anything array-like as a NumPy array, with `frameworks/` for tensors
text         text labels as numbered words
planes       a matrix whose columns lie apart
lazy         arrays that are read by slicing, and `spill` for those in a temporary file
extras       optional libraries
"""
