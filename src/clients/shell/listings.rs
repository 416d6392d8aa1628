//! Commands whose output is a list of files, which `$(…)` or `xargs` then hands to another.

use super::{
    arguments::{Argument, CommandArguments},
    effects::ChangeSelection,
};

/// The uncommitted files among those that a command prints. `input` is what a pipe brings it.
/// There is no answer where only running it would tell, as with `grep`.
pub(super) fn printed_by(words: &[Argument], input: Option<ChangeSelection>) -> Option<ChangeSelection> {
    let known = words.iter().map(Option::as_deref).collect::<Option<Vec<_>>>()?;
    match known[..] {
        ["git", verb, ..] => listed_by_git(verb, &CommandArguments::parse(&words[2..], "")),
        ["find", ref rest @ ..] => found(rest),
        ["echo", ref paths @ ..] | ["printf", _, ref paths @ ..] if !paths.is_empty() => {
            Some(ChangeSelection::all(owned(paths)))
        }
        ["sort" | "uniq" | "tr" | "cut", ..] | ["awk", "{print $2}" | "{print $NF}"] => input,
        _ => None,
    }
}

fn listed_by_git(verb: &str, given: &CommandArguments<'_>) -> Option<ChangeSelection> {
    let operands = Vec::from_iter(given.operands.iter().flatten().copied());
    let selection = match verb {
        "status" if given.has("-s --short --porcelain") => ChangeSelection::all(owned(&operands)),
        "ls-files" if given.has("-i --ignored -u --unmerged -d --deleted") => return None,
        "ls-files" if given.has("-o --others -m --modified") => ChangeSelection {
            pathspecs: owned(&operands),
            unstaged: given.has("-m --modified"),
            untracked: given.has("-o --others"),
            ..ChangeSelection::default()
        },
        "ls-files" => ChangeSelection::tracked(owned(&operands)),
        "diff" if given.has("--name-only") && !given.has("--diff-filter") => {
            let (commits, paths) = operands.split_at(given.before_dashes.unwrap_or(operands.len()));
            let is_cached = given.has("--cached --staged");
            if !matches!(commits, [] | ["HEAD"]) {
                return None;
            }
            let staged = is_cached || !commits.is_empty();
            ChangeSelection { staged, unstaged: !is_cached, ..ChangeSelection::tracked(owned(paths)) }
        }
        _ => return None,
    };
    Some(selection)
}

/// What `find FOLDER… -type f -name PATTERN` finds, with either test or none.
pub(super) fn found(words: &[&str]) -> Option<ChangeSelection> {
    let (folders, mut tests) = words.split_at(words.iter().take_while(|it| !it.starts_with('-')).count());
    let mut name = "*";
    while !tests.is_empty() {
        (name, tests) = match tests {
            ["-name", pattern, rest @ ..] if name == "*" => (*pattern, rest),
            ["-type", "f", rest @ ..] | ["-print" | "-print0", rest @ ..] => (name, rest),
            _ => return None,
        };
    }
    let folders = if folders.is_empty() { &["."] } else { folders };
    Some(ChangeSelection::all(folders.iter().map(|folder| format!(":(glob){folder}/**/{name}")).collect()))
}

fn owned(paths: &[&str]) -> Vec<String> {
    paths.iter().map(|path| (*path).to_owned()).collect()
}
