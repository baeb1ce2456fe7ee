"""A week of the nightly example: PGP files in a real bucket or on an SFTP server, upserted into existing tables."""

import json
import shlex
from pathlib import Path

import pytest
from servers.ssh import openssh

EXAMPLE = Path(__file__).parents[1] / "examples/nightly"
MONDAY = (EXAMPLE / "orders.xml").read_bytes()
ORDERS = """
    SELECT right(id::text, 4), to_char(placed AT TIME ZONE 'UTC', 'HH24:MI'), status, country, options->>'gate', item,
        quantity, price::text
    FROM purchase JOIN purchase_line USING (id) ORDER BY id, item"""
HARBOUR = [
    ("1001", "08:30", "placed", "GB", "north", "004410", 12, "3.20"),
    ("1001", "08:30", "placed", "GB", "north", "208815", 1, "149.00"),
]
BOLTS = ("1002", "10:05", "placed", "IE", None, "771002", 400, "0.45")
FJALL = ("1003", "14:45", "placed", "SE", None, "350060", 40, "1.75")


@pytest.fixture(params=["s3", "sftp"])
def partner(request, flatmill, tmp_path, monkeypatch):
    if request.param == "s3":
        yield request.getfixturevalue("bucket")
    else:
        monkeypatch.setenv("HOME", str(tmp_path))
        with openssh(tmp_path / "served", tmp_path) as site:
            yield site


def order(number, **changes):
    values = {"id": f"7d0c5b1e-3f52-4c8a-9b61-00000000{number}", "placed": "2026-06-01T16:45:00+02:00"}
    values |= {"status": "placed", "name": "Fjäll Verktyg", "country": "SE", "options": "", "price": "1.75", **changes}
    return """
        <order id="{id}"><placed>{placed}</placed><status>{status}</status><options>{options}</options>
          <customer><name>{name}</name><country>{country}</country></customer>
          <lines><line><item>350060</item><quantity>40</quantity><price>{price}</price></line></lines>
        </order>""".format(**values)


def orders(*each):
    return f"<orders>{''.join(each)}</orders>".encode()


def test_a_week(flatmill, partner, pg, gpg, tmp_path, monkeypatch):
    pg.run((EXAMPLE / "tables.sql").read_text())
    Path(gpg.secret_file("us-rsa")).rename("ours.key")
    Path(gpg.public_file("partner-25519")).rename("partner.pub")
    for name, value in {"PARTNER": partner.url("partner"), "WAREHOUSE": pg.url(), "KEYS": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)

    def send(name, text, by="partner-25519"):
        partner.put(f"partner/{name}.xml.pgp", gpg.message(text, to="us-rsa", by=by))

    def rejected(name):
        return gpg.read(partner.files()[f"partner/rejected/{name}.pgp"], by="us-rsa", to=["us-rsa", "partner-25519"])

    def night(exit_code):
        return flatmill.call("run", EXAMPLE / "job.toml", exit_code=exit_code).stderr.decode()

    # On Monday, one order has a quantity that its column cannot hold.
    send("outbox/monday", MONDAY)
    said = night(1)
    assert pg.rows(ORDERS) == [*HARBOUR, FJALL]
    assert "5 rows added, 0 updated" in said
    assert json.loads(rejected("monday.xml.jsonl").splitlines()[-1])["field"] == "quantity"
    first_seen = pg.rows("SELECT id, first_seen FROM purchase ORDER BY id")

    # On Tuesday an order changes twice, and the last state wins.
    send("outbox/tuesday", orders(order(1003, status="cancelled"), order(1003, status="shipped")))
    assert "0 rows added, 4 updated" in night(0)
    shipped = (*FJALL[:2], "shipped", *FJALL[3:])
    assert pg.rows(ORDERS) == [*HARBOUR, shipped]
    assert pg.rows("SELECT id, first_seen FROM purchase ORDER BY id") == first_seen

    # On Wednesday the partner encrypts Monday's file again, and nothing comes on Thursday.
    send("outbox/wednesday", MONDAY)
    assert "already loaded" in night(0)
    night(0)
    assert pg.rows(ORDERS) == [*HARBOUR, shipped]

    # On Friday a stranger's file stops the run, until the partner's own takes its place.
    send("outbox/friday", orders(order(1003, status="cancelled")), by="stranger-25519")
    assert "not the job's `signer`" in night(3)
    faults = [("id", "PO-7"), ("placed", "2026-03-29T01:30:00"), ("status", "lost"), ("name", "x" * 31)]
    faults += [("country", "SWE"), ("options", "{gate}"), ("price", "-1")]
    bad = [order(3000 + index, **{key: value}) for index, (key, value) in enumerate(faults)]
    send("outbox/friday", orders(*bad, *(order(2000 + index) for index in range(8))))
    night(1)
    reasons = [json.loads(line) for line in rejected("friday.xml.jsonl").splitlines()]
    blamed = {reason["field"] for reason in reasons if reason["error"] == "processing_error"}
    assert blamed == {"id", "placed", "status", "customer", "country", "options", "price"}
    new = [(str(2000 + index), *FJALL[1:]) for index in range(8)]
    assert pg.rows(ORDERS) == [*HARBOUR, shipped, *new]

    # On Saturday the partner corrects Monday's rejects, which go in with the command that was printed then.
    send("rejected/monday", rejected("monday.xml").replace(b">40000<", b">400<"))
    command = shlex.split(said.partition("once corrected: flatmill")[2])
    flatmill.call(*command)
    assert pg.rows(ORDERS) == [*HARBOUR, BOLTS, shipped, *new]

    # On Sunday they cannot go in again, and each file that was sent is in the archive.
    flatmill.call(*command, exit_code=2)
    night(0)
    files = partner.files()
    done = {f"partner/done/{day}.xml.pgp" for day in ["monday", "tuesday", "wednesday", "friday"]}
    back = {f"partner/rejected/{day}.xml{part}.pgp" for day in ["monday", "friday"] for part in ["", ".jsonl"]}
    assert set(files) == done | back
    assert not any(b"Verktyg" in data or b"Brackets" in data for data in files.values())
