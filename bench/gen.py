"""Write a seeded fixed-width file. Usage: gen.py WORKLOAD MEGABYTES OUTFILE"""

import random
import sys
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import cache

import numpy as np
from numpy.typing import NDArray
from workloads import WORKLOADS

Cells = NDArray[np.uint16]  # one row a record, one UTF-16 code unit a character
ROWS = 8192
SPACE = ord(" ")
PLAIN = [c + v for c in "bcdfghjklmnprstvwz" for v in ("a", "e", "i", "o", "u", "an", "er")]
WIDE = ["ré", "mü", "ña", "sø", "ła", "ße", "ča", "ой", "λα", "田中", "山", "김"]
rng = np.random.default_rng(1)


def table(values: Sequence[str], width: int) -> Cells:
    text = "".join(value[:width].ljust(width) for value in values)
    return np.frombuffer(text.encode("utf-16-le"), "<u2").reshape(-1, width)


def pick(pool: Cells, skew: float = 1) -> Cells:
    """Draw rows from a pool; a skew above 1 favours its first rows."""
    return pool.take((rng.random(ROWS) ** skew * len(pool)).astype(np.intp), axis=0)


def mix(share: float, these: Cells, others: Cells) -> Cells:
    return np.where(rng.random((ROWS, 1)) < share, these, others)


def optional(blank_share: float, cells: Cells) -> Cells:
    return mix(blank_share, np.full_like(cells, SPACE), cells)


def digits(values: NDArray[np.int64], width: int) -> Cells:
    return (values[:, None] // 10 ** np.arange(width)[::-1] % 10 + ord("0")).astype(np.uint16)


def amounts(width: int) -> Cells:
    cells = digits((10 ** rng.uniform(2, 8, ROWS)).astype(np.int64), width)
    cells[rng.random(ROWS) < 0.05, 0] = ord("-")
    return cells


@cache
def numbers(low: int, high: int, spec: str) -> Cells:
    values = [format(n, spec) for n in range(low, high)]
    return table(values, len(values[0]))


@cache
def dates(first_year: int, years: int) -> Cells:
    first = date(first_year, 1, 1)
    return table([f"{first + timedelta(n):%Y%m%d}" for n in range(years * 365)], 8)


@cache
def words(count: int, width: int, pattern: str = "{0}", wide: bool = False) -> Cells:
    r = random.Random(f"{count} {width} {pattern} {wide}")
    values = []
    for _ in range(count):
        syllables = r.choices(PLAIN, k=r.randint(2, 4))
        if wide:
            syllables.insert(r.randint(0, 2), r.choice(WIDE))
        values.append(pattern.format("".join(syllables).title(), r.randint(1, 999)))
    return table(values, width)


def payments(first: int) -> Iterator[Cells]:
    yield digits(np.arange(first, first + ROWS) * 7 + rng.integers(7, size=ROWS), 12)
    yield digits(rng.integers(10**9, size=ROWS), 10)
    yield pick(numbers(1, 2000, "04"))
    yield pick(words(150_000, 20), 2)
    yield pick(words(5_000, 15), 2)
    yield pick(numbers(1, 50_000, "6"), 4)
    yield amounts(12)
    yield pick(dates(2015, 10))
    yield pick(table("YYYN", 1))
    invoice = digits(rng.integers(10**8, size=ROWS), 8)
    payee = mix(0.02, pick(words(1_000, 16, " {0}, Inc")), pick(words(20_000, 16, " {0}")))
    yield optional(0.4, np.hstack([invoice, payee]))
    yield optional(0.3, pick(dates(2016, 10)))


def weather(first: int) -> Iterator[Cells]:
    row = np.arange(first, first + ROWS)
    yield pick(table(["USC"], 3))
    yield digits(row // 2400 * 37, 8)
    yield digits(1975 + row // 48 % 50, 4)
    yield digits(1 + row // 4 % 12, 2)
    yield table(["TMAX", "TMIN", "PRCP", "SNOW"], 4)[row % 4]
    for _ in range(31):
        day = [pick(numbers(-400, 1200, "5"), 1.5)]
        day += [pick(table(flags, 1)) for flags in (" " * 27 + "TBP", " " * 97 + "IGX", "0006677EHW")]
        yield mix(0.15, table(["-9999"], 8), np.hstack(day))


def names(first: int) -> Iterator[Cells]:
    yield digits(np.arange(first, first + ROWS) + 1, 9)
    for count, width, pattern in [
        (150_000, 24, "{0}"),
        (5_000, 18, "{0}"),
        (200_000, 30, "{1} {0} Road"),
        (10_000, 20, "{0}"),
    ]:
        wide, plain = words(count // 10, width, pattern, True), words(count, width, pattern)
        yield mix(0.085, pick(wide, 2), pick(plain, 2))  # 1 - 0.915**4 = 30% of rows
    yield pick(table(["US", "GB", "DE", "FR", "ES", "PL", "NO", "CZ", "GR", "JP", "KR"], 2), 2)
    yield pick(dates(1930, 80))
    yield amounts(10)


def main() -> None:
    if len(sys.argv) != 4 or sys.argv[1] not in WORKLOADS:
        sys.exit(__doc__)
    name, megabytes, path = sys.argv[1:]
    fields = {"payments": payments, "weather": weather, "names": names}[name]
    newline, columns = WORKLOADS[name]
    ends = table([newline] * ROWS, len(newline))
    with open(path, "wb") as out:
        first = 0
        while out.tell() < float(megabytes) * 1e6:
            block = np.hstack([*fields(first), ends])
            assert block.shape[1] == sum(c.width for c in columns) + len(newline)
            out.write(block.tobytes().decode("utf-16-le").encode())
            first += ROWS


if __name__ == "__main__":
    main()
