//! Reads a command line before it runs: which files it names, and what it puts at risk. What it then
//! really changed is for the disk to say.

mod arguments;
mod disk;
pub(crate) mod effects;
mod git;
mod history;
mod listings;
mod powershell;
mod programs;
pub(crate) mod run;
#[cfg(test)]
mod tests;
mod words;
mod wrappers;

use std::{path::Path, rc::Rc};

pub(crate) use self::disk::below_home;
use self::{
    arguments::{Argument, CommandArguments, is_among},
    disk::{BoundedDisk, UNKNOWN, join},
    effects::{ChangeSelection, Hazard, HazardAction, HistoryAction, HistoryStep},
    words::{Joint, ShellStep, SimpleCommand, Word},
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

/// What these write to a file is the agent's own text. Other programs' output is mostly a log.
const TEXT_WRITERS: &str = "cat echo printf sed";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Posix,
    PowerShell,
}

/// `directory` is the event's, and `start` is where the command runs, from there.
pub(crate) fn work(line: &str, dialect: Dialect, directory: &Path, start: &str) -> Work {
    let (work, disk) = (Work::default(), BoundedDisk::at(directory));
    let mut shell = Shell { work, disk, has_unstaged: false, has_applied_stash: false, fed: None };
    shell.run(&line[..line.floor_char_boundary(MOST_BYTES)], dialect, start, 0);
    if line.len() > MOST_BYTES {
        shell.runs_unknown(start);
    }
    // This key covers the runs of our program whose arguments only the shell can work out.
    shell.work.own_calls.extend(line.contains(PROGRAM).then(CallKey::for_any_command));
    shell.work
}

/// The here-document of a POSIX script's last command.
pub(super) fn last_here_document(script: &str) -> Option<String> {
    let ShellStep::Run(command) = words::split(script, Dialect::Posix).pop()? else { return None };
    Some(command.here_document)
}

struct Shell<'a> {
    work: Work,
    disk: BoundedDisk<'a>,
    /// An earlier command of the line may have taken files out of the index.
    has_unstaged: bool,
    has_applied_stash: bool,
    /// The files that the present command gets from another, in place of its unknown words.
    fed: Option<ChangeSelection>,
}

impl Shell<'_> {
    fn run(&mut self, line: &str, dialect: Dialect, start: &str, nesting: usize) {
        let mut here: Rc<str> = start.into();
        let (mut previous, mut outer, mut pushed) = (Rc::from(UNKNOWN), Vec::new(), Vec::new());
        // A list of files reaches the next command through a pipe, or through a substitution in the same folder.
        let (mut printed, mut substituted) = (None, None);
        for step in words::split(line, dialect) {
            let command = match step {
                ShellStep::Run(command) => command,
                ShellStep::Open => {
                    outer.push(here.clone());
                    continue;
                }
                ShellStep::Close => {
                    substituted = printed.clone().map(|files| (here.clone(), files)).or(substituted);
                    here = outer.pop().unwrap_or(here);
                    continue;
                }
            };
            let unwrapped = wrappers::unwrap(&command.words);
            let mut words = Vec::from_iter(unwrapped.program.map(|program| Some(program.to_owned())));
            words.extend(self.expand(unwrapped.arguments, &here));
            words.extend(
                unwrapped.line.into_iter().flat_map(|line| ["eval", line]).map(|it| Some(it.to_owned())),
            );
            if dialect == Dialect::PowerShell {
                words = powershell::translate(words);
            }
            let input = printed.take().filter(|_| command.joint == Joint::Pipe);
            let has_output = command.words.iter().any(|word| word.is_output);
            self.fed = substituted.take().filter(|(there, _)| has_output && *there == here).map(|it| it.1);
            if let Some(xargs) = &unwrapped.xargs {
                xargs.mark(&mut words);
                self.fed = input;
            } else {
                printed = listings::printed_by(&words, input);
            }
            let there = match (words.first().and_then(Option::as_deref), words.last()) {
                (Some("cd"), Some(Some(target))) if target == "-" => previous,
                (Some(program @ ("cd" | "pushd")), _) => {
                    pushed.extend((program == "pushd").then(|| here.clone()));
                    self.enter(&here, &words[1..], command.is_tested).into()
                }
                (Some("popd"), _) => pushed.pop().unwrap_or_else(|| UNKNOWN.into()),
                _ => {
                    let inside = unwrapped.folders.iter().fold(here.to_string(), |from, folder| {
                        folder.as_ref().map_or(UNKNOWN.to_owned(), |folder| join(&from, folder))
                    });
                    let program = self.simple(&command, &words, &inside, nesting);
                    self.redirect(&command, program, &here);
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

    /// Gives the name of the command's program.
    fn simple<'w>(
        &mut self,
        command: &SimpleCommand,
        words: &'w [Argument],
        here: &str,
        nesting: usize,
    ) -> &'w str {
        let (program, arguments) = match words {
            [Some(program), rest @ ..] => (program.as_str(), rest),
            [None, ..] => (wrappers::UNKNOWN_PROGRAM, words),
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
                let given = CommandArguments::parse(arguments, "-o -O");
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
        program
    }

    fn redirect(&mut self, command: &SimpleCommand, program: &str, here: &str) {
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
        self.work.effects.runs_unknown_program = true;
        self.may_change_anything(here);
    }

    fn may_change_anything(&mut self, here: &str) {
        self.work.effects.is_open_ended = true;
        self.writes_in(here);
    }

    fn replaces_files(&mut self, here: &str) {
        self.work.effects.replaces_files = true;
        self.writes_in(here);
    }

    fn add_hazard(&mut self, name: &'static str, here: &str, action: HazardAction) {
        self.add_hazard_among(None, name, here, action);
    }

    fn add_history_step(&mut self, name: &'static str, here: &str, action: HistoryAction) {
        if self.work.effects.history.len() < MOST_HAZARDS && here != UNKNOWN {
            self.work.effects.history.push(HistoryStep { name, directory: here.to_owned(), action });
        }
    }

    fn add_hazard_among(
        &mut self,
        among: Option<ChangeSelection>,
        name: &'static str,
        here: &str,
        action: HazardAction,
    ) {
        if self.work.effects.hazards.len() < MOST_HAZARDS && here != UNKNOWN {
            self.work.effects.hazards.push(Hazard { name, directory: here.to_owned(), action, among });
        }
    }
}
