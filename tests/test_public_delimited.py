"""The csv-spectrum files give the values in their JSON. The files are kept outside the repository."""

import json
from pathlib import Path

import pytest
from conftest import Flatmill

SPECTRUM = Path(__file__).resolve().parents[2] / "shared/data/csv-spectrum"


@pytest.mark.skipif(not SPECTRUM.is_dir(), reason="../shared/data is absent")
def test_csv_spectrum(flatmill: Flatmill) -> None:
    answers = sorted(SPECTRUM.glob("json/*.json"))
    assert len(answers) == 11
    for answer in answers:
        expected = json.loads(answer.read_bytes())
        fields = ", ".join(f'{{ name = "{name}" }}' for name in expected[0])
        flatmill.job(
            f'[input]\nformat = "delimited"\n[defaults]\nkeep_spaces = true\n[[record]]\nfields = [{fields}]\n'
        )
        folder = "csvs-checkout" if answer.stem.endswith("_crlf") else "csvs"
        rows = json.loads(flatmill.run(SPECTRUM / folder / f"{answer.stem}.csv", "--to", "json").stdout)
        assert rows == [{name: text or None for name, text in row.items()} for row in expected], answer.stem
