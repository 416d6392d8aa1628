//! What notes need from git: what an author has just changed, and whether that work has landed.

use std::{
    fs,
    path::Path,
    rc::Rc,
    time::{Duration, Instant},
};

use super::{Lines, line::Line, process::Found, source::Source};
use crate::{
    base::{text::is_git_id, time_limit::allowed},
    code::{content::Content, diff::Diff},
    forecast::report::Role,
    git::checkout::Git,
    notes::anchor::{Code, LineRange},
};

const TIME_IN_A_DEPOSIT: Duration = Duration::from_secs(3);
const TIME_IN_A_HOOK: Duration = Duration::from_millis(300);

fn source(git: &Git, time_allowed: Duration) -> Source {
    git.allow_cache();
    Source::new(git, Some(Instant::now() + time_allowed))
}

/// A file's uncommitted lines, or else those that the commit `head` changed. None if git cannot say.
pub(crate) fn changed_lines(
    git: &Git,
    head: &str,
    path: &str,
    mut code: impl FnMut() -> Option<Rc<Code>>,
) -> Vec<LineRange> {
    let source = source(git, TIME_IN_A_DEPOSIT);
    let mut since = |earlier: Content| {
        let code = code()?;
        let [earlier, now] =
            [earlier, Content::of(code.text())].map(|it| if it.has_crlf() { it.with_lf() } else { it });
        let diff = Diff::between(&earlier, &now)?;
        let spans = diff.hunks.iter().map(|hunk| diff.span(&hunk.after));
        Some(Vec::from_iter(spans.map(|span| span.from as u32..=span.to as u32)))
            .filter(|lines| !lines.is_empty())
    };
    // A file that is older than the last move of HEAD holds no fresh edit, which spares most deposits a process.
    let modified = |path: &Path| fs::metadata(path).and_then(|found| found.modified()).ok();
    let is_fresh = modified(&git.root.join(path)) >= modified(&git.git_dir.join("logs/HEAD"));
    let uncommitted = is_fresh.then(|| since(source.committed(head, path).ok()?)).flatten();
    uncommitted.or_else(|| since(source.before_commit(head, path).ok()??)).unwrap_or_default()
}

/// The paths that the checked-out commit has, each followed by a NUL.
pub(crate) fn committed_paths(git: &Git) -> Option<String> {
    let (source, head) = (source(git, allowed(TIME_IN_A_HOOK)), git.head_commit()?);
    source
        .cache
        .remember(&("paths", &head), || source.ask(&["ls-tree", "-r", "-z", "--name-only", &head], ""))
        .ok()
}

impl Source {
    /// A file as it was, if the commit changed it.
    fn before_commit(&self, commit: &str, path: &str) -> Found<Option<Content>> {
        let find_parent = || self.ask(&["rev-parse", "--quiet", "--verify", &format!("{commit}^")], "");
        let parent: String = self.cache.remember(&("parent", self.depth, commit), find_parent)?;
        if parent.is_empty() {
            return Ok(None);
        }
        let changes = self.changes(parent.trim(), commit)?;
        changes
            .iter()
            .find(|change| change.path == path)
            .map(|it| self.content(it.before.as_ref()))
            .transpose()
    }
}

impl Lines {
    /// Whether the reader or the default branch has the work of `branch`, where a note was left on `path`
    /// at the commit `head`. `has_code` says that the reader's copy has the code that the note is about.
    pub(crate) fn has_landed(&self, branch: &str, head: &str, path: &str, has_code: bool) -> bool {
        // An imported note's commit is someone else's text.
        let head = Some(head).filter(|id| is_git_id(id));
        let was_renamed_from =
            |line: &&Line| self.reflog(line).contains(&format!("renamed refs/heads/{branch} to "));
        let line = self.line(branch).or_else(|| self.line(&format!("origin/{branch}")));
        let line = line.or_else(|| self.survey.lines.iter().find(was_renamed_from));
        let landed = match (line, head) {
            _ if self.default_branch() == Some(branch) => Ok(false),
            // The branch may have gone on since the note's own commit landed.
            (Some(line), Some(head))
                if has_code && self.was_made_on(line, head) && self.holds_work_of(head) == Ok(true) =>
            {
                Ok(true)
            }
            (Some(line), _) => self.is_finished(line, head, path),
            // The branch was deleted or has faded, so the note's own commit must tell.
            (None, Some(_)) if has_code => Ok(true),
            (None, Some(head)) => self.holds_work_of(head),
            (None, None) => Ok(false),
        };
        landed == Ok(true)
    }

    fn is_finished(&self, line: &Line, head: Option<&str>, path: &str) -> Found<bool> {
        // A branch that has yet to make a commit has nothing unlanded either.
        let has_worked = line.own_commits() > 0
            || match self.reflog(line) {
                log if log.is_empty() => head.is_some_and(|head| head != line.tip),
                log => log.contains("\tcommit"),
            };
        Ok(has_worked
            && line.fork.is_some()
            && self.unlanded_files(line, self.reader())?.is_empty()
            && self.present(line, path)?.edited_at.is_none())
    }

    fn was_made_on(&self, line: &Line, commit: &str) -> bool {
        self.reflog(line)
            .lines()
            .any(|entry| entry.split(' ').nth(1) == Some(commit) && entry.contains("\tcommit"))
    }

    /// Empty where the branch has none.
    fn reflog(&self, line: &Line) -> String {
        let log = fs::read(self.source.git.common_dir.join("logs/refs/heads").join(&line.name));
        String::from_utf8_lossy(&log.unwrap_or_default()).into_owned()
    }

    fn holds_work_of(&self, commit: &str) -> Found<bool> {
        let is_there =
            || self.source.ask(&["rev-parse", "--quiet", "--verify", &format!("{commit}^{{commit}}")], "");
        let key = ("commit", commit, &self.survey.trunk);
        if self.source.cache.remember::<String, _>(&key, is_there)?.is_empty() {
            return Ok(false);
        }
        let fork = self.source.ancestry(commit, &self.survey.trunk)?;
        let is_related = !fork.bases.is_empty();
        let line = Line { fork: Some(fork), ..Line::new(commit, Role::Local, commit) };
        Ok(is_related && self.unlanded_files(&line, self.reader())?.is_empty())
    }
}
