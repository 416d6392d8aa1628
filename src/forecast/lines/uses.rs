//! Pairs one line's removed definitions with another's added uses.

use std::{collections::HashSet, path::PathBuf, rc::Rc};

use super::{
    Lines,
    line::Line,
    process::Found,
    source::Memo,
    summaries::{Changed, Summaries},
};
use crate::{
    code::{Holding, Remains, Removal, Revision, Summary},
    forecast::report::{Author, BrokenUse},
};

/// The lines beyond these, which are the older branches, are compared with the default branch only.
pub(super) const MOST_PAIRED: usize = 60;

/// A line, and the commit from which its changes count against some other line.
#[derive(Clone)]
pub(super) struct Side<'a> {
    pub(super) line: &'a Line,
    pub(super) start: String,
}

/// Whether a removal's use on some line, in some file, needs no telling. That spares confirming it again.
pub(super) type IsKnown<'a> = &'a dyn Fn(&Removal, &Line, &str) -> bool;

pub(super) struct Pairing<'a> {
    lines: &'a Lines,
    /// By start, tip and worktree.
    summaries: Memo<(String, String, Option<PathBuf>), Rc<Summaries>>,
    /// An agent hears of a break once, however many lines hold it.
    told: HashSet<[String; 3]>,
    is_known: IsKnown<'a>,
    pub(super) found: Vec<BrokenUse>,
}

impl Lines {
    /// For each pair, among lines that come in the order in which a shared change is put down to them.
    pub(super) fn broken_uses_among(&self, lines: &[&Line]) -> Vec<BrokenUse> {
        let mut pairing = Pairing::new(self, &|_, _, _| false);
        let paired: HashSet<&String> = self
            .visible()
            .filter(|it| lines.iter().any(|line| line.name == it.name))
            .take(MOST_PAIRED)
            .map(|it| &it.name)
            .collect();
        for (later, ours) in lines.iter().enumerate() {
            let is_asked = |theirs: &&&Line| {
                let names = [&ours.name, &theirs.name];
                let is_wanted = match &self.chosen[..] {
                    [only] => names.contains(&only),
                    _ => theirs.is_trunk || names.iter().all(|name| paired.contains(name)),
                };
                is_wanted && ours.name != theirs.name
            };
            let others: Vec<&Line> = lines[..later].iter().filter(is_asked).copied().collect();
            for (ours, theirs) in self.sides(ours, &others) {
                let compare = |pairing: &mut Pairing<'_>| {
                    let own = pairing.all_of(&ours)?;
                    if own.is_empty() {
                        Ok(())
                    } else {
                        pairing.compare((&ours, &own), (&theirs, &*pairing.all_of(&theirs)?))
                    }
                };
                pairing.told.clear();
                self.note(compare(&mut pairing));
            }
        }
        pairing.found
    }

    /// Our side and theirs, for each other line. What either took from the default branch is not its work.
    pub(super) fn sides<'a>(&self, ours: &'a Line, others: &[&'a Line]) -> Vec<(Side<'a>, Side<'a>)> {
        let tips: Vec<&str> = others.iter().map(|line| line.tip.as_str()).collect();
        // If this fails, so does the question about each line, which records why.
        let _ = self.source.learn_ancestries(&tips, ours.heads());
        let pair = |theirs: &&'a Line| {
            let base = self.note(self.source.merge_base(&theirs.tip, ours.heads()))??;
            let parted_on_trunk = [ours, theirs].iter().all(|line| !line.is_trunk)
                && [ours, theirs].iter().any(|line| line.forks().contains(&base))
                && self.chosen.len() < 2;
            let side = |line: &'a Line| {
                let fork = line.forks().first().filter(|_| parted_on_trunk);
                Side { line, start: fork.unwrap_or(&base).clone() }
            };
            Some((side(ours), side(theirs)))
        };
        others.iter().filter_map(pair).collect()
    }
}

impl<'a> Pairing<'a> {
    pub(super) fn new(lines: &'a Lines, is_known: IsKnown<'a>) -> Self {
        Self { lines, summaries: Memo::default(), told: HashSet::new(), is_known, found: Vec::new() }
    }

    /// All of a side's changes. It scans the worktree.
    fn all_of(&self, Side { line, start }: &Side<'_>) -> Found<Rc<Summaries>> {
        let key = (start.clone(), line.tip.clone(), line.worktree().map(PathBuf::from));
        self.summaries.remember(key, || {
            let on_disk: Vec<String> = self.lines.scan(line)?.keys().cloned().collect();
            self.lines.summaries(line, start, &on_disk, true).map(Rc::new)
        })
    }

    /// Looks both ways between some files of each side.
    pub(super) fn compare(
        &mut self,
        one: (&Side<'_>, &Summaries),
        other: (&Side<'_>, &Summaries),
    ) -> Found<()> {
        for ((remover, removing), (user, using)) in [(one, other), (other, one)] {
            let removals =
                removing.values().flat_map(|home| home.summary.removals.iter().map(move |it| (home, it)));
            for (home, removal) in removals {
                for (path, file) in using.iter().filter(|(_, file)| file.summary.may_use(removal)) {
                    let key = [removal.name(), &home.from, path].map(str::to_owned);
                    if !self.told.contains(&key)
                        && !(self.is_known)(removal, user.line, path)
                        && let Some(found) = self.confirm(remover, home, removal, user, (path, file))?
                    {
                        self.told.insert(key);
                        self.found.push(found);
                    }
                }
            }
        }
        Ok(())
    }

    /// Each step can only clear a use, so the cheap ones come first.
    fn confirm(
        &self,
        remover: &Side<'_>,
        home: &Changed,
        removal: &Removal,
        user: &Side<'_>,
        (path, file): (&str, &Changed),
    ) -> Found<Option<BrokenUse>> {
        let lines = self.lines;
        let revision = |side: &Side<'_>, from: &str, path| lines.revision(side.line, &side.start, from, path);
        let (mut using, mut remains) = (revision(user, &file.from, path)?, Remains::default());
        let removing = revision(remover, &home.from, &removal.path)?;
        remains.add(removal, &removing);
        // Nothing is shown on the strength of a summary that was kept.
        if removal.breaks(&using, &remains).is_none()
            || !Summary::of(&removing).removals.iter().any(|it| it.old == removal.old)
            || !removal.is_in(&lines.source.committed(&user.line.tip, &home.from)?)
            || self.has_landed(remover, &home.from, removal)?
        {
            return Ok(None);
        }
        // In a large tree the scans would leave it little time at each event.
        lines.source.resume_search(&remover.start, removal)?;
        let (removed, used) = (self.all_of(remover)?, self.all_of(user)?);
        for (path, file) in
            used.iter().filter(|(path, file)| file.summary.may_use(removal) || **path == home.from)
        {
            if removal.is_replaced_in(&lines.revision(user.line, &user.start, &file.from, path)?) {
                return Ok(None);
            }
        }
        let mut read = HashSet::from([removal.path.as_str()]);
        for (path, file) in removed.iter().filter(|(_, file)| file.summary.may_use(removal)) {
            if read.insert(path) {
                remains.add(removal, &lines.revision(remover.line, &remover.start, &file.from, path)?);
            }
        }
        self.start_later(&mut using, user, remover.line)?;
        if removal.breaks(&using, &remains).is_none() {
            return Ok(None);
        }

        for (from, holding) in lines.source.holders(&remover.start, removal)? {
            let changed = removed.iter().find(|(_, file)| file.from == from).map(|(path, _)| path);
            if changed.is_none() && holding == Holding::Uses {
                remains.add_use();
            } else if changed.is_none_or(|path| !read.contains(path.as_str())) {
                remains.add(
                    removal,
                    &lines.revision(remover.line, &remover.start, &from, changed.unwrap_or(&from))?,
                );
            }
        }
        let Some(found) = removal.breaks(&using, &remains) else { return Ok(None) };
        let authors = self.author(user.line, path)?.zip(self.author(remover.line, &removal.path)?);
        Ok(authors.map(|(user, remover)| BrokenUse {
            name: removal.name().to_owned(),
            user,
            remover,
            path: path.to_owned(),
            line: found.line,
            text: found.text,
            defined_in: removal.path.clone(),
            old: removal.old.clone(),
            new: found.new,
            is_gone: found.is_gone,
        }))
    }

    /// Such a removal is the default branch's, and is told under that.
    fn has_landed(&self, remover: &Side<'_>, path: &str, removal: &Removal) -> Found<bool> {
        let (lines, source) = (self.lines, &self.lines.source);
        for trunk in lines.survey.trunk.iter().filter(|_| !remover.line.is_trunk && lines.chosen.len() < 2) {
            if let Some(entry) = source.landed(&remover.start, &remover.line.tip, trunk, &[path])?.get(path)
                && !removal.is_in(&source.content(entry.as_ref())?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A use is not new if it came along in a moved file, or has already landed under another commit id.
    fn start_later(&self, file: &mut Revision<'_>, user: &Side<'_>, remover: &Line) -> Found<()> {
        let (lines, source) = (self.lines, &self.lines.source);
        if !file.before.exists()
            && let Some(origin) = lines.origin(user.line, &user.start, file.path)?
        {
            file.before = source.committed(&user.start, &origin)?;
        }
        let trunk = lines.survey.trunk.iter().filter(|_| !user.line.is_trunk && lines.chosen.len() < 2);
        for holder in trunk.chain([&remover.tip]) {
            if let Some(entry) =
                source.landed(&user.start, &user.line.tip, holder, &[file.path])?.get(file.path)
            {
                file.before = source.content(entry.as_ref())?;
            }
        }
        Ok(())
    }

    /// There is none if the line has faded.
    fn author(&self, line: &Line, path: &str) -> Found<Option<Author>> {
        let edited_at = self.lines.present(line, path)?.edited_at;
        Ok(self.lines.is_live(line, edited_at)?.then(|| line.author_of_version(edited_at)))
    }
}
