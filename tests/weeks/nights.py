"""The things that can happen to the scheduled run. Each checks the rules afterwards."""

import signal
import time
from collections.abc import Callable, Hashable
from random import Random

from weeks.office import WATCHED, Office, text_of
from weeks.places import File, version_of
from weeks.runs import Ending, Run
from weeks.sender import Sender

KILLED = (-signal.SIGKILL, -signal.SIGTERM, 130, 143)
# What a run may say when it gives way to another.
GIVING_WAY = (
    "taken away",
    "another program",
    "another run",
    "No such file",
    "no such object",
    "run again",
    "meanwhile",
)


def changes_in(listing: Callable[[], list[File]]) -> Callable[[], bool]:
    """Tells whether a file in the listing is new since now."""

    def versions() -> set[tuple[str, Hashable]]:
        return {(str(path), version_of(path)) for path in listing()}

    before = versions()
    return lambda: bool(versions() - before)


def has_given_way(ending: Ending) -> bool:
    return ending.code == 3 and any(words in ending.said for words in GIVING_WAY)


class Nights:
    def __init__(self, office: Office, sender: Sender) -> None:
        self.office = office
        self.sender = sender

    def run(self) -> None:
        """A run that nothing disturbs, which must clear the inbox."""
        had_leftovers = bool(self.office.taken_inputs())
        ending = self.office.place.run().end()
        self.office.check(ending)
        assert ending.has_delivered
        assert not self.office.inbox()
        if had_leftovers:
            self.office.note("a killed run's input was picked up")
        if "the older" in ending.said:
            self.office.note("a reject file was set aside")

    def is_all_taken(self) -> bool:
        return bool(self.office.inbox()) and self.office.inbox() == self.office.taken_inputs()

    def clear_inbox(self) -> None:
        if self.office.inbox():
            self.run()

    def ordinary(self, random: Random) -> None:
        for _ in range(random.randint(1, 3)):
            self.sender.send(random)
        self.run()

    def repeated(self, random: Random) -> None:
        self.ordinary(random)
        self.sender.send_again(random)
        self.run()
        self.run()

    def the_same_fault_twice(self, random: Random) -> None:
        self.clear_inbox()
        for _ in range(2):
            self.sender.send_the_same_fault()
            self.run()
        texts = [text_of(path) for path in self.office.reject_files()]
        if len(set(texts)) < len(texts):
            self.office.note("two nights had equal rejects")

    def killed_at_any_time(self, random: Random) -> None:
        self.sender.send(random)
        run = self.office.place.run()
        time.sleep(random.uniform(0, 0.04))
        self.kill(run, random.choice([signal.SIGKILL, signal.SIGTERM]))

    def killed_at_any_step(self, random: Random) -> None:
        self.sender.send(random)
        self.sender.send(random)
        run = self.office.place.run(watching=WATCHED)
        run.step(random.randint(1, 12))
        run.edge_on(random)
        self.kill(run, signal.SIGKILL)

    def killed_with_its_rejects_out(self, random: Random) -> None:
        run = self.halted_when(changes_in(self.office.reject_files), random)
        if run.is_halted:
            self.office.note("a run was killed with its rejects out")
        self.kill(run, signal.SIGKILL)

    def killed_before_its_commit(self, random: Random) -> None:
        """The sender then uses the names that the run has freed."""
        self.kill(self.halted_when(changes_in(self.office.taken_inputs), random), signal.SIGKILL)
        if random.random() < 0.5:
            self.sender.send(random)

    def killed_during_its_commit(self, random: Random) -> None:
        run = self.halted_when(self.is_all_taken, random)
        run.release()
        time.sleep(random.uniform(0, 0.004))
        self.kill(run, signal.SIGKILL)

    def killed_after_its_commit(self, random: Random) -> None:
        """The first change that does not take an input comes after the commit."""
        run = self.halted_when(changes_in(self.office.taken_inputs), random)
        has_taken_more = changes_in(self.office.taken_inputs)
        while run.step() and has_taken_more():
            has_taken_more = changes_in(self.office.taken_inputs)
        self.kill(run, signal.SIGKILL)

    def killed_while_it_moves(self, random: Random) -> None:
        self.sender.send(random)
        self.kill(self.halted_when(changes_in(self.office.archive), random), signal.SIGKILL)

    def terminated_while_it_delivers(self, random: Random) -> None:
        run = self.halted_when(changes_in(self.office.rejects_and_reasons), random)
        run.step(random.randint(0, 2))
        if run.is_halted:
            self.office.note("SIGTERM came during delivery")
        self.kill(run, signal.SIGTERM)

    def overlapped(self, random: Random) -> None:
        """With another folder for temporary files, the second run cannot see which files the first has."""
        self.sender.send(random)
        first = self.office.place.run(watching=WATCHED, reads=True)
        if random.random() < 0.5:
            first.step_until(changes_in(self.office.rejects_and_reasons))
        if first.step(random.randint(1, 5)):
            self.office.note("two runs overlapped")
        first.edge_on(random)
        if random.random() < 0.5:
            self.sender.send(random)
        second = self.office.place.run(tmp=random.choice(["tmp", "other-tmp"]))
        second.give_time(self.office.place.head_start)
        endings = [first.end(), second.end()]
        self.office.check(*endings)
        assert all(ending.has_delivered or has_given_way(ending) for ending in endings)

    def with_an_input_replaced(self, random: Random) -> None:
        run, path = self.halted_after_reading(random)
        old = text_of(path)
        self.sender.replace(path, random)
        ending = run.end()
        if ending.has_delivered:
            self.office.overwritten.append(old)
            self.office.note("a replaced input was delivered as read")
        else:
            # The sender has destroyed a file that no run has claimed to have delivered.
            self.office.sent.remove(old)
        self.office.check(ending)
        assert ending.has_delivered or (ending.code == 3 and "changed during this run" in ending.said)
        assert path.exists()

    def with_an_input_growing(self, random: Random) -> None:
        run, path = self.halted_after_reading(random)
        self.sender.append(path, random)
        ending = run.end()
        self.office.check(ending)
        assert ending.has_delivered or (ending.code == 3 and "changed during this run" in ending.said)
        if ending.code == 3:
            self.office.note("a growing input stopped the run")

    def halted_when(self, is_there: Callable[[], bool], random: Random) -> Run:
        self.sender.send(random)
        run = self.office.place.run(watching=WATCHED)
        run.step_until(is_there)
        return run

    def halted_after_reading(self, random: Random) -> tuple[Run, File]:
        """A run that has read at least the start of an input, and has not yet taken it."""
        self.clear_inbox()
        self.sender.send(random)
        self.sender.send(random)
        run = self.office.place.run(watching=["in"], reads=True)
        assert run.step_until(lambda: run.has_open(str(self.sender.names[0])))
        if random.random() < 0.7:
            assert run.step_until(lambda: run.has_open(str(self.sender.names[1])))
        return run, self.sender.names[0]

    def kill(self, run: Run, how: signal.Signals) -> None:
        run.process.send_signal(how)
        ending = run.end()
        has_rows = self.office.check(ending)
        assert ending.has_delivered or ending.code in KILLED
        if ending.has_delivered:
            assert not self.office.inbox()
        elif self.office.taken_inputs():
            self.office.note(f"a run was killed {'after' if has_rows else 'before'} its commit, with an input taken")
