//! Repairs an input before it is read. Each rule transforms bytes into bytes without decoding them, so bytes that the
//! encoding forbids pass through.

mod assemble;
mod boms;
mod chain;
mod chars;
mod lengths;
mod margins;
mod offsets;
mod recode;
mod remove_lines;
mod rules;
mod split;
mod transform;

pub use chain::Prepared;
pub use margins::Margins;
pub use rules::Rules;
pub(crate) use rules::{Rule, RuleEffect};
