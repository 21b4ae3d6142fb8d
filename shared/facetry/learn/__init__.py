"""The learner and its models. Start at `learner`, which makes a `model.Model`.

A model answers in this order: `vocabulary` (with `meaning`), `weights` (or `specialists`, with
`style`), `evidence` (with `names`), `calibration`, `choosing` (by `tuning`), and `aims`. It is laid
out by `heads`, and keeps its out-of-fold results in `held_out`, for `replay`. Its loops owe
much of their speed to `prefetching`.

`fitting` holds what only learning needs, and `kernel` the SVMs that `facetry.classic` also uses.
"""
