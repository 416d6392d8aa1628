//! Keeps the branches that clones publish, and finds the other clones' for a reader.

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
        Pending, Tx, TxKind,
        rows::{ANY_PATH, ChangeRow},
    },
};

const MOST_BRANCHES: usize = 200;
const MOST_IDLE: usize = 5;
const MOST_NAMESAKES: usize = 20;
const MOST_CHANGES: usize = 1000;
/// Peers' changes in a verdict are bounded, since a hook has little time to fetch and read them.
pub(super) const BYTES_IN_A_VERDICT: usize = 2 * BRANCH_BYTES;

const LONGEST_LIFE: Millis = 365 * DAY;
/// A withdrawn branch outlasts every footprint, because it shows that their edits were undone or have landed.
const WITHDRAWN_LIFE: Millis = DAY;
/// No hook lasts this long, so a stored look that is further ahead comes from a clock that was set back.
const LONGEST_OVERTAKING: Millis = 10_000;

impl Engine {
    /// Replaces what is stored of these branches, each until `life` after its last change. `looked_at` is when
    /// their clone saw them, by its own clock. Gives the names of those that no later look had overtaken.
    pub(crate) fn publish(
        &self,
        branches: Vec<SharedBranch>,
        looked_at: Millis,
        life: Millis,
    ) -> Result<Vec<String>> {
        check_count("branches", branches.len(), BRANCHES_AT_ONCE)?;
        branches.iter().try_for_each(SharedBranch::check)?;
        // A read-only token gets its warnings, and leaves nothing.
        if self.is_read_only || branches.is_empty() {
            return Ok(Vec::new());
        }
        self.transact(TxKind::Optional, |tx| {
            let (looks, stored) = (tx.looks_at(&branches), tx.changes_of(&branches));
            let (looks, stored) = (looks.by_list(tx)?, stored.by_list(tx)?);
            let mut taken = Vec::new();
            for ((mut branch, look), stored) in branches.into_iter().zip(looks).zip(stored) {
                let lead = look.first().map_or(0, |time| time.saturating_sub(looked_at));
                if (1..LONGEST_OVERTAKING).contains(&lead) || taken.contains(&branch.name) {
                    continue;
                }
                branch.shift_times(tx.clock_offset, tx.now);
                branch.published_at = tx.now;
                let expires_at = match branch.changes.is_empty() {
                    true => tx.now + WITHDRAWN_LIFE,
                    false => branch.changed_at + life.clamp(0, LONGEST_LIFE),
                };
                taken.push(branch.name.clone());
                if branch.own_commits > 0 {
                    supersede(tx, &branch)?;
                }
                tx.save_branch(branch, stored, looked_at, expires_at)?;
            }
            tx.delete_expired_branches(BRANCHES_AT_ONCE).map(|()| taken)
        })
    }

    pub(crate) fn peer_branches(&self, wanted: &Wanted) -> Result<PeerBranches> {
        self.read(|tx| PeerQuery::ask(tx, wanted)?.read(tx, &[], MESSAGE_BYTES))
    }
}

/// Takes the committed changes out of a branch's earlier states in other clones. Those may be gone for good, as
/// a cloud agent's is, and would otherwise outlast the work.
fn supersede(tx: &mut Tx<'_>, branch: &SharedBranch) -> Result<()> {
    for (about, looked_at, expires_at) in tx.namesakes_of(branch, MOST_NAMESAKES)? {
        let Some(mut earlier) = read(&about).filter(|earlier| branch.supersedes(earlier)) else { continue };
        let stored = tx.changes_of(std::slice::from_ref(&earlier)).rows(tx)?;
        earlier.changes =
            stored.iter().filter_map(|(path, change)| Some((path.clone(), read(change)?))).collect();
        earlier.changes.retain(|_, change| !change.is_committed);
        tx.save_branch(earlier, stored, looked_at, expires_at)?;
    }
    Ok(())
}

/// A reader's questions about other clones' branches, asked and not yet read.
pub(super) struct PeerQuery {
    reader: String,
    /// The changes to the named files come first, so that a crowded folder cannot take their room.
    changes: Vec<Pending<ChangeRow>>,
    /// How many of the newest branches are wanted, and a list of one more than that.
    newest: Option<(usize, Pending<(String, usize)>)>,
    idle: Option<Pending<String>>,
}

impl PeerQuery {
    pub(super) fn ask(tx: &mut Tx<'_>, wanted: &Wanted) -> Result<Self> {
        check_count("paths", wanted.paths.len(), PATHS_ASKED)?;
        check_count("folders", wanted.folders.len(), FOLDERS_ASKED)?;
        let (reader, rows) = (wanted.clone.replace('\0', ""), MOST_CHANGES + 1);
        let mut paths = Vec::from_iter(wanted.paths.iter().map(String::as_str).filter(|it| is_file_path(it)));
        paths.extend((!paths.is_empty() || !wanted.folders.is_empty()).then_some(ANY_PATH));
        let folders = wanted.folders.iter().map(|folder| folder.trim_end_matches('/'));
        let folders = Vec::from_iter(folders.filter(|folder| is_file_path(folder)));
        let mut changes =
            vec![tx.peer_changes_on(&reader, &paths, rows), tx.peer_changes_inside(&reader, &folders, rows)];
        if wanted.folders.iter().any(String::is_empty) {
            changes.push(tx.peer_changes_in_root(&reader, rows));
        }
        let most = wanted.newest.min(MOST_BRANCHES);
        let newest = (most > 0).then(|| (most, tx.newest_peers(&reader, most + 1)));
        let idle = (most > 0).then(|| tx.idle_peers(&reader, MOST_IDLE));
        Ok(Self { reader, changes, newest, idle })
    }

    /// The branches in the worktrees `places` come too, even if they change none of the wanted files.
    pub(super) fn read(self, tx: &mut Tx<'_>, places: &[&str], most_bytes: usize) -> Result<PeerBranches> {
        let in_places = tx.peers_in(&self.reader, places, MOST_BRANCHES);
        let mut found = PeerCollector { branches: BTreeMap::new(), room: most_bytes };
        let (mut lacks_changes, mut has_older) = (false, false);
        for changes in self.changes {
            let rows = changes.rows(tx)?;
            lacks_changes |= rows.len() > MOST_CHANGES;
            for ChangeRow { about, path, change } in rows {
                let is_added =
                    read(&about).is_some_and(|it| found.add(it, about.len(), vec![(path, change)]));
                lacks_changes |= !is_added;
            }
        }

        if let Some((most, listed)) = self.newest {
            let (listed, mut room) = (listed.rows(tx)?, found.room);
            let fits = |(about, bytes): &&(String, usize)| {
                room.checked_sub(about.len() + bytes).map(|left| room = left).is_some()
            };
            let newest =
                Vec::from_iter(listed.iter().take(most).filter(fits).filter_map(|(about, _)| read(about)));
            has_older = newest.len() < listed.len();
            for (changes, branch) in tx.changes_of(&newest).by_list(tx)?.into_iter().zip(newest) {
                has_older |= !found.add(branch, 0, changes);
            }
        }

        for without_changes in [in_places].into_iter().chain(self.idle) {
            for about in without_changes.rows(tx)? {
                read(&about).map(|branch| found.add(branch, about.len(), Vec::new()));
            }
        }
        let mut branches = Vec::from_iter(found.branches.into_values());
        for branch in &mut branches {
            // The time of publishing is compared with those of footprints, which go by the store's clock.
            let published_at = branch.published_at;
            branch.shift_times(tx.clock_offset.saturating_neg(), Millis::MAX);
            branch.published_at = published_at;
        }
        Ok(PeerBranches { branches, lacks_changes, has_older })
    }
}

/// The branches for one answer, and the bytes that are left for more.
struct PeerCollector {
    branches: BTreeMap<(String, String), SharedBranch>,
    room: usize,
}

impl PeerCollector {
    /// Adds a branch or more of its changes, and gives whether there was room. The branch's own `bytes` count only the first time.
    fn add(&mut self, branch: SharedBranch, bytes: usize, mut changes: Vec<(String, String)>) -> bool {
        let key = (branch.clone.clone(), branch.name.clone());
        let known = self.branches.get(&key);
        changes.retain(|(path, _)| known.is_none_or(|known| !known.changes.contains_key(path)));
        let is_new = known.is_none();
        let size: usize = changes.iter().map(|(path, change)| path.len() + change.len()).sum();
        let Some(room) = self.room.checked_sub(size + if is_new { bytes } else { 0 }) else { return false };
        self.room = room;
        let changes = changes.into_iter().filter_map(|(path, change)| Some((path, read(&change)?)));
        self.branches.entry(key).or_insert(branch).changes.extend(changes);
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
            Result::<_>::Ok(Vec::from_iter(found.branches.into_iter().flat_map(|it| it.changes.into_keys())))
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
