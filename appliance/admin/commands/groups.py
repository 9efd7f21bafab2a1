"""Groups, to which rules give access."""

from collections import Counter
from dataclasses import replace

import click

from appliance.access.revocation import Loss, Revocation
from appliance.admin.context import Context
from appliance.admin.reply import Reply, counted, done, listing
from appliance.admin.table import ANY_ADMIN, ENROLLER, OWNER, Scope, command, yes_option

_ids_argument = click.argument("ids", nargs=-1, required=True, metavar="ID...")


@command("group list", ANY_ADMIN, Scope.SITE_READ, "group list")
def list_(context: Context) -> Reply:
    """List the groups."""
    ruled = Counter(rule.group for rule in context.store.policy.rules())
    rows = [
        {"name": name, "members": members, "rules": ruled[name]}
        for name, members in context.store.policy.groups().items()
    ]
    return listing(rows, ("name", "members", "rules"))


@command("group add", OWNER, Scope.SITE_WRITE, "group add cleaners")
@click.argument("name")
def add(context: Context, name: str) -> Reply:
    """Make a group. It lets nobody in until it has a rule."""
    name = context.store.policy.add_group(name)
    context.record(name)
    return done(f"Made the group {name}. It lets nobody in until 'rule add'.", name=name)


@command(
    "group remove", OWNER, Scope.SITE_WRITE, "group remove cleaners --yes", talks=True, revokes=True
)
@click.argument("name")
@yes_option
def remove(context: Context, name: str, yes: bool) -> Reply:
    """Remove a group and its rules. Its members stay."""
    policy = context.store.policy
    name = policy.group_named(name)
    members = counted(policy.groups()[name], "member")
    context.confirm(f"This removes {name}, which has {members}, and its rules.", yes)
    with context.store.database.writing():
        policy.remove_group(name)
        context.record(name)
    return done(f"Removed the group {name}.", name=name)


@command("group join", ENROLLER, Scope.SITE_WRITE, "group join cleaners 1001 1002")
@click.argument("name")
@_ids_argument
def join(context: Context, name: str, ids: tuple[str, ...]) -> Reply:
    """Put people in a group, besides their other groups."""
    return _move(context, name, ids, joining=True)


@command("group leave", ENROLLER, Scope.SITE_WRITE, "group leave members 1001", revokes=True)
@click.argument("name")
@_ids_argument
def leave(context: Context, name: str, ids: tuple[str, ...]) -> Reply:
    """Take people out of a group."""
    return _move(context, name, ids, joining=False)


def _move(context: Context, typed: str, ids: tuple[str, ...], joining: bool) -> Reply:
    store = context.store
    name = store.policy.group_named(typed)
    named = {person.key: person for person in map(store.people.get, ids)}.values()
    moved = [p for p in named if (name in p.groups) != joining]
    store.people.update_all([replace(p, groups=tuple({*p.groups} ^ {name})) for p in moved])
    if not joining:
        # They may be in it in a backup.
        outside = (p for p in named if name not in p.groups)
        store.revocations.take(Revocation(Loss.MEMBERSHIP, p.key, name) for p in outside)
    for person in moved:
        context.record(name, person)
    text = f"{counted(len(moved), 'person', 'people')} {'joined' if joining else 'left'} {name}."
    return done(text, changed=len(moved))
