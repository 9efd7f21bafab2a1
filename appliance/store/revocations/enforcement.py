"""What each kind of revocation does to the rows. A site's server runs the same statements."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection

from appliance.access.revocation import Loss, Revocation
from appliance.store.batches import batches

_SUBJECTS = "(SELECT subject FROM {fresh} AS f)"
_PAIRS = "(SELECT subject, item FROM {fresh} AS f)"


def _limit(column: str, value: str, tightest: str, beyond: str) -> str:
    return (
        f"UPDATE people SET {column} = f.bound"
        f" FROM (SELECT subject, {tightest}({value}) AS bound FROM {{fresh}} AS f GROUP BY subject)"
        f" AS f WHERE key = f.subject AND {beyond}"
    )


# Consents are ordered by time alone, so the new one must come after the last.
_NOTE_WITHDRAWAL = """
    INSERT INTO consents (key, person_key, at, answer)
    SELECT f.key, f.subject, CASE WHEN c.at >= f.at THEN c.at + 1 ELSE f.at END, f.item
    FROM {fresh} AS f JOIN people ON people.key = f.subject
    LEFT JOIN consents AS c ON c.person_key = f.subject
        AND c.at = (SELECT max(at) FROM consents WHERE person_key = f.subject)
    WHERE coalesce(c.answer, '') <> f.item
    ON CONFLICT DO NOTHING
"""

# `{fresh}` stands for the revocations of that kind. The last statement's rows are counted.
STATEMENTS: dict[Loss, tuple[str, ...]] = {
    Loss.ERASURE: (f"DELETE FROM people WHERE key IN {_SUBJECTS}",),
    # A door's own suspension stays out of the row, so that lifting it cannot lift the site's.
    Loss.SUSPENSION: (
        "UPDATE people SET suspended = true"
        " WHERE NOT suspended AND key IN (SELECT subject FROM {fresh} AS f WHERE door IS NULL)",
    ),
    Loss.WITHDRAWAL: (_NOTE_WITHDRAWAL, f"DELETE FROM hands WHERE person_key IN {_SUBJECTS}"),
    Loss.FIRST_DAY: (_limit("valid_from", "day", "max", "(valid_from >= f.bound) IS NOT TRUE"),),
    Loss.LAST_DAY: (_limit("valid_until", "day", "min", "(valid_until <= f.bound) IS NOT TRUE"),),
    Loss.USE: (_limit("uses_left", "uses", "min", "uses_left > f.bound"),),
    Loss.HAND: (f"DELETE FROM hands WHERE (person_key, side) IN {_PAIRS}",),
    Loss.PIN: (
        f"UPDATE people SET pin_hash = NULL WHERE pin_hash IS NOT NULL AND key IN {_SUBJECTS}",
    ),
    Loss.CARD: (f"UPDATE people SET card = NULL WHERE card IS NOT NULL AND key IN {_SUBJECTS}",),
    Loss.CODE: (f"DELETE FROM enrolment_codes WHERE (person_key, key) IN {_PAIRS}",),
    Loss.MEMBERSHIP: (f"DELETE FROM memberships WHERE (person_key, group_name) IN {_PAIRS}",),
    Loss.RULE: (f"DELETE FROM rules WHERE key IN {_SUBJECTS}",),
    Loss.GROUP: (f"DELETE FROM groups WHERE name IN {_SUBJECTS}",),
}
_BY_KEY = "(SELECT * FROM revocations WHERE key IN (SELECT value FROM json_each(?)))"


def enforce(db: Connection, revocations: Iterable[Revocation]) -> Counter[Loss]:
    """Apply revocations that are in a door's record, and count the rows that each kind changed."""
    keys = defaultdict(list)
    for revocation in revocations:
        if not revocation.lifted:
            keys[revocation.kind].append(revocation.key)
    changed: Counter[Loss] = Counter()
    for kind, statements in STATEMENTS.items():
        for batch in batches(keys[kind]):
            for statement in statements:
                result = db.exec_driver_sql(statement.format(fresh=_BY_KEY), (json.dumps(batch),))
            changed[kind] += result.rowcount
    return changed
