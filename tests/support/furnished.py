"""An installation with some of everything, and what must survive a backup or an upgrade."""

import json

import msgspec

from facetry.domain.edits import Add, Merge, Rename
from facetry.domain.people import ADMIN
from facetry.service.collaboration import edits, history, people
from support.corpus import news, text
from support.desk import Desk, suggested


def furnish(runtime):
    """Returns the token of the editor `ada`."""
    desk = Desk(runtime)
    desk.submit(*news(8), *news(1, labelled=False, prefix="new-"))
    Desk(runtime, "second").submit({"id": "ü/1", "text": "Grüße 你好", "metadata": {"n": [1]}})
    people.set_role(runtime, "default", "ada", "editor", ADMIN)
    token = people.create_token(runtime, "default", "ada", ADMIN).token
    ada = people.authenticate(runtime, token, "default")
    desk.train()
    desk.judge("reject", "new-cooking-0", "topic/cooking", ada)
    desk.judge("harden", "new-cooking-0", "topic/cooking")
    desk.edit(Add("topic/government"), ada)
    desk.edit(Merge("topic/government", "topic/politics"))
    desk.edit(Rename("topic/cooking", "food"), ada)
    desk.train()
    return token


def portrait(runtime):
    """As plain JSON. Suggestions are left out, since a later release may learn them anew."""
    kept = "text", "labels", "rejected", "verdicts", "metadata"
    documents = {
        f"{collection.name} {id}": {key: document[key] for key in kept if key in document}
        for collection in runtime.all_collections()
        for id, document in Desk(runtime, collection.name).export().items()
    }
    seen = {
        "documents": documents,
        "history": history.label_history(runtime, "default", "new-cooking-0"),
        "edits": edits.edit_history(runtime, "default"),
        "people": people.members(runtime, "default", ADMIN),
    }
    return json.loads(msgspec.json.encode(seen))


def assert_goes_on_working(runtime, token):
    """Each step numbers new rows, which must not clash with those that are there."""
    desk, ada = Desk(runtime), people.authenticate(runtime, token, "default")
    edits.undo(runtime, "default", ada)
    desk.submit(*news(8, ["astronomy"]), actor=ada)
    people.set_role(runtime, "third", "bo", "reader", ADMIN)
    people.create_token(runtime, "third", "bo", ADMIN)
    desk.train()
    for topic in ("cooking", "astronomy"):
        assert suggested(desk.suggest(text(topic, 99))) == [f"topic/{topic}"]
