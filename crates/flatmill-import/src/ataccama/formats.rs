//! `dataFormatParameters`: a column's own, and the step's for whatever the column does not set.

use flatmill_core::problem::show::Quoted;
use flatmill_core::value::Type;
use flatmill_core::value::date::Locale;

use super::errors;
use crate::draft::{Draft, Table};
use crate::field;
use crate::xml::Element;

const SETTINGS: &str =
    "dayFormat dateTimeFormat dateFormatLocale trueValue falseValue decimalSeparator thousandsSeparator";

pub(super) struct Formats<'a> {
    of_step: Option<Element<'a>>,
    forgives_dates: bool,
}

impl<'a> Formats<'a> {
    pub(super) fn of(step: Element<'a>, draft: &mut Draft) -> Formats<'a> {
        Formats { of_step: parameters(step, draft), forgives_dates: errors::forgives_dates(step) }
    }

    /// The keys that give a column its type.
    pub(super) fn keys(&self, column: Element<'a>, name: &str, kind: Type, width: u32, draft: &mut Draft) -> Table {
        let line = column.line();
        let own = parameters(column, draft);
        let both = || own.iter().chain(&self.of_step);
        let setting = |name| both().find_map(|parameters| parameters.word(name));
        let mut keys = field::typed(kind.name());
        match kind {
            Type::Text => return Table::default(),
            Type::Boolean => {
                for (theirs, ours) in [("trueValue", "true_values"), ("falseValue", "false_values")] {
                    if let Some(words) = setting(theirs) {
                        keys.set(ours, words.split('|').filter(|word| !word.is_empty()).collect::<Vec<_>>());
                    }
                }
            }
            Type::Integer | Type::Float => {
                let mut spelling = Table::default();
                if let Some(point) = setting("decimalSeparator").filter(|&point| point != "." && kind == Type::Float) {
                    spelling.set("decimal_separator", point);
                }
                // An empty one on the column overrides the step's.
                let thousands = both().find_map(|parameters| parameters.given("thousandsSeparator"));
                if let Some(thousands) = thousands.filter(|thousands| !thousands.text.is_empty()) {
                    spelling.set("thousands_separator", thousands.text);
                }
                keys = match kind {
                    Type::Float => field::any_number(name, Some(width), spelling, line, draft),
                    _ => keys.and(spelling),
                };
            }
            _ => {
                let pattern = match kind {
                    Type::Date => setting("dayFormat").unwrap_or("yyyy-MM-dd"),
                    _ => setting("dateTimeFormat").unwrap_or("yyyy-MM-dd HH:mm:ss"),
                };
                if let Err(why) = field::check_patterns(kind, &[pattern.into()]) {
                    return field::kept_as_text(name, &why, line, draft);
                }
                keys.set("format", pattern);
                match setting("dateFormatLocale").filter(|&locale| locale != "en_US") {
                    Some(locale) if Locale::named(locale).is_some() => _ = keys.set("locale", locale),
                    Some(locale) => {
                        draft.note(line, format!("the locale {} is unknown, so en_US is used", Quoted(locale)))
                    }
                    None => {}
                }
                self.note_differences(name, pattern, width, line, draft);
            }
        }
        keys
    }

    fn note_differences(&self, name: &str, pattern: &str, width: u32, line: usize, draft: &mut Draft) {
        if field::has_short_year(pattern) {
            field::note_short_year(name, line, draft);
        }
        if !self.forgives_dates && width as usize > pattern.len() {
            let ours = "here that is an `invalid_date`, unless its action is \"read_possible\"";
            draft.note(line, format!("Ataccama ignores any text after the date in {}; {ours}", Quoted(name)));
        }
    }
}

fn parameters<'a>(owner: Element<'a>, draft: &mut Draft) -> Option<Element<'a>> {
    owner.child("dataFormatParameters").inspect(|parameters| parameters.note_others(SETTINGS, draft))
}
