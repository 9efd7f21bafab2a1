"""The installer asks once before it writes to the board, and never guesses."""

import io

import pytest

from firmware_cfg.installer import InstallError, board_key, layout
from firmware_cfg.installer.steps import install, uninstall
from tests.pi.card import BootedCard


@pytest.fixture
def typing(monkeypatch):
    def type_in(text, at_a_terminal=True):
        keyboard = io.StringIO(text)
        keyboard.isatty = lambda: at_a_terminal
        monkeypatch.setattr("sys.stdin", keyboard)

    return type_in


def installed(card, **options):
    """On a board with no key yet. Returns whether one was made, and whether it is used."""
    target = BootedCard(card, fails=board_key.HAS_KEY.__eq__)
    install(target, **options)
    return bool(target.ran("genkey")), bool(target.get(layout.BOARD_LINK))


@pytest.mark.parametrize(("typed", "used"), [("\n", True), ("what?\nYes\n", True), ("n\n", False)])
def test_the_answer_is_yes_by_default_and_is_remembered(card, typing, capsys, typed, used):
    typing(typed)
    assert installed(card) == (used, used)
    assert "cannot be" in capsys.readouterr().out
    typing("y\n")
    assert installed(card)[1] == used
    assert "[Y/n]" not in capsys.readouterr().out


@pytest.mark.parametrize(("typed", "at_a_terminal"), [("", True), ("y\n", False)])
def test_with_nobody_to_ask_the_board_is_left_alone(card, typing, capsys, typed, at_a_terminal):
    typing(typed, at_a_terminal)
    assert installed(card) == (False, False)
    assert "--board-key" in capsys.readouterr().out
    assert installed(card, use_board_key=True) == (True, True)


def test_a_key_that_the_board_has_is_used_and_never_given_up(card):
    install(target := BootedCard(card), use_board_key=True)
    assert target.ran("apt-get", board_key.PACKAGE) and not target.ran("genkey")
    target.put(f"{layout.STATE}/keys.json", '{"format": 2, "board": "00"}')
    for _ in ("installed", "uninstalled"):
        with pytest.raises(InstallError, match="stay so"):
            install(target, use_board_key=False)
        uninstall(target)
    assert installed(card)[1]


def test_no_key_is_made_on_the_machine_that_prepares_a_card(card):
    with pytest.raises(InstallError, match="the door's own board"):
        install(BootedCard(card, running=False), use_board_key=True)


def test_old_firmware_is_named_before_the_door_is_touched(card):
    target = BootedCard(card, fails=lambda command: "rpi-fw-crypto" in command)
    with pytest.raises(InstallError, match="recent firmware"):
        install(target, use_board_key=True)
    assert not target.ran("systemctl")
