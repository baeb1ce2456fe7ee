"""GnuCOBOL, in its IBM dialect, writes a record; the job imported from the same copybook reads the same values."""

import json
import random
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
from conftest import Flatmill

NUMBER_USAGES = ["", "DISPLAY", "COMP", "BINARY", "COMP-3", "PACKED-DECIMAL", "COMP-4"]
SIGNS = ["SIGN LEADING", "SIGN TRAILING", "SIGN LEADING SEPARATE", "SIGN IS TRAILING SEPARATE CHARACTER"]
EDITED = (
    """ZZ,ZZ9.99- +Z(4)9.99 -(5)9.99 $$$,$$9.99- $ZZ,ZZ9.99CR **,**9.99DB -$$,$$9.99 +9(5)V99 +++,+++.++ 9(5).99+"""
)

Values = dict[str, Decimal | str]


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
    dice, entries, moves = random.Random(seed), ["01 REC."], []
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
    Path("write.cob").write_text(
        "IDENTIFICATION DIVISION. PROGRAM-ID. W. ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.\n"
        'SELECT OUT-FILE ASSIGN TO "rec.dat" ORGANIZATION SEQUENTIAL.\n'
        'DATA DIVISION. FILE SECTION. FD OUT-FILE. COPY "rec.cpy".\n'
        "PROCEDURE DIVISION. OPEN OUTPUT OUT-FILE\n"
        + "\n".join(moves)
        + "\nWRITE REC WRITE REC CLOSE OUT-FILE STOP RUN.\n"
    )
    subprocess.run(["cobc", "-x", "-free", "-std=ibm", "-fsign=EBCDIC", "write.cob"], check=True)
    subprocess.run(["./write"], check=True)

    flatmill.call("import", "rec.cpy", "--encoding", "latin1", "-o", "job.toml")
    assert f"record_length = {Path('rec.dat').stat().st_size // 2} " in Path("job.toml").read_text()
    assert json.loads(flatmill.run("rec.dat", "--to", "json").stdout, parse_float=Decimal) == [expected] * 2
