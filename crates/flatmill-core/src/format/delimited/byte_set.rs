//! A set of bytes that is tested with one look-up.

pub(super) struct ByteSet([bool; 256]);

impl ByteSet {
    pub(super) fn of(bytes: &[u8]) -> ByteSet {
        let mut set = ByteSet([false; 256]);
        set.extend(bytes);
        set
    }

    pub(super) fn extend<'a>(&mut self, bytes: impl IntoIterator<Item = &'a u8>) {
        for &byte in bytes {
            self.0[usize::from(byte)] = true;
        }
    }

    #[inline(always)]
    pub(super) fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}
