"""With the board's secret, an SD card alone gives no template away."""

import pytest

from appliance.store.upkeep import Upkeep


@pytest.fixture
def board(tmp_path):
    return tmp_path / "board-secret"


@pytest.fixture
def door(new_desk, board):
    """It was in use before the installer let it use the board's secret."""
    desk = new_desk("door", board_secret_file=board)
    desk("person add 1001 Ada")
    desk.enrol("1001")
    desk.secret = desk("backup now")["recovery_secret"]
    board.write_bytes(b"a" * 32)
    desk.restart()
    return desk


def test_the_card_holds_no_key_but_the_board_starts_unattended(door):
    for line in ("status", "key rotate", "backup secret --yes"):
        door(line)
        door.restart()
        keys = door.store.keyring.keys
        for key in (*keys.templates, keys.backup):
            assert key not in door.disk_bytes() and key.hex().encode() not in door.disk_bytes()
        assert (door.templates(), door.store.faults()) == ({"1001": b"veins"}, [])


def test_another_board_needs_the_recovery_secret_once(door, board):
    board.write_bytes(b"b" * 32)
    door.restart()
    assert door.reason("1001") == "out of service"
    assert "not sealed by this board" in door.store.faults()[0]
    door("key recover", door.secret)
    door.restart()
    assert (door.templates(), door.store.faults()) == ({"1001": b"veins"}, [])


def test_without_the_boards_secret_the_recovery_secret_serves_and_the_keys_stay_sealed(door, board):
    board.unlink()
    assert "cannot be read" in door.store.faults()[0]
    door.restart()
    assert "each restart" in door("key recover", door.secret)["message"]
    door("key rotate")
    assert door.templates() == {"1001": b"veins"}
    assert door.store.keyring.keys.templates[0].hex().encode() not in door.disk_bytes()

    board.write_bytes(b"a" * 32)
    assert "not sealed to this board yet" in door.store.faults()[0]
    upkeep = Upkeep(door.store)
    for _ in range(2):
        upkeep.tick()
    door.restart()
    assert door.reason("1001") == "allowed"


def test_a_secret_that_appears_late_brings_the_door_back_by_itself(door, board):
    away = board.rename(board.with_name("away"))
    door.restart()
    away.rename(board)
    assert door.store.may_mend
    door.store.reopen()
    assert door.reason("1001") == "allowed"
