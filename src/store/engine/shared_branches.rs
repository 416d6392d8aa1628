//! Keeps the lines of work that clones publish, and finds the other clones' for a reader.

use std::collections::BTreeMap;

use super::Engine;
use crate::{
    base::{
        error::Result,
        limits::{MESSAGE_BYTES, check_count},
        time::{DAY, Millis},
    },
    notes::shared_branch::{
        BRANCH_BYTES, BRANCHES_AT_ONCE, FOLDERS_ASKED, PATHS_ASKED, PeerBranches, SharedBranch, Wanted,
        is_file_path,
    },
    store::db::{
        Access, Tx,
        rows::{ANY_PATH, ChangeRow},
    },
};

const MOST_LINES: usize = 200;
const MOST_IDLE: usize = 5;
const MOST_NAMESAKES: usize = 20;
const MOST_CHANGES: usize = 1000;
/// A hook has little time to fetch and read them.
pub(super) const BYTES_IN_A_VERDICT: usize = 2 * BRANCH_BYTES;

const LONGEST_LIFE: Millis = 365 * DAY;
/// It outlasts every footprint, which it shows to be undone or landed.
const WITHDRAWN_LIFE: Millis = DAY;
/// No hook lasts this long, so a stored look that is further ahead comes from a clock that was set back.
const LONGEST_OVERTAKING: Millis = 10_000;

impl Engine {
    /// Replaces what is stored of these lines, each until `life` after its last change. `looked_at` is when
    /// their clone saw them, by its own clock. Gives the names of those that no later look had overtaken.
    pub(crate) fn publish(
        &self,
        lines: Vec<SharedBranch>,
        looked_at: Millis,
        life: Millis,
    ) -> Result<Vec<String>> {
        check_count("lines", lines.len(), BRANCHES_AT_ONCE)?;
        lines.iter().try_for_each(SharedBranch::check)?;
        // A read-only token gets its warnings, and leaves nothing.
        if self.is_read_only || lines.is_empty() {
            return Ok(Vec::new());
        }
        self.transact(Access::Optional, |tx| {
            let (looks, stored) = (tx.looks_at(&lines)?, tx.changes_of(&lines)?);
            let mut taken = Vec::new();
            for ((mut line, look), stored) in lines.into_iter().zip(looks).zip(stored) {
                let lead = look.map_or(0, |time| time.saturating_sub(looked_at));
                if (1..LONGEST_OVERTAKING).contains(&lead) || taken.contains(&line.name) {
                    continue;
                }
                line.shift_times(tx.clock_offset, tx.now);
                line.published_at = tx.now;
                let expires_at = match line.changes.is_empty() {
                    true => tx.now + WITHDRAWN_LIFE,
                    false => line.changed_at + life.clamp(0, LONGEST_LIFE),
                };
                taken.push(line.name.clone());
                if line.own_commits > 0 {
                    supersede(tx, &line)?;
                }
                tx.save_line(line, stored, looked_at, expires_at)?;
            }
            tx.delete_expired_lines(BRANCHES_AT_ONCE).map(|()| taken)
        })
    }

    pub(crate) fn peer_branches(&self, wanted: &Wanted) -> Result<PeerBranches> {
        self.read(|tx| tx.together(|tx| find(tx, wanted, &[], MESSAGE_BYTES)))
    }
}

/// Takes the committed changes out of a branch's earlier states in other clones. Those may be gone for good, as
/// a cloud agent's is, and would otherwise outlast the work.
fn supersede(tx: &mut Tx<'_>, line: &SharedBranch) -> Result<()> {
    for (about, looked_at, expires_at) in tx.namesakes_of(line, MOST_NAMESAKES)? {
        let Some(mut earlier) = read(&about).filter(|earlier| line.supersedes(earlier)) else { continue };
        let stored = tx.changes_of(std::slice::from_ref(&earlier))?.concat();
        earlier.changes =
            stored.iter().filter_map(|(path, change)| Some((path.clone(), read(change)?))).collect();
        earlier.changes.retain(|_, change| !change.is_committed);
        tx.save_line(earlier, stored, looked_at, expires_at)?;
    }
    Ok(())
}

/// The lines in the worktrees `places` come too, even if they change none of the wanted files.
pub(super) fn find(
    tx: &mut Tx<'_>,
    wanted: &Wanted,
    places: &[&str],
    most_bytes: usize,
) -> Result<PeerBranches> {
    check_count("paths", wanted.paths.len(), PATHS_ASKED)?;
    check_count("folders", wanted.folders.len(), FOLDERS_ASKED)?;
    let reader = wanted.clone.replace('\0', "");
    let mut found = Found { lines: BTreeMap::new(), room: most_bytes };
    let (mut lacks_changes, mut has_older) = (false, false);

    let mut paths = Vec::from_iter(wanted.paths.iter().map(String::as_str).filter(|path| is_file_path(path)));
    let folders = wanted.folders.iter().map(|folder| folder.trim_end_matches('/'));
    let folders = Vec::from_iter(folders.filter(|folder| folder.is_empty() || is_file_path(folder)));
    paths.extend((!paths.is_empty() || !folders.is_empty()).then_some(ANY_PATH));
    let on_paths = tx.changes_by_others(&reader, &paths, MOST_CHANGES + 1)?;
    let in_folders = tx.changes_by_others_inside(&reader, &folders, MOST_CHANGES + 1)?;
    lacks_changes |= on_paths.len().max(in_folders.len()) > MOST_CHANGES;
    // The named files come first, so that a crowded folder cannot take their room.
    for ChangeRow { about, path, change } in on_paths.into_iter().chain(in_folders) {
        let is_added = read(&about).is_some_and(|line| found.add(line, about.len(), vec![(path, change)]));
        lacks_changes |= !is_added;
    }

    let most = wanted.newest.min(MOST_LINES);
    if most > 0 {
        let (listed, mut room) = (tx.lines_of_others(&reader, most + 1)?, found.room);
        let fits = |(about, bytes): &&(String, usize)| {
            room.checked_sub(about.len() + bytes).map(|left| room = left).is_some()
        };
        let newest =
            Vec::from_iter(listed.iter().take(most).filter(fits).filter_map(|(about, _)| read(about)));
        has_older = newest.len() < listed.len();
        for (changes, line) in tx.changes_of(&newest)?.into_iter().zip(newest) {
            has_older |= !found.add(line, 0, changes);
        }
    }

    let idle = if most > 0 { tx.idle_lines_of_others(&reader, MOST_IDLE)? } else { Vec::new() };
    for about in tx.lines_of_others_in(&reader, places, MOST_LINES)?.into_iter().chain(idle) {
        read(&about).map(|line| found.add(line, about.len(), Vec::new()));
    }
    let mut lines = Vec::from_iter(found.lines.into_values());
    for line in &mut lines {
        // The time of publishing is compared with those of footprints, which go by the store's clock.
        let published_at = line.published_at;
        line.shift_times(tx.clock_offset.saturating_neg(), Millis::MAX);
        line.published_at = published_at;
    }
    Ok(PeerBranches { lines, lacks_changes, has_older })
}

struct Found {
    lines: BTreeMap<(String, String), SharedBranch>,
    room: usize,
}

impl Found {
    /// Gives whether there was room. The line's own `bytes` count only the first time.
    fn add(&mut self, line: SharedBranch, bytes: usize, mut changes: Vec<(String, String)>) -> bool {
        let key = (line.clone.clone(), line.name.clone());
        let known = self.lines.get(&key);
        changes.retain(|(path, _)| known.is_none_or(|known| !known.changes.contains_key(path)));
        let is_new = known.is_none();
        let size: usize = changes.iter().map(|(path, change)| path.len() + change.len()).sum();
        let Some(room) = self.room.checked_sub(size + if is_new { bytes } else { 0 }) else { return false };
        self.room = room;
        let changes = changes.into_iter().filter_map(|(path, change)| Some((path, read(&change)?)));
        self.lines.entry(key).or_insert(line).changes.extend(changes);
        true
    }
}

fn read<T: serde::de::DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_str(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{notes::shared_branch::SharedChange, project::location::Location, store::db::Options};

    fn a_reader_gets_the_changes_inside_its_folders(location: Location) {
        let project = || Ok(uuid::Uuid::new_v4().to_string());
        let engine = Engine::open(location, project, &Options::default()).unwrap();
        let files = ["0001.sql", "db.rs", "db/0002.sql", "db/0003/up.sql", "db0/a", "dbx/a", "src/db/a"];
        let now = engine.now().unwrap();
        let branch = SharedBranch {
            clone: "peer".into(),
            name: "feat".into(),
            changed_at: now,
            changes: files.map(|path| (path.to_owned(), SharedChange::default())).into(),
            ..SharedBranch::default()
        };
        engine.publish(vec![branch], now, DAY).unwrap();
        let ask = |clone: &str, folders: &[&str]| {
            let folders = folders.iter().map(ToString::to_string).collect();
            let found =
                engine.peer_branches(&Wanted { clone: clone.into(), folders, ..Wanted::default() })?;
            Result::<_>::Ok(Vec::from_iter(found.lines.into_iter().flat_map(|it| it.changes.into_keys())))
        };
        assert_eq!(ask("reader", &["db"]).unwrap(), ["db/0002.sql", "db/0003/up.sql"]);
        assert_eq!(ask("reader", &["", "db/0003"]).unwrap(), ["0001.sql", "db.rs", "db/0003/up.sql"]);
        assert!(ask("peer", &["db"]).unwrap().is_empty());
        assert!(ask("reader", &["db"; FOLDERS_ASKED + 1]).is_err());
    }

    #[test]
    fn folders_on_sqlite() {
        a_reader_gets_the_changes_inside_its_folders(Location::Memory);
    }

    #[cfg(feature = "postgres")]
    #[test]
    #[ignore = "needs PostgreSQL"]
    fn folders_on_postgres() {
        let url = std::env::var("STIGMERGY_TEST_POSTGRES").unwrap();
        a_reader_gets_the_changes_inside_its_folders(Location::Postgres(url));
    }
}
