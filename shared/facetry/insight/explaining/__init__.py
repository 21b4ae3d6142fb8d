"""Why a text gets its score. `case.Case` is the way in, and the others serve it."""
