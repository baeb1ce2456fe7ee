"""XML input beside expat, resubmitted, and on published files, which are kept outside the repository."""

import json
import subprocess
from pathlib import Path
from xml.parsers import expat

import pytest
from conftest import BINARY, Flatmill
from seeds import seeded

ORDERS = Path(__file__).resolve().parents[2] / "shared/data/xml-orders"
XML = '[input]\nformat = "xml"\n'
SAMPLE = (
    "<!-- a - b --><?p q?>\n<l x='1' y=\"&lt;&#x41;\"><i k='a\r\nb'>t&amp;<![CDATA[<]]]>\r\n<e/>]&#66;</i >"
    "<?p ??><o><!--c--></o><i k = ''>u</i></l>\n"
)
DAMAGE = [*"<>&;'\"/=!?-[] #x1a\x01", "--", "]]>", "<i>", "</i>", "<![CDATA[", "<!--", " x='2'", "&#0;", "<?xml ?>"]


def by_expat(text: str) -> list[dict[str, str | None]] | None:
    """The key and the text of each /l/i, or None for ill-formed XML or another root."""
    rows: list[list[str]] = []
    names: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        names.append(name)
        if names[0] != "l":
            raise expat.ExpatError
        if names == ["l", "i"]:
            rows.append([attributes.get("k", ""), ""])

    def data(text: str) -> None:
        if names[:2] == ["l", "i"]:
            rows[-1][1] += text

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = start, data
    parser.EndElementHandler = lambda _: names.pop()
    try:
        parser.Parse(text, True)
    except expat.ExpatError:
        return None
    return [{"k": key.strip(" \t\r\n") or None, "v": value.strip(" \t\r\n") or None} for key, value in rows]


def test_damaged_input_is_judged_as_expat_judges_it(flatmill: Flatmill) -> None:
    flatmill.job(XML + '[[record]]\npath = "/l/i"\nfields = [{ name = "k", path = "@k" }, { name = "v", path = "." }]')
    dice, well_formed = seeded(1), 0
    for _ in range(600):
        at = dice.randrange(len(SAMPLE))
        text = SAMPLE[:at] + dice.choice(["", dice.choice(DAMAGE)]) + SAMPLE[at + dice.randrange(3) :]
        command = [str(BINARY), "run", "job.toml", "-", "--to", "json"]
        done, expected = subprocess.run(command, input=text.encode(), capture_output=True), by_expat(text)
        if expected is None:
            assert done.returncode == 3 and b", line " in done.stderr, (text, done.stderr)
        else:
            assert done.returncode == 0 and json.loads(done.stdout) == expected, (text, done.stderr)
            well_formed += 1
    assert 100 < well_formed < 500


def test_a_resubmitted_child_does_not_bring_its_parent_again(flatmill: Flatmill) -> None:
    flatmill.job(
        XML + '[cleanse]\ndocument = "record"\n[[record]]\nname = "i"\npath = "/l/i"\nfields = [{ name = "id" }]\n'
        '[[record]]\nname = "n"\nparent = "i"\npath = "n"\nfields = [{ name = "n", path = ".", type = "integer" }]'
    )
    Path("in.xml").write_text("<l><i><n>1</n><n>x</n><id>7</id></i></l>")
    flatmill.run("in.xml", "-o", "{record}.csv", exit_code=1)
    Path("rejected.txt").write_text(Path("rejected.txt").read_text().replace("x", "2"))
    flatmill.run("rejected.txt", "--resubmit", "-o", "again-{record}.csv")
    texts = [Path(f"{name}.csv").read_text() for name in ["i", "n", "again-i", "again-n"]]
    assert texts == ["id\n7\n", "n\n1\n", "id\n", "n\n2\n"]


def test_a_parent_with_its_own_text_is_not_brought_again(flatmill: Flatmill) -> None:
    flatmill.job(
        XML + '[cleanse]\ndocument = "record"\n[[record]]\nname = "i"\npath = "/l/i"\n'
        'fields = [{ name = "t", path = "." }]\n'
        '[[record]]\nname = "n"\nparent = "i"\npath = "n"\nfields = [{ name = "n", path = ".", type = "integer" }]'
    )
    Path("in.xml").write_text("<l><i>own\n <n>1</n>\n <n>x</n>\n</i></l>")
    flatmill.run("in.xml", "-o", "{record}.csv", exit_code=1)
    Path("rejected.txt").write_text(Path("rejected.txt").read_text().replace("x", "2"))
    flatmill.run("rejected.txt", "--resubmit", "-o", "again-{record}.csv")
    texts = [Path(f"{name}.csv").read_text() for name in ["i", "again-i", "again-n"]]
    assert texts == ["t\nown\n", "t\n", "n\n2\n"]


@pytest.mark.skipif(not ORDERS.is_dir(), reason="../shared/data is absent")
def test_published_files(flatmill: Flatmill) -> None:
    flatmill.job(
        XML + '[[record]]\npath = "/purchaseOrder/items/item"\nfields = [{ name = "part", path = "@partNum" }, '
        '{ name = "USPrice", type = "decimal", scale = 2 }]'
    )
    assert flatmill.run(ORDERS / "primer/sample.xml").stdout == b"part,USPrice\n872-AA,148.95\n926-AA,39.98\n"
    flatmill.job(XML + '[[record]]\npath = "/collection/object"\nfields = [{ name = "position", type = "integer" }]')
    whole = ORDERS / "collection/collection.xml"
    assert flatmill.run(whole).stdout == b"position\n1\n2\n"
    assert flatmill.run(whole, "--to", "source").stdout == whole.read_bytes()
    assert b'"2.0" is not' in flatmill.run(ORDERS / "collection/collection-1_error.xml", exit_code=1).stderr
