//! Checks the paths of records and fields, and builds their trie.

use std::collections::hash_map::{Entry, HashMap};

use super::paths::{Branch, DEPTH_LIMIT, PathTarget, Paths};
use crate::blocks::RecordTree;
use crate::job::{At, Checked, Field, Job};
use crate::layout::{Layout, LayoutField};
use crate::problem::show::Quoted;

/// Types with several parents have a branch under each.
const BRANCH_LIMIT: usize = 200_000;

/// Checks a name in a path, which is told whether it ends a field's path. It gives the name to match, or what is wrong.
pub(super) type Naming = fn(&str, bool) -> Result<String, String>;

/// A field's or a group's own path.
pub fn written_path(field: &Field) -> &str {
    field.path.as_deref().or(field.name.as_deref()).unwrap_or_default()
}

pub fn plan_paths(job: &Job, tree: &RecordTree, layouts: &[Layout<'_>], naming: Naming) -> Checked<Paths> {
    let widths = layouts.iter().map(|layout| layout.fields.len()).collect();
    let mut builder =
        Builder { job, tree, layouts, naming, paths: Paths { branches: vec![Branch::default()], widths } };
    for record_type in (0..layouts.len()).filter(|&record_type| tree.types[record_type].parents.is_empty()) {
        builder.record(record_type, (0, 0))?;
    }
    builder.check_nesting(0, None)?;
    Ok(builder.paths)
}

struct Builder<'a> {
    job: &'a Job,
    tree: &'a RecordTree,
    layouts: &'a [Layout<'a>],
    naming: Naming,
    paths: Paths,
}

/// A branch and its depth.
type Place = (usize, usize);

impl Builder<'_> {
    fn record(&mut self, record_type: usize, parent: Place) -> Checked<()> {
        let (record, at) = (&self.job.record[record_type], At::table("record").item(record_type));
        let path =
            record.path.as_deref().ok_or_else(|| at.refusal("a record needs a `path`, such as \"/orders/order\""))?;
        let at = at.key("path");
        let place = match (path.strip_prefix('/'), record.parent.is_empty()) {
            (Some(""), true) => parent,
            (Some(path), true) => self.walk(parent, path, false, &at)?,
            (None, false) => self.walk(parent, path, false, &at)?,
            (None, true) => return at.refuse("the `path` of a record with no `parent` starts with /"),
            (Some(_), false) => {
                return at.refuse("a child's `path` goes on from its parent's, so it has no / in front");
            }
        };
        if let Some(other) = self.paths.branches[place.0].record.replace(record_type as u16) {
            let other = &self.tree.types[usize::from(other)].name;
            return at.refuse(format!("`{}` has the same `path` as `{other}`", record.name()));
        }
        let mut targets = HashMap::new();
        for (laid_out, index) in
            self.layouts[record_type].fields.iter().zip(0..).filter(|(laid_out, _)| laid_out.reader.is_some())
        {
            let (branch, target) = match targets.entry(std::ptr::from_ref(laid_out.keys)) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(self.field(laid_out, place)?),
            };
            self.paths.branches[branch].targets[target].fields.push(index);
        }
        if let Some((group, at)) =
            self.layouts[record_type].row_groups.first().and_then(|group| Some((group.keys?, &group.at)))
        {
            let (branch, _) = self.walk(place, written_path(group), false, &at.key("path"))?;
            self.paths.branches[branch].rows_of.push(place.1);
        }
        let tree = self.tree;
        let mut children =
            (0..tree.types.len()).filter(|&child| tree.types[child].parents.contains(&(record_type as u16)));
        children.try_for_each(|child| self.record(child, place))
    }

    /// Adds a target, and gives its branch and its place there.
    fn field(&mut self, laid_out: &LayoutField<'_>, record: Place) -> Checked<(usize, usize)> {
        let (mut place, mut repeats) = (record, Vec::new());
        let groups = laid_out.groups.iter().filter_map(|group| Some((group.keys?, &group.at)));
        for (field, at) in groups.chain([(laid_out.keys, &laid_out.at)]) {
            let (path, above) = (written_path(field), place);
            if path.starts_with('/') {
                return at.key("path").refuse("a field's `path` goes on from its record's, so it has no / in front");
            }
            place = self.walk(place, path, field.fields.is_none(), &at.key("path"))?;
            if field.repeat.is_some() && place == above {
                return at.key("repeat").refuse("`repeat` needs a `path` that names what is repeated");
            }
            repeats.extend(field.repeat.map(|count| (place.1, count)));
        }
        let targets = &mut self.paths.branches[place.0].targets;
        targets.push(PathTarget { depth: record.1, repeats, fields: Vec::new() });
        Ok((place.0, targets.len() - 1))
    }

    fn walk(&mut self, (mut branch, mut depth): Place, path: &str, is_field: bool, at: &At) -> Checked<Place> {
        let mut names = path.split('/').filter(|&name| name != ".").peekable();
        while let Some(name) = names.next() {
            let name = match name {
                "" => Err("a name in it is empty".into()),
                ".." => Err("it cannot go up; a computed field can take a parent's value".into()),
                _ if depth == DEPTH_LIMIT => Err(format!("it is deeper than {DEPTH_LIMIT}, which is the limit")),
                _ => (self.naming)(name, is_field && names.peek().is_none()),
            };
            let name = name.map_err(|why| at.refusal(format!("{} is not a valid `path`: {why}", Quoted(path))))?;
            let branches = &mut self.paths.branches;
            let known = branches[branch].children.iter().find(|&&child| branches[child as usize].name == name).copied();
            let child = known.unwrap_or(branches.len() as u32);
            if known.is_none() {
                if branches.len() == BRANCH_LIMIT {
                    return at.refuse("the job's paths have more than 200,000 steps, which is the limit");
                }
                branches[branch].children.push(child);
                branches.push(Branch { name, ..Branch::default() });
            }
            (branch, depth) = (child as usize, depth + 1);
        }
        Ok((branch, depth))
    }

    /// Refuses a record that lies inside another, which is not its parent.
    fn check_nesting(&self, branch: u32, above: Option<u16>) -> Checked<()> {
        let Branch { record, children, .. } = &self.paths.branches[branch as usize];
        if let (Some(record_type), Some(above)) = (record.map(usize::from), above)
            && !self.tree.types[record_type].parents.contains(&above)
        {
            let (name, above) = (&self.tree.types[record_type].name, &self.tree.types[usize::from(above)].name);
            let why = format!("`{name}` lies inside `{above}`; make that its `parent`, and start its `path` there");
            return At::table("record").item(record_type).key("path").refuse(why);
        }
        children.iter().try_for_each(|&child| self.check_nesting(child, record.or(above)))
    }
}
