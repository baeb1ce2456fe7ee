"""Purchase orders in X12, cleansed line by line."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rig import Contest, Rig

JOB = """
[input]
format = "x12"
[[record]]
name = "po"
segment = "BEG"
fields = [
  { name = "number", element = 3, required = true },
  { name = "date", element = 5, type = "date", format = "yyyyMMdd" },
]
[[record]]
name = "line"
parent = "po"
segment = "PO1"
fields = [
  { name = "po", value = "po.number" },
  { name = "quantity", element = 2, type = "integer", min = 1 },
  { name = "unit", element = 3, one_of = ["EA", "CA"] },
  { name = "price", element = 4, type = "decimal", scale = 2 },
  { name = "item", element = 7, required = true, max_length = 12 },
]
"""
ISA = "ISA*00*          *00*          *ZZ*SENDER         *ZZ*RECEIVER       *240301*1200*U*00401*000000007*0*T*>"


def interchange() -> bytes:
    chance, segments = random.Random(1), [ISA, "GS*PO*SENDER*RECEIVER*20240301*1200*9*X*004010"]
    for order in range(1000):
        body = [f"BEG*00*SA*P{order:07}**20240301", "N1*ST*Northern Depot*92*0042", "N3*17 Canal Street"]
        for line in range(1, chance.randint(2, 12)):
            price, item = chance.randrange(100_000) / 100, chance.randrange(10**9)
            body += [f"PO1*{line}*{chance.randint(1, 500)}*EA*{price}**VN*{item}", "PID*F****Zinc plated bolt, M8 x 40"]
        segments += [f"ST*850*{order:04}", *body, f"SE*{len(body) + 2}*{order:04}"]
    return "".join(f"{segment}~\n" for segment in [*segments, "GE*1000*9", "IEA*1*000000007"]).encode()


@contextmanager
def x12(rig: Rig) -> Iterator[Contest]:
    def make(path: Path) -> None:
        data = interchange()
        with path.open("wb") as out:
            out.writelines([data] * (rig.megabytes * 10**6 // len(data) + 1))

    source = rig.made("orders.x12", make)
    yield rig.by_byte(rig.run("x12", JOB, source, flags=["--record", "line"]), source)
