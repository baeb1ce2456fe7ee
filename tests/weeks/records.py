"""The records that a sender makes up, the damage in them, and the rows that they should become."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from random import Random

# Each mark stands in place of a zero, and occurs nowhere else in a file.
TYPO = "#"
ALTERED = "9"
HOPELESS = "!"

# The table, the parent's name, the code, the amount and the name.
Row = tuple[str, str, int, int, str]


@dataclass(frozen=True)
class Record:
    """A batch holds entries and perhaps a control, whose amount is their total. An entry holds notes."""

    kind: str
    code: str
    amount: str
    name: str
    children: tuple["Record", ...] = ()

    @property
    def is_hopeless(self) -> bool:
        return HOPELESS in self.code

    def leaves(self) -> list["Record"]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


def mended(number: str) -> int:
    return int(number.replace(TYPO, "0").replace(ALTERED, "0").replace(HOPELESS, "0"))


def walk(records: Iterable[Record], parent: str = "top", is_lost: bool = False) -> Iterator[tuple[Row, bool]]:
    """Each record's row, and whether it is hopeless or under a hopeless one."""
    for record in records:
        is_hopeless = is_lost or record.is_hopeless
        yield (record.kind, parent, mended(record.code), mended(record.amount), record.name), is_hopeless
        yield from walk(record.children, record.name, is_hopeless)


def all_rows(records: Iterable[Record]) -> Counter[Row]:
    return Counter(row for row, _ in walk(records))


def good_rows(records: Iterable[Record]) -> Counter[Row]:
    """The rows of those that are right, or can be put right."""
    return Counter(row for row, is_hopeless in walk(records) if not is_hopeless)


def without_hopeless(records: Iterable[Record], random: Random, share: float) -> tuple[Record, ...]:
    """Leaves out that share of the hopeless records, with what is under them and the parents that only lead there."""
    kept = []
    for record in records:
        is_useless = record.is_hopeless or all(leaf.is_hopeless for leaf in record.leaves())
        if not is_useless:
            kept.append(replace(record, children=without_hopeless(record.children, random, share)))
        elif random.random() >= share:
            kept.append(record)
    return tuple(kept)


class Maker:
    """Draws from so few values that records often look alike, with and without their damage."""

    def __init__(self, has_totals: bool) -> None:
        self.has_totals = has_totals
        self.serial = 0

    def unique_batch(self) -> Record:
        """One with no damage that is like no other."""
        self.serial += 1
        name = f"U{self.serial:o}"
        return self.closed(Record("batch", "101", "0000", name, (Record("entry", "101", "0100", name),)), "0100")

    def damaged_batch(self, random: Random) -> Record:
        """One with a typo in its only entry."""
        entry = Record("entry", f"1{TYPO}1", "0100", random.choice(["Ann", "Bo"]))
        return self.closed(Record("batch", "101", "0000", "North", (entry,)), "0100")

    def marked_batch(self, mark: str) -> Record:
        """One with that mark in its own code."""
        return replace(self.unique_batch(), code=f"1{mark}1")

    def batch(self, random: Random) -> Record:
        mark = random.choices(["0", TYPO, HOPELESS], [6, 2, 1])[0]
        is_altered = self.has_totals and random.random() < 0.15
        entries = [self.entry(random, mark == "0" and not is_altered) for _ in range(random.randint(1, 3))]
        total = sum(int(entry.amount) for entry in entries)
        if is_altered:
            entries[0] = replace(entries[0], amount=ALTERED + entries[0].amount[1:])
        batch = Record("batch", f"1{mark}1", "0000", random.choice(["North", "South"]), tuple(entries))
        return self.closed(batch, f"{total:04}")

    def entry(self, random: Random, may_be_hopeless: bool) -> Record:
        """Nothing is hopeless under a damaged record, so the parents that lead to a hopeless one were delivered."""
        mark = random.choices(["0", TYPO, HOPELESS], [6, 2, may_be_hopeless])[0]
        notes = [self.note(random, may_be_hopeless and mark == "0") for _ in range(random.randint(0, 2))]
        amount = random.choice(["0100", "0200"])
        return Record("entry", f"1{mark}1", amount, random.choice(["Ann", "Bo"]), tuple(notes))

    def note(self, random: Random, may_be_hopeless: bool) -> Record:
        mark = random.choices(["0", TYPO, HOPELESS], [4, 2, may_be_hopeless])[0]
        return Record("note", f"1{mark}{random.randint(1, 8)}", "0000", "paid")

    def closed(self, batch: Record, total: str) -> Record:
        control = [Record("control", "101", total, "end")] if self.has_totals else []
        return replace(batch, children=(*batch.children, *control))
