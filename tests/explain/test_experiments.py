import random

import pytest
from lxml import html

from facetry.domain.documents import Document
from facetry.domain.errors import BadInput
from facetry.insight.experiment import Experiment
from facetry.insight.explain_report import explanation_report
from facetry.insight.explanation import Division, Setup
from support.authors import prose

CLASSES = {author: [prose(author, n) for n in range(6)] for author in ("Ames", "Brook")}


def test_each_chapter_has_its_own_class_and_table_against_the_same_classes():
    text = f"# One\n{prose('Ames', 'a')}\n# Two\n{prose('Brook', 'b')}"
    found = Experiment(CLASSES).about(text, "Ames").chapters(Division(), 0)
    assert [(c.title, c.likeliest) for c in found.chapters] == [("One", "Ames"), ("Two", "Brook")]
    tables = found.whole, *(chapter.explanation for chapter in found.chapters)
    whole, first, second = (next(r for r in t.features if r.feature == "upon") for t in tables)
    assert first.contribution > second.contribution < 0 == second.count
    assert whole.count == first.count + second.count
    assert len({(r.significance, r.class_frequency) for r in (whole, first, second)}) == 1


def test_a_class_of_one_long_text_is_cut_into_samples_with_a_warning():
    experiment = Experiment({author: prose(author, 0, 2000) for author in CLASSES})
    why = experiment.about(prose("Brook", "new")).explanation()
    assert (why.category, why.others, why.class_documents) == ("Brook", "Ames", 10)
    assert "optimistic" in why.warnings[0]


def tagged(tag, seed):
    tags = random.Random(f"{tag}{seed}").choices(["noun", "verb", tag], k=300)
    return Document(prose("Ames", f"{tag}{seed}"), metadata={"morph": " ".join(tags)})


@pytest.mark.parametrize("profile", ["style", "topic"])
def test_a_token_layer_tells_apart_what_the_words_do_not(profile):
    classes = {tag: [tagged(tag, n) for n in range(8)] for tag in ("past", "future")}
    experiment, test = Experiment(classes, Setup(profile, layers=("morph",))), tagged("past", "new")
    case = experiment.about(test)
    why = case.explanation()
    top = max(why.listed("well"), key=lambda row: row.significance)
    assert (why.category, top.feature, top.kind) == ("past", "morph:past", "layer")
    own = case.examples("morph:past", 0).groups[0]
    aligned = zip(test.text.split(), test.metadata["morph"].split(), strict=True)
    assert [o.match for o in own.occurrences] == [word for word, tag in aligned if tag == "past"]
    with pytest.raises(BadInput, match="no field 'morph'"):
        experiment.about("plain words")


def test_a_text_without_the_layers_of_the_classes_is_judged_by_its_words():
    classes = {
        author: [Document(text, layers={"tag": "x " * (1 + n)}) for n, text in enumerate(texts)]
        for author, texts in CLASSES.items()
    }
    why = Experiment(classes).about(prose("Brook", "new")).explanation()
    assert why.category == "Brook" and "lacks the classes' token layers" in why.warnings[0]


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ({"a": ["x"]}, "needs 2 to"),
        ({"a": ["x"], "A ": ["y"]}, "same name"),
        ({"a": ["x"], "b": ["..."]}, "'b' has no words"),
        ({"a": ["x"], "b": []}, "'b' has no words"),
    ],
)
def test_classes_that_cannot_be_learned_are_refused(classes, message):
    with pytest.raises(BadInput, match=message):
        Experiment(classes)


def test_two_tiny_classes_are_explained_with_a_warning():
    why = Experiment({"a/b": "red apples", "c": "blue whales"}).about("red").explanation()
    assert why.category == "a\\/b" and "too little data" in why.warnings[0]


def test_the_report_keeps_markup_as_text_loads_nothing_and_its_links_resolve():
    hostile = "<script>alert(1)</script><img src=x>"
    experiment = Experiment({hostile: CLASSES["Ames"], "Brook": CLASSES["Brook"]})
    case = experiment.about(Document(f"{hostile} {prose('Ames', 'new')}", id=hostile))
    page = html.fromstring(explanation_report(case, division=Division(words=100)))
    assert not page.xpath("//script | //*[@src] | //link")
    assert hostile in page.xpath("string(//div[contains(@class, 'text')])")
    assert {link[1:] for link in page.xpath("//@href")} <= set(page.xpath("//@id"))
    assert (len(page.xpath("//svg")), len(page.xpath("//details"))) == (2, 3)


def test_style_is_learned_from_many_more_texts_than_words():
    classes = {author: [prose(author, n, 100) for n in range(80)] for author in CLASSES}
    why = Experiment(classes).about(prose("Brook", "new")).explanation()
    assert why.category == "Brook" and why.expected_accuracy > 0.95
