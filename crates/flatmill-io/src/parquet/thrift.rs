//! Thrift's compact protocol, in which Parquet spells its page headers and footer.

const TRUE: u8 = 1;
const FALSE: u8 = 2;
pub(super) const I32: u8 = 5;
const I64: u8 = 6;
pub(super) const BINARY: u8 = 8;
const LIST: u8 = 9;
pub(super) const STRUCT: u8 = 12;

pub(super) fn varint(out: &mut Vec<u8>, mut n: u64) {
    while n >= 0x80 {
        out.push(n as u8 | 0x80);
        n >>= 7;
    }
    out.push(n as u8);
}

pub(super) fn integer(out: &mut Vec<u8>, n: i64) {
    varint(out, ((n << 1) ^ (n >> 63)) as u64);
}

pub(super) fn binary(out: &mut Vec<u8>, bytes: &[u8]) {
    varint(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Appends a struct with the fields that `fill` gives.
pub(super) fn structure(out: &mut Vec<u8>, fill: impl FnOnce(&mut Fields)) {
    fill(&mut Fields { out, last_id: 0 });
    out.push(0);
}

/// The fields of a struct. Their ids must rise, by at most 15 at a time.
pub(super) struct Fields<'a> {
    out: &'a mut Vec<u8>,
    last_id: u8,
}

impl Fields<'_> {
    fn head(&mut self, id: u8, kind: u8) -> &mut Vec<u8> {
        debug_assert!((1..=15).contains(&(id - self.last_id)));
        self.out.push((id - self.last_id) << 4 | kind);
        self.last_id = id;
        self.out
    }

    pub(super) fn bool(&mut self, id: u8, value: bool) {
        self.head(id, if value { TRUE } else { FALSE });
    }

    pub(super) fn i32(&mut self, id: u8, value: i32) {
        integer(self.head(id, I32), value.into());
    }

    /// A count or an offset.
    pub(super) fn i64(&mut self, id: u8, value: u64) {
        integer(self.head(id, I64), value as i64);
    }

    pub(super) fn binary(&mut self, id: u8, bytes: &[u8]) {
        binary(self.head(id, BINARY), bytes);
    }

    pub(super) fn structure(&mut self, id: u8, fill: impl FnOnce(&mut Fields)) {
        structure(self.head(id, STRUCT), fill);
    }

    /// A struct without fields, which is how a union names a plain choice.
    pub(super) fn choice(&mut self, id: u8) {
        self.structure(id, |_| {});
    }

    /// Starts a list, to which the caller appends `len` items of `kind`.
    pub(super) fn list(&mut self, id: u8, kind: u8, len: usize) -> &mut Vec<u8> {
        let out = self.head(id, LIST);
        out.push((len.min(15) as u8) << 4 | kind);
        if len >= 15 {
            varint(out, len as u64);
        }
        out
    }
}
