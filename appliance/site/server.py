"""Reaching the PostgreSQL server, with its identity verified unless the address says otherwise."""

import json
import ssl
import tempfile
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from typing import Any

from appliance.site.credential import EXAMPLE_URL, Address, Login
from appliance.site.errors import (
    LoginRefusedError,
    RejectedError,
    RetiredError,
    SiteError,
    UnreachableError,
)
from appliance.site.extras import needs_extra

with needs_extra("site"):
    import psycopg
    from psycopg.conninfo import conninfo_to_dict

# Not "prefer" or "allow", which fall back to plain text without a word.
_SSL_MODES = ("verify-full", "verify-ca", "require", "disable")
MAX_SILENCE_S = 120
"""Longer than a wait for the writers' lock and the statement after it."""
_SERVER_SETTINGS = {
    "search_path": "public",
    "jit": "off",
    "lock_timeout": "60s",
    # A client that vanishes or freezes while it holds the writers' lock would stop every change.
    "tcp_keepalives_idle": "10s",
    "tcp_keepalives_interval": "5s",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "25s",
    "idle_in_transaction_session_timeout": f"{MAX_SILENCE_S}s",
}
_FIXED_OPTIONS = {
    "application_name": "veingate",
    "client_encoding": "UTF8",
    "options": " ".join(f"-c {name}={value}" for name, value in _SERVER_SETTINGS.items()),
    # It would be tried before TLS, and instead of it.
    "gssencmode": "disable",
    # Of several hosts, the primary.
    "target_session_attrs": "read-write",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
# Any other error, such as that of a server that is read-only or half restored, may pass.
_VERDICTS = (psycopg.errors.RaiseException, psycopg.DataError, psycopg.IntegrityError)
# libpq gives no code for a refused login, so this is its text in each of the server's languages.
_NO_LOGIN = (
    *("is not permitted to log in", "hat keine Berechtigung zum Einloggen"),
    *("no se le permite conectarse", "n'est pas autorisé à se connecter"),
    *("non è consentito effettuare il login", "tillåts inte logga in"),
    *("はログインが許可されません", "롤은 접속을 허용하지 않음", "不允许角色"),
    *("როლს შესვლის უფლება არ აქვს", "вход запрещён", "вхід не дозволений"),
)


class Connection(psycopg.Connection[Any]):
    """Gives up on a frozen server, whose kernel or proxy still answers TCP's keepalives."""

    on_silence: Callable[[int], None] | None = None
    """Called each second of a wait for an answer, with the seconds so far."""

    def wait(self, gen: Any, *args: Any, **options: Any) -> Any:
        return super().wait(self._impatiently(gen), *args, **options)

    def _impatiently(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        try:
            wanted = next(steps)
            while True:
                since_s, silent_s = time.monotonic(), 0
                # psycopg 3.3 sends a false value several times a second until the socket is ready.
                while not (ready := (yield wanted)):
                    if time.monotonic() - since_s >= silent_s + 1:
                        silent_s += 1
                        self._heed_silence(silent_s)
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value

    def _heed_silence(self, silent_s: int) -> None:
        try:
            if silent_s >= MAX_SILENCE_S:
                raise psycopg.OperationalError(f"the server has not answered for {silent_s} s")
            if self.on_silence:
                self.on_silence(silent_s)
        except Exception:
            # In the middle of a statement, nothing else can be done with it.
            self.close()
            raise


def parse_login(url: str, password: str, authority: bytes | None) -> Login:
    """A URL may hold no path of this device, since the serial console must reach none."""
    try:
        options = {key: str(value) for key, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError):
        options = {}
    if "password" in options:
        raise SiteError("leave the password out of the address, where a history would keep it")
    if "sslrootcert" in options:
        raise SiteError("give the server's certificate with --ca, not in the address")
    options.setdefault("sslmode", _SSL_MODES[0])
    hosts = options.get("host", "").split(",")
    if not (options.get("user") and options.get("dbname") and all(map(_is_network_host, hosts))):
        raise SiteError(f"the address needs a user, a host and a database, as in {EXAMPLE_URL}")
    if unknown := options.keys() - {"user", "host", "port", "dbname", "sslmode"}:
        raise SiteError(f"the address may not set {min(unknown)}; only sslmode")
    if options["sslmode"] not in _SSL_MODES:
        raise SiteError(f"sslmode is one of {', '.join(_SSL_MODES)}")
    user = options.pop("user")
    address = Address(options=options, authority=_checked_pem(authority))
    return Login(address=address, user=user, password=password)


def _is_network_host(host: str) -> bool:
    return bool(host) and host[0] not in "/@"


def _checked_pem(authority: bytes | None) -> str | None:
    if authority is None:
        return None
    try:
        pem = authority.decode("utf-8-sig")
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ValueError, TypeError, ssl.SSLError) as error:
        raise SiteError("the --ca file is not a certificate in PEM form") from error
    return pem


def connect(login: Login, **settings: Any) -> Connection:
    address = login.address
    # libpq takes an authority only as a file, and reads it only while connecting.
    with tempfile.NamedTemporaryFile("w") as own_authority:
        print(address.authority, file=own_authority, flush=True)
        # The binary wheel's own OpenSSL does not know where this system keeps its authorities.
        # Given any, libpq verifies even with sslmode=require.
        verifies = address.options["sslmode"].startswith("verify")
        system_authorities = ssl.get_default_verify_paths().cafile if verifies else None
        try:
            return Connection.connect(
                user=login.user,
                password=login.password,
                sslrootcert=own_authority.name if address.authority else system_authorities,
                **{**address.options, **_FIXED_OPTIONS, **settings},
            )
        except (psycopg.Error, UnicodeError) as error:
            cause = str(error).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:  ")
            if "certificate verify failed" in cause:
                cause += "; give the certificate that signed the server's with --ca"
            raise _failure(error)(f"cannot reach the site {address}: {cause}") from error


def _failure(error: Exception) -> type[UnreachableError]:
    if any(text in str(error) for text in _NO_LOGIN):
        return RetiredError
    was_asked = getattr(getattr(error, "pgconn", None), "used_password", False)
    return LoginRefusedError if was_asked else UnreachableError


@contextmanager
def explained() -> Iterator[None]:
    """Keep only an error's first line: the further ones repeat the values of rows."""
    try:
        yield
    except psycopg.Error as error:
        cause = str(error).partition("\n")[0]
        if isinstance(error, psycopg.OperationalError):
            raise UnreachableError(f"lost the site: {cause}") from None
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            raise LoginRefusedError(f"the site refused: {cause}") from None
        kind = RejectedError if isinstance(error, _VERDICTS) else SiteError
        raise kind(f"the site refused: {cause}") from None


def scram_verifier(connection: Connection, password: str) -> str:
    return connection.pgconn.encrypt_password(password.encode(), b"", b"scram-sha-256").decode()


def as_json(rows: Iterable[Mapping[Any, Any]]) -> str:
    """Rows in the form that `jsonb_populate_recordset` reads."""
    return json.dumps([dict(row) for row in rows], default=_as_text)


def _as_text(value: bytes | date) -> str:
    return value.isoformat() if isinstance(value, date) else rf"\x{value.hex()}"
