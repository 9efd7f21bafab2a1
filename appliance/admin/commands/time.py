"""The door's clock."""

import re
from datetime import UTC, datetime

import click

from appliance.admin.context import Context
from appliance.admin.errors import CommandError
from appliance.admin.reply import Reply, details, done
from appliance.admin.table import ANY_ADMIN, OWNER, Scope, command, yes_option
from appliance.admin.times import iso_time, parse_moment
from appliance.hardware.time_helper import set_system_time

UNASKED_CHANGE_S = 86_400
SHOWN = "%A %Y-%m-%d %H:%M:%S %Z"


@command("time", ANY_ADMIN, Scope.DEVICE, "time")
def show_time(context: Context) -> Reply:
    """Show the clock, and whether it is trusted."""
    now, doubt = context.device.local_time(), context.device.clock.doubt()
    zone = str(now.tzinfo)
    data = {"time": now.isoformat(timespec="seconds"), "zone": zone, "doubt": doubt}
    trusted = f"no, as {doubt}; run 'time set'" if doubt else "yes"
    return details(data, {"time": f"{now:{SHOWN}}", "zone": zone, "trusted": trusted})


@command(
    "time set",
    OWNER,
    Scope.DEVICE,
    "time set 2027-03-31 14:30",
    "time set 2027-10-31T01:30:00+01:00",
    audited=True,
)
@click.argument("when", nargs=-1, required=True)
@yes_option
def set_time(context: Context, when: tuple[str, ...], yes: bool) -> Reply:
    """Set the clock and the battery clock, and trust them.

    WHEN is a date and a time in the door's zone. A network time server has the last word.
    """
    before = context.device.local_time()
    moment = _exact_moment(" ".join(when), before)
    # A mistyped year would expire everyone's rights.
    if abs(moment.timestamp() - before.timestamp()) > UNASKED_CHANGE_S:
        context.confirm(f"This moves the clock from {before:{SHOWN}} to {moment:{SHOWN}}.", yes)
    rtc_problem = set_system_time(int(moment.timestamp()))
    context.device.clock.vouch()
    context.record(f"from {before.isoformat(timespec='seconds')}")
    text = f"The clock reads {moment:{SHOWN}}."
    if rtc_problem:
        text += f" Set it again after a power cut, as {rtc_problem}."
    return done(text, time=iso_time(moment.timestamp(), moment.tzinfo))


def _exact_moment(text: str, now: datetime) -> datetime:
    """Nothing may be filled in from `now`, since that is the clock in doubt."""
    if not re.search(r"[0-9]{4}.*[0-9]:[0-9]{2}", text[:60]):
        raise CommandError("give the year, the day and the time, like 2027-03-31 14:30")
    moment = parse_moment(text, now)
    if not re.search(r":[0-9.]+(z|[+-][0-9:]+)$", text, re.IGNORECASE):
        if moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset():
            raise CommandError(f"that time comes twice; give its offset, like {moment.isoformat()}")
        if parse_moment(text, now.replace(tzinfo=UTC)).time() != moment.time():
            raise CommandError(f"the clocks of {now.tzinfo} skip that time")
    return moment
