"""What users pass, checked once and put in the forms that the layers above work with.

arguments    `Inputs`: the labels, each model's predictions, the weights and the tags of one call
options      `Options`: what to count, from `checks` on each value and from `classes`
arrays       anything array-like as a NumPy array, with `frameworks/` for tensors
text         text labels as numbered words
keys         the values of `by` and `cluster` as codes, and `terms` for what is summed for them
ragged       lists and folders of samples that differ in size
planes       a matrix whose columns lie apart
lazy         arrays that are read by slicing, and `spill` for those in a temporary file
extras       optional libraries
"""
