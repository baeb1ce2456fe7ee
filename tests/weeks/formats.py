"""The same records as fixed-width lines, JSON and XML: a job for each, and a reader and a writer of our own."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree

from weeks.records import Record

PARENTS = {"batch": "", "entry": "batch", "note": "entry", "control": "batch"}
KINDS = {kind[0].upper(): kind for kind in PARENTS}


@dataclass(frozen=True)
class Format:
    # What the job has in `[input]`, and what it has after that.
    settings: str
    layout: str
    read: Callable[[str], list[Record]]
    # An indent of 0 puts a nested format on one line.
    write: Callable[[Sequence[Record], int], str]
    has_totals: bool = False
    can_grow: bool = True


def record_type(kind: str, keys: str, code: str = "", amount: str = "", name: str = "") -> str:
    """The other arguments are further keys of the type and of its fields."""
    parent = PARENTS[kind]
    return f"""
        [[record]]
        name = "{kind}"
        {f'parent = "{parent}"' if parent else ""}
        {keys}
        fields = [
          {{ {code} name = "code", type = "integer" }},
          {{ {amount} name = "amount", type = "integer" }},
          {{ {name} name = "name" }},
          {{ name = "under", value = "{f"{parent}.name" if parent else "'top'"}" }},
        ]"""


def fixed_layout() -> str:
    layout = ""
    for letter, kind in KINDS.items():
        keys = f'when = {{ start = 1, equals = "{letter}" }}' + ("\ntrailer = true" if kind == "control" else "")
        layout += record_type(kind, keys, "start = 2, width = 3,", "width = 4,", "width = 8,")
    return f"""{layout}
        [[total]]
        stated = "control.amount"
        of = ["entry"]
        sum = "amount"
        [errors]
        control_total = {{ action = "discard" }}"""


def nested_layout(top: str, name: str = "") -> str:
    paths = {"batch": top, "entry": "entry", "note": "note"}
    types = [record_type(kind, f'path = "{path}"', name=name) for kind, path in paths.items()]
    return '[cleanse]\ndocument = "record"' + "".join(types)


def read_fixed(text: str) -> list[Record]:
    def with_last(records: Sequence[Record], record: Record, depth: int) -> tuple[Record, ...]:
        if depth == 0:
            return (*records, record)
        return (*records[:-1], replace(records[-1], children=with_last(records[-1].children, record, depth - 1)))

    batches: tuple[Record, ...] = ()
    for line in text.splitlines():
        record = Record(KINDS[line[0]], line[1:4], line[4:8], line[8:].strip())
        batches = with_last(batches, record, {"batch": 0, "note": 2}.get(record.kind, 1))
    return list(batches)


def write_fixed(records: Iterable[Record], indent: int) -> str:
    def lines(record: Record) -> str:
        own = f"{record.kind[0].upper()}{record.code}{record.amount}{record.name:8}\n"
        return own + write_fixed(record.children, indent)

    return "".join(map(lines, records))


def read_json(text: str) -> list[Record]:
    def record(kind: str, value: dict[str, Any]) -> Record:
        children = [record(key, child) for key in ("entry", "note") for child in value.get(key, [])]
        return Record(kind, value["code"], value["amount"], value["name"], tuple(children))

    # A file may hold several arrays, one after another.
    return [record("batch", value) for value in json.loads(re.sub(r"\]\s*\[", ",", text))]


def write_json(records: Iterable[Record], indent: int) -> str:
    def value(record: Record) -> dict[str, Any]:
        children = {record.children[0].kind: [value(child) for child in record.children]} if record.children else {}
        return {"code": record.code, "amount": record.amount, **children, "name": record.name}

    return json.dumps([value(record) for record in records], indent=indent or None) + "\n"


def read_xml(text: str) -> list[Record]:
    def record(element: ElementTree.Element) -> Record:
        children = tuple(record(child) for child in element if child.tag in PARENTS)
        code, amount = element.findtext("code", ""), element.findtext("amount", "")
        return Record(element.tag, code, amount, element.attrib["name"], children)

    return [record(element) for element in ElementTree.fromstring(text)]


def write_xml(records: Iterable[Record], indent: int) -> str:
    def add(parent: ElementTree.Element, record: Record) -> None:
        element = ElementTree.SubElement(parent, record.kind, name=record.name)
        ElementTree.SubElement(element, "code").text = record.code
        for child in record.children:
            add(element, child)
        ElementTree.SubElement(element, "amount").text = record.amount

    root = ElementTree.Element("day")
    for record in records:
        add(root, record)
    if indent:
        ElementTree.indent(root, " " * indent)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


FORMATS = {
    "fixed": Format("", fixed_layout(), read_fixed, write_fixed, has_totals=True),
    "json": Format('format = "json"', nested_layout("/"), read_json, write_json),
    "xml": Format(
        'format = "xml"', nested_layout("/day/batch", 'path = "@name",'), read_xml, write_xml, can_grow=False
    ),
}
