"""Steady work with verdicts, edits and kills: python soak.py [--minutes N] [--rate N]

It starts its own PostgreSQL and Redis on loopback, and two of each working role. One of each pair
is killed in turn, and the other's memory is watched. Documents are new copies of a fixed set, so
nothing has a reason to grow. The exit status is 1 if anything is lost, or grows.
"""

import argparse
import json
import random
import statistics
import sys
import time
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
from celery import Celery

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.corpus import TOPICS, news, text
from support.processes import megabytes
from support.servers import Postgres, Redis, eventually
from support.site import Site

DOCUMENTS, BY_TASK, JUDGED = 3000, 100, 100
ROLES = {
    "stream": ["stream"],
    "intake": ["worker", "--queue", "intake"],
    "background": ["worker", "--queue", "background"],
    "beat": ["beat"],
}
ANSWERS = "facetry:suggestions"


class Soak:
    def __init__(self, site, redis, database_url):
        self.site, self.redis, self.database_url = site, redis.client, database_url
        site.env |= {"FACETRY_DATABASE_URL": database_url, "FACETRY_REDIS_URL": redis.url}
        site.env["FACETRY_STREAM_LENGTH"] = "2000"
        self.celery = Celery(broker=redis.url, backend=redis.url)
        self.chance = random.Random(0)
        self.copies, self.verdicts, self.unanswered, self.tasks = {}, {}, {}, {}
        self.waits, self.samples = [], []
        self.sent = self.judged = self.edits = self.kills = self.task_count = 0
        self.redis.xgroup_create(ANSWERS, "soak", "0", mkstream=True)
        self.watched = {"api": site.serve("api")}
        self.watched |= {name: site.start(*role) for name, role in ROLES.items()}
        self.victims = {name: site.start(*role) for name, role in ROLES.items()}
        self.turns = cycle(["stream", "background", "intake", "stream", "background", "beat"])
        site.http.post("/documents", json=news(50)).raise_for_status()
        site.settle()

    def run(self, seconds, rate):
        steps = {self.send: 1 / rate, self.send_task: 2, self.judge: 1, self.read: 0.1}
        steps |= {self.edit: 20, self.kill: 45, self.sample: seconds / 40}
        started = time.monotonic()
        due = {step: started + pause for step, pause in steps.items()}
        while time.monotonic() < started + seconds:
            step = min(due, key=due.get)
            time.sleep(max(0, due[step] - time.monotonic()))
            step()
            due[step] += steps[step]

    def send(self):
        self.sent += 1
        id = f"d{self.sent % DOCUMENTS}"
        self.copies[id] = f"{text(self._topic(id), self.sent)} {self.sent}"
        fields = {"id": id, "text": self.copies[id], "ref": self.sent}
        self.unanswered[str(self.sent)] = self.redis.xadd("facetry:documents", fields)

    def send_task(self):
        self.task_count += 1
        id = f"task-{self.task_count % BY_TASK}"
        self.copies[id] = text("cooking", f"task {self.task_count}")
        batch = [{"id": id, "text": self.copies[id]}]
        self.tasks[id] = self.celery.send_task("facetry.submit", [batch], queue="facetry.intake")

    def judge(self):
        self.judged += 1
        id = f"d{self.chance.randint(1, min(JUDGED, max(self.sent, 1)))}"
        self.verdicts[id] = self.chance.choice(["harden", "harden", "clear"])
        verdict = {"document": id, "facet": "topic", "category": self._topic(id)}
        self.redis.xadd("facetry:verdicts", verdict | {"verdict": self.verdicts[id]})

    def edit(self):
        edits = [
            ("/schema/edits", {"edit": "add", "path": f"topic/new {self.edits}"}),
            ("/schema/edits", {"edit": "move", "path": f"topic/new {self.edits - 1}"}),
            ("/schema/undo", {}),
            ("/schema/edits", {"edit": "delete", "path": f"topic/new {self.edits - 3}"}),
        ]
        route, body = edits[self.edits % 4]
        body |= {"parent": "topic/sport"} if body.get("edit") == "move" else {}
        self.site.http.post(route, json=body).raise_for_status()
        self.edits += 1

    def kill(self):
        name = next(self.turns)
        self.site.kill(self.victims[name])
        self.victims[name] = self.site.start(*ROLES[name])
        self.kills += 1

    def read(self):
        for _, entries in self.redis.xreadgroup("soak", "soak", {ANSWERS: ">"}, noack=True):
            for answered, fields in entries:
                if sent := self.unanswered.pop(fields["ref"], None):
                    self.waits.append(int(answered.split("-")[0]) - int(sent.split("-")[0]))
        for id in [id for id, task in self.tasks.items() if task.ready()]:
            assert self.tasks[id].successful(), self.tasks[id].result
            self.tasks.pop(id).forget()

    def sample(self):
        sample = {name: megabytes(process.pid) for name, process in self.watched.items()}
        sample["Redis"] = self.redis.info("memory")["used_memory"] / 2**20
        with psycopg.connect(self.database_url) as conn:
            (size,) = conn.execute("SELECT sum(length(body)) FROM model_parts").fetchone()
        self.samples.append(sample | {"stored models": size / 2**20})
        print(json.dumps({k: round(v, 1) for k, v in self.samples[-1].items()}), flush=True)

    def faults(self):
        def drained():
            self.read()
            verdicts = self.redis.xinfo_groups("facetry:verdicts")[0]
            return not (self.unanswered or self.tasks or verdicts["pending"] or verdicts["lag"])

        eventually(drained, 300)
        status = self.site.settle()
        stored = {document["id"]: document for document in self.site.lines("export")}
        for id, copy in self.copies.items():
            if stored.get(id, {}).get("text") != copy:
                yield f"{id} is not stored as its last copy"
        for id, verdict in self.verdicts.items():
            labels = (stored[id].get("labels") or {}).get("topic", [])
            if labels != ([self._topic(id)] if verdict == "harden" else []):
                yield f"{id} lost its last verdict"
        if dead := self.redis.xlen("facetry:dead"):
            yield f"{dead} dead letters"
        yield from self._growth()
        waits = statistics.quantiles(self.waits, n=100)
        print(
            f"{self.sent} entries, {self.task_count} tasks, {self.judged} verdicts, "
            f"{self.edits} edits, {self.kills} kills, {status['model']} models. "
            f"Wait in ms: median {waits[49]}, 99% {waits[98]}, longest {max(self.waits)}."
        )

    def _growth(self):
        quarter = len(self.samples) // 4
        for name in self.samples[0]:
            values = [sample[name] for sample in self.samples]
            early, late = max(values[quarter : 2 * quarter]), max(values[-quarter:])
            print(f"{name}: at most {early:.1f} MB in the second quarter, {late:.1f} in the last")
            if late > 1.1 * early + 2:
                yield f"{name} grew"

    def _topic(self, id):
        return TOPICS[int(id[1:]) % len(TOPICS)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=float, default=20, help="stream entries a second")
    asked = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="facetry-soak-")))
        stack.callback((postgres := Postgres()).remove)
        stack.callback((redis := Redis(folder, "--appendonly", "yes")).stop)
        stack.callback((site := Site(folder)).close)
        stack.callback(lambda: print(*_complaints(site.log), sep="\n"))
        soak = Soak(site, redis, postgres.new_database())
        soak.run(60 * asked.minutes, asked.rate)
        faults = list(soak.faults())
    print("\n".join(faults) or "Nothing was lost, and nothing grew.")
    sys.exit(bool(faults))


def _complaints(log):
    return [line for line in log.splitlines() if '"level":"info"' not in line][:40]


if __name__ == "__main__":
    main()
