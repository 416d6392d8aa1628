//! What each git command does to a worktree and to uncommitted work.

use super::{
    Shell,
    arguments::{Argument, CommandArguments, is_among},
    disk::{UNKNOWN, join},
    effects::{ChangeSelection, HazardAction},
    history,
};

const LEAVE_FILES_ALONE: &str = "add blame branch cat-file check-ignore config describe diff diff-tree fetch \
    for-each-ref grep help log ls-files ls-remote ls-tree merge-base merge-tree reflog remote rev-list rev-parse \
    shortlog show show-ref stage status symbolic-ref tag version worktree";
const REPLACE_FILES: &str = "am bisect checkout checkout-index cherry-pick clean merge pull read-tree \
    rebase reset restore revert sparse-checkout stash switch";
const NEW_BRANCH: &str = "-b -B -c -C --create --force-create --orphan";
const COMMIT_VALUED: &str = "-m -F -C -c -t --message --file --author --date --fixup --squash --template \
    --reuse-message --reedit-message --cleanup --trailer";

/// The name and the action of a hazard.
type NamedAction = Option<(&'static str, HazardAction)>;

impl Shell<'_> {
    pub(super) fn git(&mut self, mut words: &[Argument], here: &str) {
        let mut here = here.to_owned();
        let (verb, words) = loop {
            words = match words {
                [Some(flag), folder, rest @ ..] if flag == "-C" || flag == "--work-tree" => {
                    here = folder.as_ref().map_or(UNKNOWN.to_owned(), |folder| join(&here, folder));
                    rest
                }
                [Some(flag), _, rest @ ..] if is_among(flag, "-c --git-dir --namespace") => rest,
                [Some(flag), rest @ ..] if flag.starts_with('-') => {
                    here = flag.strip_prefix("--work-tree=").map_or(here.clone(), |it| join(&here, it));
                    rest
                }
                [Some(verb), rest @ ..] => break (verb.as_str(), rest),
                [None, ..] => return self.runs_unknown(&here),
                [] => return,
            };
        };
        let valued = match verb {
            "commit" => COMMIT_VALUED,
            "stash" => "-m --message",
            "checkout" | "switch" => NEW_BRANCH,
            "restore" => "-s --source",
            "clean" => "-e --exclude",
            "rebase" => "--onto -x --exec -s --strategy -X --strategy-option",
            "merge" => "-m --message -F --file -s --strategy -X --strategy-option --into-name",
            "push" => "-o --push-option --repo --receive-pack --exec",
            "worktree" => "-b -B --reason",
            _ => "",
        };
        let mut given = CommandArguments::parse(words, valued);
        let first = given.operands.first().copied().flatten().unwrap_or_default();
        if given.has("--help -h --dry-run")
            || (given.has("-n") && is_among(verb, "add checkout-index clean mv push read-tree rm"))
            || (verb == "stash" && is_among(first, "list show create"))
        {
            return;
        }
        match verb {
            "mv" => self.program("mv", words, &here),
            "rm" if given.has("--cached") => {}
            "rm" => self.program("rm", words, &here),
            _ if is_among(verb, LEAVE_FILES_ALONE) => {}
            _ if is_among(verb, REPLACE_FILES) => self.replaces_files(&here),
            "commit" => self.may_change_anything(&here),
            _ => self.runs_unknown(&here),
        }
        self.work.effects.brings_changes |= (verb == "stash" && is_among(first, "pop apply branch"))
            || given.has("--squash --no-commit --autostash --source")
            || (verb == "restore" && given.has("-s"))
            || (verb == "checkout" && (given.operands.len() > 1 || given.has("--ours --theirs")));
        if let Some((name, action)) = history::step_of(verb, &given) {
            self.add_history_step(name, &here, action);
        }
        let mut found = self.hazard_of(verb, &given);
        if let Some(files) = self.fed.clone().filter(|_| given.operands.contains(&None) && verb != "rm") {
            given.operands.iter_mut().for_each(|operand| _ = operand.get_or_insert("."));
            if let Some((
                name,
                action @ (HazardAction::Discard(_)
                | HazardAction::Stash(_)
                | HazardAction::Stage(_)
                | HazardAction::Checkout { .. }),
            )) = self.hazard_of(verb, &given)
            {
                self.add_hazard_among(Some(files), name, &here, action);
                // The unknown word was no branch.
                found.take_if(|(_, action)| *action == HazardAction::Switch(None));
            }
        }
        // A forced switch discards changes, and is a switch as well.
        if let (
            Some((name @ ("git checkout" | "git switch"), HazardAction::Discard(discarded))),
            [Some(target)],
        ) = (&found, &given.operands[..])
            && discarded.pathspecs.is_empty()
            && !is_among(target, "HEAD @")
        {
            self.add_hazard(name, &here, HazardAction::Switch(Some((*target).to_owned())));
        }
        self.has_applied_stash |= verb == "stash" && first == "apply";
        self.has_unstaged |=
            (verb == "reset" && !given.has("--soft")) || (verb == "restore" && given.has("-S --staged"));
        if let Some((name, action)) = found {
            self.add_hazard(name, &here, action);
        }
    }

    fn hazard_of(&self, verb: &str, given: &CommandArguments<'_>) -> NamedAction {
        match verb {
            // The user picks each change.
            _ if given.has("-p --patch --interactive --pathspec-from-file") => None,
            "stash" => stash(given, self.has_applied_stash),
            "reset" if given.has("--hard") => Some(("git reset --hard", discard_tracked())),
            // `reset --merge` keeps what is not staged.
            "reset" if given.has("--merge") => Some(("git reset --merge", discard_settled(true))),
            "merge" | "cherry-pick" | "revert" | "am" if given.has("--abort") => {
                let names =
                    ["git merge --abort", "git cherry-pick --abort", "git revert --abort", "git am --abort"];
                names.into_iter().find(|name| name.contains(verb)).map(|name| (name, discard_settled(true)))
            }
            "rebase" if given.has("--abort --skip") => Some(("git rebase", discard_settled(false))),
            "read-tree" if given.has("--reset") && given.has("-u") => {
                Some(("git read-tree", discard_tracked()))
            }
            "checkout-index" => checkout_index(given),
            // `switch --orphan` removes every tracked file, which `checkout --orphan` does not.
            "switch" if given.has("--orphan") => Some(("git switch", HazardAction::Switch(None))),
            "checkout" | "switch" => checkout(verb, given),
            "rebase" => match given.operands[..] {
                [_, Some(branch)] => Some(("git rebase", HazardAction::Switch(Some(branch.to_owned())))),
                _ => None,
            },
            "bisect" if given.operands.first() == Some(&Some("start")) => {
                Some(("git bisect", HazardAction::Switch(None)))
            }
            "restore" => restore(given),
            "clean" => clean(given),
            "add" | "stage" => add(given),
            "commit" => commit(given, self.has_unstaged),
            "rm" if given.has("-f --force") && !given.has("--cached -r") => paths(&given.operands)
                .map(|paths| ("git rm", HazardAction::Discard(ChangeSelection::tracked(paths)))),
            "worktree" => match given.operands[..] {
                [Some("remove"), Some(path)] if given.has("-f --force") => {
                    Some(("git worktree remove", HazardAction::RemoveWorktree(path.to_owned())))
                }
                _ => None,
            },
            _ => None,
        }
    }
}

fn discard_tracked() -> HazardAction {
    HazardAction::Discard(ChangeSelection::tracked(Vec::new()))
}

/// The staged or else the unstaged changes of the files without a conflict.
fn discard_settled(staged: bool) -> HazardAction {
    HazardAction::Discard(ChangeSelection {
        staged,
        unstaged: !staged,
        spares_conflicts: true,
        ..ChangeSelection::default()
    })
}

/// `--ours` and `--theirs` settle conflicts, but also undo the unstaged changes of every other file that matches.
fn take_one_side(pathspecs: Vec<String>) -> HazardAction {
    HazardAction::Discard(ChangeSelection {
        pathspecs,
        unstaged: true,
        spares_conflicts: true,
        ..ChangeSelection::default()
    })
}

/// `None` if some were given and none is known, since an empty list would mean every file.
fn paths(operands: &[Option<&str>]) -> Option<Vec<String>> {
    let known = Vec::from_iter(operands.iter().flatten().map(|path| (*path).to_owned()));
    (operands.is_empty() || !known.is_empty()).then_some(known)
}

fn some_paths(operands: &[Option<&str>]) -> Option<Vec<String>> {
    paths(operands).filter(|paths| !paths.is_empty())
}

fn stash(given: &CommandArguments<'_>, is_applied: bool) -> NamedAction {
    let entry = |rest: &[Option<&str>]| match rest.first() {
        None => Some(0),
        Some(name) => (*name)?.trim_start_matches("stash@{").trim_end_matches('}').parse().ok(),
    };
    let pathspecs = match &given.operands[..] {
        all if all.is_empty() || given.before_dashes == Some(0) => paths(all)?,
        [Some("push"), rest @ ..] => paths(rest)?,
        [Some("save"), ..] => Vec::new(),
        [Some("pop"), rest @ ..] | [Some("branch"), _, rest @ ..] => {
            return Some((
                "git stash pop",
                HazardAction::DropStash { place: Some(entry(rest)?), is_applied: true },
            ));
        }
        [Some("drop"), rest @ ..] => {
            return Some((
                "git stash drop",
                HazardAction::DropStash { place: Some(entry(rest)?), is_applied },
            ));
        }
        [Some("clear")] => {
            return Some(("git stash clear", HazardAction::DropStash { place: None, is_applied: false }));
        }
        _ => return None,
    };
    let selection = ChangeSelection {
        staged: !given.has("-k --keep-index"),
        unstaged: !given.has("-S --staged"),
        untracked: given.has("-u --include-untracked -a --all"),
        ..ChangeSelection::tracked(pathspecs)
    };
    Some(("git stash", HazardAction::Stash(selection)))
}

fn checkout(verb: &str, given: &CommandArguments<'_>) -> NamedAction {
    let name = if verb == "switch" { "git switch" } else { "git checkout" };
    let is_forced = given.has("-f --force --discard-changes");
    let action = match (&given.operands[..], given.before_dashes) {
        (operands, _) if given.has("--ours --theirs") => take_one_side(some_paths(operands)?),
        (operands, Some(dashes)) if verb == "checkout" && dashes < operands.len() => {
            HazardAction::Discard(ChangeSelection {
                staged: dashes > 0,
                ..ChangeSelection::tracked(paths(&operands[dashes..])?)
            })
        }
        // A new branch changes no file, but takes the next commit of everyone there.
        ([] | [Some("HEAD" | "@")], _) if !is_forced && let Some(name) = given.values(NEW_BRANCH).first() => {
            HazardAction::Switch(Some((*name).to_owned()))
        }
        ([] | [Some("HEAD" | "@")], _) => return is_forced.then(|| (name, discard_tracked())),
        ([target], _) if verb == "switch" || given.has("-b -B --detach -t --track") || target.is_none() => {
            if is_forced {
                discard_tracked()
            } else {
                HazardAction::Switch(target.map(str::to_owned))
            }
        }
        // The paths are unknown, and the first word alone would pass for a switch.
        ([_, rest @ ..], _) if paths(rest).is_none() => return None,
        (operands, _) => HazardAction::Checkout { words: paths(operands)?, is_forced },
    };
    Some((name, action))
}

fn restore(given: &CommandArguments<'_>) -> NamedAction {
    let (staged, pathspecs) = (given.has("-S --staged"), some_paths(&given.operands)?);
    if given.has("--ours --theirs") {
        return Some(("git restore", take_one_side(pathspecs)));
    }
    let is_harmless = staged && !given.has("-W --worktree");
    (!is_harmless).then(|| {
        (
            "git restore",
            HazardAction::Discard(ChangeSelection { staged, ..ChangeSelection::tracked(pathspecs) }),
        )
    })
}

fn checkout_index(given: &CommandArguments<'_>) -> NamedAction {
    let pathspecs = if given.has("-a --all") { vec![".".to_owned()] } else { some_paths(&given.operands)? };
    let selection = ChangeSelection { staged: false, ..ChangeSelection::tracked(pathspecs) };
    (given.has("-f --force") && !given.has("--prefix --temp"))
        .then_some(("git checkout-index", HazardAction::Discard(selection)))
}

fn clean(given: &CommandArguments<'_>) -> NamedAction {
    let mut pathspecs = paths(&given.operands).filter(|_| given.has("-f --force") && !given.has("-X -i"))?;
    let spares_new_folders = pathspecs.is_empty() && !given.has("-d");
    if pathspecs.is_empty() {
        pathspecs.push(".".to_owned());
    }
    for kept in given.values("-e --exclude").into_iter().map(|kept| kept.trim_matches('/')) {
        pathspecs.extend(["", "/**"].map(|below| format!(":(exclude,glob)**/{kept}{below}")));
    }
    let selection =
        ChangeSelection { pathspecs, untracked: true, spares_new_folders, ..ChangeSelection::default() };
    Some(("git clean", HazardAction::Discard(selection)))
}

fn add(given: &CommandArguments<'_>) -> NamedAction {
    let pathspecs = paths(&given.operands).filter(|_| !given.has("-N --intent-to-add -i -e"))?;
    let is_idle = pathspecs.is_empty() && !given.has("-A --all -u --update");
    let selection = ChangeSelection {
        staged: false,
        untracked: !given.has("-u --update"),
        ..ChangeSelection::all(pathspecs)
    };
    (!is_idle).then_some(("git add", HazardAction::Stage(selection)))
}

/// A plain commit takes whatever anyone has staged, unless the line has just seen to the index.
fn commit(given: &CommandArguments<'_>, has_unstaged: bool) -> NamedAction {
    let selection = match some_paths(&given.operands) {
        _ if given.has("-a --all") => {
            return Some(("git commit -a", HazardAction::Stage(ChangeSelection::tracked(Vec::new()))));
        }
        Some(pathspecs) => ChangeSelection::tracked(pathspecs),
        None if has_unstaged || given.has("-o --only") || !given.operands.is_empty() => return None,
        None => ChangeSelection { staged: true, ..ChangeSelection::default() },
    };
    Some(("git commit", HazardAction::Stage(selection)))
}
