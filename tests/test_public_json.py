"""Published JSON files give the values that Python reads. The files are kept outside the repository."""

import json
from pathlib import Path

import pytest
from conftest import Flatmill

DATA = Path(__file__).resolve().parents[2] / "shared/data"


@pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")
def test_rows_and_source(flatmill: Flatmill) -> None:
    files = [(path, "/", json.loads(path.read_bytes())) for path in DATA.glob("csv-spectrum/json/*.json")]
    order = DATA / "xml-orders/primer/sample.json"
    files.append((order, "/shipTo", [json.loads(order.read_bytes())["shipTo"]]))
    assert len(files) == 12
    for path, records, rows in files:
        fields = ", ".join(f'{{ name = "{name}" }}' for name in rows[0])
        flatmill.job(
            f'input.format = "json"\ndefaults.keep_spaces = true\n[[record]]\npath = "{records}"\nfields = [{fields}]\n'
        )
        expected = [{name: text or None for name, text in row.items()} for row in rows]
        assert json.loads(flatmill.run(path, "--to", "json").stdout) == expected, path.name
        assert flatmill.run(path, "--to", "source").stdout == path.read_bytes(), path.name
