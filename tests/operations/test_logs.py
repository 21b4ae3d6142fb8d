import json
import logging

from hypothesis import given
from hypothesis import strategies as st
from redis import ResponseError

from facetry_workers.logs import Formatter

SECRET = "confidential"


def logged(logger, message, *arguments, error=None):
    fault = error and (type(error), error, error.__traceback__)
    record = logging.LogRecord(logger, logging.ERROR, "", 0, message, arguments, fault)
    return Formatter(as_json=True).format(record)


def test_an_error_shows_its_type_and_place_and_not_what_it_quotes():
    try:
        int(SECRET)
    except ValueError as error:
        line = logged("facetry.service", "Entry %s failed", "1-0", error=error)
    entry = json.loads(line)
    assert (entry["message"], entry["error"]) == ("Entry 1-0 failed", "ValueError")
    assert __file__ in entry["stack"][0]
    assert SECRET not in line


def test_celerys_report_keeps_the_tasks_name_and_id():
    context = {"name": "facetry.submit", "id": "t-1", "exc": f"KeyError({SECRET!r})"}
    line = logged("celery.app.trace", "Task %(name)s[%(id)s] raised: %(exc)s", context)
    assert json.loads(line)["message"] == "Task facetry.submit[t-1] raised: …"


def test_passwords_and_quoted_commands_are_left_out():
    full = ResponseError(f"Command # 1 (XADD {SECRET}) of pipeline caused error: OOM")
    line = logged("facetry", "No %s", f"redis://user:p@{SECRET}@host/0", error=full)
    assert SECRET not in line
    assert "@host/0" in line
    assert "OOM" in line


@given(st.text(), st.sampled_from(["%s", "%r", "%d", "%s %s", "%(body)s"]))
def test_whatever_a_library_quotes_stays_out_of_one_line_of_json(noise, template):
    quoted = noise + SECRET
    for argument in (quoted, [quoted], {"body": quoted}, KeyError(quoted)):
        line = logged("kombu", template, argument)
        assert SECRET not in line
        assert json.loads(line)["logger"] == "kombu"
        assert "\n" not in line


def test_the_embedded_service_starts_and_stops_without_a_warning(site):
    server = site.serve()
    server.terminate()
    assert server.wait(10) == 0
    assert {json.loads(line)["level"] for line in site.log.splitlines()} == {"info"}
