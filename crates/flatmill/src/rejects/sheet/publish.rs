//! Writes each sheet, and gives it its name in the way that a reject file gets its own.

use std::io;

use flatmill_core::error::Result;
use flatmill_io::pgp::Audience;
use flatmill_io::store::{Context, Found, Location, Staging};

use super::collector::{Sheets, failure};
use super::draft::DraftSheet;
use super::table::Table;
use crate::endpoint::{Endpoint, EndpointWriter, FileRoles, Naming, numbered};
use crate::hashing::{Hashing, sha256_of};
use crate::pgp::open_own;
use crate::rejects::collector::Rejects;
use crate::rejects::older::clear_path;

impl Sheets {
    /// Publishes each sheet that has rows, after the `rejects` that it names. A path that was named exactly then holds
    /// this run's sheet or nothing.
    pub(crate) fn publish(
        &mut self,
        rejects: &Rejects<'_>,
        roles: &mut FileRoles,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let reject_files = if self.drafts.is_empty() { Vec::new() } else { rejects.names() };
        for draft in std::mem::take(&mut self.drafts) {
            let published = match draft.route.endpoint.file() {
                _ if !draft.bytes.is_empty() => {
                    self.publish_one(&draft, &reject_files, roles, warnings, rejects.context)
                }
                Some(location) if draft.route.naming == Naming::Exact => clear_path(location, roles, warnings),
                _ => Ok(()),
            };
            published.map_err(|error| failure(&draft.route.endpoint, error))?;
        }
        Ok(())
    }

    /// Leaves the older sheets that this run has no rows for, since another run is about to write there.
    pub(crate) fn spare_older(&mut self) {
        self.drafts.retain(|draft| !draft.bytes.is_empty());
    }

    fn publish_one(
        &mut self,
        draft: &DraftSheet,
        reject_files: &[String],
        roles: &mut FileRoles,
        warnings: &mut Vec<String>,
        context: &Context<'_>,
    ) -> io::Result<()> {
        let route = &draft.route;
        let mut out = Hashing::new(
            route.endpoint.create_for_any_name(Audience::RecipientsAndSelf, context)?.restricted(route.access)?,
        );
        // A sender who gets both files has no use for the folder that they were in.
        let own_name = route.endpoint.file().map(Location::shown_without_login).unwrap_or_default();
        let folder = own_name.trim_end_matches(|c| !std::path::is_separator(c));
        let reject_files =
            &Vec::from_iter(reject_files.iter().map(|name| name.strip_prefix(folder).unwrap_or(name).to_owned()));
        let excesses = Table::new(draft, reject_files, self.has_several_types)?.write(&mut self.spool, &mut out)?;
        let (mut target, sha256) = out.finish();
        target.finish(context)?;
        let is_same = |older: &Location| {
            matches!(older.stamp(), Ok(Some(_)))
                && open_own(older, context).and_then(sha256_of).is_ok_and(|it| it == sha256)
        };
        let endpoint = match route.endpoint.file() {
            Some(first) => Endpoint::File(give_name(&mut target, first, route.naming, is_same, roles, warnings)?),
            None => target.publish().map(|()| route.endpoint.clone())?,
        };
        roles.note("a reject sheet", &endpoint);
        warnings.extend(excesses.iter().map(|words| format!("{endpoint} {words}")));
        self.published.push(endpoint);
        Ok(())
    }
}

/// An older sheet may not have been sent, so it is never written over. One that `is_same` as the new one is no loss,
/// and an input that stops every run would otherwise leave one more copy each time.
fn give_name(
    target: &mut EndpointWriter,
    first: &Location,
    naming: Naming,
    is_same: impl Fn(&Location) -> bool,
    roles: &mut FileRoles,
    warnings: &mut Vec<String>,
) -> io::Result<Location> {
    if naming == Naming::Exact {
        // A link that leads nowhere yet is followed.
        if is_same(first) || first.find()? == Some(Found::Other) {
            return target.publish().map(|()| first.clone());
        }
        clear_path(first, roles, warnings)?;
        if target.publish_as_new(first.path())? {
            return Ok(first.clone());
        }
    }
    loop {
        let (free, number) = roles.next_free(first, None)?;
        let last = (number > 1).then(|| first.renamed(|name| numbered(name, number - 1)));
        if let Some(last) = last.filter(|last| is_same(last)) {
            return Ok(last);
        }
        if target.publish_as_new(free.path())? {
            return Ok(free);
        }
    }
}
