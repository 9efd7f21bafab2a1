"""`veingate admin`, through the real socket."""

import io
import json
import socket
import subprocess
import sys
from contextlib import suppress

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from appliance.admin import client
from appliance.admin.local import LocalFront
from appliance.admin.server import AdminSocket
from appliance.admin.wire import CHUNK_BYTES, MAX_FRAME_BYTES, Wire, socket_address
from appliance.cli.main import main
from appliance.errors import VeingateError
from tests.admin.desk import PASSWORD


@pytest.fixture
def admin(new_desk, tmp_path, monkeypatch):
    desk = new_desk("deep" * 30)
    monkeypatch.chdir(tmp_path)
    (desk.state / "admin.sock").write_text("left by a daemon that was killed")
    with AdminSocket(desk.appliance):
        assert (desk.state / "admin.sock").stat().st_mode & 0o777 == 0o600
        yield lambda *words, **options: CliRunner().invoke(
            main, ["admin", "--state", str(desk.state), *words], **options
        )


def test_results_and_exit_codes(admin, tmp_path):
    assert admin("person", "add", "007", "James Bond").exit_code == 0
    for words in (["--json", "person", "list"], ["person", "list", "--json"]):
        assert [(p["id"], p["name"]) for p in json.loads(admin(*words).stdout)] == [
            ("007", "James Bond")
        ]
    for words, code in ((["person", "erase", "007"], 1), (["person", "ad"], 2), (["log", "-x"], 2)):
        result = admin(*words)
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (code, "", 1)
    assert "Examples:" in admin("person", "add", "--help").stdout
    away = CliRunner().invoke(main, ["admin", "--state", str(tmp_path), "status"])
    assert away.exit_code == 3 and "no daemon" in away.stderr


def test_files_are_the_callers(admin, tmp_path):
    (tmp_path / "in.csv").write_text("id,name\n1,Ada\n")
    assert "cannot read no.csv" in admin("import", "no.csv").stderr
    assert "cannot write" in admin("export", "no/out.csv").stderr
    assert admin("import", "in.csv", "--yes").exit_code == 0
    assert admin("import", "-", "--yes", input="id,name\n2,Bo\n").exit_code == 0
    assert admin("export", "out.csv").exit_code == 0
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == admin("--json", "export").stdout
    bad = admin("--json", "import", "-", input="id,name\n3,\n")
    assert bad.exit_code == 1 and json.loads(bad.stdout)["errors"][0]["row"] == 2


def test_a_script_gives_secrets_on_standard_input(admin):
    assert admin("account", "add", "kim", "owner").exit_code == 1
    assert admin("account", "add", "kim", "owner", input=PASSWORD + "\n").exit_code == 0
    secret = json.loads(admin("--json", "backup", "now", "b.vgb").stdout)["recovery_secret"]
    assert "Restored" in admin("backup", "restore", "b.vgb", "--yes", input=secret).stdout


def test_a_file_that_breaks_off_leaves_the_old_one(admin, tmp_path, monkeypatch):
    def breaking(people):
        yield from ()
        raise VeingateError("the disk went away")

    monkeypatch.setattr("appliance.store.people.People.stream", breaking)
    (tmp_path / "out.csv").write_text("old")
    assert "the disk went away" in admin("export", "out.csv").stderr
    assert (tmp_path / "out.csv").read_text() == "old"


def test_a_long_diff_reaches_an_admin_at_a_terminal(served, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("appliance.admin.wire.MAX_FRAME_BYTES", CHUNK_BYTES)
    monkeypatch.setattr("sys.stdin", io.StringIO("no\n"))
    sheet = tmp_path / "in.csv"
    sheet.write_text("id,name\n" + "".join(f"{n},{'N' * 200}\n" for n in range(400)))
    with pytest.raises(VeingateError, match="nothing was changed"):
        client.converse(served, ["import", str(sheet)], LocalFront(True), as_json=False)
    assert capsys.readouterr().err.count("N" * 200) == 400


def test_the_client_gives_the_daemon_no_file_that_was_not_named():
    with pytest.raises(VeingateError, match="does not name"):
        client._serve(
            {"read": "other.csv", "max_bytes": 9}, Wire(None), LocalFront(), ["import", "a"]
        )


def test_the_client_imports_nothing_heavy():
    code = "import sys, appliance.cli.admin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sqlalchemy", "numpy", "pydantic", "rich"} & set(loaded)


@pytest.fixture(scope="module")
def served(shared_desk):
    with AdminSocket(shared_desk.appliance):
        yield shared_desk.state


def framed(body):
    return len(body).to_bytes(4) + body


VALUES = st.sampled_from([1, None, "x", [], [1], ["status"], ["import", "x"], ["\ud800"], {}])
MESSAGES = st.fixed_dictionaries({"format": st.just(1) | VALUES, "words": VALUES, "json": VALUES})
FRAMES = st.one_of(
    st.binary(),
    st.binary().map(framed),
    MESSAGES.map(lambda message: framed(json.dumps(message).encode())),
    st.sampled_from([framed(b"[" * 100_000), (MAX_FRAME_BYTES + 1).to_bytes(4), b"\xff" * 12]),
    st.just(b"\xff\xff\xff\xfe"),
)


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@given(st.lists(FRAMES, max_size=3))
def test_any_bytes_leave_the_socket_serving(served, frames):
    with socket.socket(socket.AF_UNIX) as stranger, socket_address(served) as address:
        stranger.connect(address)
        with suppress(OSError):
            stranger.sendall(b"".join(frames))
            stranger.shutdown(socket.SHUT_WR)
            while stranger.recv(65_536):
                pass
    assert client.request(served, ["person", "list"]) == []
