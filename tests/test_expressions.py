"""Seeded random expressions, as computed fields, against DuckDB and against exact fractions."""

import json
import random
import re
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import duckdb
import pytest
from conftest import Flatmill
from seeds import seeded

WIDTH = 42

# By a letter for each type: its keys in a job, and its name in DuckDB. The fields are i1, i2, m1, m2 and so on.
TYPES = {
    "i": ('type = "integer"', "BIGINT"),
    "m": ('type = "decimal", scale = 2', "DECIMAL(20, 2)"),
    "f": ('type = "float"', "DOUBLE"),
    "s": ('type = "string"', "VARCHAR"),
    "b": ('type = "boolean"', "BOOLEAN"),
    "d": ('type = "date"', "DATE"),
}
LITERALS = {
    "i": ["0", "1", "2", "(-3)", "17"],
    "m": ["0.5", "(-1.25)", "2.005", "10.0"],
    "f": ["5e-1", "(-2e0)", "1.25e2"],
    "s": ["''", "'a'", "'Ab'", "'é'", "' b '", "'a''b'"],
    "b": ["TRUE", "FALSE"],
    "d": ["DATE '2024-02-29'", "DATE '2023-12-31'"],
}
# A letter in braces is any expression of that type. No form fails or leaves the range that both engines share.
CHOICES = [
    "CASE WHEN {b} THEN {x} END",
    "CASE WHEN {b} THEN {x} WHEN {b} THEN {x} ELSE {x} END",
    "CASE {i} WHEN 1 THEN {x} WHEN {i} THEN {x} ELSE NULL END",
    "coalesce({x}, NULL, {x})",
    "nullif({x}, {x})",
    "least({x}, {x})",
    "greatest({x}, {x}, {x})",
]
FORMS = {
    "i": "{i} + {i} - {i}; {i} * {i} % 1000; - {i}; abs({i}); mod({i}, nullif({i}, 0)); length({s}); strpos({s}, {s});"
    "year({d}); month({d}); day({d}); {d} - {d}; CAST({m} AS BIGINT); CAST({b} AS INTEGER); round({i}, -1);"
    "CASE WHEN i2 <> 0 THEN {i} % i2 END",
    "m": "{m} + {m}; {i} - {m}; CAST({m} * {m} % 1000 AS DECIMAL(20, 3)); - {m}; abs({m}); round({m}, 1); round({m});"
    "floor({m}); ceil({m}); {m} % 0.7; coalesce({m}, {i}); CAST({m} AS DECIMAL(20, 1));"
    "CAST(CAST({m} AS VARCHAR) AS DECIMAL(20, 2))",
    "f": "{f} + {f} * {i}; {f} - {f}; {f} / 4; abs({f}); floor({f}); ceil({f}); round({f}); CAST({i} AS DOUBLE)",
    "s": "{s} || {s}; {s} || {i} + 1; concat({s}, {d}, {b}); upper({s}); lower({s}); trim({s}); ltrim({s}, 'ab');"
    "rtrim({s}); replace({s}, {s}, {s}); substr({s}, abs({i} % 4), abs({i} % 5)); substr({s}, 2); left({s}, {i} % 4);"
    "right({s}, {i} % 4); lpad({s}, 5, 'xé'); rpad({s}, 2, '-'); CAST(m1 AS VARCHAR);"
    "split_part({s}, {s}, {i} % 4); regexp_extract({s}, '[ab]+'); regexp_replace({s}, 'a|é', {s}, 'gi')",
    "b": "{b} AND {b}; {b} OR {b} AND {b}; NOT {b}; NOT {i} = {i}; {b} = {b}; {b} < {b}; {b} IS NOT TRUE; {i} < {i};"
    "{m} <= {m}; {i} <> {m}; {f} > {f}; {s} >= {s}; {s} = {s}; {d} < {d}; {d} >= '2024-01-01'; {s} IS NULL;"
    "{m} IS NOT NULL; {i} IS DISTINCT FROM {i}; {i} IN (0, 1, 2.5, {i}); {m} NOT IN (0.5, 1, NULL);"
    "{s} IN ('a', 'ab', 'a long text'); {m} BETWEEN {i} AND {m}; {d} NOT BETWEEN {d} AND {d}; {s} LIKE '%a_';"
    "{s} NOT LIKE {s}; {s} ILIKE 'a%B%'; starts_with({s}, {s}); ends_with({s}, {s}); contains({s}, {s});"
    "regexp_matches({s}, '^a.')",
    "d": "{d} + CAST({i} % 400 AS INTEGER); {d} - 31; make_date(2024, abs({i} % 12) + 1, 28);"
    "CAST(CAST({d} AS VARCHAR) AS DATE); CAST(CAST({d} AS TIMESTAMP) AS DATE)",
}


def expression(rng: random.Random, kind: str, depth: int) -> str:
    if depth == 0 or rng.random() < 0.1:
        return rng.choice(LITERALS[kind]) if rng.random() < 0.25 else kind + rng.choice("12")
    form = rng.choice(CHOICES if rng.random() < 0.25 else FORMS[kind].split(";")).strip().replace("{x}", f"{{{kind}}}")
    return "(" + re.sub(r"\{(.)\}", lambda letter: expression(rng, letter[1], depth - 1), form) + ")"


def cell(rng: random.Random, kind: str) -> str | None:
    spellings = {
        "i": str(rng.choice([rng.randint(-3, 3), rng.randint(-999, 999)])),
        "m": str(Decimal(rng.choice([rng.randint(-8, 8) * 25, rng.randint(-99_999, 99_999)])).scaleb(-2)),
        "f": str(rng.randint(-99, 99) / 8),
        "s": rng.choice(["a", "ab", "Ab", "a%", "_b", "É é", "baa", "a long text", "東京ab"]),
        "b": rng.choice(["true", "false"]),
        "d": str(date(2024, 1, 1) + timedelta(rng.randint(-70, 70))),
    }
    return None if rng.random() < 0.15 else spellings[kind]


def compute(flatmill: Flatmill, fields: dict[str, str], rows: list[list[str | None]], values: list[str]) -> list[Any]:
    """For each row, the result of each of `values`."""
    tables = [f'{{ name = "{name}", width = {WIDTH}, {keys} }}' for name, keys in fields.items()]
    tables += [f'{{ name = "r{place}", value = {json.dumps(value)} }}' for place, value in enumerate(values)]
    flatmill.job("[[record]]\nfields = [\n" + ",\n".join(tables) + "\n]\n")
    lines = ["".join((text or "").rjust(WIDTH) for text in row) + "\n" for row in rows]
    Path("in.txt").write_text("".join(lines), encoding="utf-8")
    records = [
        json.loads(line, parse_float=Decimal) for line in flatmill.run("in.txt", "--to", "jsonl").stdout.splitlines()
    ]
    return [[record[f"r{place}"] for place in range(len(values))] for record in records]


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_agree_with_duckdb(flatmill: Flatmill, seed: int) -> None:
    rng = seeded(seed)
    names = [kind + number for kind in TYPES for number in "12"]
    rows = [[cell(rng, name[0]) for name in names] for _ in range(100)]
    values = [expression(rng, rng.choice("imfsbbd"), rng.randint(1, 3)) for _ in range(300)]
    found = compute(flatmill, {name: TYPES[name[0]][0] for name in names}, rows, values)

    database = duckdb.connect()
    database.execute(f"CREATE TABLE t ({', '.join(f'{name} {TYPES[name[0]][1]}' for name in names)})")
    database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(names))})", rows)
    for place, value in enumerate(values):
        expected = database.execute(f"SELECT {value} FROM t ORDER BY rowid").fetchall()
        for row, results, (theirs,) in zip(rows, found, expected, strict=True):
            theirs = Decimal(repr(theirs)) if isinstance(theirs, float) else theirs
            assert results[place] == (str(theirs) if isinstance(theirs, date) else theirs), (value, row)


def test_regular_expressions_and_parts_agree_with_duckdb(flatmill: Flatmill) -> None:
    texts = ["INV0042/Hull/x", "baaéc", "aaa", "É é_٣ 3", "a.b//c/", "東京ab", "Ab aB", None]
    patterns = ["(a*)", "^(a)", "(b)?$", "(x)?a", "([0-9]+)/(H)", "(é)", "(a|ab)", "(.)", "()", "(a+?)", r"(\.)"]
    patterns += [r"(\w+)", r"(\d)", r"(\W\S)", r"([^\d\s]+)", r"\b(.)", r"(\pL{2})", r"(\w{1,255})"]
    calls = [
        "regexp_matches(s, '{}')",
        "regexp_matches(s, '{}', 'i')",
        "regexp_extract(s, '{}')",
        "regexp_extract(s, '{}', 1)",
        r"regexp_replace(s, '{}', '<\1$1\\\0>')",
        r"regexp_replace(s, '{}', '<\1>', 'g')",
        "regexp_replace(s, '{}', s, 'ig')",
    ]
    values = [call.format(pattern) for call in calls for pattern in patterns]
    values += [f"split_part(s, '{mark}', {number})" for mark in ["/", "aa", "é", ""] for number in range(-5, 6)]
    found = compute(flatmill, dict.fromkeys("ks", 'type = "string"'), [["k", text] for text in texts], values)
    for text, results in zip(texts, found, strict=True):
        (expected,) = duckdb.execute(f"SELECT {', '.join(values)} FROM (SELECT ?::VARCHAR AS s)", [text]).fetchall()
        assert dict(zip(values, results, strict=True)) == dict(zip(values, expected, strict=True)), text


@pytest.mark.parametrize(("a_scale", "b_scale"), [(0, 0), (2, 4), (0, 37), (37, 0), (30, 30)])
def test_a_quotient_is_the_exact_one_rounded(flatmill: Flatmill, a_scale: int, b_scale: int) -> None:
    """DuckDB divides as floats, so fractions are the reference."""
    rng = seeded(a_scale + b_scale)

    def number(scale: int) -> str:
        return f"{Decimal(f'{rng.choice([-1, 1]) * rng.randrange(1, 10 ** rng.randint(1, 38))}e-{scale}'):f}"

    pairs = [(number(a_scale), number(b_scale)) for _ in range(2000)]
    quotients = {(a, b): exact for a, b in pairs if abs(exact := Fraction(a) / Fraction(b)) < 10**20}
    scales = {"a": a_scale, "b": b_scale}
    fields = {name: f'type = "decimal", scale = {scale}' for name, scale in scales.items()}
    found = compute(flatmill, fields, [[a, b] for a, b in quotients], ["a / b"])
    assert len(found) > 100
    for (pair, exact), (result,) in zip(quotients.items(), found, strict=True):
        size = Fraction(int(abs(exact) * 10**18 + Fraction(1, 2)), 10**18)
        assert Fraction(result) == (size if exact > 0 else -size), pair
