//! Makes lines of work out of the branches and worktrees.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use super::{
    line::{Checkout, Line},
    process::Found,
    source::Source,
};
use crate::{
    forecast::report::Role,
    git::checkout::{Git, canonical},
    project::sharing::Host,
};

/// By short name.
#[derive(Default)]
pub(super) struct Refs {
    local: BTreeMap<String, String>,
    remote: BTreeMap<String, String>,
    upstreams: BTreeMap<String, String>,
    origins_head: Option<String>,
}

impl Refs {
    pub(super) fn read(source: &Source) -> Found<Self> {
        let format = "--format=%(refname) %(objectname) %(symref) %(upstream)";
        let listed = source.ask(&["for-each-ref", format, "refs/heads", "refs/remotes"], "")?;
        let mut refs = Self::default();
        for line in listed.lines() {
            let [name, id, target, upstream] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
            if name == "refs/remotes/origin/HEAD" {
                refs.origins_head = target.strip_prefix("refs/remotes/origin/").map(str::to_owned);
            } else if !target.is_empty() {
                continue;
            } else if let Some(name) = name.strip_prefix("refs/remotes/") {
                refs.remote.insert(name.into(), id.into());
            } else if let Some(name) = name.strip_prefix("refs/heads/") {
                refs.local.insert(name.into(), id.into());
                let upstream = upstream.strip_prefix("refs/remotes/");
                refs.upstreams.extend(upstream.map(|upstream| (name.into(), upstream.into())));
            }
        }
        Ok(refs)
    }

    /// The default branch's name, if there is such a branch here or at origin.
    pub(super) fn default_branch(&self, configured: Option<&str>) -> Option<String> {
        let exists = |name: &&str| self.local.contains_key(*name) || self.counterpart(name).is_some();
        let configured = configured.map(|name| name.strip_prefix("origin/").unwrap_or(name));
        let names = [configured, self.origins_head.as_deref(), Some("main"), Some("master")];
        names.into_iter().flatten().find(exists).map(str::to_owned)
    }

    /// A default branch's copy at origin, or else wherever it is pulled from.
    pub(super) fn counterpart(&self, branch: &str) -> Option<(&String, &String)> {
        let pulled = || self.remote.get_key_value(self.upstreams.get(branch)?);
        self.remote.get_key_value(&format!("origin/{branch}")).or_else(pulled)
    }

    /// Every line, faded or not. A remote branch comes with the local one whose upstream it is.
    pub(super) fn lines(&self, source: &Source, default: Option<&str>) -> Found<Vec<(Line, Option<Line>)>> {
        let mut lines = self.worktrees(source)?;
        let checked_out: HashSet<String> = lines.iter().map(|line| line.name.clone()).collect();
        let others = self.local.iter().filter(|(name, _)| !checked_out.contains(*name));
        lines.extend(others.map(|(name, tip)| Line::new(name, Role::Local, tip)));

        let counterpart = default.and_then(|name| self.counterpart(name));
        let local = lines.iter_mut().find(|line| Some(line.name.as_str()) == default);
        let (mut local_counts, mut remote_counts) = (true, true);
        if let (Some(local), Some((_, remote))) = (&local, counterpart) {
            remote_counts = !source.holds_commit(std::slice::from_ref(&local.tip), remote)?;
            local_counts =
                !remote_counts || !source.holds_commit(std::slice::from_ref(remote), &local.tip)?;
        }
        if let Some(local) = local.filter(|_| local_counts) {
            (local.role, local.is_trunk) = (Role::Default, true);
        }
        if let Some(first) = lines.first_mut().filter(|_| default.is_none()) {
            first.is_trunk = true;
        }

        let owners = self.owners();
        let mut remotes = Vec::new();
        for (name, tip) in &self.remote {
            if counterpart.is_none_or(|(default, _)| default != name) {
                let owner = owners.get(name).and_then(|owner| lines.iter().find(|line| line.name == *owner));
                remotes.push((Line::new(name, Role::Remote, tip), owner.cloned()));
            } else if remote_counts {
                remotes.push((Line::new(name, Role::Default, tip), None));
            }
        }
        Ok(lines.into_iter().map(|line| (line, None)).chain(remotes).collect())
    }

    /// For each remote branch, the local one that it belongs to. A branch made from `origin/other`
    /// has that as its upstream too, which is why a local namesake comes first.
    fn owners(&self) -> BTreeMap<String, String> {
        let namesakes = self.local.keys().map(|name| (format!("origin/{name}"), name.clone()));
        let is_namesake =
            |local: &str, upstream: &str| upstream.split_once('/').is_some_and(|it| it.1 == local);
        let tracked = |same: bool| {
            let pairs =
                self.upstreams.iter().filter(move |(local, upstream)| is_namesake(local, upstream) == same);
            pairs.map(|(local, upstream)| (upstream.clone(), local.clone()))
        };
        tracked(false).chain(namesakes).chain(tracked(true)).collect()
    }

    /// The main one first. One whose folder is missing is left to count as a branch.
    fn worktrees(&self, source: &Source) -> Found<Vec<Line>> {
        let listed = source.ask(&["worktree", "list", "--porcelain", "-z"], "")?;
        let mut lines: Vec<Line> = Vec::new();
        for (position, record) in listed.split("\0\0").enumerate() {
            let field = |name: &str| record.split('\0').find_map(|field| field.strip_prefix(name));
            let Some(head) = field("HEAD ").filter(|id| id.contains(|digit| digit != '0')) else { continue };
            let here = &source.git;
            // git names a submodule's main worktree, or one with a separate git directory, by that directory.
            let root = match position {
                0 if here.git_dir == here.common_dir => Some(here.root.clone()),
                0 => Some(here.main_root()),
                _ => field("worktree ").and_then(|root| canonical(Path::new(root)).ok()),
            };
            let git =
                root.and_then(|root| Git::rooted_at(&root)).filter(|it| it.common_dir == here.common_dir);
            let Some(git) = git else {
                let folder =
                    field("detached").and(field("worktree ")).and_then(|it| Path::new(it).file_name());
                lines.extend(
                    folder.map(|it| Line::new(&format!("{}@detached", it.display()), Role::Local, head)),
                );
                continue;
            };
            let line = self.checked_out(git, head, field("branch refs/heads/"), &lines);
            lines.push(line);
        }
        // A worktree that was moved by hand still works, though git lists it at its old place.
        let here = &source.git;
        if here.has_worktree() && lines.iter().all(|line| line.worktree() != Some(&here.root)) {
            let named = source.ask(&["rev-parse", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD"], "");
            if let Some((head, name)) = named.unwrap_or_default().trim().split_once('\n') {
                let line = self.checked_out(here.clone(), head, name.strip_prefix("refs/heads/"), &lines);
                lines.push(line);
            }
        }
        Ok(lines)
    }

    fn checked_out(&self, git: Git, head: &str, branch: Option<&str>, earlier: &[Line]) -> Line {
        let read = |name: &str| fs::read_to_string(git.git_dir.join(name)).ok();
        let rebased = read("rebase-merge/head-name").or_else(|| read("rebase-apply/head-name"));
        let merged = read("MERGE_HEAD").unwrap_or_default();
        let branch = branch.or_else(|| rebased.as_deref()?.trim().strip_prefix("refs/heads/"));
        // A linked worktree's git directory has a name of its own, which its folder may not.
        let label: &PathBuf = if git.git_dir == git.common_dir { &git.root } else { &git.git_dir };
        let label = label.file_name().unwrap_or_default().to_string_lossy();
        let mut name = branch.map_or_else(|| format!("{label}@detached"), str::to_owned);
        if earlier.iter().any(|line| line.name == name) {
            name = format!("{name}@{label}");
        }
        let tip = branch.filter(|_| rebased.is_some()).and_then(|branch| self.local.get(branch));
        let checkout = Checkout {
            heads: [head].into_iter().chain(merged.split_whitespace()).map(str::to_owned).collect(),
            is_detached: branch != Some(&name),
            is_midway: rebased.is_some() || !merged.is_empty(),
            root: git.root.clone(),
            git_dir: git.git_dir.clone(),
            host: Host::default(),
        };
        Line {
            checkout: Some(Box::new(checkout)),
            ..Line::new(&name, Role::Local, tip.map_or(head, |tip| tip))
        }
    }
}
