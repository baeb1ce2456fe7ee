"""What `cargo package` puts into each crate. Building from the packages is left to check-installs."""

import re
import subprocess
from pathlib import Path

import pytest

MANIFESTS = sorted(Path(__file__).resolve().parents[1].glob("crates/*/Cargo.toml"))
CRATES = [path.parent for path in MANIFESTS if "publish = false" not in path.read_text(encoding="utf-8")]


@pytest.mark.parametrize("crate", CRATES, ids=lambda crate: crate.name)
def test_a_crate_holds_its_licences_and_what_it_embeds(crate: Path) -> None:
    listed = subprocess.check_output(["cargo", "package", "--list", "--allow-dirty"], cwd=crate, text=True)
    embedded = {
        source.parent / name
        for source in crate.glob("src/**/*.rs")
        for name in re.findall(r'include_(?:str|bytes)!\("(.+?)"\)', source.read_text(encoding="utf-8"))
    }
    needed = {
        path.parent.resolve() / path.name for path in embedded | {crate / "LICENSE-MIT", crate / "LICENSE-APACHE"}
    }
    assert needed <= {crate / name for name in listed.splitlines()}
