"""From one batch of inputs to verdicts on its rows. This is the one way into the core's scans.

judge        a report's options applied to a batch: `layout` says what the arguments hold, and
             `numbering` turns text into ids
scorer       one `rule` applied to arrays or tensors; `refusals` explains what the core rejects
tensors/     the rule in array operations, for scores that the core cannot reach
threads      how many threads a scan may use
"""
