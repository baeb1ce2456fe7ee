//! An input whose start can be looked at before it is read.

use std::io::{self, Read};

pub struct Lookahead {
    head: Vec<u8>,
    at: usize,
    /// Whether the input has given its last byte, or failed.
    end: Option<io::Result<()>>,
}

impl Lookahead {
    /// Looks at the first `count` bytes. A failure is kept until the bytes before it have been taken.
    pub fn open(input: &mut dyn Read, count: usize) -> Lookahead {
        let mut lookahead = Lookahead { head: Vec::new(), at: 0, end: None };
        let mut head = Vec::with_capacity(count.min(1 << 20));
        lookahead.pull(input, &mut head, count);
        Lookahead { head, ..lookahead }
    }

    /// What has been looked at and not yet taken.
    pub fn head(&self) -> &[u8] {
        &self.head[self.at..]
    }

    pub fn skip(&mut self, count: usize) {
        self.at += count;
    }

    /// Appends `count` bytes, or all that are left, and says whether the input has ended.
    pub fn take(&mut self, input: &mut dyn Read, bytes: &mut Vec<u8>, count: usize) -> io::Result<bool> {
        let seen = count.min(self.head().len());
        if seen == 0
            && let Some(Err(failure)) = self.end.take_if(|end| end.is_err())
        {
            return Err(failure);
        }
        bytes.extend_from_slice(&self.head()[..seen]);
        self.skip(seen);
        if seen < count && self.end.is_none() {
            self.pull(input, bytes, count - seen);
        }
        Ok(self.head().is_empty() && matches!(self.end, Some(Ok(()))))
    }

    fn pull(&mut self, input: &mut dyn Read, bytes: &mut Vec<u8>, count: usize) {
        self.end = match input.take(count as u64).read_to_end(bytes) {
            Ok(read) => (read < count).then_some(Ok(())),
            Err(failure) => Some(Err(failure)),
        };
    }
}
