"""The seed that all random tests share, here and in Rust.

FLATMILL_SEED is a number or `random`. Without it the seed is 1, so that every run tries the same cases.
"""

import os
import secrets
from random import Random

USUAL_SEED = 1

if os.environ.get("FLATMILL_SEED") == "random":
    # pytest's workers inherit this, so that they all use one seed.
    os.environ["FLATMILL_SEED"] = str(secrets.randbits(32))

SEED = int(os.environ.get("FLATMILL_SEED") or USUAL_SEED)


def seeded(label: int | str) -> Random:
    """Random choices that depend only on `label` and the seed."""
    return Random(label if SEED == USUAL_SEED else f"{label}, seed {SEED}")
