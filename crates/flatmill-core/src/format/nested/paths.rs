//! The paths of a job's records and fields, as one trie from the top of the input.

/// How deep an input may nest.
pub const DEPTH_LIMIT: usize = 128;

/// The first branch is the input itself, at depth 0.
pub struct Paths {
    pub branches: Vec<Branch>,
    /// For each record type, how many fields it has, computed ones too.
    pub widths: Vec<usize>,
}

#[derive(Default)]
pub struct Branch {
    /// As the job has it, so an attribute's starts with `@`.
    pub name: String,
    pub children: Vec<u32>,
    /// The record type that starts here. The nearest record above it is always of one of its parent types.
    pub record: Option<u16>,
    pub targets: Vec<PathTarget>,
    /// The depths of the records whose group with `rows = true` repeats here.
    pub rows_of: Vec<usize>,
}

/// One field of the job, with all its repetitions, whose value is at a branch.
pub struct PathTarget {
    /// The depth of the branch where its record starts.
    pub depth: usize,
    /// The depth of each branch on its way that has a `repeat`, and that number, outermost first.
    pub repeats: Vec<(usize, u32)>,
    /// Each repetition's place among its record's fields.
    pub fields: Vec<u32>,
}

/// What an input that has ended held of the job's paths.
pub struct Coverage<'a> {
    pub is_met: &'a dyn Fn(usize) -> bool,
    /// Words for each place that never had a path's next name, but had others.
    pub missed: Vec<String>,
    /// Whether one of those places is on the way to a record, and has what could be records.
    pub has_other_records: bool,
    /// The words for records that are all under names in another letter case.
    pub only_unknown: Option<&'a str>,
}

impl Paths {
    /// The warnings for an input or, if nothing of it was understood, why it stops the run.
    pub fn judge(&self, coverage: Coverage<'_>) -> Result<Vec<String>, String> {
        let Coverage { is_met, missed, has_other_records, only_unknown } = coverage;
        // A type with no fields only says that its name is expected.
        let is_read =
            |branch: &Branch| branch.record.is_some() && !(branch.children.is_empty() && branch.targets.is_empty());
        let has_record = self.branches.iter().enumerate().any(|(index, branch)| is_read(branch) && is_met(index));
        if let Some(words) = only_unknown {
            Err(format!("no record's `path` matches: {words}"))
        } else if !has_record && has_other_records {
            Err(format!("no record's `path` matches: {}", missed.join("; ")))
        } else if !missed.is_empty() && self.lacks_all_fields(is_met) {
            Err(format!("no field's `path` matches: {}", missed.join("; ")))
        } else {
            Ok(missed)
        }
    }

    /// Whether the records that were met have none of their fields. A lone field may just be optional.
    fn lacks_all_fields(&self, is_met: &dyn Fn(usize) -> bool) -> bool {
        let (mut lacking, mut left) = (0, vec![(0, false)]);
        while let Some((index, in_met_record)) = left.pop() {
            let branch = &self.branches[index];
            let in_met_record = if branch.record.is_some() { is_met(index) } else { in_met_record };
            if !branch.targets.is_empty() && is_met(index) {
                return false;
            }
            lacking += usize::from(!branch.targets.is_empty() && in_met_record);
            left.extend(branch.children.iter().map(|&child| (child as usize, in_met_record)));
        }
        lacking > 1
    }
}

impl PathTarget {
    /// The field that takes the value, if `before(depth)` says how many like the open branch at that depth came before
    /// it under the same parent. Past a `repeat`, it is the last repetition as an error: that is `extra_data`.
    #[inline]
    pub fn field(&self, before: impl Fn(usize) -> u32) -> Result<u32, u32> {
        let (mut index, mut fits) = (0, true);
        for &(depth, count) in &self.repeats {
            fits &= before(depth) < count;
            index = index * count + before(depth).min(count - 1);
        }
        if fits { Ok(self.fields[index as usize]) } else { Err(self.fields[index as usize]) }
    }
}
