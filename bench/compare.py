"""Time flatmill beside its peers as whole processes, in turn, and check that their outputs agree."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from rig import HERE, Trial, job
from workloads import WORKLOADS


def compare(args: argparse.Namespace, workload: str, suffix: str, folder: Path) -> float:
    """Prints one row, and returns the fastest peer's time over flatmill's."""
    source = str(folder / f"{workload}.txt")
    outputs = {name: folder / f"{name}.{suffix}" for name in ["flatmill", *args.peers]}
    commands = {name: [sys.executable, str(HERE / "peers.py"), name, workload, source] for name in args.peers}
    commands["flatmill"] = [args.binary, "run", "-q", str(folder / "job.toml"), source, "-o"]
    runs = [
        {name: Trial([*commands[name], out], out).timed() for name, out in outputs.items()} for _ in range(args.runs)
    ]
    subprocess.run(
        [sys.executable, HERE / "check.py", workload, *outputs.values()], check=True, stdout=subprocess.DEVNULL
    )

    seconds = {name: statistics.median(run[name][0] for run in runs) for name in outputs}
    best = min(args.peers, key=seconds.__getitem__)
    ratio = statistics.median(run[best][0] / run["flatmill"][0] for run in runs)
    size = outputs["flatmill"].stat().st_size / outputs[best].stat().st_size
    peak = max(run["flatmill"][1] for run in runs)
    times = f"{seconds['flatmill']:.2f} | {best} {seconds[best]:.2f}"
    print(f"| {workload} | {suffix} | {times} | {ratio:.1f} | {size:.2f} | {peak:.0f} |")
    return float(ratio)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--megabytes", default="500")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--workloads", nargs="+", default=list(WORKLOADS), choices=list(WORKLOADS))
    parser.add_argument("--formats", nargs="+", default=["csv", "parquet"], choices=["csv", "parquet"])
    parser.add_argument("--peers", nargs="+", default=["polars", "duckdb"], choices=["polars", "duckdb", "pandas"])
    args = parser.parse_args()

    print(
        "| workload | output | flatmill s | fastest peer s | times faster | size ratio | peak MB |\n" + "|---" * 7 + "|"
    )
    ratios: dict[str, list[float]] = {suffix: [] for suffix in args.formats}
    for workload in args.workloads:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "job.toml").write_text(job(workload))
            subprocess.run(
                [sys.executable, HERE / "gen.py", workload, args.megabytes, folder / f"{workload}.txt"], check=True
            )
            for suffix in args.formats:
                ratios[suffix].append(compare(args, workload, suffix, folder))
    print("worst:", ", ".join(f"{suffix} {min(found):.1f}" for suffix, found in ratios.items()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
