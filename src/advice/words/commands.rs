//! The words around a shell command: whose work it would cost, and which files it changed under a reader.

use std::path::PathBuf;

use super::{
    branches::quoted,
    receipt::list,
    wording::{path, word},
};
use crate::{
    advice::memory::Rewritten,
    base::{
        credential::Screened,
        text::{counted, for_model},
        time,
        time::Millis,
    },
    git::{CommitId, RepoPath},
    notes::{area::Area, conversation::NoticeId},
};

pub(crate) const UNGUARDED: &str = "stigmergy could not ask git whether this command would cost someone their uncommitted work. `git status` shows what is there.";
pub(crate) const UNOBSERVED: &str = "stigmergy could not see what this command changed, because git failed or was too slow. Other agents may not hear of such edits.";

pub(crate) const REFUSED_ONCE: &str =
    "Not applied yet: read this first. The same edit will go through if you repeat it.";
const REPEAT: &str = "If you do mean this, repeat the command, which then goes through.";
const SUBJECT_TOKENS: usize = 20;
pub(crate) const MOST_STALE: usize = 12;
const MOST_WARNINGS: usize = 3;
const MOST_OWNERS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Harm {
    Discard,
    Delete,
    DeleteWorktree,
    Stash,
    Stage,
    /// The command names the very files that hold another's work, so naming files is no way out.
    StageNamed,
    Switch,
    RemoveWorktree,
    DropStash,
    DropStashedWork,
}

#[derive(Debug, Clone)]
pub(crate) enum Owner {
    Agent { id: String, name: String, is_active: bool, edited_at: Option<Millis> },
    Unknown,
    Stash { place: usize, branch: String, subject: String, by: Box<Owner> },
}

impl Owner {
    pub(crate) fn id(&self) -> Option<&str> {
        if let Self::Agent { id, .. } = self { Some(id) } else { None }
    }

    pub(crate) fn is_active(&self) -> bool {
        matches!(self, Self::Agent { is_active: true, .. })
    }

    pub(crate) fn edited_at(&self) -> Option<Millis> {
        if let Self::Agent { edited_at, .. } = self { *edited_at } else { None }
    }

    fn shown(&self, now: Millis) -> String {
        match self {
            Self::Agent { name, is_active, edited_at, .. } => {
                let when = edited_at.map(|at| format!("{}, ", time::ago(now - at))).unwrap_or_default();
                format!(
                    "{} ({when}{})",
                    word(name),
                    if *is_active { "still active" } else { "no longer active" }
                )
            }
            Self::Unknown => "an unknown author, perhaps the user".to_owned(),
            Self::Stash { place, branch, subject, by } => {
                let branch =
                    if branch.is_empty() { String::new() } else { format!(" from branch {}", word(branch)) };
                format!(
                    "{}, stash@{{{place}}}{branch}: {:?}",
                    by.shown(now),
                    for_model(&Screened::new(subject), 60)
                )
            }
        }
    }
}

#[derive(Clone)]
pub(crate) struct Loss {
    pub(crate) owner: Owner,
    pub(crate) files: Vec<String>,
    pub(crate) subjects: Vec<NoticeId>,
}

#[derive(Clone)]
pub(crate) struct Warning {
    pub(crate) command: &'static str,
    pub(crate) harm: Harm,
    /// The worktree's root, unless it is the reader's.
    pub(crate) elsewhere: Option<String>,
    pub(crate) losses: Vec<Loss>,
}

/// A step that would lose commits or a resolution, or put work in the wrong place.
pub(crate) struct HistoryWarning {
    pub(crate) command: &'static str,
    pub(crate) harm: HistoryHarm,
    pub(crate) notice: NoticeId,
}

pub(crate) enum HistoryHarm {
    /// Each file that has conflict markers, with the line of the first.
    Markers(Vec<(RepoPath, usize)>),
    /// The subjects of the fetched commits that a forced push would drop from a remote branch.
    DropCommits {
        branch: String,
        tip: CommitId,
        subjects: Vec<Screened>,
    },
    Amend {
        owner: Owner,
        subject: Screened,
    },
    Abandon(Loss),
    /// The agent works in the worktree of `own_branch`, and this would change the one at `other`.
    WrongCheckout {
        own_branch: String,
        own: PathBuf,
        other: PathBuf,
    },
}

impl Harm {
    /// What the command would do, and what to do instead.
    fn words(self) -> (&'static str, &'static str) {
        const OWN_FILES: &str = "Name only your own files, or ask the user.";
        match self {
            Self::Discard => ("discard uncommitted work that is not yours", OWN_FILES),
            Self::Delete => ("delete uncommitted work that is not yours", OWN_FILES),
            Self::DeleteWorktree => (
                "delete a worktree with uncommitted work that is not yours",
                "Leave the worktree until that work is committed, or ask the user.",
            ),
            Self::DropStashedWork => {
                ("discard stashed work that is not yours", "Put it back first: git stash pop.")
            }
            Self::Stash => (
                "take away uncommitted work that is not yours",
                "Stash only your own files: git stash push -- PATH.",
            ),
            Self::Stage => (
                "sweep another agent's unfinished work into your commit",
                "Name only your own files: git add PATH, git commit PATH.",
            ),
            Self::StageNamed => (
                "sweep another agent's unfinished work into your commit",
                "Leave those files out until that agent has committed, or say in your message that they hold its work too.",
            ),
            Self::Switch => {
                ("switch the branch under another agent", "Use a worktree of your own: git worktree add.")
            }
            Self::RemoveWorktree => {
                ("remove the worktree of another agent", "Wait until it has finished, or ask the user.")
            }
            Self::DropStash => (
                "remove a stash entry that is not yours",
                "All worktrees share the stash: find your entry with git stash list.",
            ),
        }
    }
}

pub(crate) fn guard(warnings: &[Warning], refuses: bool, now: Millis) -> String {
    let mut lines = Vec::new();
    for Warning { command, harm, elsewhere, losses } in warnings.iter().take(MOST_WARNINGS) {
        let lead = if refuses && lines.is_empty() { "Not applied: " } else { "" };
        let place =
            elsewhere.as_ref().map(|root| format!(", in {}", path(&Area::clean(root)))).unwrap_or_default();
        lines.push(format!(
            "{lead}`{command}` {} {}{place}.",
            if refuses { "would" } else { "will" },
            harm.words().0
        ));
        for Loss { owner, files, .. } in losses.iter().take(MOST_OWNERS) {
            let named = named(files);
            let is_present = matches!(harm, Harm::Switch | Harm::RemoveWorktree);
            let colon = if files.is_empty() { "" } else { ": " };
            lines.push(format!(
                "{} {}{colon}{named}",
                if is_present { "At work there is" } else { "By" },
                owner.shown(now)
            ));
        }
        let more = losses.len().saturating_sub(MOST_OWNERS) as u64;
        lines.extend((more > 0).then(|| format!("The same goes for {}.", counted(more, "other"))));
    }
    if let Some(first) = warnings.first().filter(|_| refuses) {
        lines.push(format!("{} {REPEAT}", first.harm.words().1));
    }
    lines.join("\n")
}

pub(crate) fn stale(files: &[Rewritten], refuses: bool, now: Millis) -> String {
    let files = &files[..files.len().min(MOST_STALE)];
    let cause =
        if files.iter().all(|file| file.is_by_git) { "Another agent's git command" } else { "A command" };
    let when = time::ago(now - files.iter().map(|file| file.at).max().unwrap_or(now));
    let paths = Vec::from_iter(files.iter().map(|file| path(&file.area))).join(", ");
    let lead = if refuses { format!("{REFUSED_ONCE}\n") } else { String::new() };
    format!("{lead}{cause} changed these {when}, after you last saw them: {paths}")
}

pub(crate) fn history(
    HistoryWarning { command, harm, .. }: &HistoryWarning,
    refuses: bool,
    now: Millis,
) -> String {
    let folder = |root: &PathBuf| path(&Area::of_file(&root.to_string_lossy()));
    let (deed, advice) = match harm {
        HistoryHarm::Markers(files) => {
            let places = files.iter().map(|(file, line)| format!("{}:{line}", path(&Area::of_file(file))));
            (
                format!("commit conflict markers, at {}", list(places, ", ")),
                "Resolve those conflicts first.".to_owned(),
            )
        }
        HistoryHarm::DropCommits { branch, subjects, .. } => {
            let (count, branch) = (counted(subjects.len() as u64, "commit"), word(branch));
            let subjects = list(subjects.iter().map(|it| quoted(it, SUBJECT_TOKENS)), ", ");
            let deed = format!("drop {count} from {branch} that your branch has never held: {subjects}");
            (deed, "Pick or merge that work first.".to_owned())
        }
        HistoryHarm::Amend { owner, subject } => (
            format!("rewrite the commit {} by {}", quoted(subject, SUBJECT_TOKENS), owner.shown(now)),
            "Make a commit of your own instead.".to_owned(),
        ),
        HistoryHarm::Abandon(Loss { owner, files, .. }) => (
            format!("throw away what {} has resolved in {}", owner.shown(now), named(files)),
            "Leave it to them, or ask the user.".to_owned(),
        ),
        HistoryHarm::WrongCheckout { own_branch, own, other } => (
            format!("change the checkout at {}, while you work on {}", folder(other), word(own_branch)),
            format!("Your own worktree is {}.", folder(own)),
        ),
    };
    let step = if command.is_empty() { "this edit".to_owned() } else { format!("`{command}`") };
    match refuses {
        true if command.is_empty() => {
            format!("Not applied: {step} would {deed}. {advice} If you do mean this, repeat it.")
        }
        true => format!("Not applied: {step} would {deed}. {advice} {REPEAT}"),
        false => format!("Note that {step} will {deed}."),
    }
}

pub(crate) fn dropped_by_push(harm: &HistoryHarm) -> String {
    let HistoryHarm::DropCommits { branch, tip, subjects } = harm else { return String::new() };
    format!(
        "Your forced push dropped work from {} that your branch has never held: {}. It is still at {}, to pick from.",
        word(branch),
        list(subjects.iter().map(|it| quoted(it, SUBJECT_TOKENS)), ", "),
        tip.short()
    )
}

/// For a step that destroys something, where git could not say whose that is.
pub(crate) fn unchecked(step: &str) -> String {
    format!(
        "Not applied: stigmergy could not check whether `{step}` would cost someone their work, because git failed \
         or was too slow. `git status` shows what is there. {REPEAT}"
    )
}

pub(crate) fn failed_in(Loss { owner, files, .. }: &Loss, now: Millis) -> String {
    format!(
        "{} has unfinished edits of {} in this checkout, so this failure may not be yours.",
        owner.shown(now),
        named(files)
    )
}

pub(crate) fn shared_checkout(neighbours: &[Owner]) -> String {
    let names = neighbours
        .iter()
        .map(|it| if let Owner::Agent { name, .. } = it { word(name) } else { String::new() });
    format!(
        "You share this checkout with {}, so commit, stash and reset only your own files.",
        list(names, ", ")
    )
}

fn named(files: &[String]) -> String {
    list(files.iter().map(|file| path(&Area::of_file(file))), ", ")
}
