"""Time how long the page's preview takes to follow an edit. Usage: preview.py BINARY [MIB]"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from servers.page import PageServer

MEBIBYTES = 1024
LIMIT_MS = 200
EDITS = 20


def job(fields: int, more: str = "", keys: str = "") -> str:
    lines = (f'  {{ name = "f{number}", width = 10, type = "integer"{keys} }},\n' for number in range(fields))
    return f"{more}[[record]]\nfields = [\n{''.join(lines)}]\n"


SLICED = '[preprocess]\nrules = [{ rule = "remove_nul" }, { rule = "slice", length = 100 }]\n'
STORED = '[input]\nencoding = "cp037"\nrecord_length = 5000\n'
CASES = {
    "10 fields": (job(10), b"1234567890" * 10 + b"\n"),
    "500 fields": (job(500), b"1234567890" * 500 + b"\n"),
    "500 fields, all invalid": (job(500), b"12345x7890" * 500 + b"\n"),
    "500 packed fields": (job(500, STORED, ', storage = "packed"'), bytes.fromhex("00" * 5 + "123456789C") * 500),
    "no line ends": (job(10), b"1234567890"),
    "no line ends, sliced": (job(10, SLICED), b"1234567890"),
}


def times(server: PageServer, toml: str, record: bytes, mebibytes: int) -> list[float]:
    """Milliseconds from sending each edit to holding its preview."""
    chunk, taken = record * ((1 << 20) // len(record)), []
    with tempfile.TemporaryFile() as data:
        data.writelines(chunk for _ in range((mebibytes << 20) // len(chunk) + 1))
        data.seek(0)
        file = server.upload(data)
    for number in range(EDITS):
        rename = {"op": "set", "path": ["record", 0, "fields", 0, "name"], "value": f"name{number}"}
        start = time.perf_counter()
        toml = server.post("edit", toml=toml, operations=[rename])["toml"]
        preview = server.post("preview", toml=toml, file=file, rule=1 if "rules" in toml else None)
        taken.append(1000 * (time.perf_counter() - start))
        if preview["error"]:
            sys.exit(json.dumps(preview["error"]))
    server.ask("DELETE", f"files/{file}")
    return taken


def main() -> None:
    mebibytes = int(sys.argv[2]) if len(sys.argv) > 2 else MEBIBYTES
    server, worst = PageServer(Path(sys.argv[1])), 0.0
    try:
        print(f"| {mebibytes} MiB file | median ms | worst ms |\n|---|--:|--:|")
        for name, (toml, record) in CASES.items():
            taken = times(server, toml, record, mebibytes)
            print(f"| {name} | {statistics.median(taken):.0f} | {max(taken):.0f} |", flush=True)
            worst = max(worst, *taken)
    finally:
        server.close()
    sys.exit(f"a preview took more than {LIMIT_MS} ms" if worst > LIMIT_MS else 0)


if __name__ == "__main__":
    main()
