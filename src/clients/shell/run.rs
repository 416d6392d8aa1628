//! A shell command that has ended: whether it failed, and what it and its output name.
//!
//! The output may hold anything, so it is only ever searched in memory. Nothing here serialises.

use std::collections::HashSet;

use anstream::adapter::strip_str;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Dialect, MOST_BYTES,
    arguments::is_among,
    words,
    words::{Joint, ShellStep, SimpleCommand},
    wrappers,
};
use crate::notes::area::split_place;

/// Only this many bytes at each end of an output are searched.
const END_BYTES: usize = 64 * 1024;
const MOST_NAMES: usize = 300;

/// These programs print a file's text, and no verdict of their own.
const VIEWERS: &str = "[ [[ awk bat cat cd diff echo find git grep head jq less ls nl printf pwd rg sed sort tail test \
    stigmergy-mcp wc which";
const FAILING_STARTS: [&str; 17] = [
    "FAIL",
    "--- FAIL",
    "ERROR ",
    "ERROR:",
    "Traceback (most",
    "error:",
    "error[",
    "Error:",
    "AssertionError",
    "panic:",
    "npm ERR!",
    "npm error",
    "not ok ",
    "make: ***",
    "BUILD FAIL",
    "[ERROR]",
    "Exception in thread",
];
const FAILING_PARTS: [&str; 6] =
    ["= FAILURES =", ": error", " - error TS", "result: FAILED", " panicked at ", ": command not found"];

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Run {
    pub(crate) command: String,
    pub(crate) output: String,
    /// Whether the exit status was other than 0, where the client tells it.
    pub(crate) has_bad_status: Option<bool>,
}

/// A word that could be a path or a module.
#[derive(Debug, PartialEq)]
pub(crate) struct Name {
    pub(crate) text: String,
    /// What follows the path, such as `:42`, `::test_login` or nothing.
    pub(crate) place: String,
    pub(crate) is_in_command: bool,
}

impl Run {
    /// A pipe or a list hides a program's status, as in `cargo test | tail`, so the output must tell.
    pub(crate) fn has_failed(&self) -> bool {
        let hides_status = || {
            let is_hiding = |command: &SimpleCommand| matches!(command.joint, Joint::Pipe | Joint::Sequence);
            self.has_bad_status.is_none() || self.commands().iter().any(is_hiding)
        };
        self.has_bad_status == Some(true)
            || (hides_status() && !self.only_looks() && self.lines().any(|it| tells_of_failure(&it)))
    }

    /// Whether a filter such as `| head` hides the status, and perhaps the verdict at the output's end too.
    pub(crate) fn may_hide_failure(&self) -> bool {
        let drops_end = |filter: &SimpleCommand| {
            filter.joint == Joint::Pipe && runs_one_of(filter, VIEWERS) && !runs_one_of(filter, "tail cat")
        };
        let commands = self.commands();
        commands[first_filter(&commands)..].iter().any(drops_end)
    }

    pub(crate) fn only_looks(&self) -> bool {
        self.commands().iter().all(|command| runs_one_of(command, VIEWERS))
    }

    /// A hash that stays the same when the command is repeated with another filter on its output.
    pub(crate) fn identity(&self) -> u64 {
        let commands = self.commands();
        let words = commands[..first_filter(&commands)].iter().flat_map(|command| &command.words);
        xxh3_64(Vec::from_iter(words.map(|word| word.text.as_str())).join(" ").as_bytes())
    }

    /// PowerShell joins commands as a POSIX shell does, so one dialect serves here.
    fn commands(&self) -> Vec<SimpleCommand> {
        let line = &self.command[..self.command.floor_char_boundary(MOST_BYTES)];
        let steps = words::split(line, Dialect::Posix).into_iter();
        steps
            .filter_map(|step| if let ShellStep::Run(command) = step { Some(command) } else { None })
            .collect()
    }

    /// The names in the command come before those in its output. Lines about tests that passed are left out.
    pub(crate) fn names(&self) -> Vec<Name> {
        let command = self.command.lines().take(MOST_NAMES).flat_map(|line| names_in(line, true));
        let output =
            self.lines().filter(|line| !tells_of_success(line)).flat_map(|line| names_in(&line, false));
        let mut known = HashSet::new();
        let mut names = Vec::from_iter(
            command.chain(output).filter(|it| known.insert((it.text.clone(), it.place.clone()))),
        );
        // The verdict is at the end of a long output.
        if names.len() > 2 * MOST_NAMES {
            names.drain(MOST_NAMES..names.len() - MOST_NAMES);
        }
        names
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        let output = &self.output;
        let (start, rest) = output.split_at(output.floor_char_boundary(END_BYTES));
        let end = &rest[rest.floor_char_boundary(rest.len().saturating_sub(END_BYTES))..];
        start.lines().chain(end.lines()).map(|line| strip_str(line).to_string())
    }
}

/// A command without a program, such as `A=1`, fits any list.
fn runs_one_of(command: &SimpleCommand, programs: &str) -> bool {
    let unwrapped = wrappers::unwrap(&command.words);
    unwrapped.line.is_none() && unwrapped.program.is_none_or(|program| is_among(program, programs))
}

/// The position of the first pipe's reader after the first command that does more than look.
fn first_filter(commands: &[SimpleCommand]) -> usize {
    let looking = commands.iter().take_while(|command| runs_one_of(command, VIEWERS)).count();
    let filter = (looking + 1..commands.len()).find(|at| commands[*at].joint == Joint::Pipe);
    filter.unwrap_or(commands.len())
}

fn tells_of_failure(line: &str) -> bool {
    let words = Vec::from_iter(line.split([' ', ',', ';']));
    let counts_failures = |pair: &[&str]| {
        pair[0].parse::<u32>().is_ok_and(|count| count > 0)
            && matches!(pair[1], "failed" | "failing" | "failure" | "failures")
    };
    FAILING_STARTS.iter().any(|start| line.trim_start().starts_with(start))
        || FAILING_PARTS.iter().any(|part| line.contains(part))
        || words.windows(2).any(counts_failures)
}

fn tells_of_success(line: &str) -> bool {
    let line = line.trim();
    // pytest follows a file's name with a dot for each test that passed.
    let is_all_dots =
        line.split_whitespace().nth(1).is_some_and(|word| word.bytes().all(|byte| byte == b'.'))
            && line.ends_with("%]");
    ["ok ", "PASS", "--- PASS", "✓", "✔"].iter().any(|start| line.starts_with(start))
        || line.ends_with("... ok")
        || line.contains(" PASSED")
        || is_all_dots
}

fn names_in(line: &str, is_in_command: bool) -> Vec<Name> {
    let name =
        |text: &str, place: &str| Name { text: text.to_owned(), place: place.to_owned(), is_in_command };
    // Python's form is the one that may hold spaces.
    if let Some((path, rest)) =
        line.trim_start().strip_prefix("File \"").and_then(|it| it.split_once("\", line "))
    {
        return vec![name(path, &format!(":{}", rest.split(',').next().unwrap_or_default()))];
    }
    let words = line.split(|it: char| it.is_whitespace() || "\"'`()<>{},;=|&".contains(it));
    let words = words.map(|word| word.trim_start_matches("file://").trim_end_matches([':', '.', '!']));
    let split = |word: &str| {
        let word = word.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(word);
        let (path, place) = split_place(word);
        // A message may follow a line's number without a space.
        let cut =
            || word.rmatch_indices(':').map(|(at, _)| split_place(&word[..at])).find(|it| !it.1.is_empty());
        let (path, place) = if place.is_empty() { cut().unwrap_or((path, place)) } else { (path, place) };
        name(path, place)
    };
    words.filter(|word| word.len() < 500 && word.contains(['/', '\\', '.', ':'])).map(split).collect()
}
