"""The `[store]` section."""

from pathlib import Path

from pydantic import Field

from appliance.settings.section import Section


class StoreSettings(Section):
    key_file: Path = Path("keys.json")
    """The keys to the templates, relative to the state folder."""
    board_secret_file: Path = Path("/run/veingate-board/secret")
    """Where the board's own secret appears at boot, if the installer was allowed to use it. The
    keys are then sealed with it, so that an SD card alone gives no template away."""
    backup_folder: Path = Path("backups")
    """Where backups go, relative to the state folder. Use other media than the SD card."""
    backup_every_hours: float = Field(default=24, ge=0, le=24 * 31)
    """The time between scheduled backups; 0 turns them off."""
    backup_keep_days: int = Field(default=30, ge=1, le=3650)
    """Backups older than this are deleted, and with them the last trace of an erased person. The
    newest good one always stays."""
    event_keep_days: int = Field(default=365, ge=1, le=3650)
    """Events older than this are deleted."""
    max_events: int = Field(default=1_000_000, ge=100, le=50_000_000)
    """The most events kept, not counting failed and denied tries."""
    max_failed_tries: int = Field(default=100_000, ge=100, le=50_000_000)
    """The most failed and denied tries kept; a flood of them displaces nothing else."""
    expired_keep_days: int = Field(default=0, ge=0, le=3650)
    """People are erased this long after their last valid day; 0 keeps them."""
    visitor_keep_days: int = Field(default=30, ge=1, le=3650)
    """Visitors are erased this long after their visit ends."""
    clock_synced_file: Path = Path("/run/systemd/timesync/synchronized")
    """A file that is touched whenever the clock is set from the network."""
    clock_rtc_file: Path = Path("/sys/class/rtc/rtc0/hctosys")
    """A file that reads 1 when the clock was set from a battery clock at boot."""
