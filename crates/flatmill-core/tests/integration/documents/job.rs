//! The jobs under test. Every record type has the same layout, so that any line can be damaged into any other.

use std::fmt::Write;

/// A record type, named by its letter. Its parents come before it.
#[derive(Clone, Default)]
pub(super) struct RecordType {
    pub parents: Vec<usize>,
    pub trailer: bool,
    pub merge: bool,
    pub keyed: bool,
    pub filtered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Document {
    Record,
    Type(usize),
    Keyed,
    File,
}

#[derive(Clone)]
pub(super) struct Total {
    /// The record type that states the total, or `None` for the header line.
    pub stated: Option<usize>,
    pub of: usize,
    pub sums: bool,
}

#[derive(Clone)]
pub(super) struct Job {
    pub types: Vec<RecordType>,
    pub document: Document,
    pub total: Option<Total>,
    pub on_total: &'static str,
    pub on_unknown: &'static str,
    pub on_amount: &'static str,
    pub repairs_code: bool,
    pub repairs_amount: bool,
    pub max_rejects: Option<usize>,
    /// Whether the input has a header line and a footer line.
    pub framed: bool,
    /// Whether rows show their `_index`, and their parents'.
    pub indexed: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    /// A type's letter; `#` is ignored, and `?` fits no type.
    pub letter: char,
    pub key: char,
    pub bad_code: bool,
    /// `None` is written as text that is not a number.
    pub amount: Option<i64>,
    pub id: i64,
    pub stated: i64,
}

impl Line {
    pub(super) fn text(&self) -> String {
        let Line { letter, key, id, stated, .. } = self;
        let amount = self.amount.map_or("x".into(), |amount| amount.to_string());
        format!("{letter}{key}{}{amount:>2}{id:4}{stated:5}\n", if self.bad_code { "zz" } else { "ok" })
    }
}

pub(super) fn letter(table: usize) -> char {
    char::from(b'A' + table as u8)
}

impl Job {
    pub(super) fn children(&self, parent: Option<usize>) -> Vec<usize> {
        let is_child = |own: &RecordType| parent.map_or(own.parents.is_empty(), |parent| own.parents.contains(&parent));
        (0..self.types.len()).filter(|&table| is_child(&self.types[table])).collect()
    }

    pub(super) fn merged(&self, parent: usize) -> Vec<usize> {
        self.children(Some(parent)).into_iter().filter(|&child| self.types[child].merge).collect()
    }

    pub(super) fn is_under(&self, table: usize, above: usize) -> bool {
        self.types[table].parents.iter().any(|&parent| parent == above || self.is_under(parent, above))
    }

    /// Whether a record's parent depends on clean records before it, which a reject file lacks.
    pub(super) fn has_nested_parents(&self) -> bool {
        self.types.iter().any(|own| own.parents.iter().any(|&a| own.parents.iter().any(|&b| self.is_under(a, b))))
    }

    /// The types under which a total is taken. With none, it is the file's.
    pub(super) fn scopes(&self, total: &Total) -> Vec<usize> {
        match total.stated {
            Some(stating) if self.is_under(total.of, stating) => vec![stating],
            Some(stating) => self.types[stating].parents.clone(),
            None => Vec::new(),
        }
    }

    pub(super) fn toml(&self) -> String {
        let Job { on_total, on_unknown, on_amount, .. } = self;
        let document = match self.document {
            Document::Record => "'record'".into(),
            Document::Type(table) => format!("'{}'", letter(table)),
            Document::Keyed => "{ key = ['key'] }".into(),
            Document::File => "'file'".into(),
        };
        let mut toml = format!(
            "[errors]\ncontrol_total.action = '{on_total}'\nunknown_record.action = '{on_unknown}'\n\
             unparsable_field.action = '{on_amount}'\n[cleanse]\ndocument = {document}\n"
        );
        toml.extend(self.max_rejects.map(|most| format!("max_rejects = {most}\n")));
        if self.framed {
            toml += "[input]\nheader_lines = 1\nfooter_lines = 1\n[[header]]\nname = 'top'\n\
                     fields = [{ name = 'stated', line = 1, width = 5, type = 'integer' }]\n";
        }
        if let Some(Total { stated, of, sums }) = self.total {
            let stated = stated.map_or("top".into(), |table| letter(table).to_string());
            let of = letter(of);
            writeln!(toml, "[[total]]\nstated = '{stated}.stated'\nof = '{of}'").unwrap();
            toml.extend(sums.then(|| format!("sum = 'amount_{of}'\n")));
        }
        toml.extend((0..self.types.len()).map(|table| self.record(table)));
        toml + "[[record]]\nname = 'note'\nwhen = { start = 1, equals = '#' }\nignore = true\n"
    }

    fn record(&self, table: usize) -> String {
        let name = letter(table);
        let RecordType { parents, trailer, merge, keyed, filtered } = &self.types[table];
        let letters: Vec<_> = parents.iter().map(|&parent| letter(parent)).collect();
        let key = if *keyed { "key" } else { "other" };
        let code = if self.repairs_code { ", if_not_allowed = { default = 'ok' }" } else { "" };
        let amount = if self.repairs_amount { ", if_invalid = { default = '7' }" } else { "" };
        let mut fields = vec![
            format!("name = '{key}', start = 2, width = 1, hidden = true"),
            format!("name = 'code', width = 2, hidden = true, one_of = ['ok']{code}"),
            format!("name = 'amount_{name}', width = 2, type = 'integer'{amount}"),
            format!("name = 'id_{name}', width = 4, type = 'integer'"),
            "name = 'stated', width = 5, type = 'integer', hidden = true".into(),
        ];
        let mut values: Vec<_> = self.indexed.then(|| "_index".to_owned()).into_iter().collect();
        for &parent in parents.iter().filter(|_| !merge) {
            let shown = [parent].into_iter().chain(self.merged(parent));
            values.extend(shown.map(|table| format!("{}.id_{}", letter(parent), letter(table))));
            values.extend(self.indexed.then(|| format!("{}._index", letter(parent))));
        }
        fields.extend(values.iter().map(|value| format!("name = '{name} {value}', value = '{value}'")));
        let filter = if *filtered { format!("filter = \"{key} <> 'a'\"\n") } else { String::new() };
        format!(
            "[[record]]\nname = '{name}'\nwhen = {{ start = 1, equals = '{name}' }}\nparent = {letters:?}\n\
             trailer = {trailer}\nmerge = {merge}\n{filter}fields = [{{ {} }}]\n",
            fields.join(" }, { ")
        )
    }
}
