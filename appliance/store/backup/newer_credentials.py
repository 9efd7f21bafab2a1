"""Keeps the hands, PINs and cards that replaced those of a backup, so that nobody is left out."""

import json
from collections.abc import Collection

from sqlalchemy import Connection

_THEIRS = "IN (SELECT value FROM json_each(?))"
_KEPT = {
    "kept_people": f"SELECT key, pin_hash, card FROM people WHERE key {_THEIRS}",
    "kept_hands": f"SELECT * FROM hands WHERE person_key {_THEIRS}",
    "kept_consents": f"SELECT * FROM consents WHERE person_key {_THEIRS}",
}
_WITH_HANDS = "person_key IN (SELECT person_key FROM kept_hands)"
_FILL_GAPS = (
    "DELETE FROM kept_hands WHERE person_key NOT IN (SELECT key FROM people)"
    " OR (person_key, side) IN (SELECT person_key, side FROM hands)",
    "INSERT INTO hands SELECT * FROM kept_hands",
    # A hand that is kept needs the consent that it was given under.
    f"DELETE FROM consents WHERE {_WITH_HANDS}",
    f"INSERT INTO consents SELECT * FROM kept_consents WHERE {_WITH_HANDS}",
    *(
        f"UPDATE OR IGNORE people SET {column} = kept.{column} FROM kept_people AS kept"
        f" WHERE people.key = kept.key AND people.{column} IS NULL"
        for column in ("pin_hash", "card")
    ),
)


def put_by(db: Connection, person_keys: Collection[str]) -> None:
    """Before the rows are replaced. The transaction's end, or `put_back`, drops the copies."""
    for name, query in _KEPT.items():
        db.exec_driver_sql(f"CREATE TEMP TABLE {name} AS {query}", (json.dumps(list(person_keys)),))


def put_back(db: Connection, but_for: Collection[str]) -> None:
    """Fill the gaps that revocations have left, unless the backup knows better."""
    excepted = (json.dumps(list(but_for)),)
    db.exec_driver_sql(f"DELETE FROM kept_people WHERE key {_THEIRS}", excepted)
    db.exec_driver_sql(f"DELETE FROM kept_hands WHERE person_key {_THEIRS}", excepted)
    for statement in _FILL_GAPS:
        db.exec_driver_sql(statement)
    for name in _KEPT:
        db.exec_driver_sql(f"DROP TABLE {name}")
