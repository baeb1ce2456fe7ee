//! Checks the paths of records and fields, and builds their tree.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use super::new_names::KnownNames;
use super::paths::{Branch, DEPTH_LIMIT, PathTarget, Paths, RepeatedBranch};
use crate::blocks::RecordTree;
use crate::job::{At, Checked, ExtraColumns, Field, Job};
use crate::layout::{Layout, LayoutField};
use crate::problem::show::Quoted;

/// Types with several parents have a branch under each.
const BRANCH_LIMIT: usize = 200_000;

/// A format's check of one name in a path. It gives the name to match in the input, or what is wrong.
pub(super) type NameCheck = fn(&str, NameRole) -> Result<String, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NameRole {
    /// It ends a field's path.
    Value,
    /// It names a record or a group, or something on the way to a value.
    Container,
}

/// A field's or a group's own path.
pub fn written_path(field: &Field) -> &str {
    field.path.as_deref().or(field.name.as_deref()).unwrap_or_default()
}

/// Gives the paths that are read and, under `extra_columns = "stop"`, all that the job names.
pub fn plan_paths(
    job: &Job,
    tree: &RecordTree,
    layouts: &[Layout<'_>],
    check_name: NameCheck,
) -> Checked<(Paths, Option<Arc<KnownNames>>)> {
    let field_counts = layouts.iter().map(|layout| layout.fields.len()).collect();
    let paths = Paths { branches: vec![Branch::default()], field_counts };
    let mut builder = PathsBuilder { job, tree, layouts, check_name, paths, records: Vec::new() };
    for record_type in (0..layouts.len()).filter(|&record_type| tree.types[record_type].parents.is_empty()) {
        builder.add_record(record_type, BranchPosition { branch: 0, depth: 0 })?;
    }
    builder.check_nesting(0, None)?;
    let known = (job.input.extra_columns() == ExtraColumns::Stop).then(|| builder.known_names()).transpose()?;
    Ok((builder.paths, known.map(Arc::new)))
}

struct PathsBuilder<'a> {
    job: &'a Job,
    tree: &'a RecordTree,
    layouts: &'a [Layout<'a>],
    check_name: NameCheck,
    paths: Paths,
    /// Each place at which a record type starts.
    records: Vec<(usize, BranchPosition)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct BranchPosition {
    branch: usize,
    depth: usize,
}

/// Where a [`PathTarget`] is: its branch, and its index among that branch's targets.
#[derive(Clone, Copy)]
struct TargetPosition {
    branch: usize,
    index: usize,
}

impl PathsBuilder<'_> {
    /// Adds a record type under its parent, with its fields and its child types.
    fn add_record(&mut self, record_type: usize, parent: BranchPosition) -> Checked<()> {
        let position = self.add_record_branch(record_type, parent)?;
        self.records.push((record_type, position));
        self.add_fields(record_type, position)?;
        self.add_row_group(record_type, position)?;
        for child in 0..self.tree.types.len() {
            if self.tree.types[child].parents.contains(&(record_type as u16)) {
                self.add_record(child, position)?;
            }
        }
        Ok(())
    }

    fn add_record_branch(&mut self, record_type: usize, parent: BranchPosition) -> Checked<BranchPosition> {
        let record = &self.job.record[record_type];
        let at = At::table("record").item(record_type);
        let path =
            record.path.as_deref().ok_or_else(|| at.refusal("a record needs a `path`, such as \"/orders/order\""))?;
        let at = at.key("path");
        let is_top = record.parent.is_empty();
        let position = match path.strip_prefix('/') {
            Some("") if is_top => parent,
            Some(path) if is_top => self.add_path(parent, path, NameRole::Container, &at)?,
            None if is_top => return at.refuse("the `path` of a record with no `parent` starts with /"),
            Some(_) => return at.refuse("a child's `path` goes on from its parent's, so it has no / in front"),
            None => self.add_path(parent, path, NameRole::Container, &at)?,
        };
        if let Some(other) = self.paths.branches[position.branch].record_type.replace(record_type as u16) {
            let other = &self.tree.types[usize::from(other)].name;
            return at.refuse(format!("`{}` has the same `path` as `{other}`", record.name()));
        }
        Ok(position)
    }

    fn add_fields(&mut self, record_type: usize, record: BranchPosition) -> Checked<()> {
        // The repetitions of a field all point to the same keys in the job, and share one target.
        let mut targets = HashMap::new();
        let fields = self.layouts[record_type].fields.iter().zip(0..);
        for (field, index) in fields.filter(|(field, _)| field.reader.is_some()) {
            let target = match targets.entry(std::ptr::from_ref(field.keys)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(self.add_target(field, record)?),
            };
            self.paths.branches[target.branch].targets[target.index].fields.push(index);
        }
        Ok(())
    }

    /// Marks the branch of a record type's group with `rows = true`, if it has one.
    fn add_row_group(&mut self, record_type: usize, record: BranchPosition) -> Checked<()> {
        if let Some(group) = self.layouts[record_type].row_groups.first()
            && let Some(keys) = group.keys
        {
            let position = self.add_path(record, written_path(keys), NameRole::Container, &group.at.key("path"))?;
            self.paths.branches[position.branch].row_group_depths.push(record.depth);
        }
        Ok(())
    }

    /// Follows the paths of a field's groups and then its own, and adds a target at their end.
    fn add_target(&mut self, field: &LayoutField<'_>, record: BranchPosition) -> Checked<TargetPosition> {
        let mut position = record;
        let mut repeats = Vec::new();
        let groups = field.groups.iter().filter_map(|group| Some((group.keys?, &group.at)));
        for (keys, at) in groups.chain([(field.keys, &field.at)]) {
            let path = written_path(keys);
            if path.starts_with('/') {
                return at.key("path").refuse("a field's `path` goes on from its record's, so it has no / in front");
            }
            let start = position;
            let last_role = if keys.fields.is_none() { NameRole::Value } else { NameRole::Container };
            position = self.add_path(start, path, last_role, &at.key("path"))?;
            if keys.repeat.is_some() && position == start {
                return at.key("repeat").refuse("`repeat` needs a `path` that names what is repeated");
            }
            repeats.extend(keys.repeat.map(|count| RepeatedBranch { depth: position.depth, count }));
        }
        let targets = &mut self.paths.branches[position.branch].targets;
        targets.push(PathTarget { record_depth: record.depth, repeats, fields: Vec::new() });
        Ok(TargetPosition { branch: position.branch, index: targets.len() - 1 })
    }

    /// Follows a path from `start`, adds the branches that the tree lacks, and gives the last.
    fn add_path(&mut self, start: BranchPosition, path: &str, last_role: NameRole, at: &At) -> Checked<BranchPosition> {
        let BranchPosition { mut branch, mut depth } = start;
        let mut names = path.split('/').filter(|&name| name != ".").peekable();
        while let Some(name) = names.next() {
            let role = if names.peek().is_none() { last_role } else { NameRole::Container };
            let name = match name {
                "" => Err("a name in it is empty".into()),
                ".." => Err("it cannot go up; a computed field can take a parent's value".into()),
                _ if depth == DEPTH_LIMIT => Err(format!("it is deeper than {DEPTH_LIMIT}, which is the limit")),
                _ => (self.check_name)(name, role),
            };
            let name = name.map_err(|why| at.refusal(format!("{} is not a valid `path`: {why}", Quoted(path))))?;
            branch = self.find_or_add_child(branch, name, at)?;
            depth += 1;
        }
        Ok(BranchPosition { branch, depth })
    }

    fn find_or_add_child(&mut self, parent: usize, name: String, at: &At) -> Checked<usize> {
        let branches = &mut self.paths.branches;
        if let Some(&known) = branches[parent].children.iter().find(|&&child| branches[child as usize].name == name) {
            return Ok(known as usize);
        }
        let child = branches.len();
        if child == BRANCH_LIMIT {
            return at.refuse("the job's paths have more than 200,000 steps, which is the limit");
        }
        branches[parent].children.push(child as u32);
        branches.push(Branch { name, ..Branch::default() });
        Ok(child)
    }

    /// Adds the paths of ignored fields for as long as it takes to note all names, and then takes them out again.
    fn known_names(&mut self) -> Checked<KnownNames> {
        let read_count = self.paths.branches.len();
        let mut ignored = Vec::new();
        for (record_type, position) in self.records.clone() {
            let at = At::table("record").item(record_type);
            self.add_ignored(&self.job.record[record_type].fields, position, false, &at, &mut ignored)?;
        }
        let branches = &mut self.paths.branches;
        let known = KnownNames::new(branches, &ignored, self.tree);
        branches.truncate(read_count);
        branches.iter_mut().for_each(|branch| branch.children.retain(|&child| (child as usize) < read_count));
        Ok(known)
    }

    /// Adds the paths of the ignored ones among the `fields` of the table at `at`, and lists the branches where they end.
    fn add_ignored(
        &mut self,
        fields: &[Field],
        start: BranchPosition,
        all_are_ignored: bool,
        at: &At,
        ends: &mut Vec<usize>,
    ) -> Checked<()> {
        for (index, field) in fields.iter().enumerate().filter(|(_, field)| field.value.is_none()) {
            let at = at.key("fields").item(index);
            let is_ignored = all_are_ignored || field.ignore;
            match (written_path(field), &field.fields) {
                // What is ignored needs no name. Such a group names only what its fields do.
                ("", members) => self.add_ignored(members.as_deref().unwrap_or(&[]), start, is_ignored, &at, ends)?,
                (path, _) if is_ignored => {
                    ends.push(self.add_path(start, path, NameRole::Value, &at.key("path"))?.branch)
                }
                (path, Some(members)) => {
                    let group = self.add_path(start, path, NameRole::Container, &at.key("path"))?;
                    self.add_ignored(members, group, false, &at, ends)?;
                }
                (_, None) => {}
            }
        }
        Ok(())
    }

    /// Refuses a record that lies inside another that is not its parent. `above` is the nearest type above `branch`.
    fn check_nesting(&self, branch: u32, above: Option<u16>) -> Checked<()> {
        let Branch { record_type: own_type, children, .. } = &self.paths.branches[branch as usize];
        if let Some(record_type) = own_type.map(usize::from)
            && let Some(above) = above
            && !self.tree.types[record_type].parents.contains(&above)
        {
            let name = &self.tree.types[record_type].name;
            let above = &self.tree.types[usize::from(above)].name;
            let why = format!("`{name}` lies inside `{above}`; make that its `parent`, and start its `path` there");
            return At::table("record").item(record_type).key("path").refuse(why);
        }
        children.iter().try_for_each(|&child| self.check_nesting(child, own_type.or(above)))
    }
}
