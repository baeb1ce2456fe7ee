"""The partner who puts files into the inbox, under the same few names."""

from random import Random

from weeks.office import Office, text_of
from weeks.places import File
from weeks.records import HOPELESS, TYPO, Maker, Record

NAMES = ["in/pay.dat", "in/stock.dat", "in/tax.dat"]


class Sender:
    def __init__(self, office: Office) -> None:
        self.office = office
        self.names = [office.place.file(name) for name in NAMES]
        self.maker = Maker(office.format.has_totals)

    def send(self, random: Random) -> None:
        """A new file with damage in it, unless every name is still in the inbox."""
        batches = [self.maker.batch(random) for _ in range(random.randint(0, 3))]
        batches.insert(random.randint(0, len(batches)), self.maker.damaged_batch(random))
        self.put_under_free_name(self.text([self.maker.unique_batch(), *batches], random))

    def send_the_same_fault(self) -> None:
        """A new file whose rejects are the same bytes each time."""
        batches = [self.maker.unique_batch(), self.maker.damaged_batch(Random(0))]
        if self.put_under_free_name(self.office.format.write(batches, 0)):
            self.office.note("the same fault was sent")

    def send_a_hopeless_batch(self, random: Random) -> None:
        """A new file whose other batch can be corrected."""
        self.put_under_free_name(self.text([self.maker.marked_batch(mark) for mark in (HOPELESS, TYPO)], random))

    def send_again(self, random: Random) -> None:
        if self.put_under_free_name(random.choice(self.office.sent)):
            self.office.note("a file was sent again")

    def replace(self, path: File, random: Random) -> None:
        self.put(path, self.text([self.maker.unique_batch(), self.maker.batch(random)], random))

    def append(self, path: File, random: Random) -> None:
        self.office.sent.remove(text_of(path))
        more = self.text([self.maker.unique_batch(), self.maker.batch(random)], random)
        path.write_bytes(path.read_bytes() + more.encode())
        self.office.sent.append(text_of(path))

    def text(self, batches: list[Record], random: Random) -> str:
        return self.office.format.write(batches, random.choice([0, 0, 2]))

    def put_under_free_name(self, text: str) -> bool:
        free = [path for path in self.names if not path.exists()]
        if free:
            self.put(free[0], text)
        return bool(free)

    def put(self, path: File, text: str) -> None:
        """The file gets its name only when it is whole."""
        self.office.place.put_whole(path, text.encode())
        self.office.sent.append(text)
        self.office.note("a file arrived", path)
