"""Accumulators, which add up the verdicts on batches, and the state that users save.

accumulator    what each one offers
totals         the counts behind a metric
report         the counts behind a `Report`, which `reporting` makes and `report_state` saves
joint          the counts behind a `Comparison` or a `Ranking`
samples        the sums behind their intervals, for sequences, images and clusters
rows           each row's results, for `per_row`
misses         the rows that a model got wrong
fractions      whether any block shows that floats are scores, and not masks
likeness       the checks across batches, for accumulators that do not count each class
spellings      refuses classes that are probably one class, or two unrelated sets
state          merging, `state_dict` and pickling, for metrics and `Evaluator`
model_compile  refuses a plain metric that was given to Keras
"""
