from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.access.door_messages import Input
from appliance.daemon.lost_settings import check_for_lost_settings
from appliance.settings.file import MAX_SETTINGS_BYTES, Settings, SettingsError, load_settings
from appliance.settings.store import StoreSettings
from appliance.store.device import DeviceStore
from hw_sim.settings import write_settings


def load(folder, text):
    path = folder / "settings.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(path)


def test_inputs_are_off_until_configured(tmp_path):
    assert load(tmp_path, "").pins.inputs == {}


def test_the_simulator_changes_only_where_things_are_attached(tmp_path):
    product = load(tmp_path, 'state_dir = "."')
    write_settings(tmp_path / "settings.toml", {})
    simulated = load_settings(tmp_path / "settings.toml").model_dump()
    changed = {
        f"{name}.{key}"
        for name, section in product.model_dump(exclude={"state_dir"}).items()
        for key in section
        if section[key] != simulated[name][key]
    }
    inputs = {f"pins.{name}" for name in Input}
    clock = {"store.clock_synced_file", "store.clock_rtc_file"}
    assert changed == {*inputs, *clock, "store.board_secret_file", "console.port", "kiosk.port"}


def test_a_file_saved_on_windows_loads(tmp_path):
    assert load(tmp_path, "\ufeff[door]\r\nunlock_s = 3\r\n").door.unlock_s == 3


def test_relative_paths_start_at_the_state_folder(tmp_path):
    settings = load(tmp_path, 'state_dir = "state"\n[console]\nport = "uart"')
    assert settings.state_dir == tmp_path / "state"
    assert settings.console.port == tmp_path / "state" / "uart"
    assert load(tmp_path, "").store.key_file.parent == Path("/var/lib/veingate")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[door]\nunlock = 3", "door.unlock: unknown key, did you mean unlock_s?"),
        ("[Door]", "Door: unknown key, did you mean door?"),
        ("unlock_s = 3", "unlock_s: unknown key, expected one of state_dir, door"),
        ("[door]\nunlock_s = 31", "door.unlock_s: should be less than or equal to 30"),
        ("[door]\nunlock_s = nan", "door.unlock_s: should be a finite number"),
        ("[door]\nunlock_s = true", "door.unlock_s: should be a number, not true or false"),
        ("[scanner]\nliveness = 0", "scanner.liveness: should be true or false, not a number"),
        ("[kiosk]\nkeypad = ''", "kiosk.keypad: should not be empty"),
        ("[door]\nunlock_s = 2,5", "line 2"),
        ("[recognition]\nlevel = 0.5", "should be 'standard', 'high' or 'strict'"),
        ("[recognition]\nthreshold = 0.1", "recognition.threshold: unknown key"),
        ("[pins]\nrelay = 4", "pins.relay: should be greater than or equal to 9"),
        ("[pins]\nrelay = 22", "GPIO 22 is used by both relay and buzzer"),
        ("[pins]\nrelay = 14", "GPIO 14 is used by both the serial console and relay"),
        ("[pins]\nfire = 26", "pins.fire: should be a table with the keys pin, normally"),
        ("[pins]\nfire = { pin = 26 }", "pins.fire.normally: Field required"),
        ("[pins]\nfire = { pin = 26, normal = 1 }", "did you mean normally?"),
        ("[door]".encode("utf-16"), "not UTF-8"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
        pytest.param("#" * (MAX_SETTINGS_BYTES + 1), "at most 1 MiB", id="huge"),
    ],
)
def test_a_mistake_is_one_line_that_names_the_file_and_the_key(tmp_path, text, message):
    with pytest.raises(SettingsError) as raised:
        load(tmp_path, text)
    assert message in str(raised.value)
    assert str(raised.value).startswith(str(tmp_path / "settings.toml"))
    assert "\n" not in str(raised.value)


def test_the_largest_file_loads(tmp_path):
    assert load(tmp_path, "#" * MAX_SETTINGS_BYTES).door == Settings().door


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"absent\.toml: No such file"):
        load_settings(tmp_path / "absent.toml")


KEYS = [f"{name}.{key}" for name, value in Settings() if name != "state_dir" for key, _ in value]
VALUES = ["0", "-1", "1e999", "true", '""', '"x"', "[]", "[{}]", "{}", "{ a = 1 }", "2020-01-01"]
LINES = st.builds("{} = {}".format, st.sampled_from(KEYS), st.sampled_from(VALUES)) | st.text()


@pytest.mark.parametrize("word", ["true", "false"])
def test_only_a_switch_takes_true_or_false(tmp_path, word):
    for key in KEYS:
        section, name = key.split(".")
        if not isinstance(getattr(getattr(Settings(), section), name), bool):
            with pytest.raises(SettingsError, match=f"{key}: should be"):
                load(tmp_path, f"{key} = {word}")


@given(lines=st.lists(LINES, max_size=4))
def test_any_text_loads_or_is_explained(tmp_path_factory, lines):
    with suppress(SettingsError):
        assert isinstance(load(tmp_path_factory.getbasetemp(), "\n".join(lines)), Settings)


def test_a_file_of_an_earlier_format_is_read_through_each_step(tmp_path, monkeypatch):
    with pytest.raises(SettingsError, match="format 2, from a newer release"):
        load(tmp_path, "format = 2")
    rename = [lambda content: {"door": content["gate"]}]
    monkeypatch.setattr("appliance.settings.file.FORMAT_STEPS", rename)
    for text in ("[gate]", "format = 1\n[gate]", "format = 2\n[door]"):
        assert load(tmp_path, f"{text}\nunlock_s = 3").door.unlock_s == 3


def test_a_file_that_was_cut_short_is_a_fault_until_it_is_whole_or_accepted(tmp_path):
    def faults_with(text):
        with DeviceStore(tmp_path / "state", StoreSettings()) as store:
            check_for_lost_settings(load(tmp_path, text), store)
            return " ".join(store.lasting_faults.all().values())

    start = "[door]\nunlock_s = 3\n[pins]\n"
    whole = start + 'relay = 17\nfire = { pin = 26, normally = "closed" }\n'
    assert faults_with(whole) == ""
    for _ in range(2):
        assert "no longer names pins.fire, so" in faults_with(start)
    assert faults_with(whole) == ""
    assert faults_with(start)
    with DeviceStore(tmp_path / "state", StoreSettings()) as store:
        store.lasting_faults.clear()
    assert faults_with(start) == ""
