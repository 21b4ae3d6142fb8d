"""Random edits, verdicts, copies and undos, against a real store."""

import os
from contextlib import suppress
from datetime import datetime
from itertools import count

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from facetry.domain.edits import Add, Delete, Merge, Move, Rename, Retire, Set, Split
from facetry.domain.errors import Conflict, NotFound
from facetry.domain.judging import VALUES
from facetry.domain.paths import split_facet
from facetry.domain.people import ADMIN, Actor, Role
from facetry.domain.verdicts import Queued, Verdict
from facetry.service import queued_verdicts, verdicts
from facetry.service.collaboration import edits, history
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry.store import documents
from support.corpus import WORDS, text
from support.desk import Desk, suggested
from support.plain_reading import plain_reading

TEXTS = {"d0": text("sport/tennis"), "d1": text("politics")}
START = ["sport/tennis", "sport/football/cup", "politics/cup", "cooking"]
PEOPLE = [Actor("ann", Role.EDITOR), Actor("bob", Role.EDITOR)]

picks = st.integers(0, 30)
ids = st.sampled_from(sorted(TEXTS))
names = st.sampled_from(["cup", "tennis", "x", "y"])
kinds = st.sampled_from(["harden", "harden", "reject", "clear"])
collection_names = (f"c{number}" for number in count())


class Collaboration(RuleBasedStateMachine):
    def __init__(self, runtime):
        super().__init__()
        self.runtime, self.name = runtime, next(collection_names)
        self.desk = Desk(runtime, self.name)
        self.said = {}
        """By document and category, the verdicts that no later one has touched."""
        self.authors, self.queued, self.copies = {}, [], {}

    @initialize(exclusive=st.booleans(), inherits=st.sampled_from([True, True, False]))
    def begin(self, exclusive, inherits):
        for path in START:
            self.desk.edit(Add(f"topic/{path}"))
        self.desk.edit(Set("topic", {"exclusive": exclusive, "inherits": inherits}))
        self.desk.submit(*({"id": id, "text": words} for id, words in TEXTS.items()))

    def path(self, pick):
        schema = self.desk.schema
        known = [c for c in schema.categories if schema.facet_of(c).name == "topic"]
        return schema.full_path(known[pick % len(known)]) if known else "topic/x"

    def labellings(self, desk=None):
        with self.runtime.view((desk or self.desk).name) as view:
            return {row.id: row.labelling() for row in documents.every(view.conn, view.collection)}

    def readings(self, desk=None):
        schema = (desk or self.desk).schema
        return {
            (id, schema.full_path(category.id)): decisions.of(category)
            for id, labelling in self.labellings(desk).items()
            for decisions in [labelling.decide(schema)]
            for category in schema.categories.values()
        }

    @rule(which=st.integers(0, 9), a=picks, b=picks, name=names, on=st.booleans())
    def edit(self, which, a, b, name, on):
        one, other = self.path(a), self.path(b)
        edit = [
            Add(f"{one}/{name}"),
            Add(f"topic/{name}"),
            Rename(one, name),
            Move(one, other if on else "topic"),
            Merge(one, other),
            Merge(other, one),
            Split(one, (name, "z")),
            Delete(one) if on else Retire(one),
            Set(one, {"further_parents": [other]}),
            Set("topic", {"exclusive": on}),
        ][which]
        labellings, readings, nodes = self.labellings(), self.readings(), self.desk.schema.nodes
        try:
            outcome = edits.apply_edit(self.runtime, self.name, edit, ADMIN)
        except (Conflict, NotFound):
            assert self.desk.schema.nodes == nodes
            return
        assert self.labellings() == labellings
        if outcome.changed:
            edited = self.readings()
            edits.undo(self.runtime, self.name, ADMIN)
            assert self.readings() == readings
            edits.redo(self.runtime, self.name, ADMIN)
            assert self.readings() == edited

    @rule(step=st.sampled_from([edits.undo, edits.undo, edits.redo]))
    def walk(self, step):
        version, _ = edits.current_schema(self.runtime, self.name)
        with suppress(Conflict):
            step(self.runtime, self.name, ADMIN, version=version)

    @rule(
        id=ids, pick=picks, kind=kinds, who=st.sampled_from([*PEOPLE, None]), new=st.none() | names
    )
    def judge(self, id, pick, kind, who, new):
        path = f"{self.path(pick)}/{new}" if new and kind == "harden" else self.path(pick)
        verdict = Verdict(id, *split_facet(path), kind)
        with suppress(NotFound):
            if who:
                verdicts.judge(self.runtime, self.name, [verdict], who)
            else:
                queued = Queued(verdict, self.runtime.now(), {})
                queued_verdicts.judge_queued(self.runtime, self.name, [queued])
                self.queued.append(queued)
            self.note(id, path, VALUES[kind], who)

    def note(self, id, path, value, who):
        schema = self.desk.schema
        category = schema.category_at(path)
        assert self.labellings()[id].decide(schema).of(category) is value
        line = {category.id} | schema.ancestors(category.id) | schema.descendants(category.id)
        replaces_rivals = value and schema.facet_of(category.id).exclusive
        self.said = {
            (document, other): held
            for (document, other), held in self.said.items()
            if document != id or not (replaces_rivals or schema.current(other) in line)
        }
        self.said[id, category.id], self.authors[id, category.id] = value, who

    @rule(who=st.sampled_from(PEOPLE))
    def withdraw_all_of_a_person(self, who):
        history.withdraw_since(self.runtime, self.name, who.name, datetime(2000, 1, 1), ADMIN)
        self.said = {key: value for key, value in self.said.items() if self.authors[key] != who}
        for labelling in self.labellings().values():
            assert all(label.who != who.name for label in labelling.labels.values())

    @rule(id=ids, pick=picks, kind=kinds)
    def judge_and_withdraw(self, id, pick, kind):
        before = self.labellings()
        with suppress(NotFound):
            self.desk.judge(kind, id, self.path(pick))
            history.withdraw_verdict(self.runtime, self.name, id, ADMIN)
        assert self.labellings() == before

    @rule(
        id=ids,
        yes=st.lists(picks, max_size=2),
        no=st.lists(picks, max_size=1),
        partial=st.booleans(),
    )
    def send_a_copy(self, id, yes, no, partial):
        labels, rejected = ({split_facet(self.path(p))[1] for p in each} for each in (yes, no))
        copy = {"id": id, "text": TEXTS[id], "partial": ["topic"] * partial}
        copy |= {
            "labels": {"topic": sorted(labels)},
            "rejected": {"topic": sorted(rejected - labels)},
        }
        before, schema = self.readings(), self.desk.schema
        (result,) = self.desk.submit(copy)
        after = self.readings()
        for (document, category), value in self.said.items():
            if value is not None and category in schema.categories:
                key = document, schema.full_path(category)
                assert after[key] is value or before[key] is not value
        self.copies.pop(id, None)  # only the latest copy is a replay
        if "warnings" not in result:
            self.copies[id] = copy

    @precondition(lambda self: self.queued or self.copies)
    @rule()
    def replay(self):
        before = self.labellings(), self.desk.schema.nodes
        queued_verdicts.judge_queued(self.runtime, self.name, self.queued[::-1])
        self.desk.submit(*self.copies.values())
        assert (self.labellings(), self.desk.schema.nodes) == before

    def respects_exclusivity(self):
        """Labels from before a facet became exclusive are kept, but cannot be brought in anew."""
        schema = self.desk.schema
        filed = (labelling.decide(schema).filed for labelling in self.labellings().values())
        exclusive = any(facet.exclusive for facet in schema.facets.values())
        return not exclusive or all(len(categories) < 2 for categories in filed)

    @precondition(respects_exclusivity)
    @rule()
    def export_and_import(self):
        twin = Desk(self.runtime, next(collection_names))
        with self.runtime.change(twin.name, create=True) as change:
            change.set_schema(self.desk.schema)
        results = twin.submit(*self.desk.export().values())
        assert not any("warnings" in result for result in results)
        assert self.readings(twin) == self.readings()
        for id, record in twin.export().items():
            assert record.get("verdicts") == self.desk.export()[id].get("verdicts")

    @rule()
    def train(self):
        teachers = [
            {
                "id": f"t{n}",
                "text": text(topic, n),
                "labels": {"topic": [split_facet(self.path(n))[1]]},
            }
            for n, topic in enumerate(WORDS)
        ]
        self.desk.submit(*teachers)
        self.desk.train()

    @invariant()
    def labels_read_as_the_plain_rules_say_and_yes_implies_the_ancestors(self):
        schema = self.desk.schema
        for labelling in self.labellings().values():
            decisions = labelling.decide(schema)
            read = {id: decisions.of(category) for id, category in schema.categories.items()}
            assert read == plain_reading(labelling, schema)
            assert all(read[above] for id in read if read[id] for above in schema.implied_yes(id))

    @invariant()
    def no_verdict_is_lost(self):
        schema, labellings = self.desk.schema, self.labellings()
        for (id, category), value in self.said.items():
            if value and (today := schema.current(category)):
                assert today in labellings[id].decide(schema).yes
            elif value is False and schema.current(category) == category:
                read = labellings[id].decide(schema).of(schema.categories[category])
                # A move or a merge may set a yes against it, and a merge an unknown.
                assert read is not None or category in schema.merged

    @invariant()
    def nothing_decided_or_gone_is_suggested(self):
        readings, schema = self.readings(), self.desk.schema
        for record in (*self.desk.export().values(), *map(self.desk.get, TEXTS)):
            for path in suggested(record):
                assert readings[record["id"], path] is None
                assert schema.category_at(path).id in schema.suggestible


def test_the_invariants_hold_through_random_edits_verdicts_copies_and_undos(tmp_path):
    runtime = Runtime(Settings(tmp_path))
    budget = settings(
        max_examples=int(os.environ.get("EXAMPLES", 25)),
        stateful_step_count=30,
        phases=[Phase.generate],  # shrinking against a database takes minutes
    )
    run_state_machine_as_test(lambda: Collaboration(runtime), settings=budget)
    runtime.close()
