//! Tells how to read a run's rejects once they are corrected.

use flatmill::{Job, Report};

use crate::log::say;
use crate::reading::ReadingArgs;

/// Prints the command, quoted for a shell. `more` has the flags of `verb` that must be given again.
pub(crate) fn print(verb: &str, job: &Job, args: &ReadingArgs, more: &[&str], report: &Report) {
    let assignments = args.values.iter().map(|text| (text.split('=').next().unwrap_or_default(), text));
    let (secret, open): (Vec<_>, Vec<_>) =
        assignments.partition(|(name, _)| report.resubmit.is_some() && job.is_sensitive(name));
    let flags: Vec<_> = open.iter().flat_map(|(_, text)| ["--set", text]).chain(more.iter().copied()).collect();
    if let Some(command) = command(verb, args, &flags, report) {
        say(format_args!("once corrected: {command}"));
        secret
            .iter()
            .for_each(|(name, _)| say(format_args!("and set {} again, which is not shown here", name.escape_debug())));
    }
}

fn command(verb: &str, args: &ReadingArgs, more: &[&str], report: &Report) -> Option<String> {
    let job = args.job.to_str()?;
    let job = if job.starts_with('-') { format!("./{job}") } else { job.into() };
    let mut words = vec!["flatmill", verb, &job];
    words.extend(report.resubmit.as_ref()?.iter().map(String::as_str));
    words.extend(args.records.iter().flat_map(|name| ["--record", name]));
    words.extend(args.encoding.iter().flat_map(|name| ["--encoding", name]));
    words.extend(args.strict.then_some("--strict"));
    words.extend(more);
    if cfg!(windows) { join_for_windows(&words) } else { shlex::try_join(words).ok() }
}

/// One spelling for both cmd and PowerShell. None if either would expand or split a word even in double quotes.
fn join_for_windows(words: &[&str]) -> Option<String> {
    let quote = |&word: &&str| {
        if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || r"-_.:/\".contains(c)) {
            return Some(word.to_owned());
        }
        let is_active = word.ends_with('\\') || word.contains(|c: char| c.is_control() || "\"“”„%!$`".contains(c));
        (!is_active).then(|| format!("\"{word}\""))
    };
    Some(words.iter().map(quote).collect::<Option<Vec<_>>>()?.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_command_keeps_its_backslashes_and_runs_nothing_else() {
        let joined = join_for_windows(&["run", r"C:\jobs\a.toml", r"my files\a&b.txt", "-o", r"out\{input}.csv"]);
        assert_eq!(joined.unwrap(), r#"run C:\jobs\a.toml "my files\a&b.txt" -o "out\{input}.csv""#);
        for word in ["%PATH%", "$(calc)", "a\"b", "a”b", "a`b", "a\nb", r"my files\"] {
            assert_eq!(join_for_windows(&["run", word]), None, "{word}");
        }
    }
}
