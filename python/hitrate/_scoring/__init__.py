"""From one batch of inputs to verdicts on its rows. This is the one way into the core's scans.

judge        a call's options applied to a batch, which gives `verdicts`
reader       what the arguments hold: `layout` tells their kind, `numbering` turns text into ids,
             and `unlabelled` stands in for labels that a comparison lacks
joint        several models scanned side by side
logits       refuses probabilities that were passed as logits
scorer       one `rule` applied to arrays or tensors; `refusals` explains what the core rejects
tensors/     the rule in array operations, for scores that the core cannot reach
threads      how many threads a scan may use
"""
