//! Walks through an XML file of a zipped workbook, holding only one tag at a time.

use std::borrow::Cow;
use std::io::{self, BufReader, Read, Take};

use flatmill_core::file::SharedFile;
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;
use zip::ZipArchive;

use crate::guard::damaged;

pub(super) type Zip = ZipArchive<BufReader<SharedFile>>;

/// The most bytes of a tag or of a cell's text. It is far more than any spreadsheet allows.
pub(super) const TEXT_LIMIT: usize = 4 << 20;
const DEPTH_LIMIT: usize = 200;

pub(super) struct Xml<'z> {
    reader: quick_xml::Reader<Take<BufReader<Box<dyn Read + 'z>>>>,
    buffer: Vec<u8>,
    /// The last start tag, without its brackets, and where its name lies in it, without a prefix.
    tag: String,
    name: std::ops::Range<usize>,
    /// How many elements are open.
    pub depth: usize,
}

#[derive(PartialEq)]
pub(super) enum Step {
    Start,
    Other,
    End,
}

impl<'z> Xml<'z> {
    /// Opens a file of the zip, and enters its root element. `None` if there is no such file.
    pub(super) fn open(zip: &'z mut Zip, path: &str) -> io::Result<Option<Xml<'z>>> {
        // Some writers differ from the path that they name in its letter case, or in its slashes.
        let is_it = |name: &str| name.replace('\\', "/").trim_start_matches('/').eq_ignore_ascii_case(path);
        let alike = || {
            (0..zip.len())
                .find(|&index| zip.name_for_index(index).is_some_and(|name| name.is_ok_and(|name| is_it(&name))))
        };
        let Some(index) = zip.index_for_name(path).or_else(alike) else { return Ok(None) };
        let entry: Box<dyn Read + 'z> = Box::new(zip.by_index(index).map_err(damaged)?);
        let mut reader = quick_xml::Reader::from_reader(BufReader::with_capacity(64 << 10, entry).take(0));
        reader.config_mut().expand_empty_elements = true;
        let mut xml = Xml { reader, buffer: Vec::new(), tag: String::new(), name: 0..0, depth: 0 };
        match xml.next_inside(0)? {
            true => Ok(Some(xml)),
            false => Err(damaged(format!("{path} is not XML"))),
        }
    }

    /// Reads one tag or piece of text. Text is appended to `text`, if that is given.
    pub(super) fn step(&mut self, text: Option<&mut String>) -> io::Result<Step> {
        self.buffer.clear();
        self.reader.get_mut().set_limit(TEXT_LIMIT as u64);
        let event = self.reader.read_event_into(&mut self.buffer).map_err(damaged)?;
        match (event, text) {
            (Event::Start(tag), _) if self.depth < DEPTH_LIMIT => {
                self.depth += 1;
                let end = tag.name().as_ref().len();
                self.name = end - tag.local_name().as_ref().len()..end;
                self.tag.clear();
                self.tag.push_str(&tag);
                return Ok(Step::Start);
            }
            (Event::Start(_), _) => return Err(damaged("its elements are nested too deeply")),
            (Event::End(_), _) => self.depth -= 1,
            (Event::Eof, _) if self.depth > 0 => return Err(damaged("its XML ends early")),
            (Event::Eof, _) => return Ok(Step::End),
            (_, Some(text)) if text.len() + 1 >= TEXT_LIMIT => return Err(too_long()),
            (Event::Text(piece), Some(text)) => text.push_str(&piece.xml10_content()),
            (Event::CData(piece), Some(text)) => text.push_str(&piece.xml10_content()),
            (Event::GeneralRef(name), Some(text)) => match name.resolve_char_ref().map_err(damaged)? {
                Some(c) => text.push(c),
                None => text.push_str(resolve_xml_entity(&name).ok_or_else(|| damaged("it has an unknown entity"))?),
            },
            _ => {}
        }
        Ok(Step::Other)
    }

    /// Goes to the next element at any level inside the one that is open at `depth`. Gives false once that has ended.
    pub(super) fn next_inside(&mut self, depth: usize) -> io::Result<bool> {
        while self.depth >= depth {
            match self.step(None)? {
                Step::Start => return Ok(true),
                Step::Other => {}
                Step::End => break,
            }
        }
        Ok(false)
    }

    /// The same for its children alone.
    pub(super) fn next_child(&mut self, depth: usize) -> io::Result<bool> {
        while self.next_inside(depth)? {
            if self.depth == depth + 1 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Appends all the text in the element that has just started.
    pub(super) fn read_text(&mut self, text: &mut String) -> io::Result<()> {
        let depth = self.depth;
        while self.depth >= depth {
            self.step(Some(text))?;
        }
        Ok(())
    }

    /// Reads to the end of the file, where its checksum is tested.
    pub(super) fn finish(mut self) -> io::Result<()> {
        io::copy(self.reader.get_mut().get_mut(), &mut io::sink()).map(drop).map_err(damaged)
    }

    /// The name of the element that has just started, without its prefix.
    pub(super) fn name(&self) -> &str {
        &self.tag[self.name.clone()]
    }

    /// The values of some of its attributes. A name with no prefix stands for that name with any prefix.
    pub(super) fn attributes<const N: usize>(&self, names: [&str; N]) -> io::Result<[Option<Cow<'_, str>>; N]> {
        let mut values = [const { None }; N];
        for attribute in Attributes::new(&self.tag, self.name.end).with_checks(false) {
            let attribute = attribute.map_err(damaged)?;
            let (full, local) = (attribute.key.into_inner(), attribute.key.local_name().into_inner());
            if let Some(place) = names.iter().position(|&name| name == local || name == full) {
                values[place] = Some(match attribute.value.contains('&') {
                    true => unescape(&attribute.value).map_err(damaged)?.into_owned().into(),
                    false => attribute.value,
                });
            }
        }
        Ok(values)
    }
}

pub(super) fn too_long() -> io::Error {
    io::Error::other("a cell is larger than the limit of 4 MiB")
}

/// The number in an attribute or a cell.
pub(super) fn parsed<T: std::str::FromStr>(text: &str) -> io::Result<T> {
    text.trim().parse().map_err(|_| damaged(format!("`{text}` stands where a number belongs")))
}

pub(super) fn is_true(flag: Option<&str>) -> bool {
    matches!(flag.map(str::trim), Some("1" | "true"))
}
