"""Training, reclassification and the kept models."""

from contextlib import contextmanager

from benchmarks.everything.feature import Feature
from benchmarks.everything.features.collaboration import judge_one, verdict
from facetry.domain.people import ADMIN
from facetry.service import reclassifying
from facetry.service.quality import models


@contextmanager
def _caught_up(b):
    b.train()
    yield b


@contextmanager
def _with_two_models(b):
    judge_one(b)
    b.train()
    yield b


@contextmanager
def _with_background_roles(b):
    roles = b.site.start("worker", "--queue", "background"), b.site.start("beat")
    try:
        _judge_and_wait(b)  # the worker's first cycle is a full fit
        yield b
    finally:
        for role in roles:
            b.site.kill(role)


def _judge_and_wait(b):
    b.post("verdicts", verdict(b.unlabelled()))
    b.site.settle()


FEATURES = [
    Feature(
        "train from nothing, and refile",
        command=lambda b: b.command("train --full"),
    ),
    Feature(
        "learn one verdict, and refile",
        within=_caught_up,
        before=judge_one,
        library=lambda b: b.train(),
        command=lambda b: b.command("train"),
    ),
    Feature("the same in the background", within=_with_background_roles, http=_judge_and_wait),
    Feature(
        "reclassify",
        within=_caught_up,
        library=lambda b: (reclassifying.request(*b.at, ADMIN), b.train()),
        command=lambda b: b.command("reclassify"),
    ),
    Feature(
        "list the models",
        library=lambda b: models.listed(*b.at),
        command=lambda b: b.command("models list"),
        http=lambda b: b.get("models"),
        web=lambda b: b.page("quality"),
    ),
    Feature(
        "roll back and release",
        within=_with_two_models,
        library=lambda b: (models.roll_back(*b.at, ADMIN), models.unpin(*b.at, ADMIN)),
        command=lambda b: (b.command("models rollback"), b.command("models unpin")),
        http=lambda b: (b.post("models/rollback"), b.post("models/unpin")),
    ),
]
