"""Time flatmill beside its peers as whole processes, in turn, and check that their outputs agree."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import chart
from rig import HERE, Rig, Trial, job
from workloads import WORKLOADS

PEERS = {"polars": "Polars", "duckdb": "DuckDB", "pandas": "pandas"}
# pandas takes minutes and many gigabytes, so it reads this share of the input, and its time is scaled up.
PANDAS_SHARE = 10


def trials(rig: Rig, workload: str, suffix: str, peers: list[str]) -> dict[str, Trial]:
    source = rig.workload(workload)
    found = {"flatmill": rig.run(workload, job(workload), source, f"flatmill.{suffix}")}
    for peer in peers:
        out = rig.folder / f"{peer}.{suffix}"
        found[PEERS[peer]] = Trial([sys.executable, HERE / "peers.py", peer, workload, source, out], out)
    return found


def agree(workload: str, done: dict[str, Trial]) -> None:
    outputs = [trial.output for trial in done.values()]
    subprocess.run([sys.executable, HERE / "check.py", workload, *outputs], check=True, stdout=subprocess.DEVNULL)


def compare(
    rig: Rig, workload: str, suffix: str, peers: list[str], runs: int
) -> tuple[dict[str, float], dict[str, str]]:
    """Median seconds by tool, and the row's other cells by heading."""
    tools = trials(rig, workload, suffix, [peer for peer in peers if peer != "pandas"])
    source, copy = rig.workload(workload), rig.folder / "copy"
    others = {
        "cp": Trial(["cp", "--reflink=never", source, copy], copy),
        "one thread": rig.run(workload, job(workload), source, f"one.{suffix}", ["--threads", "1"]),
    }
    rounds = [{name: trial.timed() for name, trial in (tools | others).items()} for _ in range(runs)]
    agree(workload, tools)
    seconds = {name: statistics.median(each[name][0] for each in rounds) for name in [*tools, "cp"]}

    def over_ours(name: str) -> float:
        return statistics.median(each[name][0] / each["flatmill"][0] for each in rounds)

    best = min(list(tools)[1:], key=seconds.__getitem__)
    cells = {
        "times as fast": f"{over_ours(best):.1f}",
        "size": f"{tools['flatmill'].output.stat().st_size / tools[best].output.stat().st_size:.2f}",
        "over one thread": f"{over_ours('one thread'):.2f}",
        "peak MB": f"{max(each['flatmill'][1] for each in rounds):.0f}",
    }
    if "pandas" in peers:
        small = trials(replace(rig, megabytes=rig.megabytes // PANDAS_SHARE), workload, suffix, ["pandas"])
        seconds["pandas"] = {name: trial.timed()[0] for name, trial in small.items()}["pandas"] * PANDAS_SHARE
        agree(workload, small)
    return dict(sorted(seconds.items(), key=lambda tool: tool[0] != "cp")), cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--workloads", nargs="+", default=list(WORKLOADS), choices=list(WORKLOADS))
    parser.add_argument("--formats", nargs="+", default=["csv", "parquet"], choices=["csv", "parquet"])
    parser.add_argument("--peers", nargs="+", default=list(PEERS), choices=list(PEERS))
    parser.add_argument("--folder", type=Path, help="keep the generated inputs here, and use them again")
    parser.add_argument("--chart", type=Path, help="draw the times in this SVG file")
    args = parser.parse_args()
    if args.peers == ["pandas"]:
        parser.error("name polars or duckdb too")

    times: dict[str, dict[str, float]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(args.binary, args.folder or Path(scratch), args.megabytes)
        for suffix, workload in ((suffix, workload) for suffix in args.formats for workload in args.workloads):
            seconds, cells = compare(rig, workload, suffix, args.peers, args.runs)
            cells = {tool: f"{taken:.2f}" for tool, taken in seconds.items()} | cells
            if not times:
                print(f"| | {' | '.join(cells)} |\n|---{'|--:' * len(cells)}|")
            name = f"{workload} to {'CSV' if suffix == 'csv' else 'Parquet'}"
            print(f"| {name} | {' | '.join(cells.values())} |", flush=True)
            times[name] = seconds
    if args.chart:
        args.chart.write_text(chart.bars(times, args.megabytes))


if __name__ == "__main__":
    main()
