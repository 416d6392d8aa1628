//! Finds a name in all the source files of a commit. `git grep` could not go on where a deadline stopped it.

use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::{
    process::{Found, is_past},
    source::Source,
};
use crate::{
    code::{Holding, Language, Removal},
    forecast::report::Incomplete,
};

const BATCH: usize = 2000;

#[derive(Default, Serialize, Deserialize)]
struct Search {
    holders: Vec<(String, Holding)>,
    files_read: usize,
    is_finished: bool,
}

impl Source {
    /// The files whose code has the name that was removed.
    pub(super) fn holders(&self, commit: &str, removal: &Removal) -> Found<Vec<(String, Holding)>> {
        let key = key(commit, removal);
        let mut search: Search = self.cache.get(&key).unwrap_or_default();
        if !search.is_finished {
            let outcome = self.continue_search(&mut search, commit, removal);
            search.is_finished = outcome.is_ok();
            self.cache.put(&key, &search);
            outcome?;
        }
        Ok(search.holders)
    }

    /// Goes on with a search that a deadline stopped, if there is one.
    pub(super) fn resume_search(&self, commit: &str, removal: &Removal) -> Found<()> {
        let is_stopped = self.cache.get(&key(commit, removal)).is_some_and(|it: Search| !it.is_finished);
        if is_stopped { self.holders(commit, removal).map(drop) } else { Ok(()) }
    }

    fn continue_search(&self, search: &mut Search, commit: &str, removal: &Removal) -> Found<()> {
        let listed = self.ask(&["ls-tree", "-r", "-z", "--full-tree", commit], "")?;
        let entries = listed.split('\0').filter_map(|entry| entry.split_once('\t'));
        let files: Vec<(&str, &str)> = entries
            .filter(|(about, path)| {
                about.starts_with("100") && Language::of(path) == Some(removal.language())
            })
            .filter_map(|(about, path)| Some((about.rsplit(' ').next()?, path)))
            .skip(search.files_read)
            .collect();
        for batch in files.chunks(BATCH) {
            let ids: String = batch.iter().flat_map(|(id, _)| [id, "\n"]).collect();
            let output = self.run_in(&self.git.root, &["cat-file", "--batch", "--buffer"], &ids)?;
            let mut rest = &output.bytes[..];
            for (_, path) in batch {
                let Some(text) = next_blob(&mut rest) else { break };
                let holding = removal.holding(text);
                search.holders.extend(holding.map(|holding| ((*path).to_owned(), holding)));
                search.files_read += 1;
                // A name that most files have makes a batch slow.
                if holding.is_some() && is_past(self.deadline.get()) {
                    return Err(Incomplete::Unfinished);
                }
            }
            output.code?;
        }
        Ok(())
    }
}

fn key<'a>(commit: &'a str, removal: &'a Removal) -> impl Hash + 'a {
    ("holders", commit, removal.language(), removal.name())
}

/// Takes one answer off the output, unless that was cut short. A blob that git lacks is empty.
fn next_blob<'a>(output: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (header, rest) = output.split_at(memchr::memchr(b'\n', output)? + 1);
    let size = str::from_utf8(header).ok()?.split_whitespace().nth(2).and_then(|size| size.parse().ok());
    let (text, rest) = rest.split_at_checked(size.unwrap_or(0))?;
    *output = rest.get(usize::from(size.is_some())..)?;
    Some(text)
}
