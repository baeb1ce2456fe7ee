//! Stops at a key that the job does not name, under `extra_columns = "stop"`.

use super::strings::unescape;
use crate::encoding::Encoding;
use crate::format::nested::{IgnoredTrail, KnownNames, Named};

pub(super) struct KeyWatch {
    pub trail: IgnoredTrail,
    /// Why the run stops, once a new key has been met.
    pub stop: Option<String>,
    encoding: Encoding,
    /// A buffer for the key that is being looked up.
    unescaped: Vec<u8>,
}

impl KeyWatch {
    pub(super) fn new(encoding: Encoding) -> KeyWatch {
        KeyWatch { trail: IgnoredTrail::default(), stop: None, encoding, unescaped: Vec::new() }
    }

    /// Takes a key in a record, with its quotes, and says whether it is new. `parent` is the branch of its object,
    /// unless that is skipped, and `depth` is the scanner's.
    #[inline(never)]
    pub(super) fn is_new(&mut self, known: &KnownNames, parent: Option<u32>, depth: usize, quoted: &[u8]) -> bool {
        self.unescaped.clear();
        unescape(&quoted[1..quoted.len() - 1], self.encoding, &mut self.unescaped);
        let key = String::from_utf8_lossy(&self.unescaped);
        self.stop = match parent {
            Some(branch) => known.follow(branch, Named::Key, &key).map(|it| self.trail.start(known, depth, it)).err(),
            None => self.trail.take_inner(known, depth, Named::Key, &key).err(),
        };
        self.stop.is_some()
    }
}
