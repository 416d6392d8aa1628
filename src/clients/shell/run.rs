//! A shell command that has ended: whether it failed, and what it and its output name.
//!
//! The output may hold anything, so it is only ever searched in memory. Nothing here serialises.

use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64;

/// Of a longer output, so much of each end is searched.
const END_BYTES: usize = 64 * 1024;
const MOST_NAMES: usize = 300;

/// What these print is a file's text and not their own verdict.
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
    /// Such as `:42`, `::test_login` or nothing.
    pub(crate) place: String,
    pub(crate) is_in_command: bool,
}

impl Run {
    /// A pipe or a list hides a program's status, as in `cargo test | tail`, so the output must tell.
    pub(crate) fn has_failed(&self) -> bool {
        let hides_status = self.has_bad_status.is_none() || self.command.contains(['|', ';', '\n']);
        self.has_bad_status == Some(true)
            || (hides_status && !self.only_looks() && self.lines().any(|it| tells_of_failure(&it)))
    }

    /// Whether a filter such as `| head` hides the status, and perhaps the verdict at the output's end too.
    pub(crate) fn may_hide_failure(&self) -> bool {
        let keeps_end = |program: &str| ["tail", "tee", "cat"].contains(&program);
        let mut filters = self.command.split('|').skip(self.steps_up_to_program());
        filters.any(|filter| programs_of(filter).next().is_some_and(|it| is_viewer(it) && !keeps_end(it)))
    }

    pub(crate) fn only_looks(&self) -> bool {
        programs_of(&self.command).all(is_viewer)
    }

    /// How many steps of a pipe there are up to the first that does more than look.
    fn steps_up_to_program(&self) -> usize {
        1 + self.command.split('|').take_while(|step| programs_of(step).all(is_viewer)).count()
    }

    /// The same for a command that is repeated with another filter on its output.
    pub(crate) fn identity(&self) -> u64 {
        let words = self.command.split('|').take(self.steps_up_to_program()).flat_map(str::split_whitespace);
        xxh3_64(Vec::from_iter(words.filter(|word| *word != "2>&1")).join(" ").as_bytes())
    }

    /// Those of the command come first. Lines about tests that passed are left out.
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
        start.lines().chain(end.lines()).map(without_colours)
    }
}

fn is_viewer(program: &str) -> bool {
    VIEWERS.split(' ').any(|viewer| viewer == program)
}

/// The program of each step of a command line. Quoted text is skipped, since a pattern may hold a `|`.
fn programs_of(command: &str) -> impl Iterator<Item = &str> {
    let mut quote = None;
    let ends_step = move |it: char| {
        if matches!(it, '"' | '\'') && quote.is_none_or(|open| open == it) {
            quote = quote.xor(Some(it));
        }
        quote.is_none() && "|;&\n".contains(it)
    };
    let programs = command.split(ends_step).filter_map(|step| step.split_whitespace().next());
    programs.filter(|program| !program.starts_with(|it: char| it.is_ascii_digit()))
}

fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces
        .map(|piece| piece.split_once(|it: char| it.is_ascii_alphabetic()).map_or("", |(_, text)| text));
    [first].into_iter().chain(rest).collect()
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
        let (path, place) = crate::notes::area::split_place(word);
        // A message may follow a line's number without a space.
        let cut = || {
            word.rmatch_indices(':')
                .map(|(at, _)| crate::notes::area::split_place(&word[..at]))
                .find(|it| !it.1.is_empty())
        };
        let (path, place) = if place.is_empty() { cut().unwrap_or((path, place)) } else { (path, place) };
        name(path, place)
    };
    words.filter(|word| word.len() < 500 && word.contains(['/', '\\', '.', ':'])).map(split).collect()
}
