"""Certificates and revocation lists, made with the openssl command as a server's owner would make them."""

import subprocess
from pathlib import Path

CURVE = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
AUTHORITY = """
[ca]
default_ca = own
[own]
database = index
crlnumber = number
rand_serial = yes
new_certs_dir = .
default_md = sha256
policy = policy
[policy]
commonName = supplied
"""


def openssl(folder: Path, arguments: str) -> None:
    subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)


def certify(folder: Path, name: str, common_name: str, more: str = "", key: str = CURVE) -> Path:
    """Writes NAME.key and NAME.crt. Unless `more` says otherwise, it is self-signed and marked as an authority's."""
    openssl(folder, f"req -x509 {key} -nodes -keyout {name}.key -subj /CN={common_name} -out {name}.crt {more}")
    return folder / f"{name}.crt"


def issued_by(authority: Path, alternative_name: str = "") -> str:
    """The `more` of a certificate that `authority` signs."""
    names = f"-addext subjectAltName={alternative_name}" if alternative_name else ""
    return f"-CA {authority} -CAkey {authority.with_suffix('.key')} -addext basicConstraints=CA:FALSE {names}"


def request(folder: Path, name: str, common_name: str) -> None:
    """Writes NAME.key and NAME.csr."""
    openssl(folder, f"req -new {CURVE} -nodes -keyout {name}.key -subj /CN={common_name} -out {name}.csr")


def as_authority(folder: Path, *commands: str) -> None:
    """Runs `openssl ca` with a new, empty register."""
    for name, text in [("ca.conf", AUTHORITY), ("index", ""), ("number", "01\n")]:
        (folder / name).write_text(text)
    for command in commands:
        openssl(folder, f"ca -config ca.conf -batch -notext {command}")


def certify_for_year(folder: Path, name: str, common_name: str, year: int) -> Path:
    """Like `certify`, but the certificate is valid only in that year."""
    request(folder, name, common_name)
    dates = f"-startdate {year}0101000000Z -enddate {year}1231000000Z"
    as_authority(folder, f"-selfsign -keyfile {name}.key -in {name}.csr {dates} -out {name}.crt")
    return folder / f"{name}.crt"


def revocation_list(path: Path, authority: Path, *revoked: Path) -> Path:
    signer = f"-cert {authority} -keyfile {authority.with_suffix('.key')}"
    revocations = [f"{signer} -revoke {certificate}" for certificate in revoked]
    as_authority(path.parent, *revocations, f"{signer} -gencrl -crldays 1 -out {path.name}")
    return path


def with_key(certificate: Path) -> Path:
    """One file that holds the certificate, and then its key."""
    both = certificate.with_suffix(".pem")
    both.write_bytes(certificate.read_bytes() + certificate.with_suffix(".key").read_bytes())
    return both
