//! The definitions that a line's source files have lost, and the names that they have gained.

use std::{
    collections::{BTreeMap, HashMap},
    hash::Hash,
};

use super::{
    Lines,
    line::Line,
    process::{Found, is_past},
    stamp,
};
use crate::{
    code::{Language, Revision, Summary},
    forecast::report::Incomplete,
};

pub(super) struct Changed {
    /// Its path at the start.
    pub(super) from: String,
    pub(super) summary: Summary,
}

/// By path.
pub(super) type Summaries = BTreeMap<String, Changed>;

impl Lines {
    pub(super) fn is_source(&self, path: &str) -> bool {
        Language::of(path).is_some() && !self.config.is_quiet(path)
    }

    /// What a line has done since `start`: on the disk to the files `on_disk`, and if asked by its commits.
    pub(super) fn summaries(
        &self,
        line: &Line,
        start: &str,
        on_disk: &[String],
        with_commits: bool,
    ) -> Found<Summaries> {
        let changes = self.source.changes(start, &line.tip)?;
        let changes: HashMap<&str, _> = changes.iter().map(|change| (change.path.as_str(), change)).collect();
        let from =
            |path: &str| changes.get(path).and_then(|it| it.moved_from.clone()).unwrap_or(path.to_owned());
        let mut found = BTreeMap::new();
        if with_commits {
            let files = changes.keys().map(|path| (*path, Some(0)));
            found = self.summarise(&("committed names", start, &line.tip), files, |path| {
                let [before, after] =
                    [&changes[path].before, &changes[path].after].map(|it| self.source.content(it.as_ref()));
                Ok(Revision { path, before: before?, after: after? })
            })?;
        }
        if let Some(root) = self.files_of(line).map(|checkout| &checkout.root) {
            let files = on_disk.iter().map(|path| (path.as_str(), stamp::digest([root.join(path)])));
            let key = ("names on disk", start, &line.tip, root, with_commits);
            found.extend(self.summarise(&key, files, |path| self.revision(line, start, &from(path), path))?);
        }
        Ok(found
            .into_iter()
            .map(|(path, summary)| (path.clone(), Changed { from: from(&path), summary }))
            .collect())
    }

    pub(super) fn revision<'a>(
        &self,
        line: &Line,
        start: &str,
        from: &str,
        path: &'a str,
    ) -> Found<Revision<'a>> {
        Ok(Revision {
            path,
            before: self.source.committed(start, from)?,
            after: self.present(line, path)?.content,
        })
    }

    /// One cache entry holds all the files, each with its stamp, so that what a deadline cuts short goes on.
    fn summarise<'a>(
        &self,
        key: &impl Hash,
        files: impl Iterator<Item = (&'a str, Option<u64>)>,
        read: impl Fn(&'a str) -> Found<Revision<'a>>,
    ) -> Found<BTreeMap<String, Summary>> {
        let files: Vec<_> = files.filter(|(path, _)| self.is_source(path)).collect();
        if files.is_empty() {
            return Ok(BTreeMap::new());
        }
        let mut kept: HashMap<String, (Option<u64>, Summary)> =
            self.source.cache.get(key).unwrap_or_default();
        let mut has_grown = false;
        let outcome = files.iter().try_for_each(|&(path, stamp)| {
            if stamp.is_none() || kept.get(path).is_none_or(|(earlier, _)| *earlier != stamp) {
                if is_past(self.source.deadline.get()) {
                    return Err(Incomplete::Unfinished);
                }
                kept.insert(path.to_owned(), (stamp, Summary::of(&read(path)?)));
                has_grown |= stamp.is_some();
            }
            Ok(())
        });
        if has_grown {
            self.source.cache.put(key, &kept);
        }
        let summary = |(path, _): &(&str, _)| kept.remove_entry(*path).map(|(path, (_, it))| (path, it));
        outcome.map(|()| files.iter().filter_map(summary).collect())
    }
}
