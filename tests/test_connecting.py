"""Connecting to PostgreSQL: each URL must reach what the real psql reaches with it, or fail where psql fails."""

import json
import os
import shlex
import shutil
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import Flatmill
from servers.certificates import certify, certify_for_year, issued_by, openssl, request, revocation_list
from servers.postgres import PASSWORD, Server, program, serve

SESSION = (
    "SELECT concat_ws(' ', current_user, current_database(), current_setting('port'), coalesce(version, 'plain')) "
    "AS session FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
)
ESCAPED = PASSWORD.replace(":", "\\:")
LOAD = 'record.fields = [{ name = "n", width = 1, type = "integer" }]'


class Clients:
    """Gives the same URL and variables to flatmill and to psql."""

    def __init__(self, flatmill: Flatmill) -> None:
        self.flatmill = flatmill
        flatmill.job(
            f'input = {{ format = "database", query = "{SESSION}" }}\nrecord.fields = [{{ name = "session" }}]'
        )

    def psql(self, url: str, env: dict[str, str]) -> str:
        command = [program("psql"), "-XAtw", "-c", SESSION, url]
        # In a session of its own, it has no terminal on which to ask for a passphrase.
        options = {"stdin": subprocess.DEVNULL, "start_new_session": True, "env": os.environ | env}
        return subprocess.run(command, capture_output=True, text=True, timeout=60, **options).stdout.strip()

    def reached(self, url: str, **env: str) -> str:
        """The session that flatmill gets."""
        return self.flatmill.run(url, env=os.environ | env).stdout.decode().split("\n")[1]

    def refused(self, url: str, exit_code: int = 3, **env: str) -> str:
        said = self.flatmill.run(url, env=os.environ | env, exit_code=exit_code).stderr.decode()
        assert "s3cr" not in said
        return said

    def both_reach(self, url: str, **env: str) -> str:
        session = self.reached(url, **env)
        assert session == self.psql(url, env)
        return session

    def both_fail(self, url: str, exit_code: int = 3, **env: str) -> str:
        assert self.psql(url, env) == ""
        return self.refused(url, exit_code, **env)


@pytest.fixture
def clients(flatmill: Flatmill, pg: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Clients:
    (tmp_path / "etc").mkdir()
    monkeypatch.setenv("PGSYSCONFDIR", str(tmp_path / "etc"))
    return Clients(flatmill)


@pytest.fixture(scope="module")
def standby() -> Iterator[Server]:
    """A second server, whose certificate the tests change."""
    with serve(standby=True) as server:
        yield server


@pytest.fixture
def closed_port() -> Iterator[int]:
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def private(path: str, text: str) -> None:
    Path(path).write_text(text)
    Path(path).chmod(0o600)


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ("127.0.0.1:PORT:postgres:owner:RIGHT", ""),
        ("#*:*:*:*:wrong\n\n*:*:*:tls:wrong\n*:1:*:*:wrong\n*:*:post:*:wrong\n*:*:*:*:RIGHT\n*:*:*:*:wrong", ""),
        ("127\\.0.0.1:*:*:own\\er:RIGHT:a comment\n", ""),
        ("*:*:*:owner\r\n*:*:*:*:RIGHT\r\n", ""),
        ("*:*:*:*:wrong\n*:*:*:*:RIGHT", "the password is from"),
        ("*:*:*:*:RIGHT ", "the password is from"),
        (f"*:*:*:*:{PASSWORD}", "the password is from"),
        ("*:*:*:*:\n*:*:*:*:RIGHT", "has none for"),
        ("localhost:*:*:*:RIGHT\n\\*:*:*:*:RIGHT\n127.*:*:*:*:RIGHT\n *:*:*:*:RIGHT", "has none for"),
    ],
)
def test_the_lines_of_a_password_file(clients, pg, monkeypatch, lines, why):
    private(".pgpass", lines.replace("RIGHT", ESCAPED).replace("PORT", str(pg.port)))
    assert clients.both_reach(pg.url())
    monkeypatch.delenv("PGPASSWORD")
    assert why in (clients.both_fail if why else clients.both_reach)(pg.url())


def test_which_password_file_is_read(clients, pg, monkeypatch):
    monkeypatch.delenv("PGPASSWORD")
    private(".pgpass", "*:*:*:*:wrong")
    private("right", f"*:*:*:*:{ESCAPED}")
    clients.both_reach(pg.url(), PGPASSFILE="right")
    clients.both_reach(pg.url("passfile=right"), PGPASSFILE=".pgpass")
    assert "cannot read absent" in clients.both_fail(pg.url("passfile=absent"))
    assert "not a plain file" in clients.both_fail(pg.url("passfile=etc"))
    Path("right").chmod(0o640)
    assert "chmod 600" in clients.both_fail(pg.url("passfile=right"))


def test_what_the_password_file_calls_a_host(clients, pg, monkeypatch):
    monkeypatch.delenv("PGPASSWORD")
    by_address = f"postgres://owner@/postgres?hostaddr=127.0.0.1&port={pg.port}"
    by_socket = f"postgres://plain@/postgres?host={pg.folder}&port={pg.port}"
    for name, url in [("127.0.0.1", by_address), ("a.test", f"{by_address}&host=a.test"), (pg.folder, by_socket)]:
        private(".pgpass", f"{name}:*:*:*:{ESCAPED}")
        clients.both_reach(url)
        private(".pgpass", f"localhost:*:*:*:{ESCAPED}")
        assert "has none for" in clients.both_fail(url)

    usual_socket = Path(f"/tmp/.s.PGSQL.{pg.port}")
    usual_socket.symlink_to(pg.folder / usual_socket.name)
    try:
        assert clients.reached(by_socket.replace(str(pg.folder), "/tmp")).startswith("plain postgres")
    finally:
        usual_socket.unlink()


def service(pg: Server, name: str, more: str = "") -> str:
    return f"[{name}]\n{more}\n# the rest\n  host=127.0.0.1 \r\nport={pg.port}\nuser=tls\ndbname=postgres\n"


def test_a_service_stands_between_the_url_and_the_variables(clients, pg, closed_port):
    others = "[shop2]\nnot a setting\n"
    Path(".pg_service.conf").write_text(others + service(pg, "shop", "dbname=template1") + others)
    wrong = {"PGPORT": str(closed_port), "PGUSER": "plain", "PGDATABASE": "postgres"}
    assert clients.both_reach("postgres://", PGSERVICE="shop", **wrong).startswith(f"tls template1 {pg.port}")
    assert clients.both_reach("postgres://owner@/postgres?service=shop", PGSERVICE="shop2").startswith("owner postgres")
    assert clients.both_reach("postgres://?service=shop", PGSSLMAXPROTOCOLVERSION="TLSv1.2").endswith("TLSv1.2")


def test_which_service_file_is_read(clients, pg):
    Path("etc/pg_service.conf").write_text(service(pg, "shop", "user=plain") + service(pg, "depot", "user=plain"))
    Path(".pg_service.conf").write_text(service(pg, "shop") + service(pg, "depot"))
    Path("named").write_text(service(pg, "shop", "user=owner"))
    assert clients.both_reach("postgres://?service=shop").startswith("tls")
    assert clients.both_reach("postgres://?service=shop", PGSERVICEFILE="named").startswith("owner")
    assert clients.both_reach("postgres://?service=depot", PGSERVICEFILE="named").startswith("plain")
    assert "absent" in clients.both_fail("postgres://?service=shop", 2, PGSERVICEFILE="absent")


def test_a_service_that_is_unknown_or_damaged_reaches_no_database(clients, pg):
    assert "no service file" in clients.both_fail(pg.url(), 2, PGSERVICE="shop")
    Path(".pg_service.conf").write_text(service(pg, "shop"))
    for name in ["sho", "SHOP", ""]:
        assert "is not in" in clients.both_fail(pg.url(), 2, PGSERVICE=name)
    assert "empty `service`" in clients.both_fail(pg.url("service="), 2)
    for line in ["s3cret", "password = s3cret", "s3cret=1", "service=shop"]:
        Path(".pg_service.conf").write_text(service(pg, "shop", line))
        assert "line 2 of the service file" in clients.both_fail(pg.url("service=shop"), 2)


def test_a_load_and_its_resubmission_go_to_the_service(flatmill, pg):
    Path(".pg_service.conf").write_text(service(pg, "shop", f"password={PASSWORD}"))
    Path("in.txt").write_text("1\nx\n")
    flatmill.job(LOAD)
    env = os.environ | {"PGPASSWORD": "wrong"}
    done = flatmill.run("in.txt", "-o", "postgres://?service=shop", exit_code=1, env=env)
    Path("rejected.txt").write_text("2\n")
    flatmill.call(*shlex.split(done.stderr.decode().split("once corrected: flatmill")[1]), env=env)
    assert pg.rows("SELECT n FROM record ORDER BY n") == [(1,), (2,)]


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("", ""),
        ("?sslmode=require&passfile=none&target_session_attrs=any", ""),
        ("?hostaddr=127.0.0.1", "?hostaddr=127.0.0.1"),
    ],
)
def test_a_database_is_known_by_what_says_where_it_is(flatmill, pg, query, shown):
    flatmill.job('input = { format = "database", query = "SELECT 1 AS n" }\nrecord.fields = [{ name = "n" }]')
    flatmill.run(pg.url() + query, "--report", "report.json")
    assert json.dumps(pg.url() + shown) in Path("report.json").read_text()


def holder(pg: Server, name: str = "holder") -> Path:
    return certify(Path.cwd(), name, name, issued_by(pg.folder / "ca.crt"))


def test_a_client_certificate(clients, pg):
    url = pg.url("", "holder")
    named = f"{url}?sslcert=holder.crt&sslkey=holder.key"
    holder(pg)
    holder(pg, "stranger")
    assert "valid client certificate" in clients.both_fail(url)
    assert clients.both_reach(named).startswith("holder")
    clients.both_reach(url, PGSSLCERT="holder.crt", PGSSLKEY="holder.key", PGSSLMAXPROTOCOLVERSION="TLSv1.2")
    assert "authentication failed" in clients.both_fail(url, PGSSLCERT="stranger.crt", PGSSLKEY="stranger.key")
    assert "is not the key" in clients.both_fail(url, 2, PGSSLCERT="holder.crt", PGSSLKEY="stranger.key")
    assert "has no key" in clients.both_fail(url, 2, PGSSLCERT="holder.crt")
    assert "absent.crt" in clients.both_fail(url, 2, PGSSLCERT="absent.crt")

    Path(".postgresql").mkdir()
    for suffix in ["crt", "key"]:
        shutil.copy(f"holder.{suffix}", f".postgresql/postgresql.{suffix}")
    clients.both_reach(url)
    assert "valid client certificate" in clients.refused(url, PGSSLCERTMODE="disable")
    Path("holder.key").chmod(0o644)
    assert "chmod 600" in clients.both_fail(named, 2)


def test_a_client_certificate_with_no_extensions(clients, pg):
    request(Path.cwd(), "holder", "holder")
    openssl(Path.cwd(), f"x509 -req -in holder.csr -CA {pg.folder}/ca.crt -CAkey {pg.folder}/ca.key -out holder.crt")
    openssl(Path.cwd(), "pkey -in holder.key -outform DER -out holder.der")
    for key in ["holder.key", "holder.der"]:
        assert clients.both_reach(pg.url(f"sslcert=holder.crt&sslkey={key}", "holder")).startswith("holder")


@pytest.mark.parametrize("cipher", ["aes256", "des3"])
def test_an_encrypted_key(clients, flatmill, pg, cipher):
    holder(pg)
    openssl(Path.cwd(), f"pkcs8 -topk8 -v2 {cipher} -in holder.key -passout pass:s3cret -out locked.key")
    url = pg.url("sslcert=holder.crt&sslkey=locked.key", "holder")
    assert clients.both_reach(f"{url}&sslpassword=s3cret").startswith("holder")
    assert "cannot be decrypted" in clients.both_fail(f"{url}&sslpassword=s3cret2", 2)
    assert "is encrypted" in clients.both_fail(url, 2)

    flatmill.job(LOAD)
    Path("in.txt").write_text("1\nx\n")
    said = flatmill.run("in.txt", "-o", f"{url}&sslpassword=s3cret", "--report", "report.json", exit_code=1).stderr
    assert b"s3cr" not in said + Path("report.json").read_bytes() + Path("rejected.txt.jsonl").read_bytes()
    Path("rejected.txt").write_text("2\n")
    command = shlex.split(said.decode().split("once corrected: flatmill")[1])
    flatmill.call(*command, env=os.environ | {"SSLPASSWORD": "s3cret"})
    assert pg.rows("SELECT n FROM record ORDER BY n") == [(1,), (2,)]


def test_the_page_never_gets_a_passphrase(flatmill, start):
    flatmill.job(f'output.to = "postgres://127.0.0.1/shop?sslpassword=s3cret"\n{LOAD}')
    sent = json.dumps(start("job.toml").ask("GET", "session"))
    assert "sslpassword=*hidden" in sent and "s3cr" not in sent


def verified(server: Server, root: Path, mode: str = "full", host: str = "localhost", more: str = "") -> str:
    return server.url(f"hostaddr=127.0.0.1&sslmode=verify-{mode}&sslrootcert={root}{more}", host=host)


@pytest.mark.parametrize("is_issued", [False, True])
@pytest.mark.parametrize(
    ("name", "alternative", "right", "wrong"),
    [
        ("db.test", "", "DB.test", "localhost"),
        ("127.0.0.1", "DNS:db.test", "127.0.0.1", "localhost"),
        ("*.db.test", "", "a.db.test", "a.b.db.test"),
        ("localhost", "DNS:db.test", "db.test", "localhost"),
    ],
)
def test_the_name_of_a_servers_certificate(clients, standby, tmp_path, is_issued, name, alternative, right, wrong):
    root = standby.folder / "ca.crt" if is_issued else tmp_path / "own.crt"
    more = issued_by(root, alternative) if is_issued else alternative and f"-addext subjectAltName={alternative}"
    standby.show(certify(tmp_path, "own", name, more))
    clients.both_reach(verified(standby, root, host=right))
    assert "not valid for name" in clients.both_fail(verified(standby, root, host=wrong))
    clients.both_reach(verified(standby, root, "ca", wrong))
    twin = certify(tmp_path, "twin", name)
    assert "UnknownIssuer" in clients.both_fail(verified(standby, twin, "ca", right))


def test_an_expired_certificate_passes_only_unchecked(clients, standby, tmp_path):
    own = certify_for_year(tmp_path, "own", "localhost", 2001)
    standby.show(own)
    assert "expired" in clients.both_fail(verified(standby, own))
    for version in ["TLSv1.2", "TLSv1.3"]:
        assert clients.both_reach(standby.url(f"sslmode=require&ssl_max_protocol_version={version}")).endswith(version)


def test_revocation_lists(clients, pg, tmp_path):
    root, own = pg.folder / "ca.crt", pg.folder / "own.crt"
    Path("lists").mkdir()
    revocation_list(tmp_path / "empty.crl", root)
    revocation_list(tmp_path / "foreign.crl", pg.folder / "other.crt")
    revocation_list(tmp_path / "lists/revoking.crl", root, own)
    openssl(tmp_path, "rehash lists")
    clients.both_reach(verified(pg, root, more="&sslcrl=empty.crl"))
    assert "Revoked" in clients.both_fail(verified(pg, root, more="&sslcrl=lists/revoking.crl"))
    assert "Revoked" in clients.both_fail(verified(pg, root, "ca", "a.test"), PGSSLCRLDIR="lists")
    assert "UnknownRevocationStatus" in clients.both_fail(verified(pg, root, more="&sslcrl=foreign.crl"))
    # psql goes on unprotected in these three cases.
    assert "absent.crl" in clients.refused(verified(pg, root, more="&sslcrl=absent.crl"), 2)
    assert "has no revocation list" in clients.refused(verified(pg, root, more="&sslcrldir=etc"), 2)
    assert "needs a file as `sslrootcert`" in clients.refused(pg.url("sslcrl=empty.crl"), 2)
    Path(".postgresql").mkdir()
    shutil.copy("lists/revoking.crl", ".postgresql/root.crl")
    assert "Revoked" in clients.both_fail(verified(pg, root))


def listing(*ports: int, query: str = "", user: str = "owner") -> str:
    return f"postgres://{user}@{','.join(f'127.0.0.1:{port}' for port in ports)}/postgres" + (query and f"?{query}")


@pytest.mark.parametrize("kind", ["any", "read-write", "read-only", "primary", "standby", "prefer-standby"])
def test_the_first_host_of_the_wanted_kind_is_taken(clients, pg, standby, closed_port, kind):
    for ports in [(pg.port, standby.port), (standby.port, pg.port)]:
        wanted = ports[0] if kind == "any" else pg.port if kind in ["read-write", "primary"] else standby.port
        assert f" {wanted} " in clients.both_reach(listing(closed_port, *ports), PGTARGETSESSIONATTRS=kind)
    alone = listing(pg.port, query=f"target_session_attrs={kind}")
    if kind in ["read-only", "standby"]:
        assert f"it is not {kind}" in clients.both_fail(alone)
    else:
        clients.both_reach(alone)


def test_lists_of_hosts(clients, pg, standby, closed_port, monkeypatch):
    ports = f"{closed_port},{pg.port}"
    clients.both_reach("postgres://owner@/postgres", PGHOST=f"127.0.0.1,{pg.folder}", PGPORT=ports)
    clients.both_reach(f"postgres://owner@/postgres?host={Path.cwd()},127.0.0.1&port={pg.port}")
    assert "one for each host" in clients.both_fail(f"postgres://owner@/postgres?host=127.0.0.1&port={ports}", 2)
    assert "for each host" in clients.both_fail(pg.url("hostaddr=127.0.0.1,127.0.0.1"), 2)
    assert "PGHOSTADDR sets, must be an IP" in clients.both_fail(pg.url(), 2, PGHOSTADDR="localhost")
    assert clients.both_fail(listing(closed_port, closed_port)).count(f"port {closed_port}: ") == 2
    with socket.create_server(("127.0.0.1", 0)) as silent:
        clients.both_reach(listing(silent.getsockname()[1], pg.port, query="connect_timeout=2"))
    clients.both_reach(listing(pg.port, query="connect_timeout=-1"))
    balanced = listing(pg.port, standby.port, query="load_balance_hosts=random&sslmode=disable")
    first = clients.reached(balanced)
    assert any(clients.reached(balanced) != first for _ in range(40))

    # Each host has its own line, and a wrong password is not tried elsewhere.
    monkeypatch.delenv("PGPASSWORD")
    private(".pgpass", f"*:{pg.port}:*:*:{ESCAPED}\n*:*:*:*:wrong")
    clients.both_reach(listing(closed_port, pg.port))
    assert "authentication failed" in clients.both_fail(listing(standby.port, pg.port))


@pytest.mark.parametrize(
    "query",
    [
        "channel_binding=require",
        "channel_binding=disable&sslsni=0&sslcompression=0&gssencmode=disable&krbsrvname=postgres",
        "keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9000",
        "keepalives=0&client_encoding=UTF8&fallback_application_name=nightly",
        "ssl_min_protocol_version=tlsv1.3",
        "ssl_min_protocol_version=TLSv1&ssl_max_protocol_version=TLSv1.2",
        "ssl=true",
    ],
)
def test_usual_parameters_are_taken(clients, pg, query):
    assert "TLS" in clients.both_reach(pg.url(query))


@pytest.mark.parametrize(
    ("query", "env", "exit_code", "why"),
    [
        ("sslmode=disable", {"PGCHANNELBINDING": "require"}, 3, "channel binding"),
        ("", {"PGREQUIRESSL": "1", "PGUSER": "plain"}, 3, "SSL encryption"),
        ("", {"PGGSSENCMODE": "require"}, 2, "PGGSSENCMODE sets, can only be disable or prefer"),
        ("ssl_min_protocol_version=TLSv1.3&ssl_max_protocol_version=TLSv1.2", {}, 2, "is above"),
        ("target_session_attrs=s3cret", {}, 2, "can only be any,"),
        ("keepalives_idle=s3cret", {}, 2, "whole number"),
        ("sslmod=require", {}, 2, "did you mean `sslmode`"),
    ],
)
def test_what_cannot_be_had_is_refused(clients, pg, query, env, exit_code, why):
    url = f"postgres://127.0.0.1:{pg.port}/postgres?dbname=postgres&{query}".rstrip("&")
    assert why in clients.both_fail(url, exit_code, **{"PGUSER": "owner", **env})


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("PGREQUIREAUTH", "scram"),
        ("PGREQUIREAUTH", "md5,!password"),
        ("PGREQUIREPEER", "postgres"),
        ("PGSSLCERTMODE", "require"),
        ("PGMINPROTOCOLVERSION", "3.2"),
        ("PGSSLMAXPROTOCOLVERSION", "TLSv1.1"),
    ],
)
def test_a_demand_that_flatmill_cannot_meet_is_never_ignored(clients, pg, variable, value):
    assert f"which {variable} sets" in clients.refused(pg.url(), 2, **{variable: value})


@pytest.mark.parametrize("sslmode", ["disable", "prefer", "require"])
@pytest.mark.parametrize(("database", "method"), [("postgres", "scram-sha-256"), ("template1", "password")])
def test_the_server_may_ask_only_by_an_allowed_method(clients, pg, sslmode, database, method):
    url = pg.url(f"dbname={database}&sslmode={sslmode}")
    for allowing in [method, f"md5,{method}", "!md5,!none"]:
        assert clients.reached(url, PGREQUIREAUTH=allowing).startswith(f"owner {database}")
    for forbidding in ["none", "md5,gss", f"!{method}"]:
        # A password that had been sent would be refused first.
        assert f"`{method}`, which" in clients.refused(url, PGREQUIREAUTH=forbidding, PGPASSWORD="wrong")


def test_a_server_without_tls_or_a_login_is_held_to_the_methods_too(clients, pg):
    by_socket = f"postgres://owner@/postgres?host={pg.folder}&port={pg.port}"
    assert clients.reached(by_socket, PGREQUIREAUTH="none").startswith("owner")
    assert "`none`, which" in clients.refused(by_socket, PGREQUIREAUTH="scram-sha-256")
    with serve(tls=False) as plain:
        assert clients.reached(plain.url("require_auth=scram-sha-256")).endswith("plain")
        assert "`scram-sha-256`, which" in clients.refused(plain.url("require_auth=md5"))


def test_a_direct_handshake_is_never_given_up(clients, pg):
    assert "needs an `sslmode`" in clients.refused(pg.url("sslnegotiation=direct"), 2)
    direct = pg.url("sslnegotiation=direct&sslmode=require")
    if int(pg.run("SHOW server_version_num")) >= 170_000:
        clients.both_reach(direct)
    else:
        assert "TLS handshake" in clients.refused(direct)


def test_the_session_has_its_name_and_speaks_utf8(flatmill, pg):
    query = "SELECT current_setting('application_name') || chr(233) AS name"
    flatmill.job(f'input = {{ format = "database", query = "{query}" }}\nrecord.fields = [{{ name = "name" }}]')
    url = pg.url("fallback_application_name=second&client_encoding=LATIN1")
    assert flatmill.run(url).stdout.decode() == "name\nsecondé\n"
    assert flatmill.run(url, env=os.environ | {"PGAPPNAME": "first"}).stdout.decode() == "name\nfirsté\n"
