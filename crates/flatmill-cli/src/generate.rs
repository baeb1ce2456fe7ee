//! `flatmill generate`.

use std::io;
use std::process::ExitCode;

use clap::{Command, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::Roff;

use crate::log::print;

const EXAMPLES: &str = "Examples:
  flatmill generate bash > ~/.local/share/bash-completion/completions/flatmill
  flatmill generate man > ~/.local/share/man/man1/flatmill.1
  flatmill generate schema > flatmill.schema.json";

/// Print shell completions, the man page, or the JSON Schema of a job
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A shell for its completions, man for the man page, or schema for the JSON Schema
    what: What,
}

#[derive(Clone, Copy, ValueEnum)]
enum What {
    Bash,
    Zsh,
    Fish,
    Powershell,
    Man,
    Schema,
}

/// `command` describes all of flatmill's arguments.
pub(crate) fn generate(args: Args, command: Command) -> ExitCode {
    print(&match args.what {
        What::Bash => completions(Shell::Bash, command),
        What::Zsh => completions(Shell::Zsh, command),
        What::Fish => completions(Shell::Fish, command),
        What::Powershell => completions(Shell::PowerShell, command),
        What::Man => man_page(command).expect("writing to memory cannot fail"),
        What::Schema => format!("{:#}\n", flatmill_core::job::json_schema()).into(),
    })
}

fn completions(shell: Shell, mut command: Command) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "flatmill", &mut script);
    script
}

/// One page, in which each command has a section.
fn man_page(command: Command) -> io::Result<Vec<u8>> {
    let mut top = command.disable_help_subcommand(true);
    top.build();
    let (man, mut page) = (Man::new(top.clone()), Vec::new());
    for section in [Man::render_title, Man::render_name_section, Man::render_synopsis_section] {
        section(&man, &mut page)?;
    }
    verbatim("DESCRIPTION", top.clone()).to_writer(&mut page)?;
    for command in top.get_subcommands() {
        verbatim(&format!("FLATMILL {}", command.get_name().to_uppercase()), command.clone()).to_writer(&mut page)?;
    }
    Ok(page)
}

/// A command's help as a section. Its lines stay as they are, or examples and exit codes would run together.
fn verbatim(heading: &str, command: Command) -> Roff {
    let help = command.term_width(72).next_line_help(true).render_long_help().to_string();
    let mut section = Roff::new();
    section.control("SH", [heading]).control("nf", []).text([help.trim_end().into()]).control("fi", []);
    section
}
