"""Stream consumers in threads of the test, and a producer that remembers what it sent."""

import threading

from facetry.service.runtime import Runtime
from facetry_workers.stream.consumer import Consumer
from support.corpus import TOPICS, text
from support.servers import eventually

DOCUMENTS, VERDICTS = "facetry:documents", "facetry:verdicts"
SUGGESTIONS, DEAD = "facetry:suggestions", "facetry:dead"


class Consumers:
    def __init__(self, settings, url):
        self.settings, self.url = settings, url
        self.stop, self.running = threading.Event(), []

    def start(self, count=1):
        """Each has a runtime of its own, as a process would."""
        for _ in range(count):
            runtime = Runtime(self.settings)
            thread = threading.Thread(target=Consumer(runtime, self.url, self.stop).run)
            thread.start()
            self.running.append((thread, runtime))

    def close(self):
        self.stop.set()
        for thread, runtime in self.running:
            thread.join()
            runtime.close()


class Producer:
    def __init__(self, redis):
        self.redis, self.sent = redis, {}

    def send(self, count):
        with self.redis.pipeline() as pipe:
            for n in range(len(self.sent), len(self.sent) + count):
                self.sent[f"n{n}"] = text(TOPICS[n % 4], f"sent {n}")
                pipe.xadd(DOCUMENTS, {"id": f"n{n}", "text": self.sent[f"n{n}"]})
            pipe.execute()

    def answered(self):
        return {fields["id"] for _, fields in self.redis.xrange(SUGGESTIONS)}

    def pending(self):
        groups = self.redis.xinfo_groups(DOCUMENTS) if self.redis.exists(DOCUMENTS) else []
        return sum(group["pending"] for group in groups)

    def assert_nothing_lost(self, export):
        """`export` gives the stored documents by id."""
        eventually(lambda: self.answered() >= self.sent.keys() and not self.pending(), 120)
        stored = export()
        assert {id: stored[id]["text"] for id in self.sent} == self.sent
        assert self.redis.xrange(DEAD) == []
