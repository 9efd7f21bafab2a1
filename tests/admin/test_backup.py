"""Backup, restore and key rotation."""

import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.access.rules import Factors
from appliance.errors import VeingateError
from appliance.store import rotation
from appliance.store.backup.archive import _pack
from appliance.store.backup.envelope import BackupError, backup_key, open_records, seal_records
from appliance.store.backup.folder import inspect_backup
from tests.admin.desk import PASSWORD


@pytest.fixture
def saved(ada):
    """Three enrolled people, with `b.vgb` and its `secret`."""
    ada.import_text("id,name,valid_until\n2,Bo,2050-01-01\n3,Cy,\n")
    ada.enrol("2", b"two")
    ada.enrol("3", b"three")
    ada.secret = ada("backup now b.vgb")["recovery_secret"]
    return ada


def state_of(desk):
    lines = ("person list", "rule list", "holiday list", "group list", "account list")
    return [desk(line) for line in lines], desk.templates(), desk.store.door


def test_a_blank_device_takes_over_and_nobody_enrols_again(saved, new_desk):
    for line in (
        "door name lab",
        "rule add members sat 10-12 --door lab",
        "holiday add 2041-01-01",
    ):
        saved(line)
    saved("account add kim owner", PASSWORD)
    pin = saved("person pin 2")["pin"]
    saved("backup now b.vgb")
    assert not [s for s in (b"Lovelace", b"argon2", b"members") if s in saved.files["b.vgb"]]
    blank = new_desk("blank")
    blank.files = saved.files

    restored = blank("backup restore b.vgb --yes", saved.secret.lower().replace("-", " "))

    blank.restart()
    assert "cannot know who was erased" in restored["message"]
    assert state_of(blank) == state_of(saved)
    assert blank.store.pins.check(blank.store.people.get("2"), pin)
    assert blank("log --person 1001") == saved("log --person 1001")
    assert blank("log verify")["intact"]
    assert blank("backup now")["recovery_secret"] is None
    assert blank("backup verify --secret", saved.secret)["hands"] == 3


def test_restoring_undoes_no_erasure_suspension_withdrawal_or_visit(saved):
    visitor = saved("visitor add Guest")["id"]
    code = saved("enrol code 3")["code"]
    saved("backup now")
    assert saved.reason(visitor, Factors.PIN) == "allowed"
    for line in ("erase 1001 --yes", "suspend 2", "withdraw 3 --yes", "add 4 Later"):
        saved(f"person {line}")

    restored = saved("backup restore --yes", saved.secret)

    assert [restored[f"kept_{what}"] for what in ("erased", "suspended", "withdrawn")] == [1, 1, 1]
    assert "cannot know" not in restored["message"]
    assert saved.ids() == ["2", "3", visitor]
    assert saved.templates() == {"2": b"two"}
    assert [saved.reason("2"), saved.reason(visitor)] == ["suspended", "no uses left"]
    assert saved.store.enrolment.person_for(code) is None
    assert b"Lovelace" not in saved.disk_bytes()
    assert "person erase" in [event["detail"] for event in saved("log")]
    assert saved("log verify")["intact"]


def test_restoring_lets_no_leaver_back_in(saved):
    saved("person expire 1001")
    saved("person expire 2 2045-01-01")
    saved("person edit 3 --name Changed")

    restored = saved("backup restore --yes", saved.secret)

    assert "2 earlier last days" in restored["message"]
    assert "Other later changes are undone" in restored["message"]
    assert [saved.reason(who) for who in ("1001", "2", "3")] == ["expired", "allowed", "allowed"]
    assert str(saved.store.people.get("2").valid_until) == "2045-01-01"
    assert saved.store.people.get("3").name == "Cy"


@pytest.mark.parametrize("key_lost", [False, True])
def test_restoring_gives_back_no_group_pin_or_day_that_was_taken(saved, key_lost):
    for line in ("group add lab", "rule add lab always", "group join lab 2", "group join lab 3"):
        saved(line)
    pins = {who: saved(f"person pin {who}")["pin"] for who in ("1001", "2", "3")}
    saved("backup now")
    for line in ("group leave members 1001", "group leave lab 2", "rule remove default"):
        saved(line)
    for line in ("pin 1001 --clear", "edit 3 --from 2041-01-01"):
        saved(f"person {line}")
    new_pin = saved("person pin 2")["pin"]
    if key_lost:
        (saved.state / "keys.json").unlink()
        saved.restart()

    message = saved("backup restore --yes", saved.secret)["message"]

    store = saved.store
    assert [p.groups for p in store.people.where()] == [(), ("members",), ("lab", "members")]
    assert [who for who in pins if store.pins.check(store.people.get(who), pins[who])] == ["3"]
    assert store.pins.check(store.people.get("2"), new_pin)
    assert [saved.reason(who) for who in pins] == ["no rule", "no rule", "not valid yet"]
    for told in ("2 ended memberships", "2 old PINs", "stay removed: default."):
        assert told in message

    saved(
        "backup restore --give-back 1001 --give-back 2:pin --give-back default --yes", saved.secret
    )
    assert [len(p.groups) for p in store.people.where()] == [1, 1, 2]
    assert all(store.pins.check(store.people.get(who), pins[who]) for who in pins)
    assert [saved.reason(who) for who in pins] == ["allowed", "allowed", "not valid yet"]


def test_a_restore_says_when_new_backups_need_another_secret(saved):
    assert "New backups need" not in saved.text("backup restore --yes", saved.secret)
    saved("backup secret --yes")
    assert "New backups need" in saved.text("backup restore --yes", saved.secret)


def test_a_wrong_secret_or_any_damage_changes_nothing(saved):
    whole = saved.files["b.vgb"]
    saved("person add 4 Later")
    before = state_of(saved)
    with pytest.raises(BackupError, match="secret is wrong"):
        saved("backup restore b.vgb --yes", "AAAAA-AAAAA")
    for place in (0, 17, 30, 52, len(whole) // 2, len(whole) - 21, len(whole) - 1):
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for saved.files["bad.vgb"] in (flipped, whole[:place], whole[:-20]):
            with pytest.raises(BackupError):
                saved("backup restore bad.vgb --yes", saved.secret)
    assert state_of(saved) == before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("veingate.db", b"garbage" * 1000),
        ("veingate.db", b""),
        ("veingate.db", None),
        ("keys.json", None),
        ("keys.json", b"{"),
        ("keys.json", json.dumps({"format": 1, "templates": ["00" * 32], "backup": None}).encode()),
    ],
    ids=["garbage", "emptied", "deleted", "no key", "bad key", "other key"],
)
def test_damage_locks_the_door_until_an_owner_restores(saved, name, content):
    saved("account add kim owner", PASSWORD)
    saved("account add gone auditor", PASSWORD)
    saved("backup now")
    saved("account remove gone")
    saved("person erase 3 --yes")
    saved.close()
    path = saved.state / name
    path.unlink() if content is None else path.write_bytes(content)
    saved.open()

    assert saved.reason("1001") == "out of service"
    assert "backup restore" in " ".join(saved("status")["faults"])
    assert saved.store.accounts.log_in("kim", PASSWORD)
    saved("unlock")
    assert saved("log")[-1]["flags"] == "buffered"
    with pytest.raises(BackupError):
        saved("backup restore --yes", "wrong")
    assert (path.read_bytes() if path.exists() else None) == content

    assert saved("backup restore --yes", saved.secret)["knows_since"]

    saved.restart()
    assert saved.templates()["1001"] == b"the veins of Ada"
    assert "3" not in saved.ids()
    assert saved.reason("1001") == "allowed"
    assert [account["name"] for account in saved("account list")] == ["kim"]
    assert saved("log --flagged")[-2]["detail"] == "unlock"


def test_reset_is_only_for_a_damaged_database(ada):
    with pytest.raises(VeingateError, match="not damaged"):
        ada("store reset --yes")
    ada.close()
    (ada.state / "veingate.db").write_bytes(b"garbage" * 1000)
    ada.open()
    ada("store reset --yes")
    assert ada.ids() == [] and ada.store.faults() == []
    assert len(list(ada.store.backup_folder.glob("*.damaged.db.sealed"))) == 1


def test_no_word_names_a_path_on_the_device(saved):
    for name in ("../keys.json", str(saved.state / "keys.json")):
        with pytest.raises(VeingateError, match="no backup"):
            saved(["backup", "download", "out", name])


def test_rotation_destroys_the_old_key_and_survives_an_interruption(saved, monkeypatch):
    monkeypatch.setattr(rotation, "_BATCH", 1)
    before = saved.templates()
    (old_key,) = saved.store.keyring.keys.templates
    saved.store.secrets.set("token", b"kept")

    def cut_power(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rotation.rotate_key(saved.store, cut_power)
    saved.restart()
    assert saved.templates() == before

    assert saved("key rotate")["hands"] == 3
    saved.restart()
    assert old_key.hex().encode() not in saved.disk_bytes()
    assert len(saved.store.keyring.keys.templates) == 1
    assert (saved.templates(), saved.store.secrets.get("token")) == (before, b"kept")
    saved("backup restore b.vgb --yes", saved.secret)
    assert saved.templates() == before


KEY = backup_key("secret")
HEADER = {
    "schema": "1",
    "made_at": 1,
    "door": "d",
    "origin": "o",
    "keys": ["00" * 32],
    "accounts": {},
}
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "1", "people", "holidays", "2041-01-01"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*HEADER, "table", "columns", "day", "name"]), inner)
    ),
    max_leaves=8,
)


@given(st.lists(JSON.map(_pack) | st.binary(min_size=1), max_size=2), st.booleans())
def test_any_content_under_the_right_secret_is_read_or_refused(records, headed):
    sealed = b"".join(seal_records([_pack(HEADER)] * headed + records, KEY))
    assert len(list(open_records(io.BytesIO(sealed + b"\x1a"), KEY))) == len(records) + headed
    with suppress(BackupError):
        assert inspect_backup(io.BytesIO(sealed), KEY)[0].door == "d"
