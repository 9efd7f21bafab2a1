"""When the wall clock is believed."""

import os

import pytest

from appliance.store import clock
from tests.admin.desk import Time, store_settings


class TestClock:
    @pytest.fixture(autouse=True)
    def device(self, tmp_path, monkeypatch):
        self.state, self.time = tmp_path, Time()
        monkeypatch.setattr(clock, "_BOOT_ID", tmp_path / "boot")

    def start(self, boot="first"):
        (self.state / "boot").write_text(boot)
        return self.time.clock(self.state, store_settings())

    def sync(self):
        (self.state / "synced").touch()
        os.utime(self.state / "synced", (self.time.wall_s, self.time.wall_s))

    def test_it_is_doubted_until_the_network_sets_it(self):
        device = self.start()
        assert device.doubt()
        self.sync()
        assert device.doubt() is None

    @pytest.mark.parametrize("jump_s", [-121, 121, 1e9])
    def test_a_jump_is_doubted_even_after_a_restart_of_the_daemon(self, jump_s):
        self.sync()
        true_s = self.start().now_s()
        self.time.wall_s += jump_s
        device = self.start()
        assert "jumped" in device.doubt() and device.now_s() == true_s
        self.sync()
        assert device.doubt() is None

    def test_an_admins_word_lasts_until_the_next_boot(self):
        self.start().vouch()
        self.time.wall_s += 119
        assert self.start().doubt() is None
        assert self.start("second").doubt()

    def test_a_battery_clock_counts_unless_it_went_back(self):
        (self.state / "rtc").write_text("1\n")
        known_s = self.time.wall_s
        assert self.start().doubt() is None
        self.time.wall_s -= 86_400
        device = self.start("second")
        assert device.doubt() and device.now_s() == known_s

    def test_a_battery_clock_counts_only_if_it_shows_the_same_time(self):
        (self.state / "rtc").write_text("1\n")
        for reading, trusted in (("12", False), ("", False), (int(self.time.wall_s), True)):
            (self.state / "since_epoch").write_text(f"{reading}\n")
            assert (self.start().doubt() is None) == trusted
