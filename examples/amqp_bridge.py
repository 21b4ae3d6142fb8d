"""Takes JSON documents from a plain AMQP queue, and publishes their results to another.

    AMQP_URL=amqp://localhost FACETRY_URL=http://localhost:8000 FACETRY_TOKEN=… \\
        python amqp_bridge.py documents results

A message is acknowledged only once the broker has confirmed its result, so a crash may repeat a
result and never loses one. If facetry or the broker stays away, the bridge exits and the messages
stay queued: run it under a supervisor. A message that comes again counts as new, so give documents
a `revision` if their copies could overtake each other.
"""

import json
import os
import sys
from collections import deque

from kombu import Connection
from msgspec import to_builtins

from facetry.client import Client
from facetry.domain.errors import Conflict


def answer(facetry, body):
    """Input that can never be processed is answered too, or it would block the queue."""
    try:
        return to_builtins(facetry.submit([json.loads(body)])[0])
    except (ValueError, RecursionError, Conflict) as error:  # BadInput is a ValueError
        return {"error": str(error)}


def bridge(facetry, broker, documents, results):
    channel = broker.channel()
    for name in (documents, results):
        channel.queue_declare(name, durable=True, auto_delete=False)
    # Messages also arrive during the wait for a confirmation, so the callback only keeps them.
    arrived = deque()
    channel.basic_qos(0, 100, False)
    channel.basic_consume(documents, callback=arrived.append)
    while True:
        while not arrived:
            broker.drain_events()
        message = arrived.popleft()
        reply = channel.prepare_message(
            json.dumps(answer(facetry, message.body)).encode(),
            content_type="application/json",
            properties={"delivery_mode": 2, "correlation_id": message.properties.get("message_id")},
        )
        # Returns once the broker has the result, and raises if no queue took it.
        channel.basic_publish(reply, routing_key=results, mandatory=True)
        channel.basic_ack(message.delivery_tag)


if __name__ == "__main__":
    collection = os.environ.get("FACETRY_COLLECTION", "default")
    url, token = os.environ["FACETRY_URL"], os.environ.get("FACETRY_TOKEN")
    with (
        Client(url, token, collection=collection) as facetry,
        Connection(os.environ["AMQP_URL"], transport_options={"confirm_publish": True}) as broker,
    ):
        bridge(facetry, broker, *sys.argv[1:3])
