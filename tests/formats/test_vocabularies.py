import io

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

from facetry.domain.concepts import Concept, concepts_of
from facetry.domain.edits import Add, Set
from facetry.domain.errors import BadInput
from facetry.domain.repair import Reversal, check_shape
from facetry.domain.schema import Schema
from facetry.domain.vocabulary import Changes, Edition
from facetry.formats.options import ReadOptions
from facetry.formats.vocabularies import (
    VOCABULARY_FORMATS,
    read_uploaded_vocabulary,
    write_vocabulary,
)

PREFIXES = """@prefix : <http://e.org/> . @prefix s: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix d: <http://purl.org/dc/terms/> .
"""
FIRST = """
:sport a s:Concept; s:prefLabel "sport"@en, "Sport"@de; s:narrower :tennis .
:games a s:Concept; s:prefLabel "games"@en, "Spiele"@de .
:tennis a s:Concept; s:prefLabel "tennis"@en; s:altLabel "lawn tennis"@en; s:notation "S1" .
:chess a s:Concept; s:prefLabel "chess"@en, "Schach"@de; s:broader :games, :sport .
:rackets a s:Concept; s:prefLabel "rackets"@en; s:broader :sport .
:jousting a s:Concept; s:prefLabel "jousting"@en; s:broader :sport .
:dice a s:Concept; s:prefLabel "dice"@en; s:broader :games .
"""
SECOND = """
:sport a s:Concept; s:prefLabel "sports"@en .
:games a s:Concept; s:prefLabel "games"@en .
:tennis a s:Concept; s:prefLabel "tennis"@en; s:broader :sport .
:chess a s:Concept; s:prefLabel "chess"@en; s:broader :sport .
:golf a s:Concept; s:prefLabel "golf"@en; s:broader :sport .
:rackets a s:Concept; s:prefLabel "rackets"@en; owl:deprecated true; d:isReplacedBy :real .
:real a s:Concept; s:prefLabel "real tennis"@en; owl:deprecated true; d:isReplacedBy :tennis .
:jousting a s:Concept; s:prefLabel "jousting"@en; owl:deprecated true .
"""


def load(content, name="v.ttl", schema=None, **choices):
    if isinstance(content, str):
        content = (PREFIXES * (name == "v.ttl") + content).encode()
    concepts = read_uploaded_vocabulary(name, io.BytesIO(content))
    loaded = Edition("f", concepts, **choices).apply(schema or Schema())
    check_shape(loaded)
    return loaded


def paths(schema):
    return sorted(schema.paths.values())


def find(schema, reference):
    return schema.category(schema.facet("f"), reference)


def exported(schema, format):
    file = io.BytesIO()
    concepts = list(concepts_of(schema, schema.facet("f")))
    write_vocabulary(concepts, file, format, "http://e.org/scheme/", "f")
    return file.getvalue()


def test_skos_becomes_a_closed_facet_whose_categories_go_by_many_names():
    schema = load(FIRST)
    assert schema.facet("f").closed
    assert {find(schema, r).name for r in ("http://e.org/tennis", "S1", "Lawn Tennis")} == {
        "tennis"
    }
    chess = find(schema, "Schach")
    assert schema.paths[chess.id] == "games/chess"
    assert chess.further_parents == (find(schema, "sport").id,)


def test_the_language_of_the_first_edition_holds_for_the_next():
    schema = load(FIRST, language="de")
    assert "Spiele/Schach" in paths(load(FIRST, schema=schema))
    with pytest.raises(BadInput, match="only in de, en"):
        load(FIRST, language="fi")


def test_a_newer_edition_keeps_ids_and_follows_replacements():
    before = load(FIRST)
    after = load(SECOND, schema=before)
    assert find(after, "sports/chess").id == find(before, "games/chess").id
    assert find(after, "games/chess") == find(after, "sports/chess")
    assert after.current(find(before, "rackets").id) == find(after, "tennis").id
    assert find(after, "http://e.org/real") == find(after, "tennis")
    retired = sorted(after.paths[c.id] for c in after.categories.values() if c.retired)
    assert retired == ["games/dice", "sports/jousting"]
    assert Changes.between(before, after, "f") == Changes(
        7, added=1, renamed=1, moved=1, merged=2, retired=2, updated=1
    )


def test_an_edition_can_be_undone_and_loaded_again():
    before = load(FIRST)
    after = load(SECOND, schema=before)
    undone = Reversal.between(before, after).apply(after)
    assert undone.categories == before.categories
    assert sorted(load(SECOND, schema=undone).paths.values()) == sorted(after.paths.values())


def test_categories_that_people_made_keep_their_ids_and_settings():
    schema = Add("f/Schach").apply(Add("f/ours").apply(Schema()))
    schema = Set("f/Schach", {"recall_weight": 2, "other_names": ["check"]}).apply(schema)
    loaded = load(FIRST, schema=schema)
    chess = find(loaded, "http://e.org/chess")
    assert (chess.id, chess.recall_weight) == (find(schema, "Schach").id, 2)
    assert chess.other_names == ("check",)
    assert not find(loaded, "ours").retired


def test_two_concepts_of_one_name_stay_two():
    twins = ':a a s:Concept; s:prefLabel "bank" . :b a s:Concept; s:prefLabel "Bank" .'
    assert paths(load(twins)) == ["Bank (b)", "bank"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.ttl", ":a a s:Concept; s:broader :b . :b a s:Concept; s:broader :a .", "cycle: 'a'"),
        ("v.ttl", ":a a s:Concept\n:b", "v.ttl: It is not valid Turtle.*line 4"),
        ("v.ttl", ":a :b :c .", "no skos:Concept"),
        ("v.csv", "name,parent\na,\nb,c\n", "Row 3: No row has 'c'"),
        ("v.csv", "uri,name\nhttp://e.org/1,a\nhttp://e.org/1,b\n", "Row 3: .* row 2"),
        ("v.csv", "x,y\n1,2\n", "No column is named"),
        ("v.csv", "name,parent\na,\nb,#N/A\n", "Row 3: '#N/A' names no concept"),
        ("v.csv", "author\ntitle\nyear\n", "'title' may be the header or a category"),
        ("v.csv", "author\n\ntitle\n\nyear\n", "'title' may be the header or a category"),
        ("v.csv", "author\n\ntitle\nyear\n\nprice\n", "'title' may be the header or a category"),
        ("v.txt", "author\n\ntitle\nyear\n", "'title' may be the header or a category"),
    ],
)
def test_a_broken_vocabulary_is_refused_with_its_cause(name, content, message):
    with pytest.raises(BadInput, match=message):
        load(content, name)


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("v.csv", "path\nsport/tennis\nsport/golf\nart\n"),
        ("v.txt", "sport/tennis\nsport/golf\n\nart\n"),
        ("v.csv", "Our terms\nName;Parent\ntennis;Sport\nsport;\ngolf;sport\nart;\n"),
        ("v.csv", "code,label_en,broader\n1,sport,\n01,tennis,1\n02,golf,1\n2,art,\n"),
        ("v.csv", "Level 1,Level 2\nsport,tennis\n,golf\nart,\n"),
        ("v.csv", "Category,Subcategory\nsport,tennis\nsport,golf\nart,\n"),
    ],
)
def test_tables_place_categories_by_path_parent_or_level(name, table):
    assert paths(load(table, name)) == ["art", "sport", "sport/golf", "sport/tennis"]


@pytest.mark.parametrize(
    "top",
    [
        "Our subjects\n\nname",
        "Our subjects, second edition\nMarch\n\n\nPath",
        "Our subjects\nprefLabel",
        "Our subjects\nlevel 1",
    ],
)
def test_a_plain_title_above_a_single_column_is_left_out(top):
    assert paths(load(f"{top}\nart\nsport\n\n", "v.csv")) == ["art", "sport"]


def test_a_list_whose_entry_looks_like_a_header_is_read_without_one():
    file, options = io.BytesIO(b"author\ntitle\nyear, month\n"), ReadOptions(header_row=0)
    concepts = read_uploaded_vocabulary("v.txt", file, options)
    assert [concept.names[""] for concept in concepts] == ["author", "title", "year, month"]


@pytest.mark.parametrize("label", ["bows, arrows, darts", "title"])
@pytest.mark.parametrize("end", ["\n", "\t\n"])
def test_annifs_vocabulary_is_read_whatever_its_labels_say(label, end):
    schema = load(f"<http://e.org/1>\tswords{end}<http://e.org/2>\t{label}{end}", "v.tsv")
    assert [find(schema, f"http://e.org/{n}").name for n in (1, 2)] == ["swords", label]


def test_annifs_flat_vocabularies_leave_the_hierarchy_alone():
    schema = load(
        "<http://e.org/chess>\tChess, fast\tC1\n", "v.tsv", load(FIRST), keep_missing=True
    )
    assert schema.paths[find(schema, "C1").id] == "games/Chess, fast"
    assert len(schema.suggestible) == 7
    schema = load("uri,label_en\nhttp://e.org/dice,\nhttp://e.org/games,games\n", "v.csv", schema)
    assert find(schema, "games/dice").retired


@pytest.mark.parametrize("format", VOCABULARY_FORMATS)
def test_every_format_round_trips_a_vocabulary(format):
    schema = load(SECOND, schema=load(FIRST))
    data = exported(schema, format)
    assert load(data, f"x.{format}", schema).categories == schema.categories
    fresh = load(data, f"x.{format}")
    assert paths(fresh) == paths(schema)
    assert find(fresh, "http://e.org/rackets").name == "tennis"


def test_another_rdf_library_reads_the_export():
    graph = rdflib.Graph().parse(data=exported(load(FIRST), "rdf"), format="xml")
    parents = graph.objects(rdflib.URIRef("http://e.org/chess"), rdflib.SKOS.broader)
    assert sorted(map(str, parents)) == ["http://e.org/games", "http://e.org/sport"]


@st.composite
def editions(draw):
    uris = [f"http://e.org/{n}" for n in draw(st.permutations(range(6)))[: draw(st.integers(1, 6))]]
    return [
        Concept(
            uri,
            uri,
            {"en": draw(st.sampled_from(["a", "A", "b", "c/d"]))},
            broader=draw(st.lists(st.sampled_from(uris[: at + 1]), max_size=2)),
            deprecated=draw(st.booleans()),
            replaced_by=draw(st.lists(st.sampled_from(uris), max_size=2)),
        )
        for at, uri in enumerate(uris)
    ]


@given(st.lists(editions(), min_size=1, max_size=4))
def test_any_editions_keep_every_uri_and_id_and_load_twice_as_once(series):
    schema = Schema()
    for concepts in series:
        before, schema = schema, Edition("f", concepts).apply(schema)
        check_shape(schema)
        assert all(schema.recorded[id].uri == c.uri for id, c in before.recorded.items())
        assert all(schema.current(id) for id in schema.recorded)
        assert all(find(schema, c.uri).uri == c.uri for c in concepts if not c.deprecated)
        assert Edition("f", concepts).apply(schema).paths == schema.paths
