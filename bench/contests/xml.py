"""XML input: the payments as elements, a line for each payment."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from itertools import islice
from pathlib import Path

from rig import Contest, Rig, job


@contextmanager
def elements(rig: Rig) -> Iterator[Contest]:
    def make(path: Path) -> None:
        with rig.payments_csv().open(encoding="utf-8", newline="") as table:
            rows = islice(csv.DictReader(table), 20_000)
            cells = ("".join(f"<{name}>{escape(text, False)}</{name}>" for name, text in row.items()) for row in rows)
            payments = "".join(f"  <payment>{row}</payment>\n" for row in cells).encode()
        with path.open("wb") as out:
            out.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<payments>\n')
            while out.tell() < 2 * rig.megabytes * 10**6:
                out.write(payments)
            out.write(b"</payments>\n")

    source = rig.made("payments.xml", make)
    text = '[input]\nformat = "xml"\n' + job("payments", positional=False) + 'path = "/payments/payment"\n'
    yield rig.by_byte(rig.run("xml", text, source), source)
