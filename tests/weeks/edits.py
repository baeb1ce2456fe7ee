"""What people and their editors do to a reject file."""

import re
from pathlib import Path
from random import Random

from weeks.office import Office, reasons_of, text_of
from weeks.places import File
from weeks.records import ALTERED, TYPO, all_rows, good_rows, without_hopeless

FAULT = re.compile(f"[{TYPO}{ALTERED}]")


def correct(office: Office, path: File, random: Random, share: float) -> None:
    """Corrects about that share of the faults that can be corrected, and saves the file as some editor would."""
    faulty = text_of(path)
    text = FAULT.sub(lambda fault: "0" if random.random() < share else fault[0], faulty)
    if text != faulty and FAULT.search(text):
        office.note("only some faults were corrected", path)
    if random.random() < 0.4:
        text = office.format.write(office.format.read(text), random.choice([0, 1, 4]))
        office.note("a file was laid out anew", path)
    if random.random() < 0.4:
        text = re.sub(r" +(?=\r?\n)", "", text)
        office.note("trailing spaces were stripped", path)
    if random.random() < 0.4:
        text = re.sub(r"\r?\n", "\r\n", text)
        office.note("line ends became CRLF", path)
    if random.random() < 0.4:
        text = "\ufeff" + text
        office.note("a BOM was added", path)
    path.write_bytes(text.encode())


def delete_hopeless(office: Office, path: File, random: Random, share: float) -> bool:
    """False if there is nothing to delete, or nothing would be left."""
    records = office.records_in([path])
    kept = without_hopeless(records, random, share)
    if not kept or list(kept) == records:
        return False
    office.deleted += (all_rows(records) - good_rows(records)) - (all_rows(kept) - good_rows(kept))
    path.write_bytes(office.format.write(kept, 0).encode())
    return True


def copy_pair(office: Office, path: File) -> Path:
    """Copies a reject file and its reasons to a free name on the desk."""
    names = (Path(f"desk/fix-{number}.txt") for number in range(len(office.reject_files()) + 1))
    copy = next(name for name in names if not name.exists())
    copy.write_bytes(path.read_bytes())
    reasons_of(copy).write_bytes(reasons_of(path).read_bytes())
    return copy


def delete_pair(path: File) -> None:
    path.unlink()
    reasons_of(path).unlink()
