"""The job that the tests of PGP share."""

import json
from pathlib import Path

from conftest import Flatmill
from servers.gnupg import GnuPG

RECORD = """
[[record]]
name = "stock"
fields = [{ name = "item", width = 6 }, { name = "count", width = 3, type = "integer" }]
"""
GOOD = b"bolts  12\nnuts    7\n"
CSV = b"item,count\nbolts,12\nnuts,7\n"


def write_job(flatmill: Flatmill, gpg: GnuPG, *keys: str, kind: str = "25519", more: str = "") -> None:
    """`keys` are those that `[pgp]` has. The secret key is ours, and the others are the partner's."""
    lines = ["[pgp]"]
    for key in keys:
        file = gpg.secret_file(f"us-{kind}") if key == "secret_key" else gpg.public_file(f"partner-{kind}")
        lines.append(f"{key} = {json.dumps(file)}")
    lines += ['passphrase = "${PGP_PASSPHRASE}"'] * ("secret_key" in keys)
    flatmill.job("\n".join([more, *lines, RECORD]))


def send(gpg: GnuPG, name: str, data: bytes, *options: str, kind: str = "25519") -> bytes:
    """The partner sends us a file."""
    message = gpg.message(data, *options, to=f"us-{kind}", by=f"partner-{kind}")
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(message)
    return message


def files() -> set[str]:
    """All in the working folder, but the job and the keys."""
    found = (path for path in Path().rglob("*") if path.is_file() and path.suffix not in (".toml", ".key", ".pub"))
    return set(map(str, found))
