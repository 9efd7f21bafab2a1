"""What the server lets a door's role and each admin's role do."""

import json

import psycopg
import pytest
from click.testing import CliRunner

from appliance.admin.dispatch import run
from appliance.admin.table import Scope, commands
from appliance.cli.main import main
from appliance.errors import VeingateError
from appliance.site.server import as_json
from appliance.store.accounts import Role
from appliance.store.audit import Entry, Kind
from tests.site.doors import Script
from tests.site.waiting import until

PASSWORD = "correct horse battery"


def test_a_door_reads_only_its_own_people(site, front, lab):
    front.enrol("ann", b"ann's")
    front.enrol("bob", b"bob's")
    for line in (
        "group add office",
        "rule add office always --door front",
        "person edit bob --group office",
    ):
        front.as_owner(line)
    ann = front.store.people.get("ann").key
    with lab.connect() as role:
        assert role.execute("SELECT id FROM people").fetchall() == [("ann",)]
        assert role.execute("SELECT key FROM rules").fetchall() == [("default",)]
        for table in ("memberships", "hands", "consents", "enrolment_codes"):
            assert role.execute(f"SELECT person_key FROM {table}").fetchall() == [(ann,)]
        for table in ("events", "revocations", "site.state", "site.doors"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                role.execute(f"SELECT * FROM {table}")


def test_a_door_has_no_right_to_write_a_table_or_call_an_admins_function(site, front):
    role = front.membership.credential.login.user
    ours = "IN ('public'::regnamespace, 'site'::regnamespace, 'door'::regnamespace)"
    rights = site.query(
        f"SELECT has_table_privilege('{role}', oid, 'INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')"
        f" FROM pg_class WHERE relkind IN ('r', 'v') AND relnamespace {ours} UNION ALL"
        f" SELECT has_function_privilege('{role}', oid, 'EXECUTE') FROM pg_proc"
        " WHERE pronamespace = 'site'::regnamespace UNION ALL"
        f" SELECT has_schema_privilege('{role}', oid, 'CREATE') FROM pg_namespace WHERE oid {ours}"
        f" UNION ALL SELECT has_database_privilege('{role}', current_database(), 'CREATE, TEMP')"
    )
    assert len(rights) > 30
    assert set(rights) == {(False,)}


def test_a_doors_functions_change_nothing_that_is_not_its_own(site, front, lab):
    front.enrol("ann", b"ann's")
    ann = front.store.people.get("ann").key
    ((code,),) = site.query("SELECT key FROM enrolment_codes")
    state = "SELECT people::text, hands::text, (SELECT count(*) FROM events) FROM people, hands"
    front.sync()
    lab.sync()
    before = site.query(state)
    event = {"seq": 10**6, "at_us": 1, "kind": "granted", "detail": "", "hash": b"x"}

    def append(origin, door, **more):
        batch = as_json([event | {"origin": origin, "door": door} | more])
        return "SELECT door.append_events(%s, 0, '', %s)", [origin, batch]

    with lab.connect() as role:
        for call in (
            append(front.store.origin, "lab"),
            append(lab.store.origin, "front"),
            append(lab.store.origin, "lab", at_us=2**62),
            append("site", "lab"),
            append("site-failed", "lab"),
            ("SELECT door.enrol(%s, NULL, '[]', '[]')", [code]),
            ("SELECT door.enrol('made up', NULL, '[]', '[]')",),
        ):
            with pytest.raises(psycopg.errors.RaiseException):
                role.execute(*call)
        unproven = as_json([{"person_key": ann, "erased_at": 1, "proof": "0" * 64}])
        role.execute("SELECT door.erase_again(%s)", [unproven])
        role.execute("SELECT door.withdraw(%s)", [ann])
        taken = {"kind": "erasure", "subject": ann, "at": 1, "lifted": False}
        claims = ({}, {"proof": "0" * 64}, {"door": "front"}, {"door": "lab", "kind": "door"})
        forged = as_json(taken | {"key": str(n)} | claim for n, claim in enumerate(claims))
        assert role.execute("SELECT door.revoke(%s)", [forged]).fetchall() == []
        own = as_json([taken | {"key": "own", "door": "lab"}])
        assert role.execute("SELECT door.revoke(%s)", [own]).fetchall() == [("own",)]
    assert site.query(state) == before


def test_a_revoked_door_is_shut_out_even_while_it_holds_a_lock(site, front, lab):
    with lab.connect() as role:
        role.execute("BEGIN")
        role.execute("SELECT door.spend_use(key, '') FROM people")
        front.as_owner("site revoke lab --yes")
        with pytest.raises(psycopg.OperationalError):
            role.execute("SELECT 1")
    until(lambda: "has revoked this door" in (lab.membership.problem or ""))
    assert site.new_door().join("lab").ids() == ["ann", "bob"]


def test_every_site_command_works_for_each_role_that_may_run_it(front, tmp_path):
    for role in Role:
        front.as_owner(f"site add-admin {role}1 {role}", PASSWORD)
    sheet = tmp_path / "people.csv"
    ran = set()
    for role in (Role.AUDITOR, Role.ENROLLER, Role.OWNER):
        sheet.write_text(f"id,name\n{role},New\nann,Ann {role}\n")
        context = front.context(Script([PASSWORD] * 3))
        run(["site", "login", f"{role}1"], context)
        for line in (
            *("person list", "person search ARCH", "person show ann", "person unenrolled"),
            *("person export ann -", "export", "group list", "rule list", "holiday list"),
            *("why ann --door lab", "visitor list", "log --since 1h", "log export", "log verify"),
            *(f"person add {role}2 Pat", "person edit bob --card 9", f"import {sheet} --yes"),
            *("person suspend bob", "person resume bob", "person expire bob", "person pin bob"),
            *("person withdraw bob --yes", "enrol code bob", "enrol codes", "enrol revoke bob"),
            *("visitor add Vera", "group leave members bob", "group join members bob"),
            *("group add a", "rule add a always", "rule remove default", "group remove a --yes"),
            *("holiday add 2098-01-01", "holiday remove 2098-01-01", "zone set Asia/Tokyo"),
            *("person erase bob --yes", "site admins", "site withdrawals", "site tidy"),
            *("site add-admin kim auditor", "site remove-admin kim", "site revoke front --yes"),
            *("site password", "site revocations", "revocation list"),
        ):
            words = line.split()
            command = commands().get(" ".join(words[:2])) or commands()[words[0]]
            if role in command.roles:
                assert not run(words, context).failure
                ran.add(command.name)
            elif command.name not in ("person suspend", "person resume"):
                with pytest.raises(VeingateError, match="of the site may not run"):
                    run(words, context)
    shared = {name for name, command in commands().items() if command.scope is not Scope.DEVICE}
    assert shared - ran == {"enrol start"}


def test_a_laptop_changes_the_site_and_reads_every_doors_log(site, front, lab):
    def laptop(*words):
        options = ["--site", site.url, "--site-ca", str(site.server.certificate), "--json"]
        return CliRunner().invoke(
            main, ["admin", *options, *words], env={"PGPASSWORD": site.server.password}
        )

    lab.store.audit.record(Entry(Kind.GRANTED, "hand", lab.store.people.get("ann")))
    lab.sync()
    assert laptop("person", "add", "cy", "Cy").exit_code == 0
    until(lambda: lab.admits("cy"))
    (grant,) = json.loads(laptop("log", "--kind", "granted").stdout)
    assert (grant["door"], grant["person"]) == ("lab", "ann")
    status = json.loads(laptop("site", "status").stdout)
    assert [door["door"] for door in status["doors"]] == ["front", "lab"]
    assert "works only on a door" in laptop("unlock").stderr
