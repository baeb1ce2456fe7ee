"""The nightly example, from a real SFTP server into a real PostgreSQL."""

import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, Flatmill
from servers.postgres import Server
from servers.ssh import openssh

EXAMPLE = Path(__file__).parents[1] / "examples/nightly"
LINES = "SELECT p.id, country, item, quantity, price::text FROM purchase p JOIN purchase_line ON purchase_id = p.id"
CLEAN = [
    ("PO-1001", "GB", "004410", 12, "3.20"),
    ("PO-1001", "GB", "208815", 1, "149.00"),
    ("PO-1003", "SE", "350060", 40, "1.75"),
]


def test_each_clean_row_is_loaded_once(flatmill: Flatmill, pg: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch):
    job, orders = EXAMPLE / "job.toml", (EXAMPLE / "orders.xml").read_bytes()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    with openssh(tmp_path / "served", tmp_path / "home") as site:
        monkeypatch.setenv("PARTNER", site.url("partner"))
        monkeypatch.setenv("WAREHOUSE", pg.url())
        site.put("partner/outbox/monday.xml", orders)
        said = flatmill.call("run", job, exit_code=1).stderr.decode()
        # The partner sends the same file again, and then there is a night with none.
        site.put("partner/outbox/again.xml", orders)
        flatmill.call("run", job)
        flatmill.call("run", job)

        assert sorted(pg.rows(LINES)) == CLEAN
        files = site.files()
        rejected = files.pop("partner/rejected/monday.xml")
        assert b'"value":"ten"' in files.pop("partner/rejected/monday.xml.jsonl")
        assert files == {"partner/done/monday.xml": orders, "partner/done/again.xml": orders}
        assert b"PO-1002" in rejected and rejected.count(b"<order ") == 1

        site.put("partner/rejected/monday.xml", rejected.replace(b">ten<", b">10<"))
        subprocess.run(f"{BINARY} {said.partition('once corrected: flatmill')[2]}", shell=True, check=True)
        assert sorted(pg.rows(LINES)) == sorted([*CLEAN, ("PO-1002", "IE", "771002", 10, "0.45")])
