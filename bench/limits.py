"""Measure refusals at the limits, memory on hostile inputs, and growth with size. Usage: limits.py BINARY [PART...]"""

import argparse
import gzip
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from contests.edi import ISA

MB = 10**6
# A run past either cap is ended, and counts as a miss.
CAP_BYTES, CAP_SECONDS = 2 << 30, 120
FLAT_MB, QUICK_SECONDS = 128, 5
RUN = "run job.toml -q"


@dataclass
class Format:
    """An input of records with a text and a number, which `record` has at its %b. It has no line end to spare."""

    input: str
    places: tuple[str, str]
    record: bytes
    where: str = ""
    head: bytes = b""
    tail: bytes = b""

    def job(self, more: str = "") -> str:
        text, number = self.places
        fields = f'{{ name = "text", {text} }}, {{ type = "integer", {number} name = "n" }}'
        return f"[input]\n{self.input}\n[[record]]\n{self.where}\nfields = [{fields}]\n{more}"

    def pieces(self, size: int, number: bytes = b"1234") -> Iterator[bytes]:
        return chain([self.head], repeated(self.record % number, size), [self.tail])


TEXT = b"Zinc plated bolt M8 x 40"
FIXED = ("width = 24", "width = 4,")
PATHS = ('path = "text"', "")
ELEMENTS = ("element = 1", "element = 2,")
FORMATS = {
    "fixed": Format("", FIXED, TEXT + b"%b\n"),
    "record_length": Format("record_length = 28", FIXED, TEXT + b"%b"),
    "rdw": Format('record_length = "rdw"', FIXED, b"\0\x20\0\0" + TEXT + b"%b"),
    "delimited": Format('format = "delimited"', ("column = 1", ""), b'"' + TEXT + b'",%b\n', head=b"text,n\n"),
    "xml": Format(
        'format = "xml"', PATHS, b"<r><text>" + TEXT + b"</text><n>%b</n></r>", 'path = "/a/r"', b"<a>", b"</a>"
    ),
    "json": Format('format = "json"', PATHS, b'{"text":"' + TEXT + b'","n":"%b"},', 'path = "/a"', b'{"a":[', b"{}]}"),
    "json lines": Format('format = "json"', PATHS, b'{"text":"' + TEXT + b'","n":"%b"}\n', 'path = "/"'),
    "x12": Format(
        'format = "x12"',
        ELEMENTS,
        ISA.encode()
        + b"~GS*PO*A*B*20240301*1200*9*X*004010~ST*850*1~PO1*"
        + TEXT
        + b"*%b~SE*3*1~GE*1*9~IEA*1*000000007~",
        'segment = "PO1"',
    ),
    "edifact": Format(
        'format = "edifact"',
        ELEMENTS,
        b"UNB+UNOC:3+A+B+240301:1200+7'UNH+1+ORDERS:D:96A:UN'LIN+" + TEXT + b"+%b'UNT+3+1'UNZ+1+7'",
        'segment = "LIN"',
    ),
}
DATABASE = Format('format = "database"\nquery = "SELECT * FROM t"', ('column = "text"', ""), b"")


def repeated(unit: bytes, size: int) -> Iterator[bytes]:
    piece = unit * (MB // len(unit))
    return (piece for _ in range(size // MB))


def opening(name: str) -> bytes:
    """An input's bytes up to its first text."""
    return FORMATS[name].head + FORMATS[name].record.partition(TEXT)[0]


@dataclass
class Measure:
    exit: int
    seconds: float
    megabytes: float
    said: str


@dataclass
class Bench:
    binary: Path
    folder: Path
    misses: int = 0

    def write(self, pieces: Iterable[bytes], name: str = "in.txt") -> str:
        path = self.folder / name
        if name.endswith(".zip"):
            with (
                zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
                archive.open("in.txt", "w", force_zip64=True) as entry,
            ):
                entry.writelines(pieces)
        else:
            with gzip.open(path, "wb", 1) if name.endswith(".gz") else path.open("wb") as file:
                file.writelines(pieces)
        return name

    def database(self, size: int, number: bytes = b"1234") -> str:
        rows = f"WITH c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c LIMIT {size // 36}) SELECT i FROM c"
        with closing(sqlite3.connect(self.folder / "in.db")) as database:
            database.execute(
                f"CREATE TABLE t AS SELECT ? AS text, ? AS n FROM ({rows})", [TEXT.decode(), number.decode()]
            )
        return "in.db"

    def run(self, job: str, source: str, command: str = RUN, runs: int = 1) -> Measure:
        """CPU seconds and peak memory, the least of `runs`. It empties the folder afterwards."""

        def cap() -> None:
            resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
            resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))

        def once() -> Measure:
            # A child's peak counts its parent's, so a small parent stands in between.
            timed = ["/usr/bin/time", "-qf%M", "-opeak", str(self.binary), *command.split(), source]
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            done = subprocess.run(
                timed, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=cap
            )
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            peak = int((self.folder / "peak").read_text()) * 1024 / MB
            return Measure(done.returncode, seconds, peak, done.stderr.decode(errors="replace"))

        (self.folder / "job.toml").write_text(job)
        best = min((once() for _ in range(runs)), key=lambda measure: measure.seconds)
        for path in self.folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        return best

    def row(self, name: str, measure: Measure, holds: bool, cells: str = "") -> None:
        self.misses += not holds
        cells = cells or f"{measure.exit} | {measure.seconds:.2f} | {measure.megabytes:.0f}"
        verdict = "ok" if holds else f"MISS {' '.join(measure.said.split())[:200]}"
        print(f"| {name} | {cells} | {verdict} |", flush=True)


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} | |\n" + "|---" * (len(columns) + 1) + "|")


def refusals(bench: Bench) -> None:
    """Each limit is refused at once and by name."""

    def refused(name: str, code: int, word: str, job: str, pieces: Iterable[bytes] = (), command: str = RUN) -> None:
        measure = bench.run(job, bench.write(pieces), command)
        bench.row(name, measure, measure.exit == code and word in measure.said and measure.seconds < QUICK_SECONDS)

    def fields(text: str) -> str:
        return f"[[record]]\nfields = [{text}]"

    def endless(start: bytes, unit: bytes) -> Iterator[bytes]:
        return chain([start], repeated(unit, 300 * MB))

    heading("past the limit", "exit", "CPU s", "peak MB")
    fixed, xml, json = (FORMATS[name].job() for name in ["fixed", "xml", "json"])
    longest = f"[input]\nmax_line_length = {64 << 20}"
    refused("max_line_length above 64 MiB", 2, "max_line_length", fixed.replace("[input]", f"{longest}0"))
    refused("a line above 64 MiB", 3, "max_line_length", fixed.replace("[input]", longest), endless(b"", b"x"))
    keyed = fixed + '[cleanse]\ndocument = { key = ["n"] }'
    refused("a document by key", 3, "256 MiB", keyed, FORMATS["fixed"].pieces(300 * MB))
    family = '[cleanse]\ndocument = "a"\n[[record]]\nname = "a"\nwhen = { start = 1, equals = "A" }\n'
    family += '[[record]]\nparent = "a"\nfields = [{ name = "b", width = 1 }]'
    refused("a document by parent", 3, "256 MiB", family, endless(b"A\n", b"B\n"))
    for name in ["xml", "json"]:
        refused(f"{name}: one value", 3, "256 MiB", FORMATS[name].job(), endless(opening(name), b"x"))
    refused("xml: one record", 3, "256 MiB", xml, endless(b"<a><r>", b"<n/>"))
    refused("json: one record", 3, "256 MiB", json, endless(b'{"a":[{"n":[', b"1,"))
    for name, unit in [("x12", b"a*1~PO1*"), ("edifact", b"a+1'LIN+")]:
        refused(f"{name}: one message", 3, "256 MiB", FORMATS[name].job(), endless(opening(name), unit))
    many = '{ name = "a", repeat = 20000, fields = [{ name = "b", repeat = 20000, width = 1 }] }'
    refused("400 million columns", 2, "20,000", fields(many))
    refused("xml: nesting", 3, "128", xml, endless(b"", b"<a>"))
    refused("json: nesting", 3, "128", json, endless(b"", b"["))
    deep = 100_000
    groups = "".join(f'[[record{".fields" * depth}]]\nname = "g"\n' for depth in range(200))
    refused("groups: nesting", 2, "nest", groups)
    refused("groups: inline nesting", 2, "nest", fields('{ name = "g", fields = [' * deep + "]}" * deep))
    for name, value in [("brackets", "(" * 9000 + "1" + ")" * 9000), ("signs", "- " * 9000 + "1")]:
        refused(f"an expression: {name}", 2, "128", fields(f'{{ name = "a", value = "{value}" }}'))
    refused("a job above 8 MiB", 2, "8 MiB", "", endless(b"", b"#"), command="run")
    refused("a layout above 8 MiB", 2, "8 MiB", "", endless(b"", b" "), command="import --from copybook")


def hostile(bench: Bench) -> None:
    """Memory stays flat whatever an input holds."""

    def flat(name: str, code: int, job: str, source: str) -> None:
        measure = bench.run(job, source)
        bench.row(name, measure, measure.exit == code and measure.megabytes < FLAT_MB)

    def line(name: str) -> str:
        return bench.write(chain([opening(name)], repeated(b"x", 500 * MB)))

    heading("input", "exit", "CPU s", "peak MB")
    fixed = FORMATS["fixed"]
    for name in ["fixed", "delimited", "x12", "edifact"]:
        flat(f"{name}: a 500 MB line", 3, FORMATS[name].job(), line(name))
    for action, code in [("discard", 1), ("read_possible", 1)]:
        job = fixed.job(f'[errors]\nlong_line = {{ action = "{action}" }}')
        flat(f"fixed: a 500 MB line, {action}", code, job, line("fixed"))
    sliced = fixed.job('[preprocess]\nrules = [{ rule = "slice", length = 28 }]')
    flat("fixed: a 500 MB line, sliced", 0, sliced, bench.write(FORMATS["record_length"].pieces(500 * MB)))
    for name in ["xml", "json"]:
        flat(f"{name}: a 500 MB line of records", 0, FORMATS[name].job(), bench.write(FORMATS[name].pieces(500 * MB)))
    flat("a zip of 2 GB of records", 0, fixed.job(), bench.write(fixed.pieces(2000 * MB), "in.zip"))
    flat("a zip of 2 GB of blank lines", 0, fixed.job(), bench.write(repeated(b" " * 9 + b"\n", 2000 * MB), "in.zip"))
    for name, form in FORMATS.items():
        flat(f"{name}: 50 MB, all rejected", 1, form.job(), bench.write(form.pieces(50 * MB, b"12x4")))
    flat("database: 50 MB, all rejected", 1, DATABASE.job(), bench.database(50 * MB, b"12x4"))
    tiny = '[[record]]\nfields = [{ name = "n", width = 1, type = "integer" }]'
    flat("two million lines of a letter, all rejected", 1, tiny, bench.write(repeated(b"x\n", 4 * MB)))


def outputs(bench: Bench) -> None:
    """Memory stays flat however many files are open at once."""
    fields = 'fields = [{ name = "text", start = 4, width = 1996 }]'
    types = [f"{number:03}" for number in range(500)]
    job = "".join(f'[[record]]\nname = "r{n}"\nwhen = {{ start = 1, equals = "{n}" }}\n{fields}\n' for n in types)

    def lines(text: str, count: int) -> bytes:
        return "".join(f"{n}{text}\n" for n in types[:count]).encode()

    def flat(name: str, extension: str, pieces: Iterable[bytes]) -> None:
        measure = bench.run(job, bench.write(pieces), f"{RUN} -o {{record}}.{extension}")
        bench.row(f"{name} to .{extension}", measure, measure.exit == 0 and measure.megabytes < FLAT_MB)

    heading("500 record types, a file for each", "exit", "CPU s", "peak MB")
    for extension in ["csv", "csv.gz", "csv.zst", "jsonl", "parquet", "arrow"]:
        flat("3 KB", extension, [lines("ab", 500)])
    # Every file fills its buffer, and then fifty of them grow large.
    every, some = (lines("x" * 1996, count) for count in (500, 50))
    flat("450 MB", "csv", chain(repeated(every, 50 * MB), repeated(some, 400 * MB)))


def names(bench: Bench) -> None:
    """Ten times as many inputs of one name take ten times as long to find free names for."""
    places = 'input.move_to = "done"\noutput.to = "out/{input}.csv"\nrejects.to = "bad/{input}"\n'
    job = places + '[[record]]\nfields = [{ name = "n", width = 1, type = "integer" }]'

    def measure(count: int) -> Measure:
        for number in range(count):
            (bench.folder / f"in/{number}").mkdir(parents=True)
            bench.write([b"1\nx\n"], f"in/{number}/day.txt")
        return bench.run(job, "in/*/day.txt")

    heading("inputs of one name", "CPU s, 2,000", "20,000", "ratio", "peak MB, 2,000", "20,000")
    few, many = measure(2_000), measure(20_000)
    ratio = many.seconds / few.seconds
    cells = f"{few.seconds:.2f} | {many.seconds:.2f} | {ratio:.1f} | {few.megabytes:.0f} | {many.megabytes:.0f}"
    bench.row("each with an output, rejects and a move", many, few.exit == many.exit == 1 and ratio < 13, cells)


def growth(bench: Bench) -> None:
    """At ten times the size, time is ten times and memory the same."""

    def grows(name: str, job: str, make: Callable[[int], str]) -> None:
        small, large = (bench.run(job, make(size * MB), runs=3) for size in (20, 200))
        ratio = large.seconds / small.seconds
        holds = small.exit == large.exit == 0 and ratio < 13 and large.megabytes < 1.2 * small.megabytes + 8
        times = f"{small.seconds:.3f} | {large.seconds:.3f} | {ratio:.1f}"
        bench.row(name, large, holds, f"{times} | {small.megabytes:.0f} | {large.megabytes:.0f}")

    def plain(name: str, form: Format, file: str = "in.txt") -> None:
        grows(name, form.job(), lambda size: bench.write(form.pieces(size), file))

    heading("input", "CPU s, 20 MB", "200 MB", "ratio", "peak MB, 20 MB", "200 MB")
    for name, form in FORMATS.items():
        plain(name, form)
    for name in ["gz", "zip"]:
        plain(f"fixed in .{name}", FORMATS["fixed"], f"in.{name}")
    grows("database", DATABASE.job(), bench.database)


def main() -> int:
    parts = {part.__name__: part for part in [refusals, hostile, outputs, names, growth]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("parts", nargs="*", help=f"by default all of: {', '.join(parts)}")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.binary.resolve(), Path(scratch))
        for name in args.parts or parts:
            parts[name](bench)
    return int(bench.misses > 0)


if __name__ == "__main__":
    sys.exit(main())
