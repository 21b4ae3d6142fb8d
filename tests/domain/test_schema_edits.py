import pytest

from facetry.domain.drafts import Draft
from facetry.domain.edits import Add, Delete, Merge, Move, Rename, Set, Split
from facetry.domain.errors import BadInput, Conflict, NotFound
from facetry.domain.judging import Stamp, judge
from facetry.domain.labels import Labelling
from facetry.domain.repair import Reversal, check_shape
from facetry.domain.schema import Schema


def edited(schema, *edits):
    for edit in edits:
        check_shape(schema := edit.apply(schema))
    return schema


START = edited(Schema(), *map(Add, ["t/a/x", "t/a/y", "t/b/x/deep", "u/c"]))


def paths(schema):
    return sorted(map(schema.full_path, schema.categories))


def judged(schema, *verdicts):
    labelling = Labelling()
    for at, (kind, path) in enumerate(verdicts, 1):
        judge(labelling, schema, schema.category_at(path).id, kind, Stamp("ann", at))
    return labelling


def read(labelling, schema, path):
    return labelling.decide(schema).of(schema.category_at(path))


@pytest.mark.parametrize(
    ("edit", "error", "words"),
    [
        (Move("t/a", "t/a/x"), Conflict, "cycle"),
        (Merge("t/a", "t/a/x"), Conflict, "cycle"),
        (Set("t/a", {"further_parents": ["t/a/x"]}), Conflict, "cycle"),
        (Merge("t/a", "u/c"), Conflict, "across facets"),
        (Add("T/A/X"), Conflict, "already exists"),
        (Rename("t/a", "B"), Conflict, "already exists"),
        (Rename("t", "u"), Conflict, "already exists"),
        (Move("t/a/x", "t/b"), Conflict, "already exists"),
        (Set("t/a/x", {"further_parents": ["t/b"]}), Conflict, "already exists"),
        (Split("t/a", ("p", "P")), Conflict, "same name"),
        (Delete("t/deep"), NotFound, "b/x/deep"),
        (Set("t/a", {"closed": True}), BadInput, "no setting 'closed'"),
        (Set("t", {"precision_aim": 95}), BadInput, "precision_aim"),
        (Set("t", {"recall_weight": float("nan")}), BadInput, "recall_weight"),
        (Set("t/a", {"other_names": [" "]}), BadInput, "empty"),
    ],
)
def test_a_bad_edit_names_its_cause(edit, error, words):
    with pytest.raises(error, match=words):
        edited(START, edit)


def test_a_merge_unites_children_of_the_same_name():
    schema = edited(START, Merge("t/a", "t/b"))
    assert paths(schema) == ["t/b", "t/b/x", "t/b/x/deep", "t/b/y", "u/c"]
    assert schema.node("t/a/x") == schema.node("t/b/x")


def test_a_category_can_move_to_its_further_parent_and_outlives_its_first():
    schema = edited(START, Set("t/a/y", {"further_parents": ["t/b"]}))
    assert "t/b/y" in paths(edited(schema, Move("t/a/y", "t/b")))
    assert "t/b/y" in paths(edited(schema, Delete("t/a")))


def test_a_yes_wins_a_merge_and_a_no_merged_with_an_unknown_is_unknown():
    schema = edited(START, Merge("t/a/x", "t/a/y"))
    assert read(judged(START, ("harden", "t/a/x"), ("reject", "t/a/y")), schema, "t/a/y") is True
    assert read(judged(START, ("reject", "t/a/y")), schema, "t/a/y") is None
    assert read(judged(START, ("reject", "t/a/x"), ("reject", "t/a/y")), schema, "t/a/y") is False


def test_undoing_an_addition_frees_its_path_and_keeps_the_yes_that_it_implied():
    added = edited(START, Add("t/a/new"))
    undone = Reversal.between(START, added).apply(added)
    assert undone.find(undone.facet("t"), "a/new") is None
    assert read(judged(added, ("harden", "t/a/new")), undone, "t/a") is True
    assert read(judged(added, ("reject", "t/a/new")), undone, "t/a") is None


def test_a_deleted_category_comes_back_with_its_noes_though_labels_have_made_it_anew():
    deleted = edited(START, Delete("t/a"))
    draft = Draft(deleted)
    draft.category(draft.facet("t"), "a/x")
    remade = draft.schema()
    check_shape(undone := Reversal.between(START, deleted).apply(remade))
    assert paths(undone) == paths(START)
    for path in ("t/a", "t/a/x"):
        assert read(judged(START, ("reject", path)), undone, path) is False
        assert read(judged(remade, ("harden", path)), undone, path) is True
    assert Reversal.between(remade, undone).apply(undone).nodes == remade.nodes


def test_a_deleted_facet_comes_back_though_labels_have_made_another_of_its_name():
    deleted = edited(START, Delete("u"))
    draft = Draft(deleted)
    draft.category(draft.facet("u"), "d")
    check_shape(undone := Reversal.between(START, deleted).apply(draft.schema()))
    assert {"u/c", "u (2)/d"} <= set(paths(undone))
