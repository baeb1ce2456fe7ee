"""Time each feature beside the plain path or a peer. Usage: features.py BINARY [CONTEST...]"""

import argparse
import statistics
import tempfile
from pathlib import Path

from contests import CONTESTS
from rig import Rig


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("contests", nargs="*", help=f"by default all of: {', '.join(CONTESTS)}")
    parser.add_argument("--megabytes", type=int, default=500, help="the size of the plain path's input")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keep the generated inputs here, and use them again")
    args = parser.parse_args()
    if unknown := set(args.contests) - set(CONTESTS):
        parser.error(f"no such contest: {', '.join(unknown)}")

    print("| contest | flatmill s | peak MB | beside | s | peak MB | time ratio |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(args.binary, args.folder or Path(scratch), args.megabytes)
        for name in args.contests or CONTESTS:
            with CONTESTS[name](rig) as contest:
                runs = [(contest.ours.timed(), contest.other.timed()) for _ in range(args.runs)]
            ours, other = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
            ratio = statistics.median(a[0] / b[0] for a, b in runs) * contest.weight
            our_peak, other_peak = (max(run[side][1] for run in runs) for side in (0, 1))
            theirs = f"{contest.beside} | {other:.3f} | {other_peak:.0f}"
            print(f"| {name} | {ours:.3f} | {our_peak:.0f} | {theirs} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
