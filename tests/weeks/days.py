"""The ways in which people resubmit reject files. They do not know which files went in, or came from a killed run."""

import re
import signal
from collections.abc import Callable
from random import Random

from weeks.edits import FAULT, copy_pair, correct, delete_hopeless, delete_pair
from weeks.nights import KILLED, Nights, changes_in, has_given_way
from weeks.office import WATCHED, Office, reasons_of, text_of
from weeks.places import File, version_of
from weeks.records import HOPELESS
from weeks.runs import Ending, Run

REPEAT = "was resubmitted already"
OF_STOPPED_RUN = "is from a run that stopped"
SET_ASIDE = re.compile(r"-\d{8}T\d{6}Z")


def is_refusal(ending: Ending) -> bool:
    return ending.code == 2 and (REPEAT in ending.said or OF_STOPPED_RUN in ending.said)


class Days:
    def __init__(self, office: Office, nights: Nights) -> None:
        self.office = office
        self.nights = nights

    def written_by(self, run: Callable[[], object]) -> list[File]:
        """The new reject files, even if one has the name of an older one."""
        before = {version_of(path) for path in self.office.reject_files()}
        run()
        changed = [path for path in self.office.reject_files() if version_of(path) not in before]
        return [path for path in changed if not SET_ASIDE.search(path.name)]

    def any_file(self, random: Random) -> File:
        return random.choice(self.office.reject_files()) if self.office.reject_files() else self.fresh_file(random)

    def fresh_file(self, random: Random) -> File:
        """One that a run has just written, with a fault that can be corrected."""
        self.nights.clear_inbox()
        self.nights.sender.send(random)
        return random.choice(self.written_by(self.nights.run))

    def resubmit(self, path: File) -> Ending:
        self.office.diary.append(f"  resubmit {path}")
        ending = self.office.place.run(path, "--resubmit").end()
        self.office.check(ending)
        assert ending.has_delivered or is_refusal(ending)
        if OF_STOPPED_RUN in ending.said:
            self.office.note("a stopped run's rejects were refused")
        return ending

    def corrected(self, random: Random) -> None:
        path = self.any_file(random)
        correct(self.office, path, random, random.choice([0, 0.5, 1]))
        self.resubmit(path)
        if random.random() < 0.5:
            delete_pair(path)

    def in_two_rounds(self, random: Random) -> None:
        path = self.fresh_file(random)
        before = set(self.office.reject_files())
        correct(self.office, path, random, 0.5)
        assert self.resubmit(path).has_delivered
        for newer in sorted(set(self.office.reject_files()) - before, key=str):
            correct(self.office, newer, random, 1)
            assert self.resubmit(newer).has_delivered
            self.office.note("a second round went in")

    def twice_by_mistake(self, random: Random) -> None:
        """The second time it is the same file or a copy that was made before, and it may be corrected further."""
        path = self.fresh_file(random)
        again = random.choice([path, copy_pair(self.office, path)])
        before = self.office.delivered
        correct(self.office, path, random, 0.8)
        assert self.resubmit(path).has_delivered
        has_rows = self.office.delivered != before
        correct(self.office, again, random, 1)
        ending = self.resubmit(again)
        if has_rows:
            assert REPEAT in ending.said
            self.office.note("a repeat was refused")

    def uncorrected(self, random: Random) -> None:
        """Then either it or the file that it gave is corrected."""
        path = self.fresh_file(random)
        newer = self.written_by(lambda: self.resubmit(path))
        assert newer
        path = random.choice([path, *newer])
        correct(self.office, path, random, 0.7)
        assert self.resubmit(path).has_delivered

    def renamed(self, random: Random) -> None:
        path = self.fresh_file(random)
        copy = copy_pair(self.office, path)
        delete_pair(path)
        correct(self.office, copy, random, 0.7)
        assert self.resubmit(copy).has_delivered

    def without_its_reasons(self, random: Random) -> None:
        copy = copy_pair(self.office, self.any_file(random))
        reasons_of(copy).unlink()
        correct(self.office, copy, random, 1)
        ending = self.office.place.run(copy, "--resubmit").end()
        copy.unlink()
        self.office.check(ending)
        assert ending.code == 3
        assert "has no reasons file" in ending.said

    def with_a_hopeless_batch_deleted(self, random: Random) -> None:
        self.nights.clear_inbox()
        self.nights.sender.send_a_hopeless_batch(random)
        [path] = self.written_by(self.nights.run)
        assert delete_hopeless(self.office, path, random, 1)
        correct(self.office, path, random, 1)
        assert self.resubmit(path).code == 0

    def with_any_hopeless_records_deleted(self, random: Random) -> None:
        """If the file then no longer fits its reasons, the records are put back, as the message asks."""
        candidates = [path for path in self.office.reject_files() if HOPELESS in text_of(path)]
        for path in random.sample(candidates, min(len(candidates), 3)):
            whole = path.read_bytes()
            deleted = self.office.deleted.copy()
            if not delete_hopeless(self.office, path, random, 0.7):
                continue
            correct(self.office, path, random, 1)
            self.office.diary.append(f"  resubmit {path}, which was {whole!r} and is {path.read_bytes()!r}")
            ending = self.office.place.run(path, "--resubmit").end()
            if not ending.has_delivered:
                path.write_bytes(whole)
                self.office.deleted = deleted
            self.office.check(ending)
            assert ending.has_delivered or is_refusal(ending) or (ending.code == 3 and "no longer fits" in ending.said)

    def killed_at_any_step(self, random: Random) -> None:
        path = self.any_file(random)
        correct(self.office, path, random, random.choice([0, 0.5, 1]))
        self.office.diary.append(f"  resubmit {path}")
        run = self.office.place.run(path, "--resubmit", watching=WATCHED)
        run.step(random.randint(1, 8))
        run.edge_on(random)
        self.kill(run, random.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))

    def killed_before_its_commit(self, random: Random) -> None:
        run = self.halted_at_its_mark(random)
        if not self.kill(run, signal.SIGKILL) and run.is_halted:
            self.office.note("a resubmission was killed before its commit")

    def killed_after_its_commit(self, random: Random) -> None:
        run = self.halted_at_its_mark(random)
        run.step()
        if self.kill(run, signal.SIGKILL) and run.is_halted:
            self.office.note("a resubmission was killed after its commit")

    def two_at_once(self, random: Random) -> None:
        path = self.fresh_file(random)
        correct(self.office, path, random, 0.7)
        other = copy_pair(self.office, path) if random.random() < 0.5 else path
        self.office.diary.append(f"  resubmit {path} and {other}")
        first = self.office.place.run(path, "--resubmit", watching=WATCHED, reads=True)
        if random.random() < 0.5:
            first.step_until(changes_in(self.office.rejects_and_reasons))
        if first.step(random.randint(1, 4)):
            self.office.note("two resubmissions overlapped")
        second = self.office.place.run(other, "--resubmit", tmp=random.choice(["tmp", "other-tmp"]))
        second.give_time(self.office.place.head_start)
        self.check_overlap(first.end(), second.end())

    def during_the_nightly_run(self, random: Random) -> None:
        """That run may set the file aside, and put another in its place."""
        path = self.fresh_file(random)
        correct(self.office, path, random, 0.7)
        self.nights.sender.send(random)
        self.office.diary.append(f"  resubmit {path}")
        first = self.office.place.run(path, "--resubmit", watching=WATCHED, reads=True)
        first.step(random.randint(1, 10))
        second = self.office.place.run()
        second.give_time(self.office.place.head_start)
        self.check_overlap(first.end(), second.end())

    def clear_up(self, random: Random) -> None:
        """Corrects and resubmits each file, and deletes it. What is left can only be hopeless."""
        self.nights.run()
        waiting = self.office.reject_files()
        random.shuffle(waiting)
        for path in waiting:
            correct(self.office, path, random, 1)
            self.resubmit(path)
        for path in waiting:
            delete_pair(path)
        assert not any(FAULT.search(text_of(path)) for path in self.office.reject_files())

    def halted_at_its_mark(self, random: Random) -> Run:
        """A resubmission that has just said in the file's reasons that it is delivering."""
        path = self.fresh_file(random)
        correct(self.office, path, random, 0.8)
        self.office.diary.append(f"  resubmit {path}")
        is_marked = changes_in(lambda: [reasons_of(path)])
        run = self.office.place.run(path, "--resubmit", watching=WATCHED)
        run.step_until(is_marked)
        return run

    def kill(self, run: Run, how: signal.Signals) -> bool:
        """True if it delivered a row."""
        run.process.send_signal(how)
        ending = run.end()
        has_rows = self.office.check(ending)
        assert ending.has_delivered or is_refusal(ending) or ending.code in KILLED
        return has_rows

    def check_overlap(self, *endings: Ending) -> None:
        self.office.check(*endings)
        assert all(ending.has_delivered or is_refusal(ending) or has_given_way(ending) for ending in endings)
        assert any(ending.has_delivered for ending in endings)
