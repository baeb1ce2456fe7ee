"""PGP inputs and outputs, beside a pipe through GnuPG."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rig import HERE, Contest, Rig, Trial, job

sys.path.append(str(HERE.parent / "tests"))
from servers.gnupg import PASSPHRASE, key_ring


@contextmanager
def both_ways(rig: Rig) -> Iterator[Contest]:
    """Each side decrypts and verifies the payments, and signs and encrypts their CSV. Neither compresses."""
    with key_ring() as gpg:
        key, key_file, message = gpg.key("bench-25519"), rig.folder / "bench.key", rig.folder / "payments.pgp"
        key_file.write_bytes(gpg.output("--export-secret-keys", key))
        encrypt = [*gpg.command(), "--compress-algo", "none", "--sign", "--encrypt", "--recipient", key]
        subprocess.run([*encrypt, "--output", message, rig.workload("payments")], check=True)
        os.environ["PGP_PASSPHRASE"] = PASSPHRASE
        keys = "".join(f'{name} = "{key_file.name}"\n' for name in ["secret_key", "signer", "recipients"])
        ours = rig.run(
            "pgp", f'[pgp]\n{keys}passphrase = "${{PGP_PASSPHRASE}}"\n{job("payments")}', message, "out.csv.pgp"
        )

        steps: list[list[object]] = [
            [*gpg.command(), "--log-file", os.devnull, "--decrypt", message],
            [rig.binary, "run", "-q", rig.plain().command[3], "-"],
            [*encrypt, "--output", ours.output],
        ]
        pipe = " | ".join(shlex.join(map(str, step)) for step in steps)
        yield Contest(
            ours, "flatmill between two gpg, in a pipe", Trial(["bash", "-o", "pipefail", "-c", pipe], ours.output)
        )
        message.unlink()
