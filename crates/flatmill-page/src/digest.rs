//! Short names for texts, which tell one from another.

pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    flatmill::sha256_of(bytes.as_ref()).expect("bytes in memory can be read")[..32].into()
}
