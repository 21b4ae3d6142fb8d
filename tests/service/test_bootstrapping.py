from facetry.service.live import live_model
from support.corpus import news, text
from support.desk import suggested


def is_bootstrapped(desk):
    desk.train()
    return live_model(desk.runtime, desk.name).model.bootstrapped


def test_a_small_collection_bootstraps_once_unlabelled_documents_arrive(desk):
    desk.submit(*news(3))
    assert not is_bootstrapped(desk)
    desk.submit(*news(20, labelled=False, prefix="new"))
    assert is_bootstrapped(desk)
    assert suggested(desk.suggest(text("cooking", 99))) == ["topic/cooking"]
    assert sum(bool(document.get("labels")) for document in desk.export().values()) == 12
