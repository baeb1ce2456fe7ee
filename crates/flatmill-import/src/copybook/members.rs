//! Replaces each statement that names a member by that member's text.

use std::path::PathBuf;

use flatmill_core::error::Result;
use flatmill_core::job::JOB_SIZE_LIMIT;

use super::replacing::{self, Replacement, Replacer};
use super::text::{self, Statement, TextWord};
use crate::draft::Draft;
use crate::folders::{self, Folders};
use crate::layout::{FileRange, LayoutText};

const ENDINGS: [&str; 10] = ["", ".cpy", ".copy", ".cpb", ".cbl", ".cob", ".cobol", ".dcl", ".inc", ".txt"];
const MOST_DEPTH: usize = 50;
const MOST_COPIES: usize = 10_000;
/// The precompiler supplies these, and they describe no file.
const SQL_AREAS: [&str; 2] = ["SQLCA", "SQLDA"];

/// A COPY, `EXEC SQL INCLUDE`, `++INCLUDE` or `-INC` statement.
struct Inclusion {
    line: usize,
    member: String,
    library: Option<String>,
    replacements: Vec<Replacement>,
}

/// The copybook's text as a compiler sees it. The members' lines are added to `layout`, so that messages can name them.
pub(super) fn whole_text(layout: &mut LayoutText, folders: Folders<'_>, draft: &mut Draft) -> Result<Vec<TextWord>> {
    let own = layout.whole();
    let mut copier = Copier { layout, folders, draft, replacer: Replacer::default(), open: Vec::new(), copies: 0 };
    // A copybook that does not show its form is taken to be in fixed form.
    let outer_is_fixed = true;
    let text = copier.expand(own, outer_is_fixed)?;
    copier.replacer.replace(copier.layout, &text)
}

struct Copier<'a, 'f> {
    layout: &'a mut LayoutText,
    folders: Folders<'f>,
    draft: &'a mut Draft,
    replacer: Replacer,
    /// The members that are being copied, from the outermost.
    open: Vec<PathBuf>,
    copies: usize,
}

impl Copier<'_, '_> {
    /// The words of one file, with its members copied in. If the file does not show whether it is in fixed form,
    /// `outer_is_fixed` decides.
    fn expand(&mut self, range: FileRange, outer_is_fixed: bool) -> Result<Vec<TextWord>> {
        let is_fixed = text::is_fixed(&self.layout.text[range.clone()]).unwrap_or(outer_is_fixed);
        let text = text::words(self.layout, range, is_fixed, self.draft)?;
        let mut rest = &text[..];
        let mut out = Vec::new();
        while let Some(first) = rest.first() {
            if first.is("PROCEDURE") && rest.get(1).is_some_and(|next| next.is("DIVISION")) {
                self.draft.note(first.line, "the PROCEDURE DIVISION is not translated");
                break;
            }
            let mut statement = Statement { layout: self.layout, rest, line: first.line };
            let Some(inclusion) = inclusion(&mut statement)? else {
                out.push(first.clone());
                rest = &rest[1..];
                continue;
            };
            rest = &rest[rest.len() - statement.rest.len()..];
            if SQL_AREAS.iter().any(|area| area.eq_ignore_ascii_case(&inclusion.member)) {
                self.draft.note(inclusion.line, format!("{} describes no file, and is left out", inclusion.member));
                continue;
            }
            let copied = self.copy(&inclusion, is_fixed)?;
            self.replacer.apply(self.layout, inclusion.replacements.iter(), &copied, &mut out)?;
        }
        Ok(out)
    }

    fn copy(&mut self, inclusion: &Inclusion, is_fixed: bool) -> Result<Vec<TextWord>> {
        let Inclusion { line, member, .. } = inclusion;
        let path = self.find(inclusion)?;
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        if self.open.contains(&identity) {
            return self.layout.refuse(*line, format!("the member {member} is copied into itself"));
        }
        let range = self.layout.append(folders::read(&path)?);
        self.copies += 1;
        let passed = if self.open.len() == MOST_DEPTH {
            Some("a depth of 50 members")
        } else if self.copies > MOST_COPIES {
            Some("10,000 copies")
        } else {
            (self.layout.text.len() > JOB_SIZE_LIMIT).then_some("8 MiB")
        };
        if let Some(limit) = passed {
            return self.layout.refuse(*line, format!("with {member}, the copybook passes the limit of {limit}"));
        }
        self.open.push(identity);
        let text = self.expand(range, is_fixed)?;
        self.open.pop();
        Ok(text)
    }

    /// A library is a folder. On a mainframe it is only a name in the JCL, so the member is also sought without it.
    fn find(&mut self, Inclusion { line, member, library, .. }: &Inclusion) -> Result<PathBuf> {
        let refusal = |why| self.layout.refusal(*line, format!("the member {member} is in doubt: {why}"));
        if let Some(library) = library
            && let Some(path) = self.folders.find(&format!("{library}/{member}"), &ENDINGS).map_err(refusal)?
        {
            return Ok(path);
        }
        let Some(path) = self.folders.find(member, &ENDINGS).map_err(refusal)? else {
            return self.layout.refuse(*line, format!("the member {member} {}", self.folders.not_found()));
        };
        if let Some(library) = library {
            self.draft.note(*line, format!("no folder {library} holds {member}, so {} is taken", path.display()));
        }
        Ok(path)
    }
}

/// Reads the statement that the text starts with, if it names a member.
fn inclusion(statement: &mut Statement<'_>) -> Result<Option<Inclusion>> {
    let line = statement.line;
    let plain = |member| Inclusion { line, member, library: None, replacements: Vec::new() };
    if statement.rest[0].touches {
        return Ok(None);
    }
    if statement.eat("++INCLUDE") || statement.eat("-INC") {
        let member = statement.name("a member's name")?;
        // The rest of such a line is a comment.
        let comment = statement.rest.iter().take_while(|word| word.line == line).count();
        statement.rest = &statement.rest[comment..];
        return Ok(Some(plain(member)));
    }
    if statement.eat("COPY") {
        let mut inclusion = plain(statement.name("a member's name")?);
        if statement.eat("OF") || statement.eat("IN") {
            inclusion.library = Some(statement.name("a library's name")?);
        }
        if statement.eat("SUPPRESS") {
            statement.eat("PRINTING");
        }
        if statement.eat("REPLACING") {
            inclusion.replacements = replacing::replacements(statement)?;
        } else {
            statement.end()?;
        }
        return Ok(Some(inclusion));
    }
    if statement.eat("EXEC") && statement.eat("SQL") && statement.eat("INCLUDE") {
        let member = statement.name("a member's name")?;
        if !statement.eat("END-EXEC") {
            return statement.expected("END-EXEC");
        }
        statement.eat(".");
        return Ok(Some(plain(member)));
    }
    Ok(None)
}
