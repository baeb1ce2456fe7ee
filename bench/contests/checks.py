"""Check digits, reference lists and unique keys."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rig import HERE, Contest, Rig, Trial, job

Cells = NDArray[np.uint8]
LINE_BYTES = 122
# Where two fields of a payment start.
ACCOUNT, REFERENCE = 12, 88
LIST_KEYS = 1_000_000


def digits(values: NDArray[np.int64], width: int) -> Cells:
    cells = np.empty((len(values), width), np.uint8)
    for place in range(width):
        cells[:, -1 - place] = values // 10**place % 10 + ord("0")
    return cells


def constant(text: bytes, rows: int) -> Cells:
    return np.tile(np.frombuffer(text, np.uint8), (rows, 1))


def payments_with(rig: Rig, name: str, offset: int, cells: Callable[[int], Cells]) -> Path:
    """The payments, with other text in one field."""

    def make(path: Path) -> None:
        lines = np.fromfile(rig.workload("payments"), np.uint8).reshape(-1, LINE_BYTES)
        new = cells(len(lines))
        lines[:, offset : offset + new.shape[1]] = new
        lines.tofile(path)

    return rig.made(name, make)


def beside_plain(rig: Rig, source: Path, text: str) -> Contest:
    return Contest(rig.run("checked", text, source), "the plain path", rig.run("plain", job("payments"), source))


def ibans(rows: int) -> Cells:
    accounts = np.random.default_rng(1).integers(10**14, size=rows)
    # The letters of WEST and GB stand for these digits.
    remainders = ((32142829 % 97 * 10**14 + accounts) % 97 * 10**6 + 161100) % 97
    parts = [constant(b"GB", rows), digits(98 - remainders, 2), constant(b"WEST", rows), digits(accounts, 14)]
    return np.hstack([*parts, constant(b"  ", rows)])


def card_numbers(rows: int) -> Cells:
    start = digits(np.random.default_rng(1).integers(10**15, size=rows), 15)
    values = start - ord("0")
    values[:, ::2] = np.array([0, 2, 4, 6, 8, 1, 3, 5, 7, 9], np.uint8)[values[:, ::2]]
    return np.hstack([start, digits(-values.sum(axis=1, dtype=np.int64) % 10, 1), constant(b" " * 8, rows)])


@contextmanager
def iban(rig: Rig) -> Iterator[Contest]:
    source = payments_with(rig, "ibans.txt", REFERENCE, ibans)
    yield beside_plain(rig, source, job("payments", more={"reference": 'checksum = "iban"'}))


@contextmanager
def luhn(rig: Rig) -> Iterator[Contest]:
    source = payments_with(rig, "cards.txt", REFERENCE, card_numbers)
    yield beside_plain(rig, source, job("payments", more={"reference": 'checksum = "luhn"'}))


def with_list(rig: Rig, text: str) -> Contest:
    """Each payment's account is any of a million, which a CSV file lists. The time of reading that list counts."""
    chance = np.random.default_rng(1)
    accounts = chance.choice(10**10, LIST_KEYS, replace=False)
    rows = "".join(f"{account:010},Town {account % 1000}\n" for account in accounts.tolist())
    listed = rig.made("accounts.csv", lambda path: path.write_text("account,town\n" + rows))
    source = payments_with(rig, "listed.txt", ACCOUNT, lambda count: digits(chance.choice(accounts, count), 10))
    return beside_plain(rig, source, f'[[lookup]]\nname = "accounts"\npath = "{listed.name}"\nkey = "account"\n{text}')


@contextmanager
def lookup(rig: Rig) -> Iterator[Contest]:
    yield with_list(rig, job("payments", more={"account": 'lookup = "accounts"'}))


@contextmanager
def lookup_value(rig: Rig) -> Iterator[Contest]:
    town = """{ name = "town", value = "lookup('accounts', account, 'town')" }"""
    yield with_list(rig, job("payments", computed=town))


@contextmanager
def unique(rig: Rig) -> Iterator[Contest]:
    """A key of nine digits on each line, in no order. One line in a thousand repeats another."""

    def make(path: Path) -> None:
        chance, rows = np.random.default_rng(1), rig.megabytes * 10**5
        # The factor has no divisor in common with 10**9, so no two keys are equal.
        keys = chance.permutation(rows) * 387_420_489 % 10**9
        keys[chance.choice(rows, rows // 1000)] = chance.choice(keys, rows // 1000)
        np.hstack([digits(keys, 9), constant(b"\n", rows)]).tofile(path)

    source = rig.made("keys.txt", make)
    text = '[[record]]\nunique = ["key"]\nfields = [{ name = "key", width = 9, type = "integer" }]\n'
    ours = replace(rig.run("unique", text, source), exit=1)
    yield Contest(
        ours, "DuckDB", Trial([sys.executable, HERE / "duckdb_duplicates.py", source, ours.output], ours.output)
    )
