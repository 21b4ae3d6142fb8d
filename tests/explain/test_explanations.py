import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetry.domain.documents import Document
from facetry.domain.edits import Add, Merge
from facetry.domain.errors import BadInput, Conflict, NotFound, TooLarge
from facetry.domain.people import ADMIN
from facetry.insight.experiment import Experiment
from facetry.insight.explaining.evidence import MAX_CHARACTERS
from facetry.insight.explaining.occurrences import spellings
from facetry.insight.explanation import Setup
from facetry.service import intake
from facetry.service.live import live_model
from facetry.service.quality import explaining
from facetry.service.runtime import Runtime
from facetry.text.terms import Block, terms
from facetry.text.tokens import fold, words
from support.corpus import FILLER, TOPICS, WORDS, news, text

TENNIS = "topic/sport/tennis"


def explain(desk, subject, path=None, **options):
    return explaining.explain(desk.runtime, desk.name, subject, path, **options)


def total(why):
    return why.baseline + why.rest + sum(row.contribution for row in why.features)


def live_score(desk, document, path):
    model = live_model(desk.runtime, desk.name).model
    head = model.header.heads.of_category[desk.schema.category_at(path).id]
    return model.raw_scores([document])[0, head]


def test_contributions_add_up_to_the_live_score_of_any_category(trained):
    document = Document(text("sport/tennis", "new") + " Volleying unheardof")
    live = {c["category"]: c["confidence"] for c in trained.suggest(document.text, 4)["candidates"]}
    for topic in TOPICS:
        why = explain(trained, document, f"topic/{topic}", limit=3)
        assert total(why) == pytest.approx(why.score, abs=1e-9)
        assert why.score == pytest.approx(live_score(trained, document, f"topic/{topic}"), abs=1e-4)
        assert (why.confidence, why.suggested) == (live[topic], topic == "sport/tennis")
        assert len(why.listed("well")) == len(why.listed("under")) == 3


def test_the_whole_table_leaves_no_rest_and_names_only_words_that_were_written(trained):
    why = explain(trained, Document("Volleying at Wimbledon"), TENNIS, limit=0)
    written = {*" ".join([*WORDS.values(), FILLER]).split(), "volleying", "at"}
    assert (why.rest, why.unlisted) == (0, 0)
    assert sum(row.importance for row in why.features) == pytest.approx(1)
    assert {word for row in why.features for word in row.feature.lower().split()} <= written
    stranger = next(row for row in why.features if row.feature == "Volleying")
    assert stranger.contribution > 0 and (stranger.count, stranger.class_count) == (1, 0)


def test_the_absence_of_its_words_speaks_against_a_category(trained):
    why = explain(trained, Document(text("cooking", "new")), TENNIS)
    strongest = why.listed("under")[0]
    assert strongest.feature in WORDS["sport/tennis"].split()
    assert strongest.contribution < 0 and strongest.count == 0 < strongest.class_count
    assert why.confidence_level == "low" and "suggests cooking" in why.summary[1]
    assert (why.expected_accuracy, why.majority_rate) == (1, 0.25)


def test_examples_total_what_the_table_counts(trained):
    case = explaining.open_case(trained.runtime, "default", "tennis-1", TENNIS)
    rows = case.explanation(40).features
    assert {row.kind for row in rows} == {"word", "pair"}
    for row in rows:
        groups = case.examples(row.key, 0).groups
        counts = [row.count, row.class_count, row.other_count]
        assert [g.total for g in groups] == [len(g.occurrences) for g in groups] == counts
        assert {o.match for g in groups for o in g.occurrences} == {row.feature}
        assert case.examples(row.feature.upper(), 0).groups == groups


def test_counts_follow_verdicts_and_deletions_before_the_next_model(trained):
    def totals():
        found = explaining.examples(trained.runtime, "default", "tennis-1", TENNIS, "zebra")
        return [(g.total, len(g.occurrences)) for g in found.groups[1:]]

    assert totals() == [(0, 0), (0, 0)]
    trained.submit({"id": "z", "text": "zebra zebra"})
    trained.judge("reject", "z", TENNIS)
    assert totals() == [(0, 0), (2, 2)]
    trained.judge("harden", "z", TENNIS)
    assert totals() == [(2, 2), (0, 0)]
    intake.delete(trained.runtime, "default", ["z"], ADMIN)
    assert totals() == [(0, 0), (0, 0)]


def test_a_process_that_followed_the_changes_explains_as_a_new_one_does(trained):
    document = Document("Racket serve zebra crossing")

    def table(runtime):
        why = explaining.explain(runtime, "default", document, TENNIS, limit=0)
        rows = [row for row in why.features if abs(row.contribution) > 1e-9]
        counts = {row.feature: (row.class_count, row.other_count) for row in rows}
        return why.class_documents, counts, {row.feature: row.contribution for row in rows}

    def labelled(id, text, category):
        return lambda: trained.submit({"id": id, "text": text, "labels": {"topic": [category]}})

    table(trained.runtime)
    for change in (
        labelled("z", "zebra crossing racket", "sport/tennis"),
        trained.train,
        labelled("y", "zebra crossing oven", "cooking"),
        lambda: trained.judge("reject", "tennis-1", TENNIS),
        lambda: trained.edit(Add("topic/chess")),
        trained.train,
        labelled("z", "volleys and rackets", "sport/tennis"),
        lambda: intake.delete(trained.runtime, "default", ["cooking-0"], ADMIN),
        lambda: trained.edit(Merge("topic/sport/football", TENNIS)),
        lambda: trained.train(full=True),
    ):
        change()
        *counted, contributions = table(trained.runtime)
        *expected_counts, expected = table(fresh := Runtime(trained.runtime.settings))
        fresh.close()
        assert counted == expected_counts
        assert contributions == pytest.approx(expected, abs=1e-9)


def test_what_a_verdict_makes_outdated_is_freed_at_once(trained):
    case = explaining.open_case(trained.runtime, "default", "tennis-1", TENNIS)
    case.explanation(), case.examples("racket")
    outdated = weakref.ref(case._explainer)
    del case
    trained.judge("reject", "tennis-2", TENNIS)
    explain(trained, "tennis-1", TENNIS)
    assert outdated() is None


def test_highlights_mark_the_words_for_and_against(trained):
    document = Document("The Racket and the oven", title="Umpire")
    marked = explaining.highlights(trained.runtime, "default", document, TENNIS)
    weights = {piece: span.weight for piece, span in marked.pieces() if span}
    assert weights["Racket"] > 0 and weights["Umpire"] > 0 >= weights.get("oven", 0)
    case = explaining.open_case(trained.runtime, "default", document, TENNIS, against="cooking")
    assert [p for p, span in case.highlights().pieces() if span and span.weight < -0.05] == ["oven"]


def test_a_rival_makes_the_score_a_difference(trained):
    document = Document("racket goal goal")
    why = explain(trained, document, TENNIS, against="sport/football")
    rival = live_score(trained, document, "topic/sport/football")
    assert why.score == pytest.approx(live_score(trained, document, TENNIS) - rival, abs=1e-4)
    assert total(why) == pytest.approx(why.score, abs=1e-9)
    assert (why.others, why.other_documents) == ("sport/football", 15)
    with pytest.raises(BadInput, match="against itself"):
        explain(trained, document, TENNIS, against="sport/tennis")


def test_a_parent_is_explained_by_its_likeliest_child_and_a_facet_by_its_likeliest(trained):
    document = Document(text("sport/football", "new"))
    why = explain(trained, document, "topic/sport")
    assert (why.category, why.scored_as) == ("sport", "sport/football")
    assert why.confidence > 0.9 and "categories below it" in why.warnings[0]
    assert explain(trained, document, "topic").category == "sport/football"


def test_a_merged_category_is_explained_before_the_model_has_learned_the_merge(trained):
    trained.edit(Merge("topic/cooking", "topic/politics"))
    why = explain(trained, Document(text("cooking", "new")), "topic/politics")
    assert why.score > 0 and why.class_documents == 30


def test_what_cannot_be_explained_says_why(desk):
    desk.submit(*news(2))
    with pytest.raises(Conflict, match="no model yet"):
        explain(desk, "tennis-1", TENNIS)
    desk.train()
    desk.judge("harden", "tennis-0", "topic/chess")
    with pytest.raises(Conflict, match="has not learned 'topic/chess'"):
        explain(desk, "tennis-1", "topic/chess")
    with pytest.raises(NotFound, match="no document"):
        explain(desk, "missing", TENNIS)
    with pytest.raises(TooLarge, match="characters"):
        explain(desk, Document("a" * (MAX_CHARACTERS + 1)), TENNIS)
    why = explain(desk, "tennis-1", TENNIS)
    assert why.decided and "too little data" in why.warnings[0] and "no test" in why.warnings[1]
    assert "no word that the model knows" in explain(desk, Document("жж"), TENNIS).warnings[-1]


MIXED = {
    "one": ["Straße ΟΔΟΣ racket serve", "网球比赛今天开始", "מִפְּנֵי הַמֶּלֶךְ racket"],
    "two": [Document("<a><b>oven</b> flour</a>", format="xml"), "烤箱里的面包", "ﬁne ½ oven"],
}
PIECES = [*" \n,.-½ﬁİß\u05b4\u00ad网球面包", "racket", "serves", "oven", "מִפְּנֵי", "Straße"]


@pytest.fixture(scope="module", params=["topic", "style"])
def mixed(request):
    return Experiment({name: texts * 2 for name, texts in MIXED.items()}, Setup(request.param))


@settings(max_examples=80)
@given(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=30).map("".join))
def test_any_text_adds_up_and_is_highlighted_whole(mixed, written):
    case = mixed.about(written, "one")
    why, marked = case.explanation(4), case.highlights()
    assert total(why) == pytest.approx(why.score, abs=1e-9)
    assert "".join(piece for piece, _ in marked.pieces()) == written
    assert all(words(piece) for piece, span in marked.pieces() if span)
    for row in why.features:
        counts = [row.count, row.class_count, row.other_count]
        assert [len(group.occurrences) for group in case.examples(row.key, 0).groups] == counts


@given(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=30).map("".join))
def test_every_pair_is_named_by_its_own_words(written):
    pairs = {term.hash: term.text for term in terms(Document(written)) if term.block is Block.PAIR}
    named = spellings(set(pairs), Document(written), ())
    assert {hash: fold(name) for hash, name in named.items()} == pairs


def test_a_pair_is_named_as_it_is_first_written():
    document = Document("Grand  Slam, grand slam")
    pairs = {term.hash for term in terms(document) if term.block is Block.PAIR}
    assert set(spellings(pairs, document, ()).values()) == {"Grand Slam", "Slam grand"}


def test_features_keep_their_spelling_in_any_script(mixed):
    named = {row.feature for row in mixed.about("oven", "one").explanation(0).features}
    assert {"Straße", "ΟΔΟΣ", "מפני", "网"} <= named


def test_an_element_aware_term_is_shown_where_its_word_stands():
    experiment = Experiment({name: texts * 2 for name, texts in MIXED.items()}, Setup("topic"))
    found = experiment.about(MIXED["two"][0]).examples("<b>oven")
    assert (found.kind, [group.total for group in found.groups]) == ("element", [1, 2, 0])
    assert found.groups[0].occurrences[0].match == "oven"
