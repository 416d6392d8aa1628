//! `--help`: the commands grouped by task, examples, and lines that fit a terminal. All this is built only when
//! help is asked for, so that a hook does not pay for it.

use clap::{Command, CommandFactory, builder::styling::Styles};
use textwrap::{WordSeparator, WordSplitter};

use super::{
    args::Cli,
    failure::Outcome,
    output::{self, paint},
};
use crate::PROGRAM;

const COLUMNS: usize = 80;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Get started", &["demo", "init", "doctor", "uninstall"]),
    ("Land branches", &["status", "check", "conflicts"]),
    ("Follow the agents", &["log", "watch", "map"]),
    ("Keep notes", &["deposit", "sense", "gradient", "reinforce", "pin", "unpin", "resolve"]),
    ("Claim work", &["claim", "release"]),
    ("Share and back up", &["sync", "export", "import", "token"]),
    ("For clients and shells", &["serve", "hook", "completions"]),
];

/// Each has the command whose help shows it, what it does, and the arguments after the command.
const EXAMPLES: &[(&str, &str, &str)] = &[
    ("demo", "Read a short story of agents at work", ""),
    ("demo", "Look around the map of a made-up team", "--map"),
    ("init", "See what would change", "--dry-run"),
    ("init", "Set up two clients in this repository", "--client claude --client codex"),
    ("init", "Inform agents, and never refuse them", "--guard off"),
    ("uninstall", "Take out one client", "--client codex"),
    ("status", "Look at another repository", "-C ../shop"),
    ("check", "Can the work in this worktree land?", ""),
    ("check", "Can these two land, and do the tests pass then?", "shipping coupons --run \"npm test\""),
    ("conflicts", "What will one branch conflict with?", "coupons"),
    ("conflicts", "Show both sides' lines, and the merge notes", "shipping coupons"),
    ("log", "Why did an agent hear nothing?", "--all"),
    ("watch", "Start with the ten latest events", "--last 10"),
    ("map", "Choose the port, and open no browser", "--addr 8000 --no-open"),
    ("deposit", "Warn whoever edits a file", "src/pay.py \"A retry bills twice\" --type danger"),
    ("deposit", "Tell every agent at its start", ". \"Never migrate staging\" --pin"),
    ("sense", "List the whole project's notes", ""),
    ("sense", "Print what an agent would get for a file", "src/pay.py --max-tokens 600"),
    ("gradient", "List the five strongest dangers in a folder", "src/ --type danger"),
    ("reinforce", "Confirm a note", "641115 0.2"),
    ("resolve", "Delete a note by the id that `sense` shows", "641115"),
    ("claim", "Say that you work in a folder", "src/auth/ --action \"New login form\""),
    ("release", "Free a folder that another has claimed", "src/auth/ --force"),
    ("sync", "See what would be sent to origin", "--dry-run"),
    ("export", "Make a backup", "> notes.jsonl"),
    ("import", "Restore a backup", "notes.jsonl"),
    ("serve", "Serve a client that has no hooks", "--replies brief"),
    ("completions", "Complete commands in fish", "fish | source"),
];

/// Prints the help that the process's arguments ask for.
pub(super) fn show() -> Outcome {
    let Err(help) = command().try_get_matches() else { return Ok(()) };
    let text = help.render().ansi().to_string();
    output::print(Vec::from_iter(text.trim_end().lines().map(wrapped)).join("\n"))
}

fn command() -> Command {
    let command = Cli::command().mut_subcommands(with_examples);
    let groups = String::from_iter(GROUPS.iter().map(|(title, names)| group(&command, title, names)));
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{groups}{}\n{{options}}\n\n\
         Start with `{PROGRAM} demo`, or with `{PROGRAM} init` in your repository. `{PROGRAM} help COMMAND` has \
         a command's options and examples.",
        heading("Options")
    );
    command.help_template(template)
}

/// A command that this build lacks is left out.
fn group(command: &Command, title: &str, names: &[&str]) -> String {
    let width = command.get_subcommands().map(|it| it.get_name().len()).max().unwrap_or(0);
    let rows = names.iter().filter_map(|name| {
        let about = command.find_subcommand(name)?.get_about()?;
        Some(format!("  {}  {about}\n", paint(output::BOLD, format!("{name:width$}"))))
    });
    format!("{}\n{}\n", heading(title), String::from_iter(rows))
}

fn with_examples(command: Command) -> Command {
    let examples = EXAMPLES.iter().filter(|(name, ..)| *name == command.get_name());
    let rows = String::from_iter(examples.map(|(name, purpose, arguments)| {
        format!("\n  # {purpose}\n  {}", format!("{PROGRAM} {name} {arguments}").trim_end())
    }));
    if rows.is_empty() { command } else { command.after_help(heading("Examples") + &rows) }
}

fn heading(title: &str) -> String {
    paint(*Styles::styled().get_header(), format!("{title}:"))
}

/// Breaks a line between words, and goes on under the start of its last column.
fn wrapped(line: &str) -> String {
    let (start, last_column) = line.split_at(line.rfind("  ").map_or(0, |gap| gap + 2));
    let indent = " ".repeat(textwrap::core::display_width(start));
    let layout = textwrap::Options::new(COLUMNS)
        .initial_indent(start)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(last_column, layout).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        for command in Cli::command().get_subcommands().filter(|it| !it.is_hide_set()) {
            let groups = GROUPS.iter().filter(|(_, names)| names.contains(&command.get_name()));
            assert_eq!(groups.count(), 1, "{}", command.get_name());
        }
    }

    #[test]
    fn every_example_parses() {
        for (name, _, arguments) in EXAMPLES {
            let words = shlex::split(&format!("{PROGRAM} {name} {arguments}")).unwrap();
            let own_words = words.iter().take_while(|word| !matches!(word.as_str(), ">" | "|"));
            assert!(Cli::command().try_get_matches_from(own_words).is_ok(), "{name} {arguments}");
        }
    }
}
