"""Import and export, with files as people save them."""

import io
import zipfile
from contextlib import suppress
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.admin.roster import plan_import
from appliance.errors import VeingateError
from appliance.tables import TableError, read_table
from tests.admin.desk import Front, workbook

CLEAN = [("007", "Bond, James", "2041-03-25"), ("8", "Zoë", None)]


@pytest.mark.parametrize(
    "content",
    [
        'id,name,valid_until\n007,"Bond, James",2041-03-25\n8,Zoë,\n',
        "\ufeffID;Name;Valid Until\r\n007;Bond, James;25.03.2041\r\n8;Zoë;\r\n;;\r\n",
        "sep=;\nStaff, June\n\nName;Expires;ID\nBond, James;25 Mar 2041;007\n\nZoe\u0308;;8",
        "id\tname\tvalid_until\t\r007\t Bond,  James \t3/25/2041\t\r8\tZoë\r\x1a\x1a",
        'id, name, valid_until\n007, "Bond, James", 2041-03-25\n8, Zoë\n',
        workbook(
            [
                ["Staff"],
                [],
                ["ID", "Name", "Until"],
                [7, "Bond, James", datetime(2041, 3, 25)],
                [8.0, "Zoë"],
            ],
            {"A4": "000"},
        )
        + b"\x1a" * 100,
    ],
    ids=["clean", "excel", "title", "tabs", "spaces", "xlsx"],
)
def test_every_way_of_saving_gives_the_same_people(desk, content):
    desk.import_text(content)
    assert [(p["id"], p["name"], p["valid_until"]) for p in desk("person list")] == CLEAN


def test_a_dry_run_shows_the_diff_and_a_repeat_changes_nothing(ada):
    text = "id,name,groups,phone\n1001,Ada King,,1\n2,Bo,Ｌab; members.,2\n"
    dry = ada.import_text(text, "")
    assert [(c["change"], c["detail"]) for c in dry["changes"]] == [
        ("change", "name: Ada Lovelace -> Ada King"),
        ("add", "Bo, groups: lab; members"),
    ]
    assert (dry["new_groups"], dry["ignored_columns"]) == (["lab"], ["phone"])
    assert ada.ids() == ["1001"]
    ada.import_text(text)
    assert ada.import_text(text)["unchanged"] == 2
    assert ada.templates() == {"1001": b"the veins of Ada"}


def test_each_bad_row_is_named_and_nothing_is_imported(desk):
    desk("person add 0042 Zero --card 5")
    rows = [
        ("1,Fine,,", None),
        ("1,Twice,,", "also in row 2"),
        (",Nobody,,", "ID is empty"),
        ("3,,,", "name is empty"),
        ("4,Day,01/02/2041,", "ambiguous"),
        ("1.23E+11,Long,,", "read as a number"),
        ("42,Zero,,", "leading zeros"),
        ("5,Card,,5", "belongs to 0042"),
        ("6,#N/A,,", "spreadsheet's error"),
        ("7,Eve\x1b[2J,,", "control character"),
    ]
    desk.files["in.csv"] = "\n".join(["id,name,valid_until,card", *(r for r, _ in rows)]).encode()
    reply = desk.reply("import in.csv --yes")
    assert reply.failure and desk.ids() == ["0042"]
    assert [error["row"] for error in reply.data["errors"]] == list(range(3, 12))
    for error, (_, named) in zip(reply.data["errors"], rows[1:], strict=True):
        assert named in error["error"]


def test_the_order_of_dates_can_be_given(desk):
    desk.import_text("id,name,valid_until\n1,A,01/02/41\n", "--yes --dates mdy")
    assert desk("person show 1")["valid_until"] == "2041-01-02"


def test_nobody_is_removed_or_resumed_unasked(ada):
    visitor = ada("visitor add Guest")["id"]
    ada.import_text("id,name\n2,Bo\n")
    assert ada.reason("1001") == "allowed"
    ada.import_text("id,name\n2,Bo\n", "--yes --missing suspend")
    ada.import_text("id,name,suspended\n1001,Ada,\n")
    assert ada.reason("1001") == "suspended"
    ada.import_text("id,name\n2,Bo\n", "--yes --missing erase")
    assert ada.ids() == ["2", visitor]


def test_a_change_made_while_the_diff_stood_is_not_overwritten(ada, monkeypatch):
    def suspend_then_agree(*_, **__):
        ada("person suspend 1001")
        return "yes"

    monkeypatch.setattr(Front, "interactive", True)
    monkeypatch.setattr(Front, "ask", suspend_then_agree)
    with pytest.raises(VeingateError, match="meanwhile"):
        ada.import_text("id,name\n1001,Ada King\n", "")
    assert ada.reason("1001") == "suspended"


def test_two_people_can_swap_cards(desk):
    desk.import_text("id,name,card\n1,A,11\n2,B,22\n")
    desk.import_text("id,name,card\n1,A,22\n2,B,11\n")
    assert [person["card"] for person in desk("person list")] == ["22", "11"]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_export_round_trips_and_holds_no_formula(desk, new_desk, name):
    names = ["=1+1", "+cmd", "@x", "-y", "'=z", "'t Hart", 'A "B", C;D', "山田"]
    for number, person in enumerate(names):
        desk(["person", "add", "--card", f"1:{number}", "--", f"00{number}", person])
    for line in ("group add lab", "group join lab 001", "group leave members 002"):
        desk(line)
    desk("person suspend 003")
    desk("person edit 004 --from 2041-01-02 --until 2041-02-01")

    desk(f"export {name}")

    rows = read_table(desk.files[name], name, ["id"])
    assert not [row for row in rows if row.cells["name"][0] in "=+-@"]
    other = new_desk("other")
    other.import_text(desk.files[name])
    assert other("person list") == desk("person list")
    if name.endswith("xlsx"):
        sheet = openpyxl.load_workbook(io.BytesIO(desk.files[name])).active
        assert "f" not in {cell.data_type for row in sheet for cell in row}
        assert len(desk.files[name]) % 1024 == 0


def test_export_pages_through_everyone(desk):
    desk.import_text("id,name\n" + "".join(f"{'aB'[n % 2]}{n},N\n" for n in range(1001)))
    assert desk("export out.csv")["rows"] == 1001
    assert desk.import_text(desk.files["out.csv"])["unchanged"] == 1001


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"", "missing: id, name"),
        (b"number,name\n1,A\n", r"missing: id\)"),
        (b"id,name,Name\n1,A,B\n", "appears twice"),
        (b"id,name\n1,Bond, James\n", "row 2 has more cells"),
        (b'id,name\n1,"Ada\n2,Bo\n', "row 2 opens a quote"),
        ("id,name\n1,Zoë".encode("cp1252"), "not UTF-8"),
        (b"\xd0\xcf\x11\xe0", "save it as xlsx"),
        (b"PK\x03\x04 cut short", "cannot be read as an xlsx"),
    ],
)
def test_a_file_that_is_no_table_names_the_cause(content, named):
    with pytest.raises(TableError, match=named):
        read_table(content, "in.csv", ["id", "name"])


def plan_or_refuse(content):
    with suppress(VeingateError):
        rows = read_table(content, "in", ["id", "name"])
        plan = plan_import(rows, [], None)
        assert len(plan.added) + len(plan.errors) == len(rows)


@given(st.text(",;\t\"'\r\n\0 1aé=/-") | st.text())
def test_any_text_is_planned_or_refused(text):
    plan_or_refuse(f"id,name,groups,card,valid_until,suspended\n{text}".encode(errors="replace"))


WORKBOOK = workbook([["id", "name", "until"], [1, "Ada", datetime(2041, 1, 1)]])


@pytest.mark.filterwarnings("ignore")
@given(st.data())
def test_any_damage_to_a_workbook_is_planned_or_refused(data):
    with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as whole:
        parts = {name: bytearray(whole.read(name)) for name in whole.namelist()}
    part = parts[data.draw(st.sampled_from([n for n in parts if "theme" not in n]))]
    part[data.draw(st.integers(0, len(part) - 1))] = data.draw(st.sampled_from(b'9<"x\0'))
    with zipfile.ZipFile(damaged := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, bytes(content))
    plan_or_refuse(damaged.getvalue())


def test_an_import_names_the_leavers_whom_it_lets_back_in(desk):
    sheet = "id,name,valid_until,suspended\n1,Ada,,\n2,Bo,,no\n3,Cy,,\n4,Di,,\n"
    desk.import_text(sheet)
    for line in ("expire 1", "suspend 2", "suspend 3", "expire 3", "expire 4 tomorrow"):
        desk(f"person {line}")
    assert "lets back in 2 people" in desk.text("import in.csv")
    assert desk.import_text(sheet)["let_back_in"] == ["1", "2"]
    assert [desk.reason(who) for who in "123"] == ["allowed", "allowed", "suspended"]
