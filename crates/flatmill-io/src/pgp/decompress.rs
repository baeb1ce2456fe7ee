//! Reads a compressed packet.
//!
//! GnuPG gives such a packet no length, so it reaches to the end of the file. The library passes over whatever follows
//! the compressed stream in it, and a second message would be lost in silence.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::OnceLock;

use bzip2::bufread::BzDecoder;
use flate2::bufread::{DeflateDecoder, ZlibDecoder};
use pgp::composed::Message;

use super::damage::{CUT, JOINED};

struct Decompressor<'m> {
    decoder: Decoder<'m>,
    fault: &'m OnceLock<&'static str>,
}

enum Decoder<'m> {
    None(Message<'m>),
    Deflate(DeflateDecoder<Message<'m>>),
    Zlib(ZlibDecoder<Message<'m>>),
    Bzip2(BzDecoder<Message<'m>>),
}

/// The message inside `packet`, which is a [`Message::Compressed`].
///
/// If the stream ends too early or too late, reading it fails and `fault` says so. The library rewords such failures.
pub(super) fn decompress<'m>(mut packet: Message<'m>, fault: &'m OnceLock<&'static str>) -> io::Result<Message<'m>> {
    let mut algorithm = [0];
    packet.read_exact(&mut algorithm)?;
    let decoder = match algorithm {
        [0] => Decoder::None(packet),
        [1] => Decoder::Deflate(DeflateDecoder::new(packet)),
        [2] => Decoder::Zlib(ZlibDecoder::new(packet)),
        [3] => Decoder::Bzip2(BzDecoder::new(packet)),
        _ => return Err(io::Error::other("its compression is unknown")),
    };
    Message::from_bytes(BufReader::with_capacity(64 << 10, Decompressor { decoder, fault })).map_err(io::Error::other)
}

impl Read for Decompressor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (outcome, packet) = match &mut self.decoder {
            Decoder::None(packet) => return packet.read(buffer),
            Decoder::Deflate(decoder) => (decoder.read(buffer), decoder.get_mut()),
            Decoder::Zlib(decoder) => (decoder.read(buffer), decoder.get_mut()),
            Decoder::Bzip2(decoder) => (decoder.read(buffer), decoder.get_mut()),
        };
        let fail = |why| Err(io::Error::other(*self.fault.get_or_init(|| why)));
        match outcome {
            // Reading the packet to its end also completes the integrity check of any encryption around it.
            Ok(0) if !buffer.is_empty() && io::copy(packet, &mut io::sink())? > 0 => fail(JOINED),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && packet.fill_buf()?.is_empty() => fail(CUT),
            outcome => outcome,
        }
    }
}

impl fmt::Debug for Decompressor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Decompressor")
    }
}
