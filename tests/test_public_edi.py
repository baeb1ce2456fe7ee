"""Published X12 and EDIFACT files are read, or refused for their known faults. They are kept outside the repository."""

import json
from pathlib import Path

import pytest
from conftest import Flatmill

EDI = Path(__file__).resolve().parents[2] / "shared/data/edi"
pytestmark = pytest.mark.skipif(not EDI.is_dir(), reason="../shared/data is absent")

MESSAGES = {
    "x12/simple810.edi": ["810", "810"],
    "x12/invoice810_po850_dual.edi": ["810", "810", "850"],
    "x12/sample837-original.edi": ["837"],
    "x12/sample837-small.edi": ["837", "837"],
    "x12/simple997.edi": ["997"],
    "edifact/invoic_d97b.edi": ["INVOIC"],
    "edifact/invoic_d97b_una.edi": ["INVOIC"],
}
FAULTS = {
    "edifact/orders-with-group.edi": ["UNT", "21", "18 segments"],
    "edifact/order.edi": ["UNZ", "truncated"],
    "x12/x12.850.edi": ["IEA", "000000001", "000000055"],
    "x12/x12.850a.edi": ["IEA", "000000001", "000000055"],
}


def job(name: str) -> str:
    standard = name.partition("/")[0]
    segment, element = ("ST", 1) if standard == "x12" else ("UNH", 2)
    fields = f'[{{ name = "type", element = {element} }}]'
    return f'[input]\nformat = "{standard}"\n[[record]]\nsegment = "{segment}"\nfields = {fields}\n'


@pytest.mark.parametrize("name", MESSAGES)
def test_sound_files(flatmill: Flatmill, name: str) -> None:
    flatmill.job(job(name))
    assert [row["type"] for row in json.loads(flatmill.run(EDI / name, "--to", "json").stdout)] == MESSAGES[name]
    assert flatmill.run(EDI / name, "--to", "source").stdout == (EDI / name).read_bytes()


@pytest.mark.parametrize("name", FAULTS)
def test_faulty_files(flatmill: Flatmill, name: str) -> None:
    flatmill.job(job(name))
    said = flatmill.run(EDI / name, "-o", "out.csv", exit_code=3).stderr.decode()
    assert all(word in said for word in FAULTS[name]), said
    assert not Path("out.csv").exists()
