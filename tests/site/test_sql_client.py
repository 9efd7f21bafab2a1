"""An admin with an SQL client can do no more than their commands can."""

import time
from contextlib import contextmanager

import psycopg
import pytest

from appliance.errors import VeingateError
from appliance.site.office import open_office
from appliance.site.server import connect
from appliance.store import chain
from appliance.store.accounts import Role
from appliance.store.audit import Entry, Kind

PASSWORD = "correct horse battery"
TAKE = (
    "INSERT INTO revocations (key, kind, subject, at, door, lifted)"
    " VALUES ('k', {}, 's', 1, {}, false)"
)
BEYOND_EVERYONE = (
    "SELECT pin_hash FROM public.people",
    "SELECT template FROM hands",
    "SELECT proof FROM revocations",
    "SELECT erasure_secret FROM site.state",
    "UPDATE events SET detail = ''",
    "DELETE FROM events WHERE seq = 2",
    "DELETE FROM chains",
    *(f"DELETE FROM {table}" for table in ("revocations", "hands", "rules", "masked.people")),
    "UPDATE revocations SET subject = ''",
    TAKE.format("'suspension'", "'lab'"),
    TAKE.format("'unheard of'", "NULL"),
    "UPDATE chains SET last_seq = last_seq - 1",
    "UPDATE chains SET trimmed_seq = last_seq, trimmed_hash = last_hash",
    "UPDATE site.origins SET door = 'front'",
    "UPDATE masked.people SET uses_left = 99",
    "UPDATE masked.people SET pin_hash = '$argon2id$v=19$m=4000000,t=9,p=1$a$b'",
    "INSERT INTO consents SELECT 'k', key, 1, 'accepted' FROM masked.people LIMIT 1",
)
OWNERS_ONLY = (
    *(TAKE.format(f"'{kind}'", "NULL") for kind in ("erasure", "rule", "door")),
    "SELECT site.add_door('x', 'y')",
)
BEYOND = {
    Role.AUDITOR: (
        *OWNERS_ONLY,
        "UPDATE masked.people SET suspended = false",
        "SELECT digest FROM enrolment_codes",
    ),
    Role.ENROLLER: (*OWNERS_ONLY, "SELECT detail FROM public.events"),
    Role.OWNER: (),
}


def add_admin(door, role):
    with door.site.server.as_superuser() as server:
        server.execute("DROP ROLE IF EXISTS sam")  # A role outlives an earlier test's database.
    door.as_owner(f"site add-admin sam {role}", PASSWORD)
    login = door.membership.credential.login
    return login.model_copy(update={"user": "sam", "password": PASSWORD})


@contextmanager
def transaction(login):
    with open_office(login, "front", print) as office, office.store.database.writing() as db:
        yield db


def event(**changes):
    blank = dict.fromkeys(("person_key", "score", "flags"))
    own = {"door": "front", "kind": "admin", "actor": "sam", "detail": ""}
    return blank | own | {"at_us": int(time.time() * 1e6)} | changes


@pytest.mark.parametrize("role", Role)
def test_the_server_itself_holds_admins_to_their_role(front, role):
    login = add_admin(front, role)
    with connect(login, autocommit=True) as admin:
        for statement in (*BEYOND_EVERYONE, *BEYOND[role]):
            with pytest.raises(psycopg.errors.InsufficientPrivilege), admin.transaction():
                admin.execute(statement)
                pytest.fail(statement)
    front.as_owner("site remove-admin sam")
    with pytest.raises(VeingateError, match="authentication failed"):
        connect(login)


@pytest.mark.parametrize("role", Role)
def test_an_admin_logs_only_their_own_commands(front, role):
    login = add_admin(front, role)
    for origin, forged in (
        ("site", event(kind="granted")),
        ("site", event(actor="keeper")),
        ("site", event(actor=None)),
        ("site", event(kind="system", actor=None)),
        ("site", event(at_us=int((time.time() - 600) * 1e6))),
        ("site-failed", event()),
        ("site-other", event()),
        ("0" * 20, event()),
        (front.store.origin, event()),
    ):
        refusal = "only their own|only a door|clashes"
        with pytest.raises(VeingateError, match=refusal), transaction(login) as db:
            chain.append(db, origin, [forged])
    for spoil in (
        "INSERT INTO events SELECT origin, last_seq + 1, extract(epoch FROM now()) * 1e6, 'front',"
        " 'admin', NULL, 'sam', '', NULL, NULL, 'x' FROM chains WHERE origin = 'site';"
        " UPDATE chains SET last_seq = last_seq + 1, last_hash = 'x' WHERE origin = 'site'",
        "INSERT INTO chains VALUES ('site-failed', 9, '', 9, '')",
    ):
        refusal = "only their own|ends at its newest"
        with pytest.raises(VeingateError, match=refusal), transaction(login) as db:
            db.exec_driver_sql(spoil)

    with transaction(login) as db:
        chain.append(db, "site", [event(door="tür", detail='"\\/\n\x01\x7f é 门 \U0001f6aa')])
    assert front.as_owner("log verify")["intact"]


def test_no_change_is_made_without_an_event_in_its_makers_name(front):
    login = add_admin(front, Role.OWNER)
    for change in (
        "UPDATE people SET suspended = true",
        "SELECT site.add_door('x', 'y')",
        "SELECT site.make_login('lee', 'y', 'owner')",
    ):
        with pytest.raises(VeingateError, match="needs its event"), transaction(login) as db:
            db.exec_driver_sql(change)


def test_a_new_door_cannot_be_given_a_members_log(front):
    with transaction(add_admin(front, Role.OWNER)) as db:
        db.exec_driver_sql("SELECT site.add_door('x', 'y')")
        chain.append(db, "site", [event()])
        adopt = "SELECT site.adopt_chain(%s, 'x')"
        chains = (front.store.origin, "site", "0" * 20)
        assert [db.exec_driver_sql(adopt, (c,)).scalar() for c in chains] == [False, False, True]


def test_an_enroller_sees_who_has_a_pin_and_when_they_last_came_and_no_more(front):
    login = add_admin(front, Role.ENROLLER)
    pin = front.run("--as sam person pin ann", PASSWORD)["pin"]
    front.run("--as sam person edit ann --name Annie", PASSWORD)
    ann = front.store.people.get("ann")
    assert front.store.pins.check(ann, pin)
    for age_s in (900, 600):
        front.store.audit.record(Entry(Kind.GRANTED, "hand", ann, score=9, age_s=age_s))
    front.sync()
    shown = front.run("--as sam person show ann", PASSWORD)
    assert shown == front.run("person show ann")
    assert shown["pin"] and shown["last_entry"]
    with connect(login) as sam:
        assert set(sam.execute("SELECT pin_hash FROM masked.people")) == {("",), (None,)}
        assert list(sam.execute("SELECT detail, score FROM last_entries.events")) == [("", None)]
        assert list(sam.execute("SELECT origin FROM chains")) == [("site",)]


def test_an_owner_can_still_apply_the_retention_limits(site):
    door = site.new_door()
    with door.store.database.writing() as db:
        old = event(at_us=int((time.time() - 2 * 86_400) * 1e6))
        chain.append(db, "0" * 20, [old, old, event()])
    door.run("person add ann Ann --until 2020-01-01")
    add_admin(door.init("front"), Role.OWNER)
    tidied = door.run("--as sam site tidy --event-days 1 --expired-days 1", PASSWORD)
    assert (tidied["people"], tidied["events"]) == (1, 2)
    assert door.as_owner("log verify")["intact"]
