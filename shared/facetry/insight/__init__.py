"""Looking into texts and models, with no store and no server.

The modules that the manual names stand here: `compare…`, `experiment`, `explanation` and
`explain_report`, with `pictures` and `reports`, which draw for all. The subpackages do the work
behind explanations, search and the quality figures.
"""
