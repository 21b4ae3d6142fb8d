import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from sklearn.svm import SVC

from facetry import cts
from facetry.domain.errors import BadInput
from facetry.learn.kernel.functions import TERM_KERNELS

CTS = "http://marklogic.com/cts"
DB = "http://marklogic.com/xdmp/database"
TEXTS = [
    "cat cat purr fur",
    "cat dog fur fur fur",
    "dog bark bark tail",
    "dog tail fur",
    "fish fin scale scale",
    "fish cat fin",
]
CLASSES = ["A", "AB", "B", "B", "C", "AC"]
NEW = ["cat purr purr", "bark dog whistle", "fin fin scale"]
PLAIN_WORDS = {
    "stemmedSearches": "off",
    "wordSearches": True,
    "fastPhraseSearches": False,
    "fastElementWordSearches": False,
    "fastElementPhraseSearches": False,
}


def nodes(texts):
    return [etree.XML(f"<doc>{text}</doc>") for text in texts]


def label(names="", inner=""):
    listed = "".join(f'<class name="{name}"/>' for name in names)
    return etree.XML(f'<label xmlns="{CTS}">{listed}{inner}</label>')


def options(inner, namespace="cts:train"):
    return etree.XML(f'<options xmlns="{namespace}" xmlns:db="{DB}">\n{inner}</options>')


def train(settings=None):
    return cts.train(nodes(TEXTS), map(label, CLASSES), settings)


def values(classifier, texts=NEW, limits=None, training=TEXTS):
    computed = cts.classify(nodes(texts), classifier, limits, nodes(training))
    return [{one.get("name"): float(one.get("val")) for one in row} for row in computed]


def table(rows):
    return np.array([list(row.values()) for row in rows])


def kernel_by_formula(name):
    everything = [text.split() for text in TEXTS + NEW]
    vocabulary = sorted({word for text in everything for word in text})
    tf = np.array([[text.count(word) for word in vocabulary] for text in everything], float)
    unit, roots = tf / np.linalg.norm(tf, axis=1)[:, None], np.sqrt(tf / tf.sum(1)[:, None])
    if name in ("gaussian", "geodesic"):
        squares = np.square(unit[:, None] - unit).sum(axis=2)
        if name == "geodesic":
            squares = np.arccos((roots @ roots.T).clip(0, 1)) ** 2
        return np.exp(-squares / np.median(squares[np.triu_indices(len(TEXTS), 1)]))
    rows = {
        "simple": 1.0 * (tf > 0),
        "simple-normalized": (tf > 0) / np.sqrt((tf > 0).sum(1))[:, None],
        "sqrt": np.sqrt(tf),
        "sqrt-normalized": roots,
        "linear-normalized": unit,
    }[name]
    return rows @ rows.T


@pytest.mark.parametrize("kernel", TERM_KERNELS)
def test_scores_are_those_of_libsvm_on_the_kernels_formula(kernel):
    settings = {"classifierType": "supports", "kernel": kernel, "tolerance": 1e-6, "maxSupport": 3}
    gram = kernel_by_formula(kernel)
    peers = [
        SVC(kernel="precomputed", C=3, tol=1e-6).fit(gram[:6, :6], [n in c for c in CLASSES])
        for n in "ABC"
    ]
    expected = np.transpose([peer.decision_function(gram[6:, :6]) for peer in peers])
    assert table(values(train(settings | PLAIN_WORDS))) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("kernel", [k for k, shape in TERM_KERNELS.items() if shape == "linear"])
def test_weights_and_supports_agree(kernel):
    forms = [train({"kernel": kernel, "classifierType": f}) for f in ("weights", "supports")]
    assert table(values(forms[0])) == pytest.approx(table(values(forms[1])), abs=0.02)


def test_err_is_the_score_less_the_label_and_exposes_a_wrong_label():
    texts = ["red"] * 5 + ["blue"] * 4
    labels = [{"name": f"n{n}", "classes": [{"name": "A"}] * (n < 4)} for n in range(9)]
    classifier = cts.train(nodes(texts), labels, {"classifierType": "supports"})
    scores = values(classifier, texts, training=texts)
    errors = {doc.get("name"): float(doc.get("err")) for doc in classifier.iter("{*}doc")}
    for name, error in errors.items():
        row = int(name[1])
        assert error == pytest.approx(scores[row]["A"] - (1 if row < 4 else -1), abs=1e-5)
    assert [name for name, error in errors.items() if abs(error) > 1.5] == ["n4"]


@pytest.mark.parametrize(
    ("first", "second", "option", "value"),
    [
        ("<a>x</a><b>y</b>", "<a>y</a><b>x</b>", "fastElementWordSearches", True),
        ("<a>x y</a><b>y x</b>", "<a>y x</a><b>x y</b>", "fastElementPhraseSearches", True),
        ("dog bites man", "man bites dog", "fastPhraseSearches", True),
        ("Polish", "polish", "fastCaseSensitiveSearches", True),
        ("résumé", "resume", "fastDiacriticSensitiveSearches", True),
    ],
)
def test_an_indexing_option_tells_apart_what_is_otherwise_the_same(first, second, option, value):
    def gap(settings):
        classifier = cts.train(nodes([first, second]), [label("A"), label()], settings)
        return np.ptp(table(values(classifier, [first, second])))

    assert gap(PLAIN_WORDS) == 0
    assert gap(PLAIN_WORDS | {option: value}) > 0.5


def test_stemming_follows_the_language():
    def same(settings):
        classifier = cts.train(nodes(["katzen", "hund"]), [label("A"), label()], settings)
        return np.ptp(table(values(classifier, ["katzen", "katze"]))) == 0

    assert same({"language": "de"})
    assert not same({"language": "en"})
    assert not same({"language": "de", "wordSearches": True})


def test_the_collections_settings_apply_unless_an_option_is_given():
    stored = cts.to_json(train({"useDbConfig": True, "fastPhraseSearches": False}))["options"]
    assert (stored["wordSearches"], stored["fastPhraseSearches"]) == (True, False)


def test_max_terms_keeps_the_rare_terms_and_passes_over_unseen_ones():
    texts = ["the the cat", "the the dog"]
    classifier = cts.train(nodes(texts), [label("A"), label()], PLAIN_WORDS | {"maxTerms": 1})
    assert len(classifier.find("{*}weights/{*}class")) == 2
    assert values(classifier, ["the new new new cat"]) == [{"A": pytest.approx(1)}]


def test_default_limits_are_lowered_until_long_documents_keep_their_scores():
    texts = [" ".join(f"w{n}x{k}" for k in range(400)) for n in range(4)]
    classifier = cts.train(nodes(texts), map(label, ["A", "A", "", ""]))
    assert table(values(classifier, texts)).ravel() == pytest.approx([1, 1, -1, -1], abs=0.03)
    assert cts.to_json(classifier)["options"]["minWeight"] < 0.01


@pytest.mark.parametrize(
    ("option", "form", "part"), [("minWeight", "weights", "term"), ("epsilon", "supports", "doc")]
)
def test_a_given_limit_prunes_and_is_lowered_only_for_an_empty_class(option, form, part):
    def sizes(limit):
        classifier = train({option: limit, "classifierType": form})
        return [abs(float(one.get("val"))) for one in classifier.iter(f"{{*}}{part}")]

    assert min(sizes(0)) < 0.06 <= min(sizes(0.06))
    with pytest.warns(UserWarning, match="would empty a class"):
        assert sizes(60) == sizes(0.06)


def test_reaching_max_iterations_warns():
    with pytest.warns(UserWarning, match="max-iterations"):
        train({"maxIterations": 1, "tolerance": 1e-9})


def test_a_one_sided_class_gets_a_constant_score_and_a_warning():
    labels = [label("A", '<class name="B" val="-1"/>')] * 2
    with pytest.warns(UserWarning, match="has only"):
        classifier = cts.train(nodes(["x", "y"]), labels)
    assert values(classifier, ["x", ""]) == [{"A": 1, "B": -1}] * 2


def test_thresholds_are_stored_and_overridden_item_by_item():
    inner = '<thresholds><threshold>0</threshold><threshold class="C">-9</threshold></thresholds>'
    classifier = train(options(inner))
    assert [*map(list, values(classifier))] == [["A", "C"], ["B", "C"], ["C"]]
    override = options("<thresholds><threshold>INF</threshold></thresholds>", "cts:classify")
    assert [*map(list, values(classifier, limits=override))] == [["C"]] * 3
    assert values(classifier, limits={"classThresholds": {"C": 9}})[2] == {}


def test_tuned_thresholds_can_be_passed_straight_to_classify():
    classifier = train()
    tuned = cts.thresholds(cts.classify(nodes(NEW), classifier), map(label, "ABC"))
    for limits in (tuned, cts.to_json(tuned)):
        assert [*map(list, values(classifier, limits=limits))] == [["A"], ["B"], ["C"]]


@pytest.mark.parametrize(
    "settings", [{}, {"classifierType": "supports", "kernel": "geodesic", "maxTerms": 5}]
)
def test_a_classifier_survives_xml_and_json(settings):
    classifier = train(settings | {"classThresholds": {"B": -0.25}})
    text = etree.tostring(classifier, pretty_print=True)
    as_json = json.loads(json.dumps(cts.to_json(classifier)))
    assert values(etree.XML(text)) == values(as_json) == values(classifier)


def test_supports_are_found_in_any_order_and_layout():
    classifier = train({"classifierType": "supports"})
    moved = [f"\n  {text}\n" for text in reversed(TEXTS)]
    assert values(classifier, training=moved) == values(classifier)


@given(
    st.lists(st.tuples(st.none() | st.integers(-3, 3), st.booleans()), min_size=1, max_size=12),
    st.sampled_from([0, 0.5, 1, 2, math.inf]),
)
def test_the_threshold_gives_the_figures_reported_and_none_is_better(cases, weight):
    computed = [{"classes": [{"name": "A", "val": v}] * (v is not None)} for v, _ in cases]
    known = [{"classes": [{"name": "A", "val": 1 if yes else -1}]} for _, yes in cases]
    [row] = cts.to_json(cts.thresholds(computed, known, weight))
    count = sum(yes for _, yes in cases)

    def figures(threshold):
        taken = [yes for v, yes in cases if v is not None and v >= threshold]
        if not any(taken):
            return 0, 0, 0
        p, r = sum(taken) / len(taken), sum(taken) / count
        return p, r, r if weight == math.inf else (1 + weight**2) * p * r / (weight**2 * p + r)

    assert (row["precision"], row["recall"], row["f"]) == pytest.approx(figures(row["threshold"]))
    assert row["f"] == pytest.approx(max(figures(t)[2] for t in range(-3, 4)))
    assert row["count"] == count
    assert count or row["threshold"] == 1e30


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        ("<sigma>1</sigma>", "line 2: there is no option sigma"),
        ("<kernel>cubic</kernel>", "line 2: the option kernel takes"),
        ("<kernel>sqrt</kernel><kernel>simple</kernel>", "kernel is given twice"),
        ("<kernel>gaussian</kernel>", "Set classifier-type to supports"),
        ("<max-terms>-1</max-terms>", "max-terms must be"),
        ("<max-terms>1.5</max-terms>", "max-terms must be a whole"),
        ("<max-support>0</max-support>", "max-support must be"),
        ("<tolerance>NaN</tolerance>", "tolerance must be a number"),
        ("<classifier-type>supports</classifier-type><min-weight>1</min-weight>", "min-weight"),
        ("<word-searches>true</word-searches>", "belongs in the namespace"),
        ("<db:stemmed-searches>advanced</db:stemmed-searches>", "stemmed-searches takes"),
        ("<db:stemmed-searches>off</db:stemmed-searches>", "needs word-searches"),
        ("<db:word-positions>true</db:word-positions>", "word-positions is not offered"),
        ("<db:fields><db:field/></db:fields>", "fields is not offered"),
        ("<db:language>xx</db:language>", "language"),
        ("<thresholds>0.5</thresholds>", "takes elements"),
        ('<thresholds><threshold name="A">0</threshold></thresholds>', "no attribute 'name'"),
        ('<thresholds><threshold class="Z">0</threshold></thresholds>', "names 'Z'"),
    ],
)
def test_a_bad_option_is_refused_by_name(inner, message):
    with pytest.raises(BadInput, match=message):
        train(options(inner))


def test_options_that_are_not_offered_are_accepted_when_off():
    off = options("<db:word-positions>false</db:word-positions><db:fields/>")
    assert values(train(off)) == values(train({"fields": []})) == values(train())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cts.train(nodes(TEXTS), [label("A")]), "6 training nodes and 1 labels"),
        (lambda: cts.train([], []), "no documents"),
        (lambda: cts.train(["x"], [label(inner="<class/>")]), "line 1: a class needs a name"),
        (lambda: cts.train(["x"], [label(inner='<class name="A" val="0"/>')]), "1 or -1"),
        (lambda: cts.train(["x"], [label("A", '<class name="A" val="-1"/>')]), "both positive"),
        (lambda: cts.train(["x"], [etree.XML("<label/>")]), "expected <label xmlns="),
        (lambda: train(options("", "cts:classify")), "cts:train"),
        (lambda: train({"maxTerm": 3}), "no option maxTerm"),
        (lambda: values(train(), limits={"kernel": "sqrt"}), "no option kernel"),
        (lambda: values(train(), limits={"classThresholds": {"Z": 1}}), "names 'Z'"),
        (lambda: cts.classify(NEW, train({"classifierType": "supports"})), "training nodes"),
        (lambda: values(train({"classifierType": "supports"}), training=NEW), "not among"),
        (lambda: cts.thresholds([label()], []), "1 computed labels and 0 known"),
        (lambda: cts.thresholds([label()], [label()], -1), "recall-weight"),
        (lambda: cts.thresholds([label("A")], [label()]), "val must be a number"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(BadInput, match=message):
        call()


def test_a_damaged_term_is_reported_with_its_line():
    classifier = etree.XML(etree.tostring(train(), pretty_print=True))
    term = classifier.findall(".//{*}term")[3]
    term.set("id", "-4")
    with pytest.raises(BadInput, match=f"line {term.sourceline}: id must be"):
        values(classifier)


NAMES = "options weights supports classes terms docs name id val offset width kernel frequencies"
KEYS = st.sampled_from([*NAMES.split(), "maxTerms", "classThresholds"])
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.dictionaries(KEYS, JSON, max_size=3))
def test_any_json_is_a_classifier_or_is_refused(data):
    try:
        assert len(cts.classify(["x"], data)) == 1
    except BadInput as error:
        assert str(error)
