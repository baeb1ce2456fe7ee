"""GnuCOBOL, in its IBM dialect, writes a record; the job imported from the same copybook reads the same values."""

import json
import random
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import Flatmill
from seeds import seeded

NUMBER_USAGES = ["", "DISPLAY", "COMP", "BINARY", "COMP-3", "PACKED-DECIMAL", "COMP-4"]
SIGNS = ["SIGN LEADING", "SIGN TRAILING", "SIGN LEADING SEPARATE", "SIGN IS TRAILING SEPARATE CHARACTER"]
EDITED = (
    """ZZ,ZZ9.99- +Z(4)9.99 -(5)9.99 $$$,$$9.99- $ZZ,ZZ9.99CR **,**9.99DB -$$,$$9.99 +9(5)V99 +++,+++.++ 9(5).99+"""
)

Values = dict[str, Decimal | str]


def write_by_cobol(statements: list[str], *flags: str) -> None:
    """Runs a program whose file `rec.dat` has the record of `rec.cpy`."""
    Path("write.cob").write_text(
        "IDENTIFICATION DIVISION. PROGRAM-ID. W. ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.\n"
        'SELECT OUT-FILE ASSIGN TO "rec.dat" ORGANIZATION SEQUENTIAL.\n'
        'DATA DIVISION. FILE SECTION. FD OUT-FILE. COPY "rec.cpy".\n'
        "PROCEDURE DIVISION. OPEN OUTPUT OUT-FILE\n" + "\n".join(statements) + "\nCLOSE OUT-FILE STOP RUN.\n"
    )
    subprocess.run(["cobc", "-x", "-free", "-std=ibm", "-fsign=EBCDIC", *flags, "write.cob"], check=True)
    subprocess.run(["./write"], check=True)


def write_files(files: dict[str, str]) -> None:
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def elementary(dice: random.Random) -> tuple[str, Decimal | str]:
    """The clauses of an item, and a value that it can hold."""
    kind = dice.randrange(10)
    if kind == 0:
        return f"PIC X({dice.randint(3, 9)})", "Ann"
    if kind == 1:
        return f"PIC {dice.choice(EDITED.split())}", Decimal(dice.randint(-(10**7) + 1, 10 ** dice.randint(1, 6))) / 100
    if kind == 2:
        return f"PIC S9({dice.choice([4, 9])}) COMP SYNC", Decimal(dice.randint(-9999, 9999))
    usage, sign, digits = dice.choice(NUMBER_USAGES), dice.choice(["", "S"]), dice.randint(1, 18)
    scale = dice.randint(0, digits - 1)
    picture = f"9({digits - scale})V9({scale})" if scale else f"9({digits})"
    if kind == 3 and not usage:
        picture, scale = dice.choice([(f"9({digits})PP", -2), (f"VPP9({digits})", digits + 2)])
    if sign and not usage:
        usage = dice.choice(SIGNS)
    value = Decimal(dice.randrange(-(10**digits) + 1 if sign else 0, 10**digits)).scaleb(-scale)
    return f"PIC {sign}{picture} {usage}", value


@pytest.mark.parametrize("seed", range(3))
def test_sizes_and_values(flatmill: Flatmill, seed: int) -> None:
    dice, entries, moves = seeded(seed), ["01 REC."], []
    expected: Values = {}
    for number in range(150):
        clauses, value = elementary(dice)
        places = {f"f{number}": f"F{number}"}
        if "SYNC" not in clauses and dice.random() < 0.2:
            entries += [f"05 G{number} OCCURS 2.", "10 FILLER PIC X.", f"10 F{number} {clauses}."]
            places = {f"g{number}_{n}_f{number}": f"F{number} ({n})" for n in (1, 2)}
        else:
            entries.append(f"05 F{number} {clauses}.")
        for column, item in places.items():
            moves.append(f"MOVE {repr(value) if isinstance(value, str) else format(value, 'f')} TO {item}")
            expected[column] = value
    entries += ["05 PAIR COMP-3.", "10 ONE PIC S9(4).", "10 TWO PIC 9V9.", "05 FULL-WORD PIC 9(5) COMP-5."]
    moves += ["MOVE -1234 TO ONE", "MOVE 1.5 TO TWO", "MOVE 0 TO FULL-WORD"]
    expected |= {"one": Decimal(-1234), "two": Decimal("1.5"), "full_word": Decimal(0)}
    Path("rec.cpy").write_text("\n".join(entries) + "\n")
    write_by_cobol([*moves, "WRITE REC WRITE REC"])

    flatmill.call("import", "rec.cpy", "--encoding", "latin1", "-o", "job.toml")
    assert f"record_length = {Path('rec.dat').stat().st_size // 2} " in Path("job.toml").read_text()
    assert json.loads(flatmill.run("rec.dat", "--to", "json").stdout, parse_float=Decimal) == [expected] * 2


def test_members_and_replacements(flatmill: Flatmill) -> None:
    write_files(
        {
            "rec.cpy": """01 REC.
                COPY TAGGED REPLACING ==:TAG:== BY ==HOME== ==(LEN)== BY ==(7)==.
                COPY TAGGED SUPPRESS REPLACING ==:TAG:== BY ==WORK==, LEN BY 3.
                COPY PLAIN REPLACING LEADING ==OLD== BY ==NEW== TRAILING ==-X== BY ==-Y==.
                COPY PLAIN REPLACING OLD-A BY ONE-A  B-X BY ONE-B  ==PIC 9(2)== BY
                    ==PIC S9(5) COMP-3==.
                COPY PLAIN OF OTHER.
                COPY OUTER REPLACING ==9(2)== BY ==9(6)==.
                REPLACE ==WIDE== BY ==PIC X(9)==.
                05 LATE WIDE.
                REPLACE OFF.
                05 WIDE PIC X(2).
            """,
            "TAGGED.cpy": "05 :TAG:-TOWN PIC X(LEN).\n",
            "lib/PLAIN.cpy": "05 OLD-A PIC X(2).\n05 B-X PIC 9(2).\n",
            "lib/OTHER/PLAIN.cpy": "05 OTHER-A PIC X(5).\n",
            "more/OUTER.cbl": "05 GRP.\nCOPY INNER.\n",
            "more/INNER.cpy": "10 DEEP PIC 9(2).\n",
        }
    )
    expected = {"home_town": "Reading", "work_town": "Ely", "new_a": "na", "b_y": 12, "one_a": "oa", "one_b": -12345}
    expected |= {"other_a": "other", "deep": 123456, "late": "very late", "wide": "ww"}
    moves = [f"MOVE {value!r} TO {name.replace('_', '-')}" for name, value in expected.items()]
    write_by_cobol([*moves, "WRITE REC"], "-I", "lib", "-I", "more")

    flatmill.call(
        "import", "rec.cpy", "--include", "lib", "--include", "more", "--encoding", "latin1", "-o", "job.toml"
    )
    assert json.loads(flatmill.run("rec.dat", "--to", "json").stdout) == [expected]


def test_members_have_limits(flatmill: Flatmill) -> None:
    write_files({f"M{number}.cpy": f"COPY M{number + 1}.\n" for number in range(60)})
    assert b"a depth of 50" in flatmill.call("import", "M0.cpy", exit_code=2).stderr
    write_files({"big.cpy": "COPY PART.\n" * 9, "PART.cpy": "      *" + "x" * 2**20 + "\n"})
    assert b"8 MiB" in flatmill.call("import", "big.cpy", exit_code=2).stderr
    write_files({"grows.cpy": f"01 R. COPY WORDS REPLACING A BY =={'B' * 10_000}==.\n", "WORDS.cpy": "A\n" * 1000})
    assert b"8 MiB" in flatmill.call("import", "grows.cpy", exit_code=2).stderr


def test_fields_behind_tables_move_up(flatmill: Flatmill) -> None:
    Path("rec.cpy").write_text(
        """01 REC.
           05 N PIC 9. 05 M PIC S9(4) COMP.
           05 A PIC X(2) OCCURS 0 TO 2 DEPENDING ON N.
           05 MID PIC S9(3) COMP-3.
           05 B PIC 9(2) OCCURS 0 TO 2 DEPENDING ON M.
           05 TOWN PIC X(4).
        """
    )
    statements, expected = [], []
    for n, m in [(2, 2), (0, 1), (1, 0), (0, 0)]:
        statements.append(f"MOVE {n} TO N MOVE {m} TO M MOVE -123 TO MID MOVE 'Hull' TO TOWN")
        statements += [f"MOVE 'a{i}' TO A ({i})" for i in range(1, n + 1)]
        statements += [f"MOVE {i} TO B ({i})" for i in range(1, m + 1)]
        statements.append("WRITE REC")
        tables = {f"a_{i}": f"a{i}" if i <= n else None for i in (1, 2)}
        expected.append({"n": n, "m": m, "mid": -123, "town": "Hull"} | tables)
        expected[-1] |= {f"b_{i}": i if i <= m else None for i in (1, 2)}
    write_by_cobol(statements, "-fodoslide")

    # GnuCOBOL's descriptor does not count itself.
    job = flatmill.call("import", "rec.cpy", "--encoding", "latin1").stdout.decode()
    flatmill.job(job.replace("record_length = 17", 'rdw = { includes_itself = false }\nrecord_length = "rdw"'))
    assert json.loads(flatmill.run("rec.dat", "--to", "json").stdout) == expected


def test_a_record_may_end_with_its_shorter_view(flatmill: Flatmill) -> None:
    Path("rec.cpy").write_text(
        """01 REC.
           05 LONG-ONE. 10 A PIC X(2). 10 N PIC 9(4) COMP.
           05 SHORT-ONE REDEFINES LONG-ONE PIC X(3).
           05 DIGITS REDEFINES LONG-ONE PIC 9(4).
        """
    )
    job = flatmill.call("import", "rec.cpy", "--encoding", "latin1").stdout.decode()
    flatmill.job(job.replace("record_length = 4", 'record_length = "rdw"'))
    Path("rec.dat").write_bytes(b"\0\x08\0\0" + b"1234" + b"\0\x07\0\0" + b"123")
    assert flatmill.run("rec.dat").stdout == b"a,n,short_one,digits\n12,13108,123,1234\n12,,123,\n"
