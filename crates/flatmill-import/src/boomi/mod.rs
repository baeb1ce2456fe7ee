//! A Boomi flat file profile.

mod element;

use flatmill_core::error::Result;
use flatmill_core::problem::show::Quoted;

use crate::draft::{Draft, Table};
use crate::field::{self, Padding, UniqueNames};
use crate::layout::LayoutText;
use crate::xml::{Element, Xml};

const DELIMITERS: [(&str, Option<&str>); 6] = [
    ("stardelimited", Some("*")),
    ("commadelimited", Some(",")),
    ("tabdelimited", Some("\t")),
    ("tickdelimited", Some("`")),
    ("bardelimited", Some("|")),
    ("otherdelimited", None),
];
const QUOTES: [(&str, &str); 3] = [("na", ""), ("doublequote", "\""), ("singlequote", "'")];

/// What the profile says of all its records.
struct ProfileSettings<'a> {
    is_delimited: bool,
    pad: Option<&'a str>,
    /// Whether there is more than one record type.
    has_types: bool,
}

pub(crate) fn draft(layout: &LayoutText) -> Result<Draft> {
    let xml = Xml::parse(layout)?;
    let mut profiles = xml.root().all("FlatFileProfile");
    let Some(profile_element) = profiles.next() else {
        return layout.refuse(xml.root().line(), "there is no <FlatFileProfile>; only flat file profiles are imported");
    };
    let mut draft = Draft::default();
    profiles.for_each(|other| draft.note(other.line(), "only the first profile is translated"));
    if let Some(name) = xml.root().word("name") {
        draft.root.set("name", name);
    }
    let records: Vec<_> = profile_element.all("FlatFileRecord").collect();
    if records.is_empty() {
        return profile_element.wrong("FlatFileRecord", "a record and its elements");
    }
    let profile = input(profile_element, records.len() > 1, &mut draft)?;
    let mut names = UniqueNames::default();
    for element in records {
        let name = names.of_record(element.word("name").unwrap_or_default());
        let record = record(element, &name, &profile, &mut draft)?;
        draft.push("record", record);
    }
    let why = "Boomi's document is the whole file unless a step splits it: for that, write \"file\"";
    draft.table("cleanse").set_because("document", "record", why);
    Ok(draft)
}

fn input<'a>(profile_element: Element<'a>, has_types: bool, draft: &mut Draft) -> Result<ProfileSettings<'a>> {
    let section = |name, known, draft: &mut Draft| {
        profile_element.all(name).next().inspect(|found| found.note_others(known, draft))
    };
    let Some(general) = section("GeneralInfo", "fileType useColumnHeaders", draft) else {
        return profile_element.wrong("GeneralInfo", "the `fileType`");
    };
    let Some(is_delimited) = general.choice("fileType", &[("delimited", true), ("datapositioned", false)])? else {
        return general.wrong("fileType", "delimited or datapositioned");
    };
    let pad = section("DataOptions", "padcharacter", draft).and_then(|options| options.word("padcharacter"));
    if is_delimited {
        let Some(options) = section("DelimitedOptions", "fileDelimiter fileDelimiterSpecial textQualifier", draft)
        else {
            return profile_element.wrong("DelimitedOptions", "the `fileDelimiter`");
        };
        let delimiter = match (options.choice("fileDelimiter", &DELIMITERS)?, options.setting("fileDelimiterSpecial")) {
            (Some(Some(delimiter)), _) => delimiter,
            (Some(None), Some(special)) if special.text.chars().count() == 1 => special.text,
            (Some(None), _) => return options.wrong("fileDelimiterSpecial", "one character"),
            (None, _) => return options.wrong("fileDelimiter", "the kind of delimiter"),
        };
        let input = Table::default().at(options.line()).with("format", "delimited").with("delimiter", delimiter);
        *draft.input() = input.with("quote", options.choice("textQualifier", &QUOTES)?.unwrap_or(""));
        draft.input().set_because("header", false, "columns are taken by their place");
    }
    if general.is("useColumnHeaders")? {
        draft.input().set("header_lines", 1);
    }
    Ok(ProfileSettings { is_delimited, pad: pad.filter(|_| !is_delimited), has_types })
}

fn record(record: Element<'_>, name: &str, profile: &ProfileSettings<'_>, draft: &mut Draft) -> Result<Table> {
    record.note_others("name detectFormat FlatFileElements FlatFileElement isNode key", draft);
    let mut fields = Vec::new();
    let mut tests = Vec::new();
    let mut names = UniqueNames::default();
    for (index, element) in record.all("FlatFileElement").enumerate() {
        let position = match (profile.is_delimited, element.number("startColumn")?, element.number("length")?) {
            (true, ..) => None,
            (_, Some(offset), Some(width @ 1..)) => Some((offset.saturating_add(1), width)),
            (_, None, _) => return element.wrong("startColumn", "its place, from 0"),
            _ => return element.wrong("length", "1 or more"),
        };
        fields.push(element::field(element, position, profile.pad, &mut names, draft)?);
        if let Some(value) = element.word("identityValue")
            && element.is("useToIdentifyFormat")?
        {
            let is_right = element::is_right(element)? == Some(true);
            let pads = Padding { before: profile.pad.filter(|_| is_right), after: profile.pad.filter(|_| !is_right) };
            tests.push(match position {
                Some((start, width)) => field::cell_is(start, width, value, pads),
                None => Table::default().with("column", index + 1).with("equals", value),
            });
        }
    }
    if fields.is_empty() {
        return record.wrong("FlatFileElement", "at least one element");
    }
    let mut table = Table::named(name).at(record.line());
    let counts_columns = record.word("detectFormat") == Some("numberofcolumns");
    match tests.len() {
        0 if profile.has_types => {
            let ours = "so it takes every line that no other record does; give it a `when`";
            draft.note(record.line(), format!("{} has no identity value, {ours}", Quoted(name)));
        }
        0 => {}
        _ if counts_columns && !profile.has_types => {}
        1 => _ = table.set("when", tests.remove(0)),
        _ => _ = table.set("when", tests),
    }
    Ok(table.with("fields", fields))
}
