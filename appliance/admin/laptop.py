"""Runs one command straight on a site's database, from a computer that is no door."""

import os
from collections.abc import Sequence
from pathlib import Path

from appliance.admin import client
from appliance.admin.context import Context
from appliance.admin.dispatch import run
from appliance.admin.local import LocalFront
from appliance.admin.reply import inert
from appliance.admin.site_routing import in_office
from appliance.site.errors import UnreachableError
from appliance.site.server import parse_login

NO_DOOR = "(site)"
"""Stands for the door in the events of a command that was typed at none."""


def converse_with_site(
    url: str, ca: Path | None, words: Sequence[str], front: LocalFront, *, as_json: bool
) -> tuple[str, str | None]:
    """As `client.converse`. The password comes from PGPASSWORD, or is asked for."""
    from appliance.site.office import open_office

    login = parse_login(url, "", ca.read_bytes() if ca else None)
    prompt = f"Database password of {login.user}: "
    password = os.environ.get("PGPASSWORD") or front.ask(prompt, secret=True)
    login = login.model_copy(update={"password": password})
    try:
        with open_office(login, NO_DOOR, front.say) as office:
            reply = run(words, in_office(Context(office.store, None, front), office))
    except UnreachableError as error:
        raise client.UnreachableError(str(error)) from error
    return reply.output(as_json), reply.failure and inert(reply.failure)
