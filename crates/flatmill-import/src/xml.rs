//! An XML layout, whose settings may be attributes or child elements.

use flatmill_core::error::Result;
use flatmill_core::problem::show::Quoted;
use roxmltree::{Document, Node};

use crate::draft::Draft;
use crate::layout::LayoutText;

const NESTING_LIMIT: usize = 128;

pub(crate) struct Xml<'a> {
    layout: &'a LayoutText,
    document: Document<'a>,
    /// The white space before the document, which pasting leaves and XML forbids.
    indent: usize,
}

impl<'a> Xml<'a> {
    pub(crate) fn parse(layout: &'a LayoutText) -> Result<Xml<'a>> {
        check_nesting(layout)?;
        let text = layout.text.trim_start();
        let indent = layout.text.len() - text.len();
        let document = Document::parse(text).map_err(|error| {
            let line = layout.line_at(indent) + error.pos().row as usize - 1;
            match error {
                roxmltree::Error::DtdDetected => {
                    let line = layout.text.find("<!DOCTYPE").map(|at| layout.line_at(at));
                    layout.refusal(line, "a DTD is not read; remove the DOCTYPE")
                }
                _ => {
                    let why = error.to_string().replace(&format!(" at {}", error.pos()), "");
                    layout.refusal(line, format!("this is not well-formed XML: {why}"))
                }
            }
        })?;
        Ok(Xml { layout, document, indent })
    }

    pub(crate) fn root(&self) -> Element<'_> {
        Element { xml: self, node: self.document.root_element() }
    }
}

/// Refuses elements that nest too deep or are never closed. The parser would blame an unclosed element on a later
/// line, where this names the line that opens it.
fn check_nesting(layout: &LayoutText) -> Result<()> {
    let markup = pattern!(
        r#"(?s)<!--.*?(?:-->|\z)|<!\[CDATA\[.*?(?:\]\]>|\z)|<(/?)([^\s<>/?!]+)(?:[^<>"']|"[^"<]*"|'[^'<]*')*>"#
    );
    let mut open: Vec<(&str, usize)> = Vec::new();
    for tag in markup.captures_iter(&layout.text) {
        let Some(name) = tag.get(2) else { continue };
        if tag[1].is_empty() && !tag[0].ends_with("/>") {
            open.push((name.as_str(), layout.line_at(name.start())));
        } else if !tag[1].is_empty() && open.pop_if(|(last, _)| *last == name.as_str()).is_none() {
            if open.iter().any(|(outer, _)| *outer == name.as_str()) {
                break;
            }
            return Ok(());
        }
        if let Some((_, line)) = open.get(NESTING_LIMIT) {
            return layout.refuse(*line, format!("elements nest deeper than {NESTING_LIMIT}, which is the limit"));
        }
    }
    match open[..] {
        [] => Ok(()),
        [.., (outer, _), (name, line)] if outer == name => {
            layout.refuse(line, format!("this is not well-formed XML: the second <{name}> should be </{name}>"))
        }
        [.., (name, line)] => layout.refuse(line, format!("this is not well-formed XML: <{name}> is never closed")),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    xml: &'a Xml<'a>,
    node: Node<'a, 'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub text: &'a str,
    pub line: usize,
}

impl<'a> Element<'a> {
    pub(crate) fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub(crate) fn line(self) -> usize {
        self.line_at(self.node.range().start)
    }

    fn line_at(self, offset: usize) -> usize {
        self.xml.layout.line_at(self.xml.indent + offset)
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Element<'a>> {
        self.node.children().filter(Node::is_element).map(move |node| Element { node, ..self })
    }

    pub(crate) fn child(self, name: &str) -> Option<Element<'a>> {
        self.children().find(|child| child.name() == name)
    }

    /// The elements of this name at any depth, this one included.
    pub(crate) fn all(self, name: &'a str) -> impl Iterator<Item = Element<'a>> {
        let elements = self.node.descendants().filter(Node::is_element).map(move |node| Element { node, ..self });
        elements.filter(move |element| element.name() == name)
    }

    /// A setting, even an empty one.
    pub(crate) fn given(self, name: &str) -> Option<Setting<'a>> {
        let attribute = self.node.attributes().find(|attribute| attribute.name() == name);
        let attribute = attribute.map(|found| Setting { text: found.value(), line: self.line_at(found.range().start) });
        attribute.or_else(|| self.child(name).map(|c| Setting { text: c.node.text().unwrap_or(""), line: c.line() }))
    }

    pub(crate) fn setting(self, name: &str) -> Option<Setting<'a>> {
        self.given(name).filter(|setting| !setting.text.is_empty())
    }

    /// A setting without the white space around it.
    pub(crate) fn word(self, name: &str) -> Option<&'a str> {
        self.given(name).map(|setting| setting.text.trim()).filter(|word| !word.is_empty())
    }

    pub(crate) fn number(self, name: &str) -> Result<Option<u32>> {
        self.word(name).map(|word| word.parse().or_else(|_| self.wrong(name, "a whole number, 0 or more"))).transpose()
    }

    pub(crate) fn flag(self, name: &str) -> Result<Option<bool>> {
        let parse = |word: &str| word.to_lowercase().parse().or_else(|_| self.wrong(name, "true or false"));
        self.word(name).map(parse).transpose()
    }

    /// Whether a setting is given, and is true.
    pub(crate) fn is(self, name: &str) -> Result<bool> {
        Ok(self.flag(name)? == Some(true))
    }

    /// What a setting stands for among `choices`, in any letter case.
    pub(crate) fn choice<T: Copy>(self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(word) = self.word(name) else { return Ok(None) };
        match choices.iter().find(|(choice, _)| choice.eq_ignore_ascii_case(word)) {
            Some((_, meaning)) => Ok(Some(*meaning)),
            None => {
                let choices: Vec<_> = choices.iter().map(|(choice, _)| *choice).collect();
                self.wrong(name, &format!("one of {}", choices.join(", ")))
            }
        }
    }

    /// Refuses a setting that is missing, or is not what is `expected`.
    pub(crate) fn wrong<T>(self, name: &str, expected: &str) -> Result<T> {
        let layout = self.xml.layout;
        match self.setting(name) {
            Some(Setting { text, line }) => {
                layout.refuse(line, format!("`{name}` is {}, and must be {expected}", Quoted(text)))
            }
            None => layout.refuse(self.line(), format!("<{}> needs `{name}`: {expected}", self.name())),
        }
    }

    /// Notes each setting that is not among the space-separated `known`, unless it is empty or switched off.
    pub(crate) fn note_others(self, known: &str, draft: &mut Draft) {
        let is_off = |text: &str| matches!(text.trim(), "" | "false");
        let attributes = self.node.attributes().filter(|attribute| !is_off(attribute.value()));
        let attributes = attributes.map(|attribute| (attribute.name(), self.line_at(attribute.range().start)));
        let says_something = |Element { node, .. }: &Element<'_>| {
            node.attributes().len() > 0 || node.first_element_child().is_some() || !node.text().is_none_or(is_off)
        };
        let children = self.children().filter(says_something).map(|child| (child.name(), child.line()));
        for (name, line) in attributes.chain(children).filter(|(name, _)| !known.split(' ').any(|word| word == *name)) {
            draft.note(line, format!("`{name}` of <{}> is not translated", self.name()));
        }
    }
}
