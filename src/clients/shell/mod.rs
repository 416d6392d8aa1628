//! Reads a command line before it runs: which files it names, and what it puts at risk. What it then
//! really changed is for the disk to say.

mod arguments;
mod disk;
pub(crate) mod effects;
mod git;
mod listings;
mod powershell;
mod programs;
pub(crate) mod run;
#[cfg(test)]
mod tests;
mod words;

use std::{path::Path, rc::Rc};

pub(crate) use self::disk::below_home;
use self::{
    arguments::{Argument, Arguments, is_among},
    disk::{Disk, UNKNOWN, join},
    effects::{Action, Hazard, Selection},
    words::{Simple, Step, Word},
};
use super::{
    edit::{Change, PatchStyle},
    event::Work,
    patch,
};
use crate::{PROGRAM, base::limits::AREA_BYTES, notes::call_key::CallKey};

/// Longer command lines are file contents in disguise. Their start still names the file.
const MOST_BYTES: usize = 256 * 1024;
const MOST_NESTED_SHELLS: usize = 3;
const MOST_PATHS: usize = 5000;
const MOST_HAZARDS: usize = 32;
const MOST_DIRECTORIES: usize = 8;

const KEYWORDS: &str = "if then elif else while until do { !";

/// Programs that run the rest of their words, each with its flags that take a value.
const WRAPPERS: [(&str, &str); 10] = [
    ("env", "-u"),
    ("command", ""),
    ("builtin", ""),
    ("exec", ""),
    ("time", "-f -o"),
    ("sudo", "-u -g"),
    ("nohup", ""),
    ("nice", "-n"),
    ("stdbuf", "-i -o -e"),
    ("timeout", "-k -s --kill-after --signal"),
];

/// What these write to a file is the agent's own text. Other programs' output is mostly a log.
const TEXT_WRITERS: &str = "cat echo printf sed";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Posix,
    PowerShell,
}

/// `directory` is the event's, and `start` is where the command runs, from there.
pub(crate) fn work(line: &str, dialect: Dialect, directory: &Path, start: &str) -> Work {
    let (work, disk) = (Work::default(), Disk::at(directory));
    let mut shell = Shell { work, disk, has_unstaged: false, has_applied_stash: false, fed: None };
    shell.run(&line[..line.floor_char_boundary(MOST_BYTES)], dialect, start, 0);
    if line.len() > MOST_BYTES {
        shell.runs_unknown(start);
    }
    // This covers the runs whose arguments only the shell can work out.
    shell.work.own_calls.extend(line.contains(PROGRAM).then(CallKey::for_any_command));
    shell.work
}

struct Shell<'a> {
    work: Work,
    disk: Disk<'a>,
    /// An earlier command of the line may have taken files out of the index.
    has_unstaged: bool,
    has_applied_stash: bool,
    /// The files that the present command gets from another, in place of its unknown words.
    fed: Option<Selection>,
}

impl Shell<'_> {
    fn run(&mut self, line: &str, dialect: Dialect, start: &str, nesting: usize) {
        let mut here: Rc<str> = start.into();
        let (mut previous, mut outer, mut pushed) = (Rc::from(UNKNOWN), Vec::new(), Vec::new());
        // What the last command printed, whether into a pipe, and what the last substitution gave where.
        let (mut printed, mut is_piped, mut substituted) = (None, false, None);
        for step in words::split(line, dialect) {
            let command = match step {
                Step::Run(command) => command,
                Step::Open => {
                    outer.push(here.clone());
                    continue;
                }
                Step::Close => {
                    substituted = printed.clone().map(|files| (here.clone(), files)).or(substituted);
                    here = outer.pop().unwrap_or(here);
                    continue;
                }
            };
            let mut words = self.expand(without_prefixes(&command.words), &here);
            if dialect == Dialect::PowerShell {
                words = powershell::translate(words);
            }
            let input = printed.take().filter(|_| is_piped);
            let has_output = command.words.iter().any(|word| word.is_output);
            self.fed = substituted.take().filter(|(there, _)| has_output && *there == here).map(|it| it.1);
            (printed, is_piped) = (listings::printed_by(&words, input.clone()), command.is_piped);
            if words.first().and_then(Option::as_deref) == Some("xargs") {
                (words, self.fed) = (listings::run_by_xargs(&words[1..]), input);
            }
            let there = match (words.first().and_then(Option::as_deref), words.last()) {
                (Some("cd"), Some(Some(target))) if target == "-" => previous,
                (Some(program @ ("cd" | "pushd")), _) => {
                    pushed.extend((program == "pushd").then(|| here.clone()));
                    self.enter(&here, &words[1..], command.is_tested).into()
                }
                (Some("popd"), _) => pushed.pop().unwrap_or_else(|| UNKNOWN.into()),
                _ => {
                    self.simple(&command, &words, &here, nesting);
                    continue;
                }
            };
            previous = std::mem::replace(&mut here, there);
        }
    }

    fn expand(&self, words: &[Word], here: &str) -> Vec<Argument> {
        let expand = |word: &Word, text: String| {
            let text = match text {
                _ if word.is_from_home => below_home(&text),
                _ if word.is_from_root => self.disk.way_to_root(here).map(|up| up + &text),
                _ => Some(text),
            };
            let pattern = text.as_ref().filter(|text| word.is_pattern && text.len() <= AREA_BYTES);
            let matches = pattern.map(|pattern| self.disk.matches(here, pattern)).unwrap_or_default();
            if matches.is_empty() { vec![text] } else { matches.into_iter().map(Some).collect() }
        };
        let arguments = |word: &Word| match word.texts() {
            Some(texts) => texts.into_iter().flat_map(|text| expand(word, text)).collect(),
            None => vec![None],
        };
        words.iter().flat_map(arguments).collect()
    }

    fn enter(&self, here: &str, words: &[Argument], is_tested: bool) -> String {
        let Some(Some(target)) = words.last() else { return UNKNOWN.to_owned() };
        let there = join(here, target);
        if there == UNKNOWN || target == "." || self.disk.has_folder(&there) {
            return there;
        }
        // After the command, some clients report the directory that it changed to.
        let is_there_already =
            self.disk.directory.ends_with(there.trim_start_matches("./").trim_start_matches("../"));
        let would_fail = !is_tested && self.work.effects.directories.is_empty();
        if is_there_already || would_fail { here.to_owned() } else { there }
    }

    /// Some clients report the directory after the command, so a `cd ..` may already be part of it. The
    /// disk decides.
    fn locate(&self, here: &str, path: &str) -> String {
        let below = join(here, path);
        let is_above = here.split('/').all(|segment| segment == "..");
        if is_above && !self.disk.has(&below) && self.disk.has(path) { path.to_owned() } else { below }
    }

    /// A pattern that is still there matched nothing.
    fn locate_all(&self, paths: &[Option<&str>], here: &str) -> Vec<String> {
        let known = paths.iter().flatten().filter(|path| !path.contains('*') && **path != "-");
        known.take(self.room()).map(|path| self.locate(here, path)).filter(|path| path != UNKNOWN).collect()
    }

    /// How many more paths the line may name.
    fn room(&self) -> usize {
        MOST_PATHS.saturating_sub(self.work.read.len() + self.work.edits.len())
    }

    fn simple(&mut self, command: &Simple, words: &[Argument], here: &str, nesting: usize) {
        let (program, arguments) = match words {
            [Some(program), rest @ ..] => {
                (program.rsplit('/').next().unwrap_or_default().trim_end_matches(".exe"), rest)
            }
            [None, ..] => ("(unknown)", words),
            [] => ("true", words),
        };
        let locate = |path: &str| join(here, path);
        let may_nest = nesting < MOST_NESTED_SHELLS;
        match (program, arguments) {
            ("apply_patch", [] | [Some(_)]) => {
                let text = arguments.iter().flatten().next().unwrap_or(&command.here_document);
                patch::add_edits(text, PatchStyle::Strict, locate, &mut self.work);
                self.writes_in(here);
            }
            ("sh" | "bash" | "zsh" | "dash", _) if may_nest => {
                let given = Arguments::parse(arguments, "-o -O");
                match given.operands[..] {
                    [Some(line), ..] if given.has("-c") => self.run(line, Dialect::Posix, here, nesting + 1),
                    [] if !command.here_document.is_empty() => {
                        self.run(&command.here_document, Dialect::Posix, here, nesting + 1)
                    }
                    _ => self.runs_unknown(here),
                }
            }
            ("eval", [Some(line)]) if may_nest => self.run(line, Dialect::Posix, here, nesting + 1),
            ("pwsh" | "powershell", [.., Some(flag), Some(line)])
                if may_nest && is_among(&flag.to_lowercase(), "-c -command") =>
            {
                self.run(line, Dialect::PowerShell, here, nesting + 1)
            }
            ("tee", _) if !command.here_document.is_empty() => self.program("set-content", arguments, here),
            (PROGRAM, _) => {
                let arguments: Option<Vec<String>> = arguments.iter().cloned().collect();
                self.work.own_calls.extend(arguments.as_deref().map(CallKey::for_command));
            }
            // A later `cd` may lead into the new folder.
            ("mkdir", _) => self.writes_in(here),
            _ => self.program(program, arguments, here),
        }
        let [input, output] = [&command.input, &command.output].map(|files| self.expand(files, here));
        let [input, output] =
            [&input, &output].map(|files| Vec::from_iter(files.iter().map(Option::as_deref)));
        self.read(&input, here);
        if is_among(program, TEXT_WRITERS) {
            self.edit(&output, here, Change::Unknown);
        } else {
            self.overwrite(&output, here, Change::Unknown);
        }
    }

    fn writes_in(&mut self, here: &str) {
        let directories = &mut self.work.effects.directories;
        if directories.len() < MOST_DIRECTORIES && !directories.iter().any(|known| known == here) {
            directories.push(here.to_owned());
        }
    }

    fn runs_unknown(&mut self, here: &str) {
        self.work.effects.is_open_ended = true;
        self.writes_in(here);
    }

    fn replaces_files(&mut self, here: &str) {
        self.work.effects.replaces_files = true;
        self.writes_in(here);
    }

    fn add_hazard(&mut self, name: &'static str, here: &str, action: Action) {
        self.add_hazard_among(None, name, here, action);
    }

    fn add_hazard_among(&mut self, among: Option<Selection>, name: &'static str, here: &str, action: Action) {
        if self.work.effects.hazards.len() < MOST_HAZARDS && here != UNKNOWN {
            self.work.effects.hazards.push(Hazard { name, directory: here.to_owned(), action, among });
        }
    }
}

/// Passes over what comes before the real command: keywords, assignments and programs such as `timeout 5`.
fn without_prefixes(mut words: &[Word]) -> &[Word] {
    while let [first, rest @ ..] = words {
        let is_name =
            |name: &str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let wrapper = WRAPPERS.iter().find(|(name, _)| first.text.rsplit('/').next() == Some(name));
        if let Some((name, valued)) = wrapper {
            words = rest;
            while let [flag, rest @ ..] = words
                && flag.text.starts_with('-')
            {
                if *name == "command" && flag.text.eq_ignore_ascii_case("-v") {
                    return &[];
                }
                words = rest.get(usize::from(is_among(&flag.text, valued))..).unwrap_or_default();
            }
            words = words.get(usize::from(*name == "timeout")..).unwrap_or_default();
        } else if is_among(&first.text, KEYWORDS)
            || first.text.split_once('=').is_some_and(|(it, _)| is_name(it))
        {
            words = rest;
        } else {
            break;
        }
    }
    words
}
