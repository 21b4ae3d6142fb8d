"""The stages of a learning cycle, as `learner` runs them.

`corpus` holds the rows, and `targets` says what people decided about each. `lessons` weighs that,
and adds guesses (`embedding`, `guessing`). `training` fits the linear heads with `solver`, and
`specialising` fits the others. `assessment` calibrates their out-of-fold scores.
"""
