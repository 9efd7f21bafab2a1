"""Limits of size from both sides, and what large files cost."""

import io
import tempfile
import tracemalloc
import zipfile

import pytest

from appliance import tables
from appliance.admin.spreadsheet import _write_xlsx
from appliance.errors import VeingateError
from appliance.tables import TableError, read_table
from tests.admin.desk import workbook

SHEET, STYLES = "xl/worksheets/sheet1.xml", "xl/styles.xml"
SMALL = workbook([["id"], ["1"]])


def with_xml(part, before, xml):
    with (
        zipfile.ZipFile(io.BytesIO(SMALL)) as plain,
        zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name in plain.namelist():
            content = plain.read(name).decode()
            archive.writestr(name, content.replace(before, xml + before, int(name == part)))
    return packed.getvalue()


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("limit", "at_limit", "beyond"),
    [
        ("MAX_BYTES", b"id\n1\n2\n34\n", b"id\n1\n2\n345\n"),
        ("MAX_ROWS", b"id\n" + b"1\n\n" * 10, b"id\n" + b"1\n" * 11),
        ("MAX_CELLS", b"id,x\n" + b"1\n" * 5, b"id,x\n" + b"1\n" * 6),
        ("MAX_LINE_CHARS", b"id\n1234567890", b"id\n12345678901"),
        ("MAX_LINE_CHARS", workbook([["id"], ["x" * 10]]), workbook([["id"], ["x" * 11]])),
        ("LAST_ROW_NUMBER", b"id\n1" + b"\n" * 9, b"id\n1" + b"\n" * 10),
        ("MAX_COLUMNS", b"id" + b"," * 9 + b"\n1", b"id" + b"," * 10 + b"\n1"),
    ],
    ids=["bytes", "rows", "cells", "line", "xlsx row", "row number", "columns"],
)
def test_a_tables_limits(monkeypatch, limit, at_limit, beyond):
    monkeypatch.setattr(tables, limit, 10)
    assert read_table(at_limit, "in.csv", ["id"])
    with pytest.raises(TableError, match=r"(larger|more) than|is over|past row"):
        read_table(beyond, "in.csv", ["id"])


@pytest.mark.parametrize(
    ("part", "before", "xml", "named"),
    [
        (SHEET, "</sheetData>", " " * 2**21, "unpacks to more than 2 MB"),
        (STYLES, "</cellXfs>", "<xf/>" * 2000, "over 1 MB of memory"),
        (STYLES, "</cellXfs>", "<row><a/></row>" * 1000, "over 1 MB of memory"),
        (SHEET, "</sheetData>", f"<row>{'<c/>' * 20_000}</row>", "over 1 MB of memory"),
        (SHEET, "</sheetData>", "<a>" * 2000 + "</a>" * 2000, "over 1 MB of memory"),
        (SHEET, "<worksheet", '<!DOCTYPE a [<!ENTITY b "c">]>', "document type"),
    ],
    ids=["bytes", "styles", "misplaced rows", "cells", "nesting", "entities"],
)
def test_a_small_workbook_that_would_fill_the_memory(monkeypatch, part, before, xml, named):
    monkeypatch.setattr("appliance.workbook.MAX_UNPACKED_BYTES", 2**21)
    monkeypatch.setattr("appliance.workbook.MAX_HELD_BYTES", 2**20)
    assert len(read_table(with_xml(SHEET, "</sheetData>", "<row><c/></row>" * 2000), "in", ["id"]))
    with pytest.raises(TableError, match=named):
        read_table(with_xml(part, before, xml), "in.xlsx", ["id"])


def test_a_workbooks_text_counts_as_it_is_shown(monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 10_000)
    assert len(read_table(workbook([["id"], *[["x" * 1000]] * 10]), "in", ["id"])) == 10
    with pytest.raises(TableError, match="MB of text"):
        read_table(workbook([["id"], *[["x" * 1000]] * 11]), "in", ["id"])


def test_a_wide_table_takes_little_more_memory_than_its_text():
    lines = [["id", *(f"c{n}" for n in range(19))], *[["cell"] * 20] * 1000]
    content = "\n".join(map(",".join, lines)).encode()
    assert peak_bytes(lambda: read_table(content, "in", ["id"])) < 3 * len(content)


def test_empty_rows_keep_none_of_their_formats():
    content = with_xml(SHEET, "</sheetData>", '<row ht="12.8" customHeight="true"/>' * 10_000)
    read_table(SMALL, "in", ["id"])
    assert peak_bytes(lambda: read_table(content, "in", ["id"])) < 300 * 10_000


@pytest.mark.parametrize(
    ("limit", "at_limit", "beyond"),
    [
        ("people.MAX_PEOPLE", "1,A,\n2,B,", "3,C,"),
        ("people.MAX_GROUPS_EACH", "1,A,a;b", "1,A,a;b;c"),
        ("policy.MAX_GROUPS", "1,A,a", "1,A,b"),
    ],
)
def test_even_a_dry_run_is_refused_past_a_limit(desk, monkeypatch, limit, at_limit, beyond):
    monkeypatch.setattr(f"appliance.store.{limit}", 2)
    assert desk.import_text(f"id,name,groups\n{at_limit}")["applied"]
    with pytest.raises(VeingateError, match="at most 2"):
        desk.import_text(f"id,name,groups\n{beyond}", "")


def test_groups_and_rules_are_limited(desk, monkeypatch):
    for limit in ("MAX_GROUPS", "MAX_RULES"):
        monkeypatch.setattr(f"appliance.store.policy.{limit}", 2)
    for line in ("group add a", "rule add a always"):
        desk(line)
    for line in ("group add b", "rule add a sat"):
        with pytest.raises(VeingateError, match="at most 2"):
            desk(line)


def test_an_export_that_breaks_off_leaves_no_names_behind(tmp_path, monkeypatch):
    def hang_up(done):
        raise VeingateError("gone")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(VeingateError, match="gone"):
        _write_xlsx(io.BytesIO(), ["name"], iter([["Ada"]]), hang_up)
    assert not list(tmp_path.iterdir())
