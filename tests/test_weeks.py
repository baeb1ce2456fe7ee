"""Random weeks of arrivals, runs, kills and corrections, after which each good record must be delivered exactly once.

The model is in `weeks/`. FLATMILL_WEEKS=100 plays that many weeks of each kind, and FLATMILL_WEEKS=7..8 only week 7.
"""

import os
import sys
from collections import Counter
from pathlib import Path

import pytest

if sys.platform != "linux":
    pytest.skip("only Linux can halt a run at a change to a folder", allow_module_level=True)

from seeds import seeded
from weeks.databases import Postgres, Sqlite
from weeks.days import Days
from weeks.formats import FORMATS
from weeks.nights import Nights
from weeks.office import Office
from weeks.places import InBucket, Place
from weeks.sender import Sender

# The path of the rejects, if not the default, and whether the job has `once` too. Weeks take these in turn.
SETTINGS = [
    ("bad/{input}", True),
    ("bad/rejects.txt", False),
    ("", True),
    ("bad/{input}", False),
    ("bad/rejects.txt", True),
    ("", False),
]

# Each kind of week must bring all of these about, or it proves less than it seems to.
EVENTS = {
    "a file was sent again",
    "two nights had equal rejects",
    "a reject file was set aside",
    "a run was killed with its rejects out",
    "a run was killed before its commit, with an input taken",
    "a run was killed after its commit, with an input taken",
    "a killed run's input was picked up",
    "SIGTERM came during delivery",
    "two runs overlapped",
    "a replaced input was delivered as read",
    "only some faults were corrected",
    "a file was laid out anew",
    "trailing spaces were stripped",
    "line ends became CRLF",
    "a BOM was added",
    "a second round went in",
    "a repeat was refused",
    "a stopped run's rejects were refused",
    "a resubmission was killed before its commit",
    "a resubmission was killed after its commit",
    "two resubmissions overlapped",
}


def play(office: Office, label: str) -> None:
    nights = Nights(office, Sender(office))
    days = Days(office, nights)
    steps = [
        nights.ordinary,
        nights.repeated,
        nights.the_same_fault_twice,
        nights.killed_at_any_time,
        nights.killed_at_any_step,
        nights.killed_with_its_rejects_out,
        nights.killed_before_its_commit,
        nights.killed_during_its_commit,
        nights.killed_after_its_commit,
        nights.killed_while_it_moves,
        nights.terminated_while_it_delivers,
        nights.overlapped,
        nights.with_an_input_replaced,
        *([nights.with_an_input_growing] if office.format.can_grow else []),
        days.corrected,
        days.corrected,
        days.in_two_rounds,
        days.twice_by_mistake,
        days.uncorrected,
        days.renamed,
        days.without_its_reasons,
        days.with_a_hopeless_batch_deleted,
        days.with_any_hopeless_records_deleted,
        days.killed_at_any_step,
        days.killed_before_its_commit,
        days.killed_after_its_commit,
        days.two_at_once,
        days.during_the_nightly_run,
    ]
    seeded(label).shuffle(steps)
    for number, step in enumerate([*steps, days.clear_up]):
        office.diary.append(step.__qualname__)
        # Each step has choices of its own, so that a race in one does not change those of the next.
        step(seeded(f"{label}, step {number}"))
    office.check_at_end()


@pytest.mark.parametrize(
    ("place", "format", "database", "usual"),
    [
        pytest.param("disk", "fixed", "sqlite", range(0, 4), id="fixed"),
        pytest.param("disk", "json", "sqlite", range(4, 6), id="json"),
        pytest.param("disk", "xml", "sqlite", range(0, 2), id="xml"),
        pytest.param("disk", "fixed", "postgres", range(4, 6), id="postgres"),
        pytest.param("s3", "fixed", "sqlite", range(0, 2), id="s3"),
    ],
)
def test_each_good_record_is_delivered_once(
    request, tmp_path: Path, monkeypatch, place, format, database, usual
) -> None:
    asked = os.environ.get("FLATMILL_WEEKS")
    weeks = range(*map(int, asked.split(".."))) if asked else usual
    events: Counter[str] = Counter()
    for week in weeks:
        folder = tmp_path / f"week-{week}"
        folder.mkdir()
        monkeypatch.chdir(folder)
        rejects, once = SETTINGS[week % len(SETTINGS)]
        output = Postgres(request.getfixturevalue("pg")) if database == "postgres" else Sqlite()
        files = InBucket(request.getfixturevalue("bucket").server.new_bucket()) if place == "s3" else Place()
        office = Office(files, FORMATS[format], output, once, rejects)
        try:
            play(office, f"{format} {week}")
        except Exception:
            print(f"Week {week}, in {folder}:", *office.diary, sep="\n")
            raise
        events += office.events
    if set(usual) <= set(weeks):
        assert not EVENTS - set(events)
        assert events["a growing input stopped the run"] or not FORMATS[format].can_grow
