"""What works on files alone: the estimator, comparisons, experiments, cts, LIBSVM and MEKA."""

import json
from functools import partial

from benchmarks.everything.feature import Feature
from benchmarks.everything.inputs import PATH
from facetry import FacetClassifier, cts
from facetry.classic import libsvm, meka
from facetry.domain.documents import parse_document
from facetry.insight.compare import CompareOptions, compare
from facetry.insight.experiment import Experiment
from facetry.insight.explanation import Setup
from facetry.service.exchange import libsvm_export

Toolkit = partial(Feature, each_database=False)


def _texts(documents):
    return [document["text"] for document in documents]


def _estimator(b):
    texts, labels = _texts(b.inputs.unseen), [d["labels"]["topic"] for d in b.inputs.unseen]
    FacetClassifier().fit(texts, labels).predict(texts)


def _compare(b):
    compare([d["id"] for d in b.inputs.few], _texts(b.inputs.few), CompareOptions())


def _experiment(b):
    classes = {name: list(map(parse_document, own)) for name, own in b.inputs.rivals.items()}
    Experiment(classes, Setup()).about(parse_document({"text": b.text})).explanation(20)


def _experiment_by_command(b):
    test = b.site.file([{"text": b.text}])
    b.command("experiment --test", test, *b.inputs.rival_files)


def _cts(b):
    texts = _texts(b.inputs.few)
    labels = list(map(json.loads, b.inputs.classes.read_text().splitlines()))
    cts.thresholds(cts.classify(texts, cts.train(texts, labels)), labels)


def _cts_by_command(b):
    b.command("cts train -o classifier.xml --labels", b.inputs.classes, b.inputs.few_file)
    b.command("cts classify -o computed.xml --classifier classifier.xml", b.inputs.few_file)
    b.command("cts thresholds computed.xml", b.inputs.classes)


def _read(file):
    return libsvm.parse_data(file.read_text(), file.name)


def _libsvm_steps(b):
    scaled = libsvm.scale(rows := _read(b.inputs.rows), libsvm.find_ranges(rows))
    libsvm.train(scaled).predict(scaled.rows)


def _libsvm_steps_by_command(b):
    b.command("libsvm scale --output scaled", b.inputs.rows)
    b.command("libsvm train scaled model")
    b.command("libsvm predict scaled model predicted")


def _meka(name):
    def library(b):
        data = meka.Dataset.from_arff(meka.read_arff(b.inputs.arff))
        meka.evaluate(meka.parse_learner(name, []), data)

    return Toolkit(
        f"MEKA: {name} over J48, n/50 rows",
        library=library,
        command=lambda b: b.site.run("meka", name.lower(), "-t", b.inputs.arff),
    )


FEATURES = [
    Toolkit("FacetClassifier: fit and predict n/10", library=_estimator),
    Toolkit(
        "compare n/50",
        power=2,
        library=_compare,
        command=lambda b: b.command("compare", b.inputs.few_file),
        http=lambda b: b.post("compare", b.inputs.few),
    ),
    Toolkit(
        "experiment on n/50",
        library=_experiment,
        command=_experiment_by_command,
        http=lambda b: b.post("experiment", {"classes": b.inputs.rivals, "test": {"text": b.text}}),
    ),
    Toolkit("cts: train, classify, tune n/50", library=_cts, command=_cts_by_command),
    Feature(
        "LIBSVM: export a category",
        library=lambda b: libsvm_export.export_category(*b.at, PATH),
        command=lambda b: b.command(f"libsvm export {PATH} -o exported"),
    ),
    Toolkit(
        "LIBSVM: scale, train, predict n/20",
        power=2,
        library=_libsvm_steps,
        command=_libsvm_steps_by_command,
    ),
    Toolkit(
        "LIBSVM: easy, n/100 rows",
        power=2,
        library=lambda b: libsvm.easy(_read(b.inputs.few_rows)),
        command=lambda b: b.command("libsvm easy", b.inputs.few_rows),
    ),
    *map(_meka, ("BR", "CC", "EM")),
]
