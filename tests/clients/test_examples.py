import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from amqp import Message

from support.corpus import news, text
from support.desk import suggested
from support.rabbitmq import RabbitMQ
from support.servers import eventually, program
from support.site import TOKEN

EXAMPLES = Path(__file__).parents[2] / "examples"
AWKWARD = "-x 'a' \"b\" $HOME; ü\n"


@pytest.fixture
def database_url():
    """A producer does the same whatever the database."""


def run(runner, example, *arguments, input="", **settings):
    command = [runner, EXAMPLES / example, *arguments]
    env = os.environ | {"FACETRY_TOKEN": TOKEN} | settings
    return subprocess.run(command, env=env, input=input, capture_output=True, text=True, timeout=90)


def answers(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def json_lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def test_redis_cli(trained, streams):
    program("redis-cli")
    body = AWKWARD + text("cooking")
    (result,) = answers(run("sh", "redis-cli.sh", "a b", body, FACETRY_REDIS_URL=streams.url))
    assert (suggested(result), trained.get("a b")["text"]) == (["topic/cooking"], body)
    refused = run("sh", "redis-cli.sh", "x" * 600, "text", FACETRY_REDIS_URL=streams.url)
    assert refused.returncode == 1 and "512 characters" in refused.stderr


def test_curl(trained, api, tmp_path):
    def post(route, content):
        (tmp_path / "body.json").write_text(json.dumps(content))
        return run("sh", "curl.sh", route, tmp_path / "body.json", FACETRY_URL=api.url)

    program("curl")
    api.failures.append(503)
    (answer,) = answers(post("documents", {"id": "a", "text": text("cooking")}))
    assert suggested(answer["results"][0]) == ["topic/cooking"]
    verdict = {"document": "a", "facet": "topic", "category": "cooking", "verdict": "harden"}
    assert answers(post("verdicts", [verdict]))[0]["applied"] == 1
    refused = post("documents", {})
    assert refused.returncode and "`text` is missing" in refused.stdout


def test_node(trained, api):
    api.failures.append(503)
    documents = [{"id": str(n), "text": AWKWARD + text("politics", n)} for n in range(501)]
    lines = "\ufeff" + json_lines(documents) + "\r\n"
    results = answers(run(program("node"), "node.mjs", input=lines, FACETRY_URL=api.url))
    assert [(r["id"], suggested(r)) for r in results] == [
        (document["id"], ["topic/politics"]) for document in documents
    ]
    refused = run(program("node"), "node.mjs", input="{}", FACETRY_URL=api.url)
    assert refused.returncode and "`text` is missing" in refused.stderr


def test_celery(redis_site):
    redis_site.run("import", redis_site.file(news()))
    redis_site.run("train")
    redis_site.serve()
    lines, url = json_lines([{"text": text("cooking", "new")}]), redis_site.env["FACETRY_REDIS_URL"]
    (result,) = answers(
        run(sys.executable, "celery_producer.py", input=lines, FACETRY_REDIS_URL=url)
    )
    assert suggested(result) == ["topic/cooking"]


@pytest.fixture
def rabbit(tmp_path):
    server = RabbitMQ(tmp_path)
    yield server
    server.remove()


@pytest.fixture
def start_bridge(rabbit, api):
    bridges = []

    def start():
        env = os.environ | {"AMQP_URL": rabbit.url, "FACETRY_URL": api.url, "FACETRY_TOKEN": TOKEN}
        command = [sys.executable, EXAMPLES / "amqp_bridge.py", "documents", "results"]
        bridges.append(subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True))
        return bridges[-1]

    yield start
    for bridge in bridges:
        bridge.kill()
        print(bridge.communicate()[1])


def test_the_amqp_bridge_acknowledges_only_what_it_has_answered(trained, rabbit, start_bridge):
    def queue(name):
        return channel.queue_declare(name, durable=True, auto_delete=False)

    def has_all_answers():
        while message := channel.basic_get("results", no_ack=True):
            answered[message.correlation_id] = json.loads(message.body)
        return answered.keys() == bodies.keys()

    bodies = {str(n): json.dumps({"id": n, "text": text("cooking", n)}) for n in range(150)}
    bodies, answered = {"bad": b"\xff{", "empty": "{}"} | bodies, {}
    with closing(rabbit.connect()) as broker:
        broker.connect()
        channel = broker.channel()
        queue("documents")
        bridge = start_bridge()
        eventually(lambda: queue("documents").consumer_count)
        channel.queue_delete("results")  # so that publishing fails
        for id, body in bodies.items():
            channel.basic_publish(Message(body, message_id=id), routing_key="documents")
        assert "NO_ROUTE" in bridge.communicate(timeout=60)[1]
        eventually(lambda: queue("documents").message_count == len(bodies))

        bridge = start_bridge()
        eventually(lambda: queue("results").message_count > 5, 30)
        bridge.kill()
        start_bridge()
        eventually(has_all_answers)
    assert "error" in answered.pop("bad") and "`text`" in answered.pop("empty")["error"]
    assert all((r["id"], suggested(r)) == (id, ["topic/cooking"]) for id, r in answered.items())
