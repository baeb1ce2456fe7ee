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
    pub targets: Vec<Target>,
    /// The depths of the records whose group with `rows = true` repeats here.
    pub rows_of: Vec<usize>,
}

/// One field of the job, with all its repetitions, whose value is at a branch.
pub struct Target {
    /// The depth of the branch where its record starts.
    pub depth: usize,
    /// The depth of each branch on its way that has a `repeat`, and that number, outermost first.
    pub repeats: Vec<(usize, u32)>,
    /// Each repetition's place among its record's fields.
    pub fields: Vec<u32>,
}

impl Target {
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
