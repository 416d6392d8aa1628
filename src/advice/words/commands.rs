//! The words around a shell command: whose work it would cost, and which files it changed under a reader.

use super::{
    receipt::list,
    reply::REFUSED_ONCE,
    wording::{path, word},
};
use crate::{
    base::{
        text::{counted, for_model},
        time,
        time::Millis,
    },
    notes::{area::Area, conversation::NoticeId},
};

pub(crate) const UNGUARDED: &str = "stigmergy could not ask git whether this command would cost someone their uncommitted work. `git status` shows what is there.";
pub(crate) const UNOBSERVED: &str = "stigmergy could not see what this command changed, because git failed or was too slow. Other agents may not hear of such edits.";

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
                format!("{}, stash@{{{place}}}{branch}: {:?}", by.shown(now), for_model(subject, 60))
            }
        }
    }
}

pub(crate) struct Loss {
    pub(crate) owner: Owner,
    pub(crate) files: Vec<String>,
    pub(crate) subjects: Vec<NoticeId>,
}

pub(crate) struct Warning {
    pub(crate) command: &'static str,
    pub(crate) harm: Harm,
    /// The worktree's root, unless it is the reader's.
    pub(crate) elsewhere: Option<String>,
    pub(crate) losses: Vec<Loss>,
}

impl Warning {
    pub(crate) fn subjects(&self) -> impl Iterator<Item = NoticeId> {
        self.losses.iter().flat_map(|loss| loss.subjects.iter().copied())
    }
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
            let named = list(files.iter().map(|file| path(&Area::of_file(file))), ", ");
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
        lines.push(format!(
            "{} If you do mean this, repeat the command, which then goes through.",
            first.harm.words().1
        ));
    }
    lines.join("\n")
}

/// A file that changed under its reader.
pub(crate) struct Rewritten {
    pub(crate) area: Area,
    pub(crate) at: Millis,
    pub(crate) is_by_git: bool,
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
