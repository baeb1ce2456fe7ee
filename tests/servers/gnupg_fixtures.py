"""One key ring for the whole test run."""

from collections.abc import Iterator

import pytest

from servers.gnupg import PASSPHRASE, GnuPG, key_ring


@pytest.fixture(scope="session")
def shared_key_ring() -> Iterator[GnuPG]:
    with key_ring() as ring:
        yield ring


@pytest.fixture
def gpg(shared_key_ring: GnuPG, monkeypatch: pytest.MonkeyPatch) -> GnuPG:
    """GnuPG, with the passphrase of its keys in `PGP_PASSPHRASE`."""
    monkeypatch.setenv("PGP_PASSPHRASE", PASSPHRASE)
    return shared_key_ring
