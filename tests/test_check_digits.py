"""Each kind of check digit agrees with python-stdnum, on right numbers and on numbers with a slip in them."""

import csv
import json
import random
import re
import string
from pathlib import Path

import pytest
from seeds import SEED
from stdnum import ean, iban, isin, luhn, numdb
from stdnum.be import iban as belgian
from stdnum.es import ccc
from stdnum.iso7064 import mod_97_10
from stdnum.us import rtn

CHARACTERS = {"n": string.digits, "a": string.ascii_uppercase, "c": string.digits + string.ascii_uppercase}
FORMS = {country: entry["bban"] for _, country, _, entry, _ in numdb.get("iban").prefixes}


def text_of(chance, kind, count):
    return "".join(chance.choices(CHARACTERS[kind], k=count))


def make_iban(chance):
    # The countries with check digits of their own come more often, and mostly with those right.
    country = chance.choice(list(FORMS) + ["BE", "ES", "ME", "NO"] * 10)
    account = "".join(text_of(chance, kind, int(n)) for n, kind in re.findall(r"(\d+)!(\w)", FORMS[country]))
    national = {
        "BE": lambda: account[:10] + f"{int(account[:10]) % 97 or 97:02}",
        "ES": lambda: account[:8] + ccc.calc_check_digits(account) + account[10:],
        "ME": lambda: account[:16] + mod_97_10.calc_check_digits(account[:16]),
        "NO": lambda: "0000" + account[4:],
    }
    if country in national and chance.random() < 0.6:
        account = national[country]()
    return country + iban.calc_check_digits(f"{country}00{account}") + account


def with_digit(start, calculate):
    return start + calculate(start)


KINDS = {
    "iban": (iban, make_iban),
    "aba_routing": (rtn, lambda r: with_digit(text_of(r, "n", 8), rtn.calc_check_digit)),
    "luhn": (luhn, lambda r: with_digit(text_of(r, "n", r.randint(0, 22)), luhn.calc_check_digit)),
    "gtin": (ean, lambda r: with_digit(text_of(r, "n", r.randint(6, 14)), ean.calc_check_digit)),
    "isin": (isin, lambda r: with_digit(text_of(r, "a", 2) + text_of(r, "c", 9), isin.calc_check_digit)),
}


def with_slip(chance, text):
    at = chance.randrange(len(text))
    before, after = text[:at], text[at:]
    return chance.choice(
        [
            before + text_of(chance, "c", 1) + after[1:],
            before + after[:2][::-1] + after[2:],
            before + after[1:] or "0",
            before + chance.choice(" -./é") + after,
            " ".join(re.findall("..?.?.?", text)),
            text.lower(),
        ]
    ).strip()


def is_valid(oracle, text):
    # An IBAN's check digits are digits, as ISO 13616 says, though the oracle would take letters that add up.
    return oracle.is_valid(text) and (oracle is not iban or iban.compact(text)[2:4].isdigit())


@pytest.mark.parametrize("kind", KINDS)
def test_a_number_passes_just_if_the_oracle_takes_it(flatmill, kind, monkeypatch):
    # The oracle also has a list of Belgium's banks, which is no check digit and would grow old.
    monkeypatch.setattr(belgian, "info", lambda number: True)
    oracle, make = KINDS[kind]
    chance = random.Random(SEED)
    texts = [make(chance) for _ in range(3000)]
    texts += [with_slip(chance, text) for text in texts]
    with open("in.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("n", "number"), *enumerate(texts)])
    flatmill.job(f'[input]\nformat = "delimited"\n[[record]]\nfields = [{{ name = "number", checksum = "{kind}" }}]')
    clean = flatmill.run("in.csv", exit_code=1).stdout.decode().splitlines()[1:]
    reasons = [json.loads(line) for line in Path("rejected.txt.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [reason["value"] for reason in reasons] == [text for text in texts if not is_valid(oracle, text)]
    assert clean == [text for text in texts if is_valid(oracle, text)]
    assert len(clean) > 500 and len(reasons) > 500
