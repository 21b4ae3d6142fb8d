"""What is timed, in order. In each call, `b` is the bench.

A name gives the size of its input where that is not the collection: n/10 is a tenth of it.
"""

from benchmarks.everything.features import (
    collaboration,
    encoder,
    intake,
    learning,
    quality,
    reading,
    running,
    search,
    toolkits,
    vocabularies,
)

# Those that add documents or collections come last, so that the others meet the stated size.
SUBJECTS = {
    "Reading and suggesting": reading.FEATURES,
    "Search and discovery": search.FEATURES,
    "Quality and explanations": quality.FEATURES,
    "Verdicts and edits": collaboration.FEATURES,
    "Learning": learning.FEATURES,
    "Running the installation": running.FEATURES,
    "Vocabularies": vocabularies.FEATURES,
    "Toolkits": toolkits.FEATURES,
    "The sentence encoder": encoder.FEATURES,
    "Intake": intake.FEATURES,
}
