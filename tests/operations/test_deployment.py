"""No container runs here: the deployments' commands and probes run as plain processes."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml

from support.corpus import news, text
from support.desk import Desk, suggested
from support.servers import eventually

DEPLOY = Path(__file__).parents[2] / "deploy"


def compose_roles():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    return {name: s for name, s in services.items() if s["image"].startswith("facetry")}


def containers():
    files = (DEPLOY / "kubernetes").iterdir()
    objects = [found for file in files for found in yaml.safe_load_all(file.read_text())]
    pods = [found["spec"]["template"] for found in objects if found["kind"] == "Deployment"]
    return {pod["metadata"]["labels"]["role"]: pod["spec"]["containers"][0] for pod in pods}


def test_compose_and_kubernetes_run_the_same_commands():
    commands = {name: role["command"] for name, role in compose_roles().items()}
    assert commands == {name: container["args"] for name, container in containers().items()}


def test_the_deployed_roles_pass_their_probes_learn_and_stop_in_time(redis_site, postgres):
    site, probes = redis_site, []
    site.env["FACETRY_DATABASE_URL"] = postgres.new_database()
    here = {"0.0.0.0": "127.0.0.1", "8000": site.port}
    for name, container in containers().items():
        site.env["FACETRY_PULSE_FILE"] = str(site.folder / f"pulse-{name}")
        site.start(*(here.get(word, word) for word in container["args"]))
        if probe := container["livenessProbe"].get("exec"):
            probes.append((probe["command"], dict(site.env)))
    _, _, *check = compose_roles()["api"]["healthcheck"]["test"]
    python = site.processes[0].args[0]
    probes.append(([python, *(word.replace("8000", str(site.port)) for word in check)], {}))
    for command, env in probes:
        eventually(lambda c=command, e=env: passes(c, e), 300)

    site.http.post("/documents", json=news()).raise_for_status()
    site.settle()
    site.redis.xadd("facetry:documents", {"id": "a", "text": text("cooking", 99)})
    eventually(lambda: site.redis.xlen("facetry:suggestions"))
    assert suggested(site.http.get("/documents/a").json()) == ["topic/cooking"]

    def all_are_reported():
        metrics = site.http.get(f"{site.url}/metrics").text
        at_work = re.findall(r'facetry_role_at_work{role="(\w+)"} 1', metrics)
        counted = 'facetry_documents_total{collection="default"} 61' in metrics
        return counted and at_work == ["stream", "intake", "sweep"]

    eventually(all_are_reported)
    for process in site.processes:
        process.terminate()
    assert {process.wait(10) for process in site.processes} == {0}


def passes(command, env):
    return subprocess.run(command, env=env, capture_output=True).returncode == 0


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_alerts_name_metrics_that_exist(api, on_redis):
    Desk(on_redis).submit(*news(3))
    Desk(on_redis).train()
    metrics, alerts = api.get("/metrics").text, DEPLOY / "alerts.yaml"
    named = set(re.findall(r"facetry_\w+", alerts.read_text()))
    assert named <= set(re.findall(r"^facetry_\w+", metrics, re.MULTILINE))
