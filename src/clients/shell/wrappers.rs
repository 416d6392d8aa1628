//! Finds the command that really runs, behind keywords, assignments and programs such as `sudo`.

use super::{
    arguments::{Argument, CommandArguments, is_among},
    disk::below_home,
    programs::ONLY_LOOK,
    words::Word,
};
use crate::notes::area::is_absolute;

const KEYWORDS: &str = "if then elif else while until do { !";

/// A program that runs the rest of its words as a command. Each list has spaces between its items.
struct Wrapper {
    names: &'static str,
    /// The flags that take a value.
    valued: &'static str,
    /// The flags that name the folder in which the command runs. They are among the valued ones too.
    folder_flags: &'static str,
    /// With one of these flags the wrapper only describes the command.
    describing_flags: &'static str,
    /// How many operands of its own come before the command, as the duration of `timeout` does.
    operands: usize,
    /// One of these words may stand before the command.
    subcommands: &'static str,
}

const fn wrapper(names: &'static str, valued: &'static str) -> Wrapper {
    Wrapper { names, valued, folder_flags: "", describing_flags: "", operands: 0, subcommands: "" }
}

const WRAPPERS: [Wrapper; 17] = [
    wrapper("builtin busybox chronic nohup noglob setsid unbuffer winpty", ""),
    Wrapper { describing_flags: "-v -V", ..wrapper("command", "") },
    Wrapper { folder_flags: "-C --chdir", ..wrapper("env", "-u --unset -C --chdir -P -a --argv0") },
    Wrapper {
        folder_flags: "-D --chdir",
        describing_flags: "-l --list",
        ..wrapper("sudo", "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -r -t -T -U")
    },
    Wrapper { describing_flags: "-C", ..wrapper("doas", "-u -a -C") },
    Wrapper { subcommands: "proxy err test summary run", ..wrapper("rtk", "") },
    Wrapper { operands: 1, ..wrapper("timeout gtimeout", "-k --kill-after -s --signal") },
    Wrapper { operands: 1, ..wrapper("flock", "-w --wait --timeout -E --conflict-exit-code") },
    Wrapper { operands: 1, ..wrapper("taskset chrt", "") },
    wrapper("exec", "-a"),
    wrapper("time", "-f --format -o --output"),
    wrapper("nice", "-n --adjustment"),
    wrapper("ionice", "-c --class -n --classdata"),
    wrapper("stdbuf", "-i --input -o --output -e --error"),
    wrapper("caffeinate", "-t -w"),
    wrapper("watch", "-n --interval"),
    wrapper("xargs", "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs"),
];

/// A command without what came before it.
#[derive(Default)]
pub(super) struct Unwrapped<'a> {
    /// There is no program in a line such as `A=1`.
    pub(super) program: Option<&'a str>,
    pub(super) arguments: &'a [Word],
    /// The whole command, where a wrapper got it as one word, as in `env -S 'git stash'`.
    pub(super) line: Option<&'a str>,
    /// The folders that wrappers enter for this command alone.
    pub(super) folders: Vec<Argument>,
    pub(super) xargs: Option<XargsInput>,
}

/// Where `xargs` puts its input among the command's arguments.
pub(super) enum XargsInput {
    AtEnd,
    InPlaceOf(String),
}

/// The program of a command whose first word only the shell can work out.
pub(super) const UNKNOWN_PROGRAM: &str = "(unknown)";

pub(super) fn unwrap(words: &[Word]) -> Unwrapped<'_> {
    let texts = Vec::from_iter(words.iter().map(plain_text));
    let (mut unwrapped, mut at, mut is_wrapped) = (Unwrapped::default(), 0, false);
    while let Some(word) = words.get(at) {
        at += 1;
        if is_among(&word.text, KEYWORDS) || is_assignment(&word.text) {
            continue;
        }
        if is_wrapped && at == words.len() && !word.is_unknown && word.text.contains(' ') {
            return Unwrapped { line: Some(&word.text), ..unwrapped };
        }
        let program = program_name(word);
        let Some(wrapper) = WRAPPERS.iter().find(|wrapper| is_among(program, wrapper.names)) else {
            // `rtk read` takes the place of `cat`.
            let program = if is_wrapped && program == "read" { "bat" } else { program };
            return Unwrapped { program: Some(program), arguments: &words[at..], ..unwrapped };
        };
        is_wrapped = true;
        let (flags, count) = CommandArguments::leading_flags(&texts[at..], wrapper.valued);
        if flags.has(wrapper.describing_flags) {
            return Unwrapped::default();
        }
        if flags.has(wrapper.folder_flags) {
            unwrapped.folders.push(flags.values(wrapper.folder_flags).pop().map(str::to_owned));
        }
        if program == "xargs" {
            let placeholder = flags.values("-I").pop().map(str::to_owned);
            unwrapped.xargs = Some(placeholder.map_or(XargsInput::AtEnd, XargsInput::InPlaceOf));
        }
        at += count;
        let has_subcommand = words.get(at).is_some_and(|word| is_among(&word.text, wrapper.subcommands));
        at = words.len().min(at + wrapper.operands + usize::from(has_subcommand));
        at += CommandArguments::leading_flags(&texts[at..], wrapper.valued).1;
    }
    unwrapped
}

impl XargsInput {
    /// Puts an unknown word wherever the input goes.
    pub(super) fn mark(&self, words: &mut Vec<Argument>) {
        match self {
            Self::AtEnd => words.push(None),
            Self::InPlaceOf(placeholder) => {
                for word in words {
                    word.take_if(|text| text.contains(placeholder));
                }
            }
        }
    }
}

fn plain_text(word: &Word) -> Argument {
    match word {
        Word { is_unknown: true, .. } | Word { is_from_root: true, .. } => None,
        Word { is_from_home: true, text, .. } => below_home(text),
        Word { text, .. } => Some(text.clone()),
    }
}

fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// A script such as `scripts/test` keeps its path, so that it does not pass for the harmless `test`.
fn program_name(word: &Word) -> &str {
    let path = word.text.trim_end_matches(".exe");
    match path.rsplit_once(['/', '\\']) {
        None if word.is_unknown => UNKNOWN_PROGRAM,
        Some((folder, name)) if is_absolute(folder) && folder.ends_with("bin") => name,
        Some((_, name)) if !is_among(name, ONLY_LOOK) => name,
        _ => path,
    }
}
