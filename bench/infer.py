#!/usr/bin/env python3
"""How often `flatmill infer` and `pandas.read_fwf` find every boundary of a random layout.

Usage: bench/infer.py FLATMILL [SEED]
"""

import csv
import datetime
import io
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LAYOUTS = 200
TARGET = 0.95
WORDS = [
    "oak",
    "ash",
    "maple",
    "birch",
    "walnut",
    "chestnut",
    "elm",
    "sycamore",
    "fir",
    "cedar",
    "larch",
    "juniper",
    "yew",
    "hornbeam",
]
HEADINGS = [
    "id",
    "name",
    "qty",
    "unit price",
    "town",
    "opened",
    "ref",
    "total due",
    "region",
    "kind",
    "last seen",
    "note",
    "rate",
    "account",
]

Rows = list[list[str]]
Maker = Callable[[random.Random], str]


def word(dice: random.Random) -> str:
    return dice.choice(WORDS).title()


# Each kind of value, and the odds that it is right-aligned.
KINDS: list[tuple[Maker, float]] = [
    (word, 0.1),
    (lambda dice: " ".join(word(dice) for _ in range(dice.choice([1, 2]))), 0.1),
    (lambda dice: f"{word(dice)} {word(dice)}", 0.1),
    (lambda dice: str(dice.randint(-20, 10 ** dice.randint(1, 6))), 0.8),
    (lambda dice: f"{dice.randint(-999, 10 ** dice.randint(2, 7)) / 100:.2f}", 0.8),
    (lambda dice: f"{dice.randrange(30_000):05}", 0.5),
    (lambda dice: "".join(dice.choices("ABCDEFGH", k=3)), 0.1),
    (lambda dice: str(datetime.date(1990, 1, 1) + datetime.timedelta(dice.randrange(15_000))), 0.1),
]


@dataclass
class Layout:
    text: str
    rows: Rows
    has_heading: bool


def layout(dice: random.Random) -> Layout:
    """3 to 10 fields with one space between them, a fifth of them sparse, in 10 to 1,000 rows."""
    count, has_heading, strips = dice.choice([10, 30, 100, 1000]), dice.random() < 0.5, dice.random() < 0.5
    columns, padded = [], []
    for place, heading in enumerate(dice.sample(HEADINGS, dice.randint(3, 10))):
        make, right = dice.choice(KINDS)
        share = dice.uniform(0.02, 0.5) if place and dice.random() < 0.2 else 1
        values = [make(dice) if dice.random() < share else "" for _ in range(count)]
        values[dice.randrange(count)] = make(dice)
        cells = [heading] * has_heading + values
        width = max(map(len, cells)) + dice.choice([0, 0, 1, 4])
        pad = str.rjust if dice.random() < right else str.ljust
        columns.append(values)
        padded.append([pad(cell, width) for cell in cells])
    lines = [" ".join(cells) for cells in zip(*padded, strict=True)]
    text = "".join((line.rstrip() if strips else line) + "\n" for line in lines)
    return Layout(text, [list(row) for row in zip(*columns, strict=True)], has_heading)


def by_flatmill(binary: str, path: Path) -> Rows:
    job = path.with_suffix(".toml")
    subprocess.run([binary, "infer", path, "-o", job], check=True, capture_output=True)
    done = subprocess.run([binary, "run", job, path], check=True, capture_output=True, text=True, cwd=path.parent)
    return list(csv.reader(io.StringIO(done.stdout)))[1:]


def by_pandas(path: Path, has_heading: bool, **options: object) -> Rows:
    """It is told whether there is a heading."""
    import pandas

    frame = pandas.read_fwf(path, header=0 if has_heading else None, keep_default_na=False, **options)
    return [[str(value) for value in row] for row in frame.itertuples(index=False)]


def keeps_values(found: Rows, rows: Rows) -> bool:
    """Whether each row's words come back as they were, in whichever fields. A heading may be read as a row."""
    words = [[" ".join(row).split() for row in table] for table in (found[-len(rows) :], rows)]
    return words[0] == words[1]


def main() -> int:
    binary, dice = str(Path(sys.argv[1]).resolve()), random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 1)
    scores = {name: [0, 0] for name in ("flatmill infer", "pandas.read_fwf", "pandas.read_fwf, all rows")}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "in.txt")
        for _ in range(LAYOUTS):
            case = layout(dice)
            path.write_text(case.text)
            ours = by_flatmill(binary, path)
            results = [(ours, ours)]
            for seen in (100, len(case.rows) + 1):
                typed = by_pandas(path, case.has_heading, infer_nrows=seen)
                results.append((by_pandas(path, case.has_heading, infer_nrows=seen, dtype=str), typed))
            for score, (cells, values) in zip(scores.values(), results, strict=True):
                score[0] += cells[-len(case.rows) :] == case.rows
                score[1] += not keeps_values(values, case.rows)
    print("| Reader | Every boundary found | Layouts with a value respelled or cut |\n|---|---|---|")
    for name, (found, changed) in scores.items():
        print(f"| {name} | {found / LAYOUTS:.1%} | {changed} |")
    found, changed = scores["flatmill infer"]
    return int(found < TARGET * LAYOUTS or changed > 0)


if __name__ == "__main__":
    sys.exit(main())
