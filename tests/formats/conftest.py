import io
import zipfile

import pytest
import xlsxwriter

from facetry.formats.documents import ReadOptions, read_upload


class Reader:
    """Reads a file that exists only in memory."""

    def records(self, name, content, **options):
        data = content.encode() if isinstance(content, str) else content
        return list(read_upload(name, io.BytesIO(data), ReadOptions(**options)))

    def __call__(self, name, content, **options):
        records = self.records(name, content, **options)
        assert [str(record.error) for record in records if record.error] == []
        return [record.document for record in records]

    def error(self, name, content, **options):
        (error,) = [r.error for r in self.records(name, content, **options) if r.error]
        return str(error)


@pytest.fixture(scope="session")
def read():
    return Reader()


@pytest.fixture(scope="session")
def zipped():
    def build(files):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    return build


@pytest.fixture(scope="session")
def workbook():
    def build(merge=None, **sheets):
        buffer = io.BytesIO()
        with xlsxwriter.Workbook(buffer) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                if merge:
                    sheet.merge_range(merge, "")
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return buffer.getvalue()

    return build
