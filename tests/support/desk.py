"""The service layer, called as briefly as a test would like."""

from msgspec import to_builtins

from facetry.domain.documents import parse_document
from facetry.domain.paths import split_facet
from facetry.domain.people import ADMIN
from facetry.domain.verdicts import Verdict
from facetry.service import intake, reading, schedule, verdicts
from facetry.service.collaboration import edits
from facetry.service.status import status


def suggested(result):
    return [f"{s['facet']}/{s['category']}" for s in result["suggestions"]]


class Desk:
    """One collection of a runtime. Documents and results are plain JSON values."""

    def __init__(self, runtime, name="default"):
        self.runtime, self.name = runtime, name

    def submit(self, *documents, actor=ADMIN, **options):
        parsed = list(map(parse_document, documents))
        return to_builtins(intake.submit(self.runtime, self.name, parsed, actor, **options))

    def suggest(self, text, top=0):
        documents = [parse_document({"text": text})]
        return to_builtins(intake.suggest(self.runtime, self.name, documents, top)[0])

    def judge(self, kind, document, path, actor=ADMIN):
        verdict = Verdict(document, *split_facet(path), kind)
        verdicts.judge(self.runtime, self.name, [verdict], actor)

    def edit(self, edit, actor=ADMIN):
        edits.apply_edit(self.runtime, self.name, edit, actor)

    def train(self, full=False):
        list(schedule.train(self.runtime, self.name, full=full))

    def get(self, id):
        return to_builtins(reading.get_document(self.runtime, self.name, id))

    def export(self):
        return {d["id"]: to_builtins(d) for d in reading.export(self.runtime, self.name)}

    def status(self):
        return status(self.runtime, self.name)

    @property
    def schema(self):
        return edits.current_schema(self.runtime, self.name)[1]
