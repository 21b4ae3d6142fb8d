"""The kept models."""

from fastapi import Response
from msgspec import Struct

from facetry.service.quality import models
from facetry.service.quality.models import KeptModel
from facetry_workers.api._common import Caller, Service, collection_router, respond
from facetry_workers.api._openapi import shapes

router = collection_router("models")


class Models(Struct):
    models: list[KeptModel]


@router.get("/models", **shapes(Models))
def list_models(collection: str, runtime: Service) -> Response:
    """The kept models with their out-of-fold scores, newest first."""
    return respond(Models(models.listed(runtime, collection)))


@router.post("/models/rollback", **shapes(Models))
def roll_back(
    collection: str, runtime: Service, caller: Caller, version: int | None = None
) -> Response:
    """Pin an earlier model: by default the one before the live one."""
    models.roll_back(runtime, collection, caller, version)
    return list_models(collection, runtime)


@router.post("/models/pin", **shapes(Models))
def pin(collection: str, runtime: Service, caller: Caller, version: int | None = None) -> Response:
    """Keep a model live while learning goes on: by default the live one."""
    models.pin(runtime, collection, caller, version)
    return list_models(collection, runtime)


@router.post("/models/unpin", **shapes(Models))
def unpin(collection: str, runtime: Service, caller: Caller) -> Response:
    """Let the newest model answer again."""
    models.unpin(runtime, collection, caller)
    return list_models(collection, runtime)
