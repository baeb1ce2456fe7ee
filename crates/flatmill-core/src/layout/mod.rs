//! Where each field of a record type lies, and how its value is spelled.
//!
//! A [`Layout`] has no direction. It is made from a record's `fields` and the file's [`Conventions`], and knows no
//! framer, cutter or output. Whatever reads a file and whatever writes one start from the same layout.

mod address;
mod cell_style;
mod column_keys;
mod conventions;
mod element_keys;
mod exact_length;
mod field;
mod field_keys;
mod headings;
mod key_values;
mod line;
mod padding;
mod position_keys;
mod positions;
mod record;
mod repeats;
mod slot;
mod spelling;
mod storage;
mod unroll;
mod when;

pub use address::{Address, ElementAddress, folded, is_total_label};
pub use cell_style::{CellStyle, at_scale, exact_number, in_type};
pub use conventions::{Addressing, Conventions, encoding, encoding_of};
pub use field::{Group, LayoutField, Presence};
pub use field_keys::{COLUMN_LIMIT, too_wide};
pub use headings::{WantedHeadings, is_lacking, rival_headings};
pub use key_values::{compile_pattern, one_char};
pub use line::{LineLayout, OptionalRoom, Truncation};
pub use padding::Padding;
pub use position_keys::sketch_slots;
pub use positions::FieldPositions;
pub use record::{Layout, Named};
pub use slot::{LINE_LIMIT, Slot};
pub use spelling::{MAX_DIGITS, check_defaults, plain_reader, reader};
pub use storage::{stored_default, stored_hex};
pub use unroll::{lay_out_headers, lay_out_record};
pub use when::{TextTest, WhenTest};
