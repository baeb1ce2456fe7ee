//! The twin, which reaches the engine's verdicts plainly: it holds the whole file, and applies each rule until
//! nothing changes.

use super::job::{Document, Job, Line, Total, letter};

pub(super) struct Input {
    /// What the header line states.
    pub stated: i64,
    pub lines: Vec<Line>,
}

/// The letter of a row's record type, and its values.
pub(super) type Row = (char, Vec<Option<i64>>);

/// What a finished run gives.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Outcome {
    pub rows: Vec<Row>,
    pub counts: Counts,
    pub rejects: String,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Counts {
    pub read: u64,
    pub clean: u64,
    pub discarded: u64,
    pub filtered: u64,
    pub rejected: u64,
    pub repaired: u64,
}

impl Input {
    pub(super) fn text<'a>(&self, job: &Job, lines: impl Iterator<Item = &'a Line>) -> String {
        let body: String = lines.map(Line::text).collect();
        if job.framed { format!("{:5}\n{body}end\n", self.stated) } else { body }
    }
}

/// The lines that are not ignored, each with its type, if it has one, and its parent.
pub(super) struct Outline<'a> {
    job: &'a Job,
    lines: Vec<&'a Line>,
    tables: Vec<Option<usize>>,
    parents: Vec<Option<usize>>,
}

impl<'a> Outline<'a> {
    pub(super) fn new(job: &'a Job, lines: &'a [Line]) -> Outline<'a> {
        let lines: Vec<_> = lines.iter().filter(|line| line.letter != '#').collect();
        let mut tables = Vec::<Option<usize>>::new();
        let mut parents = Vec::new();
        // The records that may still get children, outermost first.
        let mut open = Vec::<usize>::new();
        // After a record of no type, nothing has a parent until a top-level record comes.
        let mut in_doubt = false;
        // Whether the file's trailer has been passed.
        let mut ended = false;
        for (index, line) in lines.iter().enumerate() {
            let table = (0..job.types.len()).find(|&table| letter(table) == line.letter && !ended);
            let depth = table.and_then(|table| match &job.types[table].parents {
                wanted if wanted.is_empty() => Some(0),
                _ if in_doubt => None,
                wanted => Some(open.iter().rposition(|&above| wanted.contains(&tables[above].unwrap()))? + 1),
            });
            let table = depth.and(table);
            open.truncate(depth.unwrap_or(usize::MAX));
            parents.push(open.last().copied());
            tables.push(table);
            in_doubt = table.is_none();
            match table {
                Some(table) if job.types[table].trailer => ended = open.pop().is_none(),
                Some(table) if !job.children(Some(table)).is_empty() => open.push(index),
                _ => {}
            }
        }
        Outline { job, lines, tables, parents }
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.lines.len()
    }

    /// A record and its ancestors.
    fn with_ancestors(&self, record: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(record), |&record| self.parents[record])
    }

    fn type_is(&self, record: usize, test: impl Fn(&super::job::RecordType) -> bool) -> bool {
        self.tables[record].is_some_and(|table| test(&self.job.types[table]))
    }

    fn child(&self, parent: Option<usize>, table: usize) -> Option<usize> {
        self.all().find(|&child| self.parents[child] == parent && self.tables[child] == Some(table))
    }

    fn amount(&self, record: usize) -> Option<i64> {
        self.lines[record].amount.or(self.job.repairs_amount.then_some(7))
    }

    /// The record for which this one would state the total; `None` for the file.
    pub(super) fn scope_of(&self, record: usize) -> Option<usize> {
        let scopes = self.job.scopes(self.job.total.as_ref()?);
        self.with_ancestors(record).find(|&above| self.tables[above].is_some_and(|table| scopes.contains(&table)))
    }

    pub(super) fn figure(&self, total: &Total, scope: Option<usize>) -> i64 {
        let is_inside = |record| scope.is_none_or(|scope| self.with_ancestors(record).any(|above| above == scope));
        let records = self.all().filter(|&record| self.tables[record] == Some(total.of) && is_inside(record));
        records.map(|record| if total.sums { self.amount(record).unwrap_or(0) } else { 1 }).sum()
    }

    /// Whether a record, or the file, lacks its trailer or has a wrong total.
    fn is_wrong(&self, scope: Option<usize>, header_total: i64) -> bool {
        let job = self.job;
        let table = scope.map(|record| self.tables[record].unwrap());
        let trailers: Vec<_> = job.children(table).into_iter().filter(|&child| job.types[child].trailer).collect();
        if !trailers.is_empty() && trailers.iter().all(|&trailer| self.child(scope, trailer).is_none()) {
            return true;
        }
        let is_here = |scopes: Vec<usize>| table.map_or(scopes.is_empty(), |table| scopes.contains(&table));
        let Some(total) = job.total.as_ref().filter(|total| is_here(job.scopes(total))) else { return false };
        let figure = self.figure(total, scope);
        let Some(stating) = total.stated else { return header_total != figure };
        let stated =
            self.all().filter(|&record| self.tables[record] == Some(stating) && self.scope_of(record) == scope);
        let stated: Vec<_> = stated.map(|record| self.lines[record].stated).collect();
        stated.iter().any(|&stated| stated != figure) || (stated.is_empty() && !job.types[stating].trailer)
    }

    /// The actions that a record's own problems call for.
    fn actions(&self, record: usize) -> Vec<&'static str> {
        let job = self.job;
        let Some(table) = self.tables[record] else { return vec![job.on_unknown] };
        let is_second = job.types[table].merge && self.child(self.parents[record], table) != Some(record);
        let discards = is_second || (self.lines[record].bad_code && !job.repairs_code);
        discards
            .then_some("discard")
            .into_iter()
            .chain(self.amount(record).is_none().then_some(job.on_amount))
            .collect()
    }

    /// Whether a record has a problem that no repair puts right.
    pub(super) fn is_malformed(&self) -> bool {
        self.all().any(|record| self.tables[record].is_none() || self.actions(record).contains(&"discard"))
    }

    /// Pairs of records, of which the second is discarded if the first is.
    fn ties(&self) -> Vec<(usize, usize)> {
        let mut ties = Vec::new();
        let mut last_key = None;
        for record in self.all() {
            ties.extend(self.parents[record].map(|parent| (parent, record)));
            ties.extend(
                self.parents[record].filter(|_| self.type_is(record, |own| own.merge)).map(|parent| (record, parent)),
            );
            match self.job.document {
                Document::Record => {}
                Document::Type(table) => ties.extend(
                    self.with_ancestors(record).filter(|&top| self.tables[top] == Some(table)).map(|top| (record, top)),
                ),
                Document::File => ties.extend([(record, 0), (0, record)]),
                Document::Keyed => {
                    let is_keyed = |record| self.type_is(record, |own| own.keyed);
                    let key = is_keyed(record).then_some(self.lines[record].key);
                    let is_inside = self.with_ancestors(record).skip(1).any(is_keyed);
                    if is_inside || (std::mem::replace(&mut last_key, key) == key && key.is_some()) {
                        ties.extend([(record, record - 1), (record - 1, record)]);
                    }
                }
            }
        }
        ties
    }

    fn row(&self, record: usize, table: usize) -> Row {
        let job = self.job;
        let id = |record: usize| self.lines[record].id;
        let index = |record: usize| record as i64 + 1;
        let own = |record: Option<usize>| {
            let index = job.indexed.then(|| record.map(index));
            [record.and_then(|record| self.amount(record)), record.map(id)].into_iter().chain(index)
        };
        let mut values: Vec<_> = own(Some(record)).collect();
        for &parent in &job.types[table].parents {
            let above = self.with_ancestors(record).find(|&above| self.tables[above] == Some(parent));
            values.push(above.map(id));
            values.extend(job.merged(parent).into_iter().map(|merged| self.child(Some(above?), merged).map(id)));
            values.extend(job.indexed.then(|| above.map(index)));
        }
        values.extend(job.merged(table).into_iter().flat_map(|merged| own(self.child(Some(record), merged))));
        (letter(table), values)
    }

    fn is_wanted(&self, record: usize) -> bool {
        let whole = self.with_ancestors(record).find(|&above| !self.type_is(above, |own| own.merge)).unwrap();
        !self.type_is(whole, |own| own.filtered) || self.lines[whole].key != 'a'
    }

    /// The row of each record that passes its filter and is not merged, whatever its verdict.
    pub(super) fn rows(&self, keep: impl Fn(usize) -> bool) -> Vec<Row> {
        let kept = self
            .all()
            .filter(|&record| keep(record) && self.type_is(record, |own| !own.merge) && self.is_wanted(record));
        kept.map(|record| self.row(record, self.tables[record].unwrap())).collect()
    }

    /// What must be written again, so that a record that follows `written` keeps its parent.
    fn repeated_before(&self, record: usize, written: &[usize]) -> Vec<usize> {
        let keeps_parent = |record: usize| {
            let copy: Vec<_> = written.iter().chain([&record]).filter(|&&own| self.tables[own].is_some()).collect();
            let lines: Vec<_> = copy.iter().map(|&&own| self.lines[own].clone()).collect();
            Outline::new(self.job, &lines).parents[copy.len() - 1].map(|parent| *copy[parent]) == self.parents[record]
        };
        if self.tables[record].is_none() || keeps_parent(record) {
            return Vec::new();
        }
        let Some(top) = self.with_ancestors(record).find(|&above| keeps_parent(above)) else { return Vec::new() };
        let is_above = |own: usize| self.with_ancestors(record).any(|above| above == own);
        let whole = |own: usize| {
            self.with_ancestors(own).find(|&above| is_above(above) || !self.type_is(above, |own| own.merge))
        };
        (top..record).filter(|&own| whole(own).is_some_and(is_above)).collect()
    }

    /// Whether each record is discarded. `None` if the run stops.
    fn discarded(&self, header_total: i64) -> Option<Vec<bool>> {
        let job = self.job;
        let file_is_wrong = self.is_wrong(None, header_total);
        let actions = self.all().map(|record| {
            let is_wrong =
                file_is_wrong || (self.tables[record].is_some() && self.is_wrong(Some(record), header_total));
            self.actions(record).into_iter().chain(is_wrong.then_some(job.on_total)).collect()
        });
        let actions: Vec<Vec<_>> = actions.collect();
        let mut discarded: Vec<_> = actions.iter().map(|all| all.contains(&"discard")).collect();
        let ties = self.ties();
        while let Some(&(_, next)) = ties.iter().find(|&&(first, next)| discarded[first] && !discarded[next]) {
            discarded[next] = true;
        }
        let too_many = job.max_rejects.is_some_and(|most| discarded.iter().filter(|&&gone| gone).count() > most);
        let stops = actions.concat().contains(&"stop") || (file_is_wrong && job.on_total == "stop");
        (!too_many && !stops).then_some(discarded)
    }
}

/// `None` if the run stops.
pub(super) fn read(job: &Job, input: &Input) -> Option<Outcome> {
    let outline = Outline::new(job, &input.lines);
    let discarded = outline.discarded(input.stated)?;
    if outline.lines.is_empty() && outline.is_wrong(None, input.stated) && job.on_total == "discard" {
        // A discarded file counts as one record.
        let outcome = Outcome {
            rows: Vec::new(),
            counts: Counts { read: 1, discarded: 1, ..Counts::default() },
            rejects: String::new(),
        };
        return (job.max_rejects != Some(0)).then_some(outcome);
    }
    let gone: Vec<_> = outline.all().filter(|&record| discarded[record]).collect();
    let clean: Vec<_> = outline.all().filter(|&record| !discarded[record] && outline.is_wanted(record)).collect();
    let repairs = |&record: &usize| {
        let line = outline.lines[record];
        u64::from(line.bad_code) + u64::from(line.amount.is_none() && job.repairs_amount)
    };
    let counts = Counts {
        read: outline.lines.len() as u64,
        clean: clean.len() as u64,
        discarded: gone.len() as u64,
        filtered: (outline.lines.len() - clean.len() - gone.len()) as u64,
        rejected: gone.len() as u64,
        repaired: clean.iter().map(repairs).sum(),
    };
    let is_above = |record| gone.iter().any(|&gone| outline.with_ancestors(gone).any(|above| above == record));
    let is_written = |&record: &usize| {
        is_above(record) || (outline.type_is(record, |own| own.merge) && outline.parents[record].is_some_and(is_above))
    };
    let mut written = Vec::new();
    for record in outline.all().filter(is_written) {
        written.extend(outline.repeated_before(record, &written));
        written.push(record);
    }
    let written = written.into_iter().map(|record| outline.lines[record]);
    Some(Outcome {
        rows: outline.rows(|record| !discarded[record]),
        counts,
        rejects: if gone.is_empty() { String::new() } else { input.text(job, written) },
    })
}
