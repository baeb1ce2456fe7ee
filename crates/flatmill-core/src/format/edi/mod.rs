//! X12 and EDIFACT input. Framing finds segments and checks envelopes, and workers cut the segments into cells.
//!
//! An input is read as a row of *sections*. A section is a whole message, or the header or trailer of an interchange or
//! group. No block ends inside one.
//!
//! | topic | file | what it does |
//! |---|---|---|
//! | the job | `plan` | checks a job and makes its `settings` |
//! | | `settings` | holds what the job says of its EDI inputs |
//! | syntax | `tag` | the name that a segment starts with |
//! | | `syntax` | finds segments under an interchange's separators |
//! | | `values` | finds, reads and replaces the values in a segment |
//! | | `opening` | finds the separators and the encoding in ISA, UNA and UNB |
//! | | `envelope` | knows the envelopes of both standards, and checks and corrects trailers |
//! | framing | `framer` | fills blocks with sections |
//! | | `scan` | reads one section, and checks that envelopes nest |
//! | | `cursor` | reads one segment, and counts lines |
//! | | `failure` | says why bytes could not be scanned |
//! | | `section` | the sections of a block |
//! | | `inventory` | notes what an input holds, in case the job finds nothing in it |
//! | | `outline` | gives segments their record types and parents |
//! | | `loops` | notices a segment that may have joined the wrong parent |
//! | | `new_elements` | stops at a value that the job does not name, for `extra_columns` |
//! | workers | `handler` | the type that workers use; it also finds the value that a problem is about |
//! | | `cut` | tests `when`, and cuts segments into cells |
//! | copies | `copy` | chooses what goes to a reject file or a `source` output |
//! | | `join` | writes that inside envelopes |
//! | the page | `survey` | lists the segments at the start of an input |

mod copy;
mod cursor;
mod cut;
mod envelope;
mod failure;
mod framer;
mod handler;
mod inventory;
mod join;
mod loops;
mod new_elements;
mod opening;
mod outline;
mod plan;
mod scan;
mod section;
mod settings;
mod survey;
mod syntax;
mod tag;
mod values;

use std::sync::Arc;

pub use envelope::Standard;
pub use opening::InputEncoding;
use settings::Edi;
pub use survey::{SegmentSummary, survey};

use crate::blocks::{CopyKind, Joiner, Outliner};
use crate::format::{Format, Framer, FramerSettings};

impl Format for Edi {
    fn framer(self: Arc<Self>, FramerSettings { name, size, .. }: FramerSettings<'_>) -> Box<dyn Framer> {
        Box::new(framer::SegmentFramer::new(self, name, size))
    }

    fn outliner(self: Arc<Self>) -> Box<dyn Outliner> {
        Box::new(outline::SegmentOutliner { edi: self })
    }

    fn joiner(&self, _: CopyKind) -> Box<dyn Joiner> {
        Box::new(join::EnvelopeJoiner::new(self.standard))
    }
}
