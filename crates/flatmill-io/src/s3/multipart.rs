//! An object that is sent in parts, and that nobody sees until it is completed.

use std::collections::VecDeque;
use std::sync::Arc;

use quick_xml::escape::escape;
use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::client::{Client, Pending};
use super::failure::{Cause, Failure, unless_missing};
use super::key::Key;
use super::object::{Object, UPLOAD_MARK};
use super::request::Request;
use super::unfinished;

pub(super) const MOST_PARTS: usize = 10_000;
const PARTS_AT_ONCE: usize = 4;

/// What to do about an object that has the name already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfTaken {
    Replace,
    GiveWay,
}

/// All that any run needs to abort an upload, or to learn that it was completed.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ticket {
    pub key: Key,
    id: String,
    /// A random text, which the finished object carries.
    pub mark: String,
}

/// Dropping it aborts.
pub(super) struct Multipart {
    client: Arc<Client>,
    pub ticket: Ticket,
    /// Those of the parts that have arrived.
    etags: Vec<String>,
    pending: VecDeque<Pending>,
    is_complete: bool,
}

#[derive(Deserialize)]
struct Begun {
    #[serde(rename = "UploadId")]
    id: String,
}

#[derive(Deserialize)]
struct Written {
    #[serde(rename = "ETag")]
    etag: String,
}

pub(super) fn random_mark() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has random numbers");
    format!("{:032x}", u128::from_le_bytes(bytes))
}

impl Ticket {
    fn request(&self, method: Method) -> Request {
        Request::new(method, &self.key).query("uploadId", &self.id)
    }

    fn has_made_object(&self, client: &Client) -> Result<bool, Failure> {
        Ok(Object::find(client, &self.key)?.is_some_and(|object| object.mark.as_ref() == Some(&self.mark)))
    }

    /// Whether the upload was completed. It is aborted first, so that the answer cannot change afterwards.
    pub(super) fn decide(&self, client: &Client) -> Result<bool, Failure> {
        unless_missing(client.send(self.request(Method::DELETE)))?;
        self.has_made_object(client)
    }
}

impl Multipart {
    /// The object will have these `headers`.
    pub(super) fn begin(client: &Arc<Client>, key: &Key, headers: &[(String, String)]) -> Result<Multipart, Failure> {
        let mark = random_mark();
        let request = Request { headers: headers.into(), ..Request::new(Method::POST, key) };
        let Begun { id } = client.send(request.query("uploads", "").header(UPLOAD_MARK, &mark).body(""))?.xml()?;
        let ticket = Ticket { key: key.clone(), id, mark };
        unfinished::remember(&ticket.mark, client, ticket.request(Method::DELETE));
        Ok(Multipart {
            client: client.clone(),
            ticket,
            etags: Vec::new(),
            pending: VecDeque::new(),
            is_complete: false,
        })
    }

    pub(super) fn part_count(&self) -> usize {
        self.etags.len() + self.pending.len()
    }

    /// Starts the next part, to whose request `fill` adds the contents. `held` is dropped once it has arrived.
    pub(super) fn add_part(
        &mut self,
        fill: impl FnOnce(Request) -> Request,
        held: impl Send + 'static,
    ) -> Result<(), Failure> {
        while self.pending.len() >= PARTS_AT_ONCE || self.pending.front().is_some_and(Pending::is_finished) {
            self.wait_for_oldest()?;
        }
        let number = self.part_count() + 1;
        let request = fill(self.ticket.request(Method::PUT).query("partNumber", &number.to_string()));
        self.pending.push_back(self.client.start(request, held));
        Ok(())
    }

    pub(super) fn wait_for_parts(&mut self) -> Result<(), Failure> {
        while !self.pending.is_empty() {
            self.wait_for_oldest()?;
        }
        Ok(())
    }

    fn wait_for_oldest(&mut self) -> Result<(), Failure> {
        let Some(mut oldest) = self.pending.pop_front() else { return Ok(()) };
        let answer = self.client.wait(&mut oldest)?;
        // That of a part which was copied is in the body.
        let in_body = answer.xml().map(|Written { etag }| etag);
        self.etags.push(in_body.or_else(|_| answer.needed_header("etag").map(String::from))?);
        Ok(())
    }

    /// Makes the object appear, once all its parts have arrived. False if it gives way to another.
    ///
    /// A failure is in doubt only if the store can no longer be asked what became of it.
    pub(super) fn complete(&mut self, if_taken: IfTaken) -> Result<bool, Failure> {
        let mut request = self.ticket.request(Method::POST).body(self.list_of_parts());
        if if_taken == IfTaken::GiveWay {
            // Some stores pass over the condition, so this check comes just before it.
            let older = Object::find(&self.client, &self.ticket.key);
            if older.map_err(|failure| Failure { is_in_doubt: false, ..failure })?.is_some() {
                return Ok(false);
            }
            request = request.header("if-none-match", "*");
        }
        let answered = self.client.send(request).and_then(|answer| {
            answer.xml::<Written>().map_err(|_| Failure::new(Cause::Cut, "the store's answer was cut short"))
        });
        if let Err(failure) = answered
            && !(failure.is_in_doubt && self.ticket.decide(&self.client).map_err(|_| failure.clone())?)
        {
            return if failure.cause == Cause::Unmet {
                Ok(false)
            } else {
                Err(Failure { is_in_doubt: false, ..failure })
            };
        }
        self.is_complete = true;
        Ok(true)
    }

    fn list_of_parts(&self) -> String {
        let part = |(etag, number): (&String, usize)| {
            format!("<Part><PartNumber>{number}</PartNumber><ETag>{}</ETag></Part>", escape(etag))
        };
        let parts: String = self.etags.iter().zip(1..).map(part).collect();
        format!("<CompleteMultipartUpload>{parts}</CompleteMultipartUpload>")
    }
}

impl Drop for Multipart {
    fn drop(&mut self) {
        self.pending.iter().for_each(Pending::abort);
        if !self.is_complete {
            self.client.runtime().block_on(self.client.tidy(&self.ticket.request(Method::DELETE)));
        }
        unfinished::forget(&self.ticket.mark);
    }
}
