//! Reads an object in ranges, which are fetched ahead for a reader that goes straight on.
//!
//! Each range is asked for under the object's ETag. So a cut one can be fetched again, and no two come from different
//! objects.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use flatmill_core::file::ReadAt;
use reqwest::Method;

use super::client::{Client, Pending};
use super::failure::{Cause, Failure};
use super::object::Object;
use super::request::Request;

const SMALLEST_RANGE: u64 = 256 << 10;
const LARGEST_RANGE: u64 = 4 << 20;
const RANGES_AHEAD: usize = 3;
/// Beyond this many bytes, the ranges that were used longest ago are dropped.
const KEPT_BYTES: u64 = 24 << 20;

pub(super) struct Download {
    client: Arc<Client>,
    object: Object,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// In the order of their last use.
    windows: VecDeque<Window>,
    /// What has been read since the last jump.
    streak: Range<u64>,
    /// Once a read has failed, all do. Otherwise the file would be rejected as damaged if the store came back.
    failure: Option<Failure>,
}

struct Window {
    range: Range<u64>,
    pending: Pending,
    arrived: Option<Bytes>,
}

impl Download {
    pub(super) fn new(client: Arc<Client>, object: Object) -> Download {
        Download { client, object, state: Mutex::default() }
    }

    fn read(&self, state: &mut State, buffer: &mut [u8], offset: u64) -> Result<usize, Failure> {
        if state.streak.end != offset {
            state.streak = offset..offset;
        }
        let streak = offset - state.streak.start;
        let length = streak.max(buffer.len() as u64).clamp(SMALLEST_RANGE, LARGEST_RANGE);
        let mut ahead = self.window_at(state, offset, length).range.end;
        for _ in 0..RANGES_AHEAD {
            if streak >= LARGEST_RANGE && ahead < self.object.size {
                ahead = self.window_at(state, ahead, LARGEST_RANGE).range.end;
            }
        }
        let window = self.window_at(state, offset, length);
        let start = (offset - window.range.start) as usize;
        let count = (&self.bytes_of(window)?[start..]).read(buffer).expect("memory can be read");
        state.streak.end += count as u64;
        while state.windows.iter().map(Window::size).sum::<u64>() > KEPT_BYTES {
            state.windows.pop_front();
        }
        Ok(count)
    }

    /// The window that holds `offset`. If there is none, one of `length` bytes is asked for.
    fn window_at<'s>(&self, state: &'s mut State, offset: u64, length: u64) -> &'s mut Window {
        let index = state.windows.iter().rposition(|window| window.range.contains(&offset));
        let window = index.and_then(|index| state.windows.remove(index)).unwrap_or_else(|| {
            // Zips and table files are searched backwards from their end.
            let start = offset.min(self.object.size.saturating_sub(SMALLEST_RANGE));
            self.fetch(start..self.object.size.min(start + length))
        });
        state.windows.push_back(window);
        state.windows.back_mut().expect("one was just added")
    }

    fn fetch(&self, range: Range<u64>) -> Window {
        let request = Request::new(Method::GET, &self.object.key)
            .header("range", format!("bytes={}-{}", range.start, range.end - 1))
            .header("if-match", &self.object.version.etag);
        Window { range, pending: self.client.start(request, ()), arrived: None }
    }

    fn bytes_of(&self, window: &mut Window) -> Result<Bytes, Failure> {
        if let Some(bytes) = &window.arrived {
            return Ok(bytes.clone());
        }
        let replaced = || Failure::unusable("it was replaced or taken away while it was read; run again");
        let answer = self.client.wait(&mut window.pending).map_err(|failure| match failure.cause {
            Cause::Unmet | Cause::Missing => replaced(),
            Cause::Cut => failure.during("the download was cut"),
            _ => failure,
        })?;
        if answer.needed_header("etag")? != self.object.version.etag {
            return Err(replaced());
        }
        if answer.body.len() as u64 != window.size() {
            let (wanted, got) = (window.size(), answer.body.len());
            return Err(Failure::unusable(format!("{wanted} bytes of it were asked for, but {got} arrived")));
        }
        Ok(window.arrived.insert(answer.body).clone())
    }
}

impl Window {
    fn size(&self) -> u64 {
        self.range.end - self.range.start
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.pending.abort();
    }
}

impl ReadAt for Download {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(failure) = &state.failure {
            return Err(failure.clone().into());
        }
        if offset >= self.object.size || buffer.is_empty() {
            return Ok(0);
        }
        self.read(&mut state, buffer, offset).map_err(|failure| state.failure.insert(failure).clone().into())
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.object.size)
    }
}
