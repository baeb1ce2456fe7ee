//! Checks `[preprocess]`.

use crate::encoding::Encoding;
use crate::format::lines::{Lines, bounded};
use crate::job::{self, At, Checked, Choice, Job, KeyTable, LineEnding, RuleName};
use crate::layout::{LINE_LIMIT, compile_pattern, one_char};
use crate::preprocess::{Margins, Rule, RuleEffect, Rules};
use crate::value::{Pattern, Reach};

/// The most rules in a job. Each has buffers of its own, so their number bounds the memory.
const RULE_LIMIT: usize = 1000;
/// The widest tab stop. A buffer full of tabs is expanded at once, so this too bounds the memory.
const TAB_LIMIT: u64 = 255;

/// Rules that are switched off are checked all the same.
pub(super) fn rules(job: &Job, lines: &Lines) -> Checked<Rules> {
    let at = At::table("preprocess").key("rules");
    if job.preprocess.rules.len() > RULE_LIMIT {
        return at.item(RULE_LIMIT).refuse(format!("`rules` has more than the limit of {RULE_LIMIT}"));
    }
    let mut rules = Rules {
        margins: margins(job)?,
        list: Vec::new(),
        measure: lines.measure,
        separator: job.input.line_separator.clone(),
        max_line_length: lines.max_length as usize,
        drops_later_boms: lines.drops_later_boms && lines.measure.encoding.is_unicode() && !lines.ends.is_counted(),
        shows_cut_row: false,
    };
    for (index, written) in job.preprocess.rules.iter().enumerate() {
        let name = written.rule.name();
        let keys = RuleKeys { at: at.item(index), name, encoding: lines.measure.encoding };
        keys.refuse_surplus(written)?;
        rules.list.push(Rule { name, effect: effect(written, &keys, &rules, job.is_strict)? });
    }
    Ok(if job.preprocess.enabled() { rules } else { rules.first(0) })
}

fn margins(job: &Job) -> Checked<Margins> {
    let footer = bounded("footer_bytes", job.input.footer_bytes(), 0, LINE_LIMIT)? as usize;
    Ok(Margins { header: job.input.header_bytes(), footer })
}

fn effect(rule: &job::Rule, keys: &RuleKeys, rules: &Rules, is_strict: bool) -> Checked<RuleEffect> {
    let length = || keys.number("length", rule.length);
    let part_of_line = || match keys.sought("text", &rule.text)? {
        text if rules.separator.is_none() && text.contains(['\r', '\n']) => {
            keys.at.key("text").refuse("`text` holds a line end, which no line does")
        }
        text => Ok(text),
    };
    let padding = || match length()? {
        length if length > rules.max_line_length => keys.at.key("length").refuse(format!(
            "`length` is more than `max_line_length`, which is {}; raise that in [input]",
            rules.max_line_length
        )),
        length => Ok((length, keys.char("char", rule.char())?)),
    };
    Ok(match rule.rule {
        RuleName::Replace => {
            RuleEffect::Replace { old: keys.sought("old", &rule.old)?, new: keys.text("new", &rule.new)? }
        }
        RuleName::RemoveNul => RuleEffect::Replace { old: "\0".into(), new: String::new() },
        RuleName::RemoveFirst => RuleEffect::Remove(0..keys.needed("count", rule.count)?),
        RuleName::RemoveLast => RuleEffect::RemoveLast(keys.number("count", rule.count)?),
        RuleName::RemoveBetween => {
            let from = keys.needed("from_offset", rule.from_offset)?;
            let to = keys.needed("to_offset", rule.to_offset)?;
            if to < from {
                return keys.at.key("to_offset").refuse(format!("`to_offset` {to} is before `from_offset` {from}"));
            }
            RuleEffect::Remove(from..to)
        }
        RuleName::Insert => {
            RuleEffect::Insert { text: keys.text("text", &rule.text)?, offset: keys.needed("offset", rule.offset)? }
        }
        RuleName::Slice => match length()? {
            0 => return keys.at.key("length").refuse("the `length` of `slice` is 1 or more"),
            length => RuleEffect::Slice { length, spares_lines: rule.strict_lines() && is_strict },
        },
        RuleName::RemoveLinesStartingWith => RuleEffect::RemoveLinesStartingWith(part_of_line()?),
        RuleName::RemoveLinesContaining => RuleEffect::RemoveLinesContaining(part_of_line()?),
        RuleName::RemoveLinesMatching => RuleEffect::RemoveLinesMatching(keys.whole_line(rule.pattern.as_deref())?),
        RuleName::PadLineStart => padding().map(|(length, with)| RuleEffect::PadLineStart { length, with })?,
        RuleName::PadLineEnd => padding().map(|(length, with)| RuleEffect::PadLineEnd { length, with })?,
        RuleName::TruncateLineStart => RuleEffect::TruncateLineStart(length()?),
        RuleName::TruncateLineEnd => RuleEffect::TruncateLineEnd(length()?),
        RuleName::ExpandTabs => match rule.width() {
            width @ 1..=TAB_LIMIT => RuleEffect::ExpandTabs(width as usize),
            width => return keys.at.key("width").refuse(format!("`width` is from 1 to {TAB_LIMIT}, not {width}")),
        },
        RuleName::Uppercase => RuleEffect::Uppercase,
        RuleName::LineEndings => RuleEffect::LineEndings(match keys.needed("to", rule.to)? {
            LineEnding::Lf => "\n",
            LineEnding::Crlf => "\r\n",
            LineEnding::Cr => "\r",
        }),
        RuleName::AllowOnly => RuleEffect::AllowOnly {
            chars: keys.sought("chars", &rule.chars)?.chars().collect(),
            replacement: keys.char("replacement", rule.replacement())?,
        },
    })
}

/// Checks the keys of one rule.
struct RuleKeys {
    at: At,
    name: &'static str,
    encoding: Encoding,
}

impl RuleKeys {
    /// Refuses a key that is for other rules.
    fn refuse_surplus(&self, rule: &job::Rule) -> Checked<()> {
        let taken = rule.rule.keys();
        let is_surplus = |key: &&str| *key != "rule" && !taken.contains(key);
        let Some(surplus) = rule.set_keys().into_iter().map(|key| key.name).find(is_surplus) else {
            return Ok(());
        };
        let advice = if taken.is_empty() { "no keys".into() } else { format!("`{}`", taken.join("` and `")) };
        Err(self.at.inapplicable(surplus, &format!("`{}`, which takes {advice}", self.name)))
    }

    fn needed<T>(&self, key: &str, value: Option<T>) -> Checked<T> {
        value.ok_or_else(|| self.at.refusal(format!("the rule `{}` needs `{key}`", self.name)))
    }

    fn number(&self, key: &str, value: Option<u64>) -> Checked<usize> {
        Ok(self.needed(key, value)?.try_into().unwrap_or(usize::MAX))
    }

    fn text(&self, key: &'static str, value: &Option<String>) -> Checked<String> {
        let text = self.needed(key, value.clone())?;
        self.check_encodable(key, &text)?;
        Ok(text)
    }

    fn check_encodable(&self, key: &'static str, text: &str) -> Checked<()> {
        match self.encoding.encode(text) {
            Ok(_) => Ok(()),
            Err(c) => {
                self.at.key(key).refuse(format!("`{key}` holds {c:?}, which {} does not have", self.encoding.name()))
            }
        }
    }

    /// A text to look for, which cannot be empty.
    fn sought(&self, key: &'static str, value: &Option<String>) -> Checked<String> {
        match self.text(key, value)? {
            text if text.is_empty() => self.at.key(key).refuse(format!("`{key}` is empty; give the text to look for")),
            text => Ok(text),
        }
    }

    fn char(&self, key: &'static str, text: &str) -> Checked<char> {
        self.check_encodable(key, text)?;
        one_char(text, key, &self.at)
    }

    fn whole_line(&self, pattern: Option<&str>) -> Checked<Pattern> {
        compile_pattern(self.needed("pattern", pattern)?, Reach::Whole, "pattern", &self.at)
    }
}
