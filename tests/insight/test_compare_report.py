import json
import math
import re

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree, html
from typer.testing import CliRunner

from facetry.domain.errors import BadInput
from facetry.insight.compare import CompareOptions, compare
from facetry.insight.compare_pictures import angles, dendrogram
from facetry.insight.compare_report import comparison_report
from facetry.insight.pictures import PALETTE, Scale, text_width
from facetry_workers.cli import compare as commands

TEXTS = ["red sky", "red sea", "green hill", "red sky at night"]


def compared(ids="abcd"):
    return compare(list(ids), TEXTS, CompareOptions(idf=False))


def labels(svg):
    return [text.text for text in etree.fromstring(svg).iter("{*}text")]


def test_a_ray_stands_at_the_angle_of_its_cosine_and_the_closest_is_listed_first():
    svg = angles(compared(), 0)
    rays = etree.fromstring(svg).find(f"{{*}}path[@stroke='{PALETTE[0]}']").get("d")
    ends = [list(map(float, re.split("[ ,]", ray))) for ray in rays.split("M")[1:]]
    degrees = [math.degrees(math.atan2(x - x0, y0 - y)) for x0, y0, x, y in ends]
    assert degrees == pytest.approx([45, 60], abs=0.1)
    assert labels(svg)[-5:] == ["0.707", "d", "0.500", "b", "1 more at 0"]


def test_the_dendrogram_keeps_merged_documents_side_by_side():
    svg = dendrogram(compared())
    assert labels(svg)[-4:] == ["a", "d", "b", "c"]
    assert [tip.text for tip in etree.fromstring(svg).iter("{*}title")] == ["0.293", "0.573"]


@given(st.lists(st.text() | st.text(min_size=60), min_size=4, max_size=4, unique=True))
def test_any_names_give_well_formed_pictures_with_labels_that_fit(ids):
    for svg in (angles(compared(ids), 0), dendrogram(compared(ids))):
        assert {etree.QName(e).localname for e in etree.fromstring(svg).iter()} <= {
            *("svg", "rect", "path", "text", "title")
        }
    assert all(text_width(label or "") < 320 for label in labels(svg)[-4:])


def test_a_right_to_left_name_keeps_its_order_and_is_isolated():
    assert "\u2068פרק 1\u2069" in labels(dendrogram(compared(["פרק 1", "b", "c", "d"])))


@given(st.floats(-1e3, 1e3), st.floats(1e-3, 1e6))
def test_an_axis_has_a_few_ticks_within_its_range(low, span):
    ticks = Scale(low, low + span, 0, 1).ticks()
    assert 2 <= len(ticks) <= 6
    assert low - 1e-6 * span <= ticks[0] < ticks[-1] <= low + span * (1 + 1e-6)


def test_the_report_holds_every_picture_loads_nothing_and_shows_markup_as_text():
    markup = '"><img src=x><script>1</script>'
    page = html.fromstring(comparison_report(compared([markup, *"bcd"]), [markup] * 4))
    assert len(page.xpath("//svg")) == 5
    assert page.xpath("//script | //link | //*[@src] | //a[not(starts-with(@href, '#'))]") == []
    assert markup in page.xpath("//bdi/text()")
    assert page.xpath("//td[@dir='auto']/text()") == [markup] * 4


def run(*arguments):
    app = typer.Typer()
    app.add_typer(commands.app)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    documents = [
        {"id": "a", "text": "red sky"},
        {"id": "b", "title": "red", "text": "<p>sea</p>", "format": "xml"},
        {"id": "a", "text": "Red sky!"},
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, documents)))
    return tmp_path / "in.jsonl"


def test_the_command_reads_titles_xml_and_repeated_ids(file):
    result = json.loads(run("compare", file, "--no-idf", "--json").stdout)
    assert result["ids"] == ["a", "b", "a #3"]
    assert (result["similarity"][0], result["distance"][0]) == ([1, 0.5, 1], [0, 0.5, 0])
    assert result["merges"] == [{"left": ["a"], "right": ["a #3"], "distance": 0}]
    assert result["clusters"] == [["a", "a #3"], ["b"]]


def test_the_command_prints_tables_and_writes_a_report(file, tmp_path):
    result = run("compare", file, "--no-idf", "--report", tmp_path / "out.html")
    assert "2 0.500 0.000 0.500 b" in " ".join(result.stdout.split())
    assert "3 documents compared" in (tmp_path / "out.html").read_text(encoding="utf-8")


def test_a_bad_record_is_named_and_a_bad_option_is_wrong_usage(file):
    assert run("compare", file, "--threshold", 2).exit_code == 2
    file.write_text('{"text": "a"}\n{"text": \n{"text": "b"}\n')
    with pytest.raises(BadInput, match=r"in\.jsonl:2"):
        run("compare", file)


def test_the_stemmer_can_be_tried_alone():
    assert run("stem", "Walked", "walks").stdout == "Walked\twalk\nwalks\twalk\n"
