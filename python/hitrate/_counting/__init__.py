"""Accumulators, which add up the verdicts on batches, and the state that users save.

accumulator    what each one offers
totals         the counts behind a metric
report         the counts behind a `Report`
pairs          the counts behind a `Comparison`
misses         the rows that a model got wrong
spellings      refuses classes that are probably one class, or two unrelated sets
state          merging, `state_dict` and pickling, for metrics and `Evaluator`
"""
