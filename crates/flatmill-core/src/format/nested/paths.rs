//! The paths of a job's records and fields, as one tree from the top of the input.

/// How deep an input may nest.
pub const DEPTH_LIMIT: usize = 128;

pub struct Paths {
    /// The first branch is the input itself, at depth 0.
    pub branches: Vec<Branch>,
    /// For each record type, how many fields it has, computed ones too.
    pub field_counts: Vec<usize>,
}

/// One name in the tree. Paths that start alike share their first branches.
#[derive(Default)]
pub struct Branch {
    /// As the job has it, so an attribute's starts with `@`.
    pub name: String,
    pub children: Vec<u32>,
    /// The record type that starts here. The nearest record above it is always of one of its parent types.
    pub record_type: Option<u16>,
    /// The fields whose value is here.
    pub targets: Vec<PathTarget>,
    /// The depths of the records whose group with `rows = true` repeats here.
    pub row_group_depths: Vec<usize>,
}

/// One field of the job, with all its repetitions, whose value is at a branch.
pub struct PathTarget {
    /// The depth of the branch where its record starts.
    pub record_depth: usize,
    /// The branches on its path that have a `repeat`, outermost first.
    pub repeats: Vec<RepeatedBranch>,
    /// Each repetition's index among its record's fields.
    pub fields: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct RepeatedBranch {
    pub depth: usize,
    /// The number that `repeat` gives.
    pub count: u32,
}

/// One name on the path from a record to one repetition of a field. A repair follows these to add a missing value.
#[derive(Clone, PartialEq, Eq)]
pub struct PathStep {
    pub name: String,
    /// Which value of this name is meant, from 0. It is `None` for a JSON key without `repeat`, which needs no array.
    pub repetition: Option<u32>,
}

impl PathStep {
    /// How many values of this name come before the one that is meant.
    pub fn index(&self) -> usize {
        self.repetition.unwrap_or(0) as usize
    }
}

/// What an input that has ended held of the job's paths.
pub struct Coverage<'a> {
    /// Whether the input had the branch with this index.
    pub is_met: &'a dyn Fn(usize) -> bool,
    /// A message for each branch that lacked one of its children, and held something that no path names.
    pub missed: Vec<String>,
    /// Whether one of those branches leads to a record type, so that what it held instead could be records.
    pub has_other_records: bool,
    /// The message for an input whose records are all under names in another letter case.
    pub only_unknown: Option<&'a str>,
}

impl Paths {
    /// The warnings for an input or, if nothing of it was understood, why it stops the run.
    pub fn judge(&self, coverage: Coverage<'_>) -> Result<Vec<String>, String> {
        let Coverage { is_met, missed, has_other_records, only_unknown } = coverage;
        // A type with no fields only says that its name is expected.
        let is_read = |branch: &Branch| {
            branch.record_type.is_some() && !(branch.children.is_empty() && branch.targets.is_empty())
        };
        let has_record = self.branches.iter().enumerate().any(|(index, branch)| is_read(branch) && is_met(index));
        if let Some(message) = only_unknown {
            Err(format!("no record's `path` matches: {message}"))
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
        let mut lacking = 0;
        // Each branch, with whether the input had the record that it lies in.
        let mut to_visit = vec![(0, false)];
        while let Some((index, in_met_record)) = to_visit.pop() {
            let branch = &self.branches[index];
            let in_met_record = if branch.record_type.is_some() { is_met(index) } else { in_met_record };
            if !branch.targets.is_empty() && is_met(index) {
                return false;
            }
            lacking += usize::from(!branch.targets.is_empty() && in_met_record);
            to_visit.extend(branch.children.iter().map(|&child| (child as usize, in_met_record)));
        }
        lacking > 1
    }
}

impl PathTarget {
    /// The field that takes a value. `repetition(depth)` says how many siblings of the same name came before the
    /// element or value that is open at that depth.
    ///
    /// If there are more values than a `repeat` allows, the last field is given as an error, and has `extra_data`.
    #[inline]
    pub fn field(&self, repetition: impl Fn(usize) -> u32) -> Result<u32, u32> {
        let mut index = 0;
        let mut fits = true;
        for &RepeatedBranch { depth, count } in &self.repeats {
            fits &= repetition(depth) < count;
            index = index * count + repetition(depth).min(count - 1);
        }
        if fits { Ok(self.fields[index as usize]) } else { Err(self.fields[index as usize]) }
    }
}
