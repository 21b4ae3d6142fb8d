import csv
import gzip
import io
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetry.domain.paths import join_path, split_path
from facetry.formats.cells import defuse, join_cell, revive, split_labels

CLEAN = 'id,text,topic\n007,Café crème,sport/tennis\n8,"Vote, again",politics|economy\n9,Rain,\n'
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "nul": CLEAN.replace("Rain", "Ra\0in"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": CLEAN.replace(",", ";").replace('"Vote; again"', "Vote, again"),
    "tabs": CLEAN.replace(",", "\t").replace('"Vote\t again"', "Vote, again"),
    "declared delimiter": "sep=,\n" + CLEAN,
    "title": "Articles, January\nTitle,My export\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "letter case": CLEAN.replace("id,text", "ID,Text"),
    "stray spaces": CLEAN.replace(",text,", " , text , ").replace(',"Vote', ' , "Vote'),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "short last row": CLEAN.removesuffix(",\n"),
    "header twice": CLEAN.replace("9,Rain", "id,text,topic\n9,Rain"),
}


def test_obvious_headers_need_no_options(read):
    assert [(d.id, d.text, d.labels) for d in read("a.csv", CLEAN)] == [
        ("007", "Café crème", {"topic": ["sport/tennis"]}),
        ("8", "Vote, again", {"topic": ["politics", "economy"]}),
        ("9", "Rain", None),
    ]


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, way):
    assert read("a.csv", SAVED[way]) == read("a.csv", CLEAN)


def test_a_spreadsheets_unicode_text_export_is_a_table(read):
    assert read("a.txt", SAVED["tabs"].encode("utf-16")) == read("a.csv", CLEAN)


def test_options_name_the_columns_and_separators(read):
    table = "Ref,Lead,Story,Desk,Year\nx,One,Two,A > B/C + D,1999\n"
    (document,) = read(
        "a.csv",
        table,
        id_column="ref",
        text_columns=("Lead", "Story"),
        facet_columns=("section=Desk",),
        separator="+",
        level_separator=">",
    )
    assert (document.id, document.text) == ("x", "One\n\nTwo")
    assert document.labels == {"section": [r"A/B\/C", "D"]}
    assert document.metadata == {"Year": "1999"}


def test_a_table_without_a_header_is_read_by_column_numbers(read):
    table = "ham\tSee you, then\nspam\tWin now\n"
    assert "--header-row 0" in read.error("a.tsv", table)
    documents = read("a.tsv", table, header_row=0, text_columns=("2",), facet_columns=("kind=1",))
    assert [(d.text, d.labels["kind"]) for d in documents] == [
        ("See you, then", ["ham"]),
        ("Win now", ["spam"]),
    ]


def test_a_single_column_keeps_its_commas(read):
    assert [d.text for d in read("a.csv", "text\none, two\n")] == ["one, two"]


def test_an_empty_cell_is_unknown_and_none_is_none(read):
    documents = read("a.csv", "text,topic\na,\nb,(None)\nc,#N/A\nd,\"['x', 'y']\"\n")
    assert [d.labels for d in documents] == [None, {"topic": []}, None, {"topic": ["x", "y"]}]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('id,text\n1,"two\nlines"\n2,a,b\n', "a.csv:4: The row has 3 cells"),
        ('id,text\n1,ok\n2,"open\n3,next\n', "a.csv:3: A quote opens here"),
        ('id,text\n1,"open\n2,"next"\n', "a.csv:2: A quote opens here"),
        ("id,text\n1.23457E+11,a\n", "a.csv:2: A spreadsheet rounded the id"),
        ("text,text\na,b\n", "--text-column 1"),
        ("ref,story\n1,a\n", "The header is 'ref', 'story'"),
        ("id,text\n1,café\n".encode() + b"2,\xff\n", "--encoding utf-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(read, table, message):
    assert message in read.error("a.csv", table)


def test_a_bad_byte_spoils_only_its_row(read):
    records = read.records("a.csv", b"id,text\n1,a\n2,b\xff\n3,c\n", encoding="utf-8")
    assert [record.document.id for record in records if record.document] == ["1", "3"]
    assert str(records[1].error).startswith("a.csv:3: The byte 0xff after '2,b' is not utf-8")


def test_a_tsv_without_quoting_may_open_a_text_with_a_quote(read):
    documents = read("a.tsv", 'id\ttext\n1\t"Well\n2\tNo\n')
    assert [d.text for d in documents] == ['"Well', "No"]


def test_a_workbook_reads_like_its_csv(read, workbook):
    rows = [["Articles"], [], *csv.reader(io.StringIO(CLEAN))]
    rows[4][0] = 8
    assert read("a.xlsx", workbook(Notes=[["hello"]], Data=rows)) == read("a.csv", CLEAN)


def workbook_file(name):
    """The table `CLEAN`, written by xlwt and pyxlsbwriter, and encrypted by msoffcrypto-tool."""
    return (Path(__file__).parent / "workbooks" / name).read_bytes()


@pytest.mark.parametrize("name", ["clean.xls", "clean.xlsb"])
def test_a_binary_workbook_reads_like_its_csv_whatever_it_is_called(read, name):
    assert read(name, workbook_file(name)) == read("a", workbook_file(name)) == read("a.csv", CLEAN)


def test_an_encrypted_or_old_office_file_says_so(read):
    assert "encrypted" in read.error("a.xlsx", workbook_file("encrypted.xlsx"))
    assert "encrypted" in read.error("a.docx", workbook_file("encrypted.xlsx"))
    book = workbook_file("clean.xls")
    interface_record, password_record = b"\xe1\0\2\0\xb0\4", b"\x2f\0\2\0\1\0"
    assert "encrypted" in read.error("a.xls", book.replace(interface_record, password_record))
    letter = book.replace("Workbook".encode("utf-16-le"), "Document".encode("utf-16-le"))
    assert "old Office format" in read.error("a.doc", letter)


def test_a_damaged_binary_workbook_says_so(read, zipped):
    with zipfile.ZipFile(io.BytesIO(workbook_file("clean.xlsb"))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    parts["xl/worksheets/sheet1.bin"] = parts["xl/worksheets/sheet1.bin"][:50]
    assert "damaged" in read.error("a.xlsb", zipped(parts))
    code_page, emptied = b"\x42\0\2\0\xb0\4", b"\x42\0\0\0\xb0\4"
    assert "damaged" in read.error("a.xls", workbook_file("clean.xls").replace(code_page, emptied))


def test_two_fitting_sheets_need_a_choice(read, workbook):
    book = workbook(Jan=[["text"], ["a"]], Feb=[["text"], ["b"]])
    assert "--sheet" in read.error("a.xlsx", book)
    assert [d.text for d in read("a.xlsx", book, sheet="feb")] == ["b"]


def test_a_merged_label_holds_for_all_its_rows(read, workbook):
    book = workbook(merge="B2:B3", S=[["text", "topic"], ["a", "sport"], ["b"], ["c"]])
    assert [d.labels for d in read("a.xlsx", book)] == [{"topic": ["sport"]}] * 2 + [None]


def test_an_opendocument_sheet_is_read(read, zipped):
    def row(*cells):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, cells))}</table:table-row>"

    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"'
        for n in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="S">{row("id", "text")}{row("007", "Rain")}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": content,
    }
    assert [(d.id, d.text) for d in read("a.ods", zipped(files))] == [("007", "Rain")]


TEXTS = st.text("ab é€語,;|\t\n\"'=", min_size=1, max_size=12).map(str.strip).filter(bool)
NAMES = st.text("ab\\/;|,()[]'&+ ", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(
    st.lists(TEXTS.filter(lambda text: revive(text) == text), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_a_csv_writer_writes_is_read_back(read, texts, delimiter, encoding):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    assert [d.text for d in read("a.csv", buffer.getvalue().encode(encoding))] == texts


@given(st.lists(st.lists(NAMES, min_size=1, max_size=3), min_size=1, max_size=3))
def test_any_paths_survive_sharing_a_cell(paths):
    cell = join_cell(map(join_path, paths))
    assert [list(split_path(path)) for path in split_labels(cell)] == paths


@given(st.text("=+-@'\"; \t\n(|a1", max_size=10))
def test_a_defused_cell_starts_no_formula_and_is_read_back(text):
    cell = defuse(text)
    assert not cell.lstrip().startswith(("=", "@"))
    assert ";=" not in cell
    assert revive(cell) == text
