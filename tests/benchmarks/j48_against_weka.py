"""J48 beside Debian's Weka: trees, accuracy and speed.

    python tests/benchmarks/j48_against_weka.py FOLDER

FOLDER holds MEKA's Music-train.arff, Music-test.arff and Enron.arff.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from scipy.sparse import csr_array, hstack
from timing import timed

sys.path.insert(0, str(Path(__file__).parents[1]))
from classic.weka_peer import printed_tree, run_j48, same_tree
from facetry.classic.meka import J48, Dataset, parse_learner, read_arff, write_arff


def one_label(data, label, path):
    """Write the features and one label, last, as Weka wants them."""
    attributes = [*data.attributes, data.arff.attributes[data.label_columns[label]]]
    values = hstack([data.features, csr_array(data.labels[:, [label]])], format="csr")
    write_arff(replace(data.arff, attributes=attributes, values=values), path)
    return path


def compare_on_music(folder, scratch):
    train, test = (
        Dataset.from_arff(read_arff(folder / f"Music-{part}.arff")) for part in ("train", "test")
    )
    for options in ("", "-U", "-S", "-C 0.1 -M 10", "-R"):
        same, ours, theirs = 0, 0, 0
        for label in range(6):
            files = "-t", one_label(train, label, scratch / "train.arff")
            files += "-T", one_label(test, label, scratch / "test.arff")
            output = run_j48(*files, *options.split())
            tree = parse_learner("J48", options.split())
            tree.fit(train.features, train.labels[:, label].astype(int), None, train.attributes)
            same += same_tree(tree.describe(), printed_tree(output))
            ours += (tree.predict(test.features) == test.labels[:, label]).sum()
            theirs += int(re.findall(r"Correctly Classified Instances\s+(\d+)", output)[-1])
        total = 6 * len(test)
        print(f"Music {options:13} same trees {same}/6, ", end="")
        print(f"accuracy {ours / total:.1%}, Weka {theirs / total:.1%}")


def compare_on_enron(folder, scratch):
    """Weka's time is the one that it reports for building, without start-up and reading."""
    data = Dataset.from_arff(read_arff(folder / "Enron.arff"))
    features, labels = data.features, data.labels.astype(int)
    same, ours, theirs = 0, 0.0, 0.0
    chosen = range(0, labels.shape[1], 1 if "--all" in sys.argv else 6)
    for label in chosen:
        output = run_j48("-t", one_label(data, label, scratch / "train.arff"), "-no-cv")
        theirs += float(re.search(r"to build model: ([\d.]+)", output)[1])
        tree, fit = timed(J48().fit, features, labels[:, label], attributes=data.attributes)
        ours += fit.elapsed
        same += same_tree(tree.describe(), printed_tree(output))
    print(f"Enron same trees {same}/{len(chosen)}, {ours:.2f} s, Weka {theirs:.2f} s")


with TemporaryDirectory() as scratch:
    compare_on_music(Path(sys.argv[1]), Path(scratch))
    compare_on_enron(Path(sys.argv[1]), Path(scratch))
