//! What a store adds to the branches that git knows: peers, and which agents are at work.

use super::TraceStore;
use crate::{
    advice::briefing::Colleagues,
    base::{error::Result, time},
    forecast::{Forecast, Incomplete, sequence_folders},
    git::RepoPath,
    notes::{
        shared_branch::{BRANCHES_AT_ONCE, FOLDERS_ASKED, SharedBranch, Wanted},
        team::Team,
    },
    project::{config::Config, sharing::clone_id},
};

/// A briefing on a folder searches this many peers, and a person is shown this many.
const MOST_SEARCHED: usize = 50;
const MOST_LISTED: usize = 200;

impl TraceStore {
    /// The team only adds detail to an answer, so a store that cannot be read gives an empty one.
    pub(crate) fn team(&self, reads_plans: bool) -> Team {
        let state = self.caller.state.iter().filter(|_| reads_plans);
        Team {
            steps: state.flat_map(|state| state.steps()).collect(),
            ..self.engine.team().unwrap_or_default()
        }
    }

    /// Adds all the branches that other clones have published, where the store is shared.
    pub(crate) fn add_peers(&self, forecast: &mut Forecast) {
        if self.add_newest_peers(forecast, &[], MOST_LISTED) {
            forecast.admit_incomplete(Incomplete::TooMuchElsewhere);
        }
    }

    /// Takes back all that this clone has published. Hooks that still run publish it anew.
    pub(crate) fn withdraw_branches(&self) -> Result<()> {
        let Some((git, state)) = self.workspace().git().zip(self.caller.state.as_ref()) else {
            return Ok(());
        };
        for names in state.published_names().chunks(BRANCHES_AT_ONCE) {
            let empty = |name: &String| SharedBranch {
                clone: clone_id(git),
                name: name.clone(),
                ..SharedBranch::default()
            };
            let taken = self.engine.publish(names.iter().map(empty).collect(), time::now(), 0)?;
            taken.iter().for_each(|name| state.note_published(name, None));
            state.note_sweep(None);
        }
        Ok(())
    }

    pub(crate) fn reads_plans(&self) -> bool {
        self.workspace().git().is_none_or(|git| Config::of(git).read_plans)
    }

    /// Gives whether there are peers beyond the `newest`.
    fn add_newest_peers(&self, forecast: &mut Forecast, paths: &[RepoPath], newest: usize) -> bool {
        let Some(git) = self.workspace().git().filter(|_| self.caller.shared_store.is_some()) else {
            return false;
        };
        let found = self.engine.peer_branches(Wanted {
            clone: clone_id(git),
            paths: paths.iter().map(ToString::to_string).collect(),
            folders: paths.iter().flat_map(sequence_folders).take(FOLDERS_ASKED).map(str::to_owned).collect(),
            newest,
        });
        let has_older = found.as_ref().is_ok_and(|peers| peers.has_older);
        match found {
            Ok(peers) => forecast.add_peers(peers),
            Err(_) => forecast.admit_incomplete(Incomplete::StoreUnread),
        }
        has_older
    }
}

impl Colleagues for TraceStore {
    fn add_wanted_peers(&self, forecast: &mut Forecast, paths: &[RepoPath], wants_all: bool) {
        self.add_newest_peers(forecast, paths, if wants_all { MOST_SEARCHED } else { 0 });
    }

    fn team(&self, reads_plans: bool) -> Team {
        Self::team(self, reads_plans)
    }
}
