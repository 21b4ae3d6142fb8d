import gzip
import io
import json
import subprocess
import sys
from email.message import EmailMessage

import pymarc
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetry.domain.errors import BadInput, NotFound, TooLarge
from facetry.formats import sources
from facetry.formats.documents import ReadOptions, read_documents
from facetry.formats.jsonl import read_objects
from facetry.formats.registry import FORMATS

OBJECTS = [{"id": "007", "text": "Café", "labels": {"topic": ["a/b"]}}, {"id": "8", "text": ""}]
LINES = "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in OBJECTS)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a"])
@pytest.mark.parametrize(
    "content",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("Café", "Ca\0fé"),
        gzip.compress(LINES.encode()),
        json.dumps(OBJECTS),
        json.dumps(OBJECTS, indent=2),
        json.dumps({"documents": OBJECTS}, indent=2),
    ],
    ids=["bom", "utf-16", "crlf", "nul", "gzip", "array", "indented", "wrapped"],
)
def test_json_however_saved_reads_like_clean_lines(read, name, content):
    assert read(name, content) == read("a.jsonl", LINES)


def test_a_bad_line_is_reported_by_file_and_line_and_the_rest_is_read(read):
    records = read.records("a.jsonl", b'{"text": "a",\n\n{"text": "\xff"}\n[]\n{"text": "c"}\n')
    assert [r.where for r in records if r.error] == ["a.jsonl:1", "a.jsonl:3", "a.jsonl:4"]
    assert "0xff" in str(records[1].error)
    assert records[-1].document.text == "c"


def test_options_name_the_keys_of_foreign_json(read):
    lines = '{"k": 1, "story": "a", "desk": ["x", "y"]}\n{"k": 2, "story": "b"}\n'
    documents = read(
        "a.jsonl", lines, id_column="k", text_columns=("story",), facet_columns=("desk",)
    )
    assert [(d.id, d.text, d.labels) for d in documents] == [
        ("1", "a", {"desk": ["x", "y"]}),
        ("2", "b", None),
    ]


def test_a_megabyte_is_taken_and_a_text_past_the_limit_is_refused_with_it(read):
    assert len(read("a.csv", "text\n" + "a" * 2**20)[0].text) == 2**20
    assert "limit of 20 MB" in read.error("a.txt", "a" * (20 * 2**20 + 1))


def test_objects_come_with_their_lines(tmp_path):
    (path := tmp_path / "v.jsonl").write_text('{"a": 1}\n\n{"a": 2}\nno\n')
    objects = read_objects(path)
    assert [next(objects), next(objects)] == [(f"{path}:1", {"a": 1}), (f"{path}:3", {"a": 2})]
    with pytest.raises(BadInput, match=r"v\.jsonl:4: "):
        next(objects)


def test_objects_from_a_cut_off_file_say_so(tmp_path):
    (path := tmp_path / "v.jsonl.gz").write_bytes(gzip.compress(LINES.encode())[:-12])
    with pytest.raises(BadInput, match="cut short"):
        list(read_objects(path))


def test_fasttext_labels_are_not_text(read):
    (document,) = read("train.txt", "__label__a good __label__b/c food\n", label_facet="f")
    assert (document.text, document.labels) == ("good food", {"f": ["a", "b/c"]})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "Old swords\t<http://e.org/1> http://e.org/2\n"),
        ("a.tsv", '"Old swords"\t"<http://e.org/1> <http://e.org/2>"\r\n'),
        ("a.csv", "text,subject_uris\nOld swords,<http://e.org/1> <http://e.org/2>\n"),
        (
            "a.jsonl",
            '{"text": "Old swords", "subjects": [{"uri": "http://e.org/1", "label": "x"},'
            ' {"uri": "http://e.org/2"}]}',
        ),
    ],
)
def test_annifs_corpus_files_are_read(read, name, content):
    (document,) = read(name, content)
    assert document.text == "Old swords"
    assert document.labels == {"subject": ["http://e.org/1", "http://e.org/2"]}


def test_what_may_be_a_title_above_annifs_lines_is_kept_and_pointed_out(read):
    swords = "Old swords\t<http://e.org/1>\n"
    title, _ = read.records("a.tsv", f"Our corpus\t\n{swords}")
    assert (title.document.text, title.document.labels) == ("Our corpus", None)
    assert ["'Our corpus'" in note for note in title.source.notes] == [True]
    assert not read.records("a.tsv", f"{swords}Uncatalogued\t\n")[0].source.notes


def test_annifs_full_text_folder_takes_subjects_from_the_file_beside(tmp_path):
    (tmp_path / "a.txt").write_text("Old swords")
    (tmp_path / "a.tsv").write_text("<http://e.org/1>\tswords\nR&D / EU\n")
    (record,) = read_documents([tmp_path])
    assert record.document.labels == {"subject": ["http://e.org/1", r"R&D \/ EU"]}


def test_subfolders_are_categories_only_when_asked(tmp_path, read, zipped):
    files = {"news/sport/tennis/1.txt": "Ace", "news/art/1.md": "*Oil*", "news/.DS_Store": "\1"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found = [r.document for r in read_documents([tmp_path / "news"], ReadOptions(folders="topic"))]
    assert [(d.id, d.text, d.labels["topic"]) for d in found] == [
        ("news/art/1.md", "Oil", ["art"]),
        ("news/sport/tennis/1.txt", "Ace", ["sport/tennis"]),
    ]
    archived = read("x.zip", zipped(files), folders="topic")
    assert [d.labels for d in archived] == [d.labels for d in found]
    assert [d.labels for d in read("x.zip", zipped(files))] == [None, None]


def test_files_of_one_name_in_two_folders_get_two_ids(tmp_path):
    paths = [tmp_path / folder / "1.txt" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text("text")
    assert [r.document.id for r in read_documents(paths)] == ["a/1.txt", "b/1.txt"]


def test_a_missing_file_is_named_before_anything_is_read(tmp_path):
    (tmp_path / "a.txt").write_text("a")
    with pytest.raises(NotFound, match="gone"):
        next(read_documents([tmp_path / "a.txt", tmp_path / "gone"]))


def test_an_archive_writes_no_file(read, zipped, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    monkeypatch.chdir(tmp_path / "in")
    assert [d.text for d in read("a.zip", zipped({"../out.txt": "hello"}))] == ["hello"]
    assert [path.name for path in tmp_path.rglob("*")] == ["in"]


def test_packed_files_are_bounded_in_unpacked_size(read, zipped, monkeypatch):
    monkeypatch.setattr(sources, "FREELY_UNPACKED_BYTES", 2**16)
    padding = b"\n" * 2**21
    packed = {
        "a.zip": zipped({"a.txt": padding}),
        "a.docx": zipped({"word/document.xml": padding}),
        "a.xlsx": zipped({"xl/workbook.xml": padding}),
        "a.jsonl.gz": gzip.compress(padding),
    }
    for name, content in packed.items():
        (record,) = read.records(name, content)
        assert isinstance(record.error, TooLarge), name
    small = {f"{n}.txt.gz": gzip.compress(b"a" * 2**16) for n in range(8)}
    assert all(isinstance(r.error, TooLarge) for r in read.records("a.zip", zipped(small)))
    assert "within an archive" in read.error("a.zip", zipped({"b.zip": zipped({"a.txt": "a"})}))


def test_a_cut_off_file_says_so(read):
    assert "cut short" in read.error("a.jsonl.gz", gzip.compress(LINES.encode())[:-12])


def test_markdown_gives_its_title_and_words(read):
    (document,) = read("a.md", "---\ntitle: 'Tea'\n---\nSome *green* [leaves](http://e.org).\n")
    assert (document.title, document.text) == ("Tea", "Some green leaves.")


@pytest.mark.parametrize("paragraphs", [1, 12])
def test_a_web_page_gives_its_main_text(read, paragraphs):
    body = "".join(
        f"<p>Чай номер {n} растёт на склонах гор, где тепло и сыро.</p>" for n in range(paragraphs)
    )
    page = (
        '<html><head><meta charset="windows-1251"><title>Чай</title><script>track()</script></head>'
        f"<body><nav>Home</nav><article>{body}</article><footer>Imprint</footer></body></html>"
    )
    (document,) = read("a.html", page.encode("cp1251"))
    assert document.title == "Чай"
    assert [line[:9] for line in document.text.split("\n")] == ["Чай номер"] * paragraphs


def test_xml_is_one_document_until_its_text_element_is_named(read):
    xml = '<a><item id="1"><story>A <b>big</b> win</story><tags><t>x</t><t>y</t></tags></item></a>'
    assert [(d.text, d.format) for d in read("a.xml", xml)] == [(xml, "xml")]
    (document,) = read("a.xml", xml, text_columns=("story",))
    assert (document.id, document.text, document.labels) == ("1", "A big win", {"tags": ["x", "y"]})


def test_a_word_document_has_its_tables_and_not_its_deletions(read, zipped):
    xml = (
        '<w:document xmlns:w="urn:w"><w:p><w:r><w:t>Te</w:t></w:r><w:del><w:r><w:delText>x'
        "</w:delText></w:r></w:del><w:r><w:t>a</w:t></w:r></w:p>"
        "<w:tbl><w:tc><w:p><w:r><w:t>Cell</w:t></w:r></w:p></w:tc></w:tbl></w:document>"
    )
    assert read("a.docx", zipped({"word/document.xml": xml}))[0].text == "Tea\nCell"


def _pdf(trailer=b""):
    return (
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources"
        b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        b"4 0 obj<</Length 35>>stream\nBT /F 9 Tf 9 9 Td (Green tea) Tj ET\nendstream endobj\n"
        b"trailer<</Root 1 0 R" + trailer + b">>"
    )


def test_a_pdf_gives_its_text_or_the_reason_why_not(read):
    assert read("a.pdf", _pdf())[0].text == "Green tea"
    lock = b"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % ((b"a" * 32,) * 2)
    assert "encrypted" in read.error("a.pdf", _pdf(lock))
    assert "damaged" in read.error("a.pdf", b"%PDF-1.4 and no more")
    blank, buffer = pypdfium2.PdfDocument.new(), io.BytesIO()
    blank.new_page(100, 100)
    blank.save(buffer)
    assert "scanned" in read.error("a.pdf", buffer.getvalue())


def test_a_mailbox_gives_a_document_for_each_message(read):
    mailbox = b""
    for number, kind in enumerate(["plain", "html"]):
        message = EmailMessage()
        message["Subject"], message["Message-ID"] = "Café", f"<{number}@e.org>"
        message.set_content("<p>Thé</p>" if number else "Thé\nFrom here on", kind, "latin-1")
        message.add_attachment(b"hidden", "application", "pdf")
        mailbox += b"From a@e.org Mon Jan  1 10:00:00 2024\n" + bytes(message) + b"\n"
    assert [(d.id, d.title, d.text) for d in read("a.mbox", mailbox)] == [
        ("0@e.org", "Café", "Thé\nFrom here on"),
        ("1@e.org", "Café", "Thé"),
    ]
    assert read("a.eml", bytes(message))[0].text == "Thé"


def test_marc_subjects_are_labels_and_never_text(read):
    def field(tag, **parts):
        subfields = [pymarc.Subfield(code[-1], value) for code, value in parts.items()]
        return pymarc.Field(tag, pymarc.Indicators(" ", " "), subfields)

    entry = pymarc.Record(force_utf8=True)
    entry.add_field(
        pymarc.Field("001", data="007"),
        field("245", a="Thé :", b="a history /", c="by someone"),
        field("520", a="Leaves."),
        field("650", a="Drinks.", x="History"),
        field("651", a="China", _0="http://e.org/cn"),
    )
    for name, data in ("a.mrc", entry.as_marc() + b"\n"), ("a.xml", pymarc.record_to_xml(entry)):
        (document,) = read(name, data)
        assert (document.id, document.title, document.text) == ("007", "Thé : a history", "Leaves.")
        assert document.labels == {"subject": ["Drinks", "http://e.org/cn"]}


@pytest.mark.parametrize(
    "prose",
    ["Title, summary\nand more", "See\nthis\thttp://e.org/a", '{"Yes" he said}', "<b>a</b> &"],
)
def test_prose_that_looks_like_another_format_stays_prose(read, prose):
    assert [d.text for d in read("a.txt", prose) + read("notes", prose)] == [prose] * 2


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_mail_and_pages_that_declare_no_encoding_keep_their_letters(read, encoding):
    assert read("a.eml", "Subject: a\n\ncafé crème".encode(encoding))[0].text == "café crème"
    assert read("a.html", "<p>café crème</p>".encode(encoding))[0].text == "café crème"


@pytest.mark.parametrize("charset", ["utf-9", "utf\08"])
def test_an_unknown_encoding_is_named(read, charset):
    mail = f"Content-Type: text/plain; charset={charset}\n\nTea"
    assert repr(charset) in read.error("a.eml", mail)
    assert repr(charset) in read.error("a.txt", "Tea", encoding=charset)


def test_a_page_that_is_too_deep_to_read_is_not_taken_as_empty(read):
    assert "too deeply" in read.error("a.html", "<div>" * 10_000 + "hello")


def test_a_picture_is_not_taken_for_text(read):
    assert "not text" in read.error("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)))


PIECES = [b"text", b"id", b",", b"\t", b"\n", b'"', b"{", b"}", b"[", b"]", b":", b"<a>", b"</a>"]
PIECES += [b"\xff", b"\xff\xfe", b"\0", b"PK\3\4", b"\x1f\x8b", b"00026", b"From ", b"__label__"]


@pytest.mark.parametrize("format", [None, *FORMATS])
@given(st.lists(st.sampled_from(PIECES), max_size=12).map(b"".join))
def test_no_content_crashes_a_reader(read, format, content):
    for record in read.records("a", content, format=format):
        assert (record.document is None) == str(record.error).startswith(record.where)


def test_a_formats_library_loads_only_when_it_is_read():
    heavy = "{'lxml', 'pymarc', 'pypdfium2', 'python_calamine', 'trafilatura', 'numpy'}"
    code = f"import sys, facetry.formats.documents; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
