//! Says what is wrong with a message that the library cannot read.

use std::io::{self, BufReader, Read};

use flatmill_core::file::SharedFile;
use flatmill_core::foreign::{Foreign, HEAD_BYTES, pgp_armour_in};
use pgp::packet::PacketParser;

use crate::guard::guarded;

pub(super) const JOINED: &str = "something follows the end of its PGP message, such as a second one or padding";
pub(super) const CUT: &str = "it is cut short: its PGP message has no end";

/// `head` is the file's first bytes, and `words` are the library's. They are not shown, since they may quote what was
/// decrypted.
pub(super) fn diagnosis(file: &SharedFile, head: &[u8], words: &str) -> io::Error {
    let is_cut = if pgp_armour_in(head).is_some() { lacks_last_line } else { ends_inside_packet };
    let why = if head.is_empty() {
        "it is empty, and so not a PGP message"
    } else if Foreign::of(head) != Some(Foreign::Pgp) {
        "it is not a PGP message, or its start is damaged or cut short"
    } else if words.contains("unexpected trailing") {
        JOINED
    } else if guarded(|| is_cut(file)).unwrap_or(false) {
        CUT
    } else {
        "it has been changed or damaged: its PGP message fails its integrity check"
    };
    io::Error::new(io::ErrorKind::InvalidData, why)
}

fn lacks_last_line(file: &SharedFile) -> io::Result<bool> {
    let mut tail = Vec::new();
    file.at(file.size()?.saturating_sub(HEAD_BYTES as u64)).read_to_end(&mut tail)?;
    Ok(!String::from_utf8_lossy(&tail).contains("-----END PGP MESSAGE-----"))
}

fn ends_inside_packet(file: &SharedFile) -> io::Result<bool> {
    let mut packets = PacketParser::new(BufReader::new(file.at(0)));
    while let Some(Ok(mut packet)) = packets.next_ref() {
        if io::copy(&mut packet, &mut io::sink()).is_err() {
            return Ok(true);
        }
    }
    Ok(false)
}
