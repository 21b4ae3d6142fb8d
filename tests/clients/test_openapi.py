"""The server against its own description, with requests that schemathesis makes from it."""

import os

import pytest
import schemathesis
from fastapi.testclient import TestClient
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from facetry.domain.people import ADMIN, Actor, Role
from facetry.service.collaboration import people
from facetry.service.runtime import Runtime
from facetry.service.settings import Settings
from facetry_workers.api import build_api
from support.corpus import news, text
from support.desk import Desk
from support.site import TOKEN

EXAMPLES = int(os.environ.get("OPENAPI_EXAMPLES", 8))
"""Of each route. Raise it for a longer search."""
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}
EXISTING = {
    "collection": "default",
    "project_id": "default.topic",
    "facet": "topic",
    "category": "cooking",
    "path": "topic/cooking",
    "id": "cooking-1",
    "document": "cooking-1",
    "text": text("cooking"),
    "person": "someone",
    "role": "reader",
    "number": 1,
}
"""Made-up names meet only 404, so most requests get these in their place."""


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    runtime = Runtime(Settings(tmp_path_factory.mktemp("data"), admin_token=TOKEN))
    Desk(runtime).submit(*news(), *news(3, labelled=False, prefix="new-"))
    people.set_role(runtime, "default", "someone", "contributor", ADMIN)
    Desk(runtime).judge("harden", "cooking-1", "topic/soup", Actor("someone", Role.CONTRIBUTOR))
    Desk(runtime).train()
    yield build_api(runtime)
    runtime.close()


@pytest.fixture(scope="module")
def description(app):
    return TestClient(app).get("/openapi.json", headers=AUTHORIZED).json()


def operations(description):
    return [
        (method.upper(), path, operation)
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
    ]


def with_existing_names(value):
    if isinstance(value, list):
        return list(map(with_existing_names, value))
    if not isinstance(value, dict):
        return value
    return {key: with_existing_names(item) for key, item in value.items()} | {
        key: known for key, known in EXISTING.items() if type(value.get(key)) is type(known)
    }


def test_the_description_is_valid_and_says_what_every_route_needs_and_answers(description):
    schemathesis.openapi.from_dict(description).validate()
    lacking = []
    for method, path, operation in operations(description):
        answers = operation["responses"]
        done = [a for status, a in answers.items() if status.startswith("2") and status != "204"]
        has = {
            "a description": operation.get("description"),
            "an answer": "204" in answers or (done and all("content" in a for a in done)),
            "refusals": {"4XX", "5XX"} <= answers.keys(),
        }
        lacking += [f"{method} {path} lacks {what}" for what, present in has.items() if not present]
    assert lacking == []


def test_a_route_refuses_strangers_exactly_if_its_description_says_so(app, description):
    stranger = TestClient(app)
    for method, path, operation in operations(description):
        answer = stranger.request(method, path.replace("{", "").replace("}", ""))
        assert (answer.status_code == 401) == bool(operation.get("security")), (method, path)


def test_every_answer_is_as_described(app, description, subtests):
    schema = schemathesis.openapi.from_dict(description)
    schema.app = app
    # Reading comes first and deleting last, while there is still something to find.
    order, succeeded = {"GET": 0, "DELETE": 2}, set()
    for method, path, _ in sorted(operations(description), key=lambda each: order.get(each[0], 1)):

        @settings(max_examples=EXAMPLES, phases=[Phase.generate])
        @given(schema[path][method].as_strategy(), st.integers(0, 3))
        def conforms(case, realism):
            if realism != 3:
                case.path_parameters = with_existing_names(case.path_parameters)
            if realism < 2:
                case.query, case.body = with_existing_names([case.query, case.body])
            if case.call_and_validate(headers=AUTHORIZED, checks=CHECKS).status_code < 300:
                succeeded.add(case.operation.label)

        with subtests.test(f"{method} {path}"):
            conforms()
    only_refused = {f"{method} {path}" for method, path, _ in operations(description)} - succeeded
    print("Only refusals were checked of:", *sorted(only_refused), sep="\n")
    assert len(only_refused) < len(succeeded)
