//! Character encodings: decoding, encoding, and counting characters in bytes that are not yet decoded.

mod catalog;
mod charset;
mod decoded;
mod ebcdic;
mod finder;
mod multi_byte;
mod single_byte;
#[cfg(test)]
mod tests;
mod unicode;
mod web;

pub use charset::Encoding;
pub use finder::Finder;
