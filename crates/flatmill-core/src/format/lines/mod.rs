//! What the formats whose records are lines have in common: finding the lines, and copying them to other files.
//!
//! | file | what it holds |
//! |---|---|
//! | `settings.rs`, `plan.rs` | [`Lines`], which says how an input falls into lines, and its making from a job |
//! | `framer.rs` | [`LineFramer`], which opens an input |
//! | `gather.rs` | sorts lines into header lines, records and footer lines, and gathers them into blocks |
//! | `splitter.rs`, `counted.rs` | read the input and split it into lines: at separators, or by length |
//! | `separator.rs`, `descriptor.rs`, `measure.rs` | line ends, record descriptors, and lengths in the job's unit |
//! | `mismatch.rs` | refuses an input whose start shows that it is not framed as the job says |
//! | `notes.rs` | what a block keeps beside its lines: the rest of long lines, and byte offsets |
//! | `copy.rs`, `join.rs` | copy lines out of blocks, and join the copies into a reject file or a `source` output |
//! | `part.rs` | divides a file into parts that can be read separately |
//! | `rejected_lengths.rs` | what a reject file's reasons say about the lengths of its lines |
//! | `framing_only.rs` | [`FramingOnly`], a handler for lines that are not cut into cells |
//!
//! # Writing a format whose records are lines
//!
//! This folder deals with encodings and BOMs, line separators, `record_length` and descriptors, header and footer
//! lines, blank lines, `max_line_length`, reject files and `source` outputs. The format only has to cut a line into
//! cells. A job can have `record_length` and descriptors only if its format has the feature `Positions`.
//!
//! 1. Keep the [`Lines`] of the [`FormatRequest`](super::FormatRequest). It comes from [`plan_lines`]. To adjust it,
//!    override [`FormatDefinition::lines`](super::FormatDefinition::lines).
//! 2. Write a handler: a type that implements [`Cutter`](crate::blocks::Cutter),
//!    [`Explainer`](crate::blocks::Explainer) and [`LineCopier`]. The last needs one method, and makes the type a
//!    [`Copier`](crate::blocks::Copier). Add [`LineCopier::respell`] if a `source` output is to hold repairs,
//!    and [`LineCopier::descriptor`] if records may have descriptors, so that their copies get them too.
//! 3. Return [`LineFramer::new`], with the `Lines` and the handler, from [`Format::framer`](super::Format::framer).
//!    [`Format::joiner`](super::Format::joiner) gives a [`LineJoiner`] by default.
//!
//! The handler gets blocks in which each record is one line. [`Lines::readable`] gives the bytes to cut: the line without
//! its separator, still in the input's encoding. [`Cutter::cut`](crate::blocks::Cutter::cut) says how to make cells of
//! them. Only the cutter can report these problems, and `delimited/cut.rs` shows each:
//!
//! - A line that passes `max_line_length` has `record.long` set. Report `Cause::LongLine`, with that limit and
//!   `Hint::None`, and make all its cells `Cell::VOID` unless [`Lines::on_long`] is `ReadPossible`.
//! - A line with fewer cells than [`Layout::length`](crate::layout::Layout::length) is a `short_line`, and one with more
//!   has `extra_data`.
//!
//! `fixed` is such a format. If a record can span several lines, frame with [`FramingOnly`] and join the lines
//! afterwards, as `delimited` does.

mod copy;
mod counted;
mod descriptor;
mod framer;
mod framing_only;
mod gather;
mod join;
mod measure;
mod mismatch;
mod notes;
mod part;
mod plan;
mod rejected_lengths;
mod separator;
mod settings;
mod splitter;

pub use copy::LineCopier;
pub use descriptor::Descriptor;
pub use framer::LineFramer;
pub use framing_only::FramingOnly;
pub use join::LineJoiner;
pub use measure::Measure;
pub use notes::{LineNotes, LineOffset};
pub use part::InputPart;
pub use plan::{FOOTER_LIMIT, bounded, plan_lines};
pub use rejected_lengths::{OddLines, RejectedLengths};
pub use separator::{SNIFF_BYTES, Separator};
pub use settings::{HEAD_BYTES, LineEnds, Lines};
