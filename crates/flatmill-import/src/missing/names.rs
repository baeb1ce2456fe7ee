//! The names by which a program knows its variables, as it renames, drops and adds some.

use super::codes::{Language, MissingCodes};

impl MissingCodes<'_> {
    pub(super) fn key(&self, name: &str) -> String {
        if self.language == Language::Sas { name.to_lowercase() } else { name.to_owned() }
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let exact = self.indices.get(&self.key(name)).copied();
        exact.unwrap_or_else(|| self.abbreviated(name))
    }

    /// Stata accepts the start of a name, if only one variable starts so.
    fn abbreviated(&self, start: &str) -> Option<usize> {
        (self.language == Language::Stata && !self.has_lost_names).then_some(())?;
        let mut found = self.indices.iter().filter(|(name, _)| name.starts_with(start));
        *found.next().filter(|_| found.next().is_none())?.1
    }

    /// Each variable's present name and its index, in no order.
    pub(crate) fn names(&self) -> impl Iterator<Item = (&str, usize)> {
        self.indices.iter().filter_map(|(name, &index)| Some((name.as_str(), index?)))
    }

    /// Records a variable that the program makes, and does not read.
    pub(crate) fn add_name(&mut self, name: &str) {
        self.indices.insert(self.key(name), None);
    }

    /// Gives variables new names, all at once. Their fields keep the names that they were read by.
    pub(crate) fn rename(&mut self, pairs: &[(&str, &str)]) {
        let renamed: Vec<_> = pairs.iter().map(|(old, new)| (self.key(new), self.find(old))).collect();
        for (old, _) in pairs {
            let index = self.find(old);
            if self.indices.remove(&self.key(old)).is_none() {
                self.drop_names(|other| Some(other) == index);
            }
        }
        // A name that may be that of a lost variable stays unknown.
        let known = renamed.into_iter().filter(|(_, index)| index.is_some() || !self.has_lost_names);
        self.indices.extend(known);
        self.revision += 1;
    }

    /// Later statements cannot reach the variables at these indices.
    pub(crate) fn drop_names(&mut self, is_dropped: impl Fn(usize) -> bool) {
        self.indices.retain(|_, index| !index.is_some_and(&is_dropped));
        self.revision += 1;
    }

    /// The variables at these indices get names that are not known.
    pub(crate) fn lose_names(&mut self, is_lost: impl Fn(usize) -> bool) {
        self.drop_names(is_lost);
        self.has_lost_names = true;
    }

    /// Whether `name` may belong to one of the variables whose new names are not known.
    pub(crate) fn may_be_lost(&self, name: &str) -> bool {
        self.has_lost_names && !self.indices.contains_key(&self.key(name))
    }
}
