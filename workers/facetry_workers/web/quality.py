"""Quality: scores, precision against recall, the learning curve, and the kept models."""

from typing import Literal

from starlette.responses import Response

from facetry.domain.people import Role
from facetry.insight.quality.pictures import learning_curve_svg, tradeoff_svg
from facetry.service.quality import curve, evaluation, models
from facetry_workers.web._routing import Pages
from facetry_workers.web._visit import Visit

pages = Pages()

Ranking = Literal["examples", "weakest", "name"]


@pages.get("quality")
def quality(visit: Visit) -> Response:
    return visit.show("quality.html", models=models.listed(*visit.at))


@pages.get("scores")
def scores(visit: Visit) -> Response:
    ranking = visit.value("ranking", Ranking, "examples")
    found, start = evaluation.evaluate(*visit.at), visit.value("start", int, 0)
    return visit.show("quality.html#scores", found=found, ranking=ranking, start=start)


@pages.get("tradeoff")
def tradeoff(visit: Visit) -> Response:
    found = evaluation.precision_recall(*visit.at, visit.text("path"))
    return visit.show("quality.html#tradeoff", found=found, picture=tradeoff_svg(found))


@pages.post("curve", Role.EDITOR)
def learning_curve(visit: Visit) -> Response:
    found = curve.learning_curve(*visit.at, visit.actor)
    pictures = [(facet, learning_curve_svg([facet])) for facet in found.facets]
    return visit.show("quality.html#curve", pictures=pictures)


@pages.post("roll-back", Role.EDITOR)
def roll_back(visit: Visit) -> Response:
    version = models.roll_back(*visit.at, visit.actor, visit.required("version", int))
    return visit.go(visit.url("quality"), f"Model {version} answers until you release it.")


@pages.post("release", Role.EDITOR)
def release(visit: Visit) -> Response:
    models.unpin(*visit.at, visit.actor)
    return visit.go(visit.url("quality"), "The newest model answers again.")
