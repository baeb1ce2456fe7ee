"""The folders of one week, the account of what was sent, and the rules that must hold between the two."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from weeks.databases import Database
from weeks.formats import Format
from weeks.places import File, Place
from weeks.records import Record, Row, all_rows, good_rows
from weeks.runs import Ending

# People keep their copies of reject files in `desk`, and the default reject file is in the working folder.
WATCHED = ["in", "done", "bad", "desk", "."]


def text_of(path: File) -> str:
    return path.read_bytes().decode("utf-8-sig")


def reasons_of(rejects: File) -> File:
    return rejects.with_name(f"{rejects.name}.jsonl")


class Office:
    """Sets the working folder up."""

    def __init__(self, place: Place, format: Format, database: Database, once: bool, rejects: str) -> None:
        self.place = place
        self.format = format
        self.read = cache(format.read)
        self.database = database
        self.once = once
        # The text of each file that was sent, and of those that the sender has written over since they were read.
        self.sent: list[str] = []
        self.overwritten: list[str] = []
        # What people have deleted from reject files.
        self.deleted: Counter[Row] = Counter()
        self.delivered: Counter[Row] = Counter()
        self.events: Counter[str] = Counter()
        self.diary: list[str] = []
        for folder in [*WATCHED, "db", "tmp", "other-tmp", "sender"]:
            Path(folder).mkdir(exist_ok=True)
        Path("job.toml").write_text(f"""
            output.to = "{database.url()}"
            {f'rejects.to = "{place.file(rejects)}"' if rejects else ""}
            [input]
            path = "{place.file("in/*.dat")}"
            if_none = "ok"
            move_to = "{place.file("done")}"
            once = {str(once).lower()}
            {format.settings}
            {format.layout}""")

    def inbox(self) -> list[File]:
        return self.place.files_in("in/*")

    def taken_inputs(self) -> list[File]:
        return self.place.files_in("in/*.flatmill-*")

    def archive(self) -> list[File]:
        return self.place.files_in("done/*")

    def rejects_and_reasons(self) -> list[File]:
        return self.place.files_in("bad/*", "desk/*", "rejected*")

    def reject_files(self) -> list[File]:
        return [path for path in self.rejects_and_reasons() if not path.name.endswith(".jsonl")]

    def note(self, event: str, detail: object = "") -> None:
        self.events[event] += 1
        self.diary.append(f"  {event} {detail}")

    def records_in(self, paths: Iterable[File]) -> list[Record]:
        return [record for path in paths for record in self.read(text_of(path))]

    def records_sent(self) -> list[Record]:
        """Under `once`, a file that is sent twice counts once."""
        return [record for text in (set(self.sent) if self.once else self.sent) for record in self.read(text)]

    def check(self, *endings: Ending) -> bool:
        """What holds after any runs, however they ended. True if they delivered a row."""
        self.diary += [f"  exit {ending.code}: {ending.said}" for ending in endings]
        before = self.delivered
        self.delivered = self.database.rows()
        sent = self.records_sent()
        surplus = self.delivered - good_rows(sent)
        assert not surplus, f"doubled or wrong: {surplus}"
        lost = (
            all_rows(sent)
            - self.delivered
            - all_rows(self.records_in(self.inbox() + self.reject_files()))
            - self.deleted
        )
        assert not lost, f"lost: {lost}"
        assert before <= self.delivered, f"taken out of the database: {before - self.delivered}"
        if all(ending.code in (2, 3, 130, 143) for ending in endings):
            assert self.delivered == before, "a run that says it stopped has delivered"
        return self.delivered != before

    def check_at_end(self) -> None:
        """What holds once every reject file has been corrected and resubmitted, and only the newest are left."""
        sent = self.records_sent()
        missing = good_rows(sent) - self.delivered
        assert not missing, f"never delivered: {missing}"
        left = self.records_in(self.reject_files())
        lost = all_rows(sent) - good_rows(sent) - (all_rows(left) - good_rows(left)) - self.deleted
        assert not lost, f"hopeless, and in no reject file: {lost}"
        assert Counter(map(text_of, self.archive())) == Counter(self.sent) - Counter(self.overwritten)
