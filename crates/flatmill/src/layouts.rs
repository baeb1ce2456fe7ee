//! The built-in jobs.

/// The name and the TOML text of each built-in job. [`Job::load`](crate::Job::load) takes such a name for a path.
pub fn layouts() -> impl Iterator<Item = (&'static str, &'static str)> {
    [
        ("aba", include_str!("../layouts/aba.toml")),
        ("bacs18", include_str!("../layouts/bacs18.toml")),
        ("ghcn-daily", include_str!("../layouts/ghcn-daily.toml")),
        ("nacha", include_str!("../layouts/nacha.toml")),
    ]
    .into_iter()
}

/// What a built-in job reads, as the comment in its first line says.
#[doc(hidden)]
pub fn layout_title(job: &str) -> &str {
    job.lines().next().unwrap_or_default().trim_start_matches("# ")
}
