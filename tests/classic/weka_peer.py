"""Debian's `weka`, to compare with."""

import re
import shutil
import subprocess
from pathlib import Path

JAR = Path("/usr/share/java/weka.jar")
IS_INSTALLED = JAR.exists() and shutil.which("java") is not None


def run_j48(*arguments):
    command = ["java", "-cp", JAR, "weka.classifiers.trees.J48", *arguments]
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def printed_tree(output):
    return re.search(r"-{10,}\n(.*?)\nNumber of Leaves", output, re.DOTALL)[1].strip()


def same_tree(ours, theirs):
    """Java and Python round halves differently, so the last printed digit may differ."""
    for pattern, slack in ((r"(?<=[=>] )-?\d[\d.]*(?=:|$)", 1.5e-6), (r"(?<=[(/])\d[\d.]*", 0.011)):
        numbers = [re.findall(pattern, tree, re.MULTILINE) for tree in (ours, theirs)]
        if any(abs(float(a) - float(b)) > slack for a, b in zip(*numbers, strict=False)):
            return False
        ours, theirs = (re.sub(pattern, "#", tree, flags=re.MULTILINE) for tree in (ours, theirs))
    return ours == theirs
