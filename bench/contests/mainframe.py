"""EBCDIC records with packed numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rig import Contest, Rig, field
from workloads import PAYMENTS, Column


def is_packed(column: Column) -> bool:
    return column.type in ("integer", "decimal")


def width(column: Column) -> int:
    return column.width // 2 + 1 if is_packed(column) else column.width


def cell(column: Column, line: str) -> bytes:
    text = line[column.start - 1 :][: column.width]
    if not is_packed(column):
        return text.encode("cp037")
    number = int(text)
    return bytes.fromhex(f"{abs(number):0{2 * width(column) - 1}}{'D' if number < 0 else 'C'}")


@contextmanager
def ebcdic(rig: Rig) -> Iterator[Contest]:
    """The plain path's payments, as a mainframe would hold them."""

    def make(path: Path) -> None:
        with rig.workload("payments").open() as lines, path.open("wb") as records:
            records.writelines(b"".join(cell(column, line) for column in PAYMENTS) for line in lines)

    fields, start = [], 1
    for column in PAYMENTS:
        storage = 'storage = "packed"' if is_packed(column) else ""
        fields.append(field(column._replace(start=start, width=width(column)), more=storage))
        start += width(column)
    text = f'[input]\nencoding = "cp037"\nrecord_length = {start - 1}\n[[record]]\nfields = [{", ".join(fields)}]\n'
    source = rig.made("payments.ebcdic", make)
    yield rig.by_byte(rig.run("ebcdic", text, source), source)
