"""Roles, owners and the throttle on logins."""

import pytest

from appliance.admin.table import Scope, commands
from appliance.errors import VeingateError
from appliance.store.accounts import Role
from tests.admin.desk import PASSWORD


@pytest.fixture
def owned(desk):
    desk("account add kim owner", PASSWORD)
    return desk


def test_an_auditor_changes_nothing_and_an_enroller_no_rule_or_account():
    for command in commands().values():
        topic = command.name.split()[0]
        if Role.AUDITOR in command.roles and command.name != "site password":
            assert command.scope is not Scope.SITE_WRITE
            assert topic not in ("unlock", "lockdown", "hold-open", "key")
        if Role.ENROLLER in command.roles and topic in ("rule", "account", "backup", "log", "key"):
            assert command.name in ("rule list", "account password")


@pytest.mark.parametrize(
    ("role", "line"),
    [
        (Role.AUDITOR, "unlock"),
        (Role.AUDITOR, "person add 1 Eve"),
        (Role.ENROLLER, "rule remove default"),
        (Role.ENROLLER, "lockdown off"),
        (Role.ENROLLER, "import x.csv --missing erase"),
        (Role.OWNER, "setup-secret"),
    ],
)
def test_a_role_is_refused_what_is_not_its(shared_desk, role, line):
    with pytest.raises(VeingateError, match=r"may not|only"):
        shared_desk(line, actor="eve", role=role)
    assert not shared_desk.door.requests and not shared_desk.ids()


def test_the_last_owner_stays(owned):
    owned("account add lee auditor", PASSWORD)
    for line in ("account remove kim", "account role kim enroller"):
        with pytest.raises(VeingateError, match="no owner"):
            owned(line)
    owned("account role lee owner")
    owned("account remove KIM")
    assert owned("account list") == [{"name": "lee", "role": "owner"}]


def test_guessing_is_slowed_across_a_restart_and_only_for_that_account(owned):
    owned("account add lee auditor", PASSWORD)
    for _ in range(3):
        with pytest.raises(VeingateError, match="wrong name or password"):
            owned.store.accounts.log_in("kim", "guess")
    owned.restart()
    with pytest.raises(VeingateError, match="try again in 5 s"):
        owned.store.accounts.log_in("kim", PASSWORD)
    assert owned.store.accounts.log_in("lee", PASSWORD) == "lee"
    owned.time.advance(5)
    assert owned.store.accounts.log_in("kim", PASSWORD) == "kim"
    assert PASSWORD.encode() not in owned.disk_bytes()


def test_the_wait_does_not_tell_which_names_are_accounts(owned):
    def answers(name):
        for _ in range(4):
            with pytest.raises(VeingateError) as refusal:
                owned.store.accounts.log_in(name, "guess")
            yield str(refusal.value)

    first, second, real = (list(answers(name)) for name in ("nobody", PASSWORD, "kim"))
    assert first == second == real and "try again" in real[-1]
    assert PASSWORD.encode() not in owned.disk_bytes()


def test_a_password_change_needs_the_present_one_and_ten_characters(owned):
    with pytest.raises(VeingateError, match="wrong"):
        owned("account password", "guess", actor="kim")
    with pytest.raises(VeingateError, match="at least 10"):
        owned("account password", PASSWORD, "123456789", actor="kim")
    with pytest.raises(VeingateError, match="at most 1,000"):
        owned("account password", PASSWORD, "x" * 1001, actor="kim")
    with pytest.raises(VeingateError, match="only an owner"):
        owned("account password kim", actor="eve", role=Role.AUDITOR)
    owned("account password", PASSWORD, "1234567890", actor="kim")
    assert owned.store.accounts.log_in("kim", "1234567890")


def test_with_no_setup_secret_nothing_makes_an_owner(desk):
    with pytest.raises(VeingateError, match="wrong setup secret"):
        desk.store.accounts.claim("", "eve", PASSWORD)
    assert desk("account list") == []
