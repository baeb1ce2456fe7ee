//! What all the views of some bytes agree on.
//!
//! A number in a view may be unreadable because another view applies. But if every view has the same kind of number
//! in the same bytes, as a date and its year, month and day have, then an unreadable value is a real problem.

use std::ops::Range;

use super::entry::Usage;
use super::item::DataItem;
use super::picture::Class;

#[derive(Clone, Copy, PartialEq)]
enum NumberForm {
    /// Unsigned digits, any part of which is a number too.
    Digits,
    Signed {
        leading: bool,
        separate: bool,
    },
    Packed,
}

/// Stretches of bytes that hold a number whichever view applies, in order.
#[derive(Default)]
pub(super) struct Agreement(Vec<(Range<u64>, NumberForm)>);

impl Agreement {
    pub(super) fn of(views: &[DataItem]) -> Agreement {
        views.iter().map(Agreement::of_item).reduce(Agreement::shared).unwrap_or_default()
    }

    /// Whether all of an elementary item or a table lies in one such stretch.
    pub(super) fn covers(&self, item: &DataItem) -> bool {
        let next = self.0.partition_point(|(bytes, _)| bytes.end <= item.offset);
        self.0.get(next).is_some_and(|(bytes, _)| bytes.start <= item.offset && item.end() <= bytes.end)
    }

    fn of_item(item: &DataItem) -> Agreement {
        let first = item.offset..item.offset + item.size;
        let mut own = Agreement::default();
        if let Some(form) = form(item) {
            own.add(first.clone(), form);
        }
        for views in sets(&item.items).filter(|views| views[0].entry.level != 66) {
            Agreement::of(views).0.into_iter().for_each(|(bytes, form)| own.add(bytes, form));
        }
        match item.entry.occurs {
            None => own,
            Some(_) if own.0 == [(first, NumberForm::Digits)] => {
                Agreement(vec![(item.offset..item.end(), NumberForm::Digits)])
            }
            Some(_) => Agreement::default(),
        }
    }

    fn add(&mut self, bytes: Range<u64>, form: NumberForm) {
        match self.0.last_mut() {
            Some((last, NumberForm::Digits)) if form == NumberForm::Digits && last.end == bytes.start => {
                last.end = bytes.end
            }
            _ => self.0.push((bytes, form)),
        }
    }

    fn shared(self, other: Agreement) -> Agreement {
        let mut shared = Agreement::default();
        for (bytes, form) in self.0 {
            let first = other.0.partition_point(|(theirs, _)| theirs.end <= bytes.start);
            let overlapping = other.0[first..].iter().take_while(|(theirs, _)| theirs.start < bytes.end);
            for (theirs, their_form) in overlapping {
                if *their_form == form && (form == NumberForm::Digits || *theirs == bytes) {
                    shared.add(bytes.start.max(theirs.start)..bytes.end.min(theirs.end), form);
                }
            }
        }
        shared
    }
}

fn form(item: &DataItem) -> Option<NumberForm> {
    let picture = item.entry.picture.as_ref().filter(|picture| picture.class() == Class::Numeric)?;
    let sign = item.entry.sign.unwrap_or_default();
    match item.entry.usage.unwrap_or(Usage::Display) {
        Usage::Display if picture.count("S") == 0 => Some(NumberForm::Digits),
        Usage::Display => Some(NumberForm::Signed { leading: sign.leading, separate: sign.separate }),
        Usage::Packed => Some(NumberForm::Packed),
        _ => None,
    }
}

/// Each item together with those that redefine it.
pub(super) fn sets(items: &[DataItem]) -> impl Iterator<Item = &[DataItem]> {
    // Level 01 entries that are given together describe one record.
    items.chunk_by(|_, next| next.entry.level == 1 || (next.entry.redefines.is_some() && next.entry.level != 66))
}
