//! Which stores hear of an event: those that its files belong to, wherever the agent stands.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::state::{Announcement, State};
use crate::{
    base::{
        budget::Budget,
        error::{Error, Result},
        time,
    },
    clients::event::{Answer, Event},
    notes::{area, call_key::CallKey, conversation::Record, event::EventKind, observation::Guard},
    project::{
        PathStart, Workspace,
        location::{Location, Locator},
    },
};

/// They bound the work for one event.
const MOST_FOLDERS: usize = 256;
const MOST_STORES: usize = 8;

pub(crate) struct Store {
    pub(crate) locator: Locator,
    pub(crate) location: Location,
    /// It is not the store of the agent's directory, so the agent's token and project are not for it.
    pub(crate) is_other: bool,
    /// False where it may never hear that the model has had its turn, and so would refuse for good.
    pub(crate) may_refuse: bool,
}

#[derive(Default)]
pub(crate) struct Stores {
    pub(crate) found: Vec<Store>,
    /// Why a repository that the agent works in cannot be used.
    pub(crate) refusal: Option<Error>,
}

impl Stores {
    /// `standing` is for the agent's directory.
    pub(crate) fn of(event: &Event, standing: &Locator) -> Result<Self> {
        let mut stores = Self::default();
        let own = match own_store(event, standing) {
            Err(error) if standing.workspace.check_repository().is_err() => {
                stores.refusal = Some(error);
                None
            }
            own => own?,
        };
        let (here, machine) =
            (own.as_ref().map_or(standing, |(own, _)| own), standing.home.as_deref().map(State::of_machine));
        let (paths, directory) =
            (paths(event, machine.as_ref()), standing.workspace.directory().unwrap_or(Path::new("")));
        let mut concerns_own = event.kind.work().is_none() || paths.is_empty();
        let mut folders = BTreeSet::new();
        for (path, is_edited) in paths {
            let path = PathBuf::from(area::normalise(&directory.join(path).to_string_lossy()));
            if folders.len() == MOST_FOLDERS
                || !folders.insert(if path.is_dir() { path.clone() } else { path.with_file_name("") })
            {
                continue;
            }
            match here.other_owner_of(&path) {
                Ok(Some((owner, location))) => {
                    stores.add_other(event, standing, (owner, location), machine.as_ref())
                }
                Err(error) if is_edited => stores.refusal = Some(error),
                _ => concerns_own = true,
            }
        }
        // Parallel hooks then lock their conversation's logs in the same order.
        stores.found.sort_by(|a, b| a.locator.workspace.root().cmp(&b.locator.workspace.root()));
        if let Some((locator, location)) = own.filter(|_| concerns_own || stores.found.is_empty()) {
            stores.found.insert(0, Store { locator, location, is_other: false, may_refuse: true });
        }
        Ok(stores)
    }

    fn add_other(
        &mut self,
        event: &Event,
        standing: &Locator,
        (owner, location): (Locator, Location),
        machine: Option<&State>,
    ) {
        let Some(root) = owner.workspace.root() else { return };
        if self.found.len() < MOST_STORES
            && self
                .found
                .iter()
                .all(|store| store.location != location || store.locator.workspace.root() != Some(root))
        {
            let may_refuse = machine.is_some_and(|machine| machine.note_visit(&event.holder(), root));
            let locator = Locator { workspace: owner.workspace.seen_from(&standing.workspace), ..owner };
            self.found.push(Store { locator, location, is_other: true, may_refuse });
        }
    }
}

/// The paths of a tool call, and whether each is edited. A turn, a compaction or an end concerns the
/// projects that the conversation has visited.
fn paths(event: &Event, machine: Option<&State>) -> Vec<(PathBuf, bool)> {
    if let Some(work) = event.kind.work() {
        let edited = work.edited.iter().chain(&work.overwritten).map(|path| (path.into(), true));
        return edited.chain(work.read.iter().map(|path| (path.into(), false))).collect();
    }
    if event.kind == EventKind::Start {
        machine.map(State::sweep);
        return Vec::new();
    }
    machine.iter().flat_map(|machine| machine.visits(&event.holder())).map(|root| (root, false)).collect()
}

fn own_store(event: &Event, standing: &Locator) -> Result<Option<(Locator, Location)>> {
    let Some((own, location)) = standing.nearest_with_store()? else { return Ok(None) };
    // A file in another worktree has that worktree's branch and content.
    let file = event.absolute_file().filter(|file| !own.workspace.directly_contains(file));
    let folder = file.and_then(|file| file.ancestors().skip(1).find(|folder| folder.is_dir()));
    let workspace =
        folder.and_then(|folder| own.workspace.moved_to(folder)).unwrap_or_else(|| own.workspace.clone());
    Ok(Some((Locator { workspace, ..own }, location)))
}

/// Where the agent stands. It may just have deleted its own directory.
pub(crate) fn workspace_of(event: &Event) -> Result<Workspace> {
    let directory = event.directory.as_deref().filter(|directory| directory.is_dir());
    Workspace::at(directory.unwrap_or(Path::new(".")), PathStart::Directory)
}

/// Tells a server that was started in the home folder where its next call comes from.
pub(crate) fn announce_directory(event: &Event, standing: &Locator) {
    let home = standing.home.as_deref().filter(|_| event.has_server_at_home);
    let (Some(home), Some(directory)) = (home, standing.workspace.directory()) else { return };
    let (tickets, directory) = (State::of_machine(home).tickets(), directory.to_string_lossy().into_owned());
    let announcement = Announcement { holder: event.holder(), directory, issued_at: time::now() };
    match &event.kind {
        EventKind::Before(work) => work.own_calls.iter().for_each(|call| tickets.issue(call, &announcement)),
        EventKind::After(work) => {
            work.own_calls.iter().for_each(|call| _ = tickets.withdraw(call, &event.holder()))
        }
        _ => {}
    }
}

/// The directory that a hook has lately announced for this call.
pub(crate) fn announced_directory(call: &CallKey, home: &Path) -> Option<PathBuf> {
    let tickets = State::of_machine(home).tickets();
    let mut announcements = tickets.announcements(call, time::now(), |_| true).into_iter();
    announcements.rfind(|it| tickets.withdraw(call, &it.holder)).map(|it| it.directory.into())
}

/// Says once in a conversation that a repository's marks are out of reach.
pub(crate) fn admit_refusal(event: &Event, home: Option<&Path>, print: impl FnOnce(Option<Answer>) -> bool) {
    let machine = home.map(State::of_machine);
    let log = machine.as_ref().map(|machine| machine.conversation(&event.holder()));
    if let Some(mut log) = log.filter(|log| !log.conversation().has_begun()) {
        log.record(Record::Began { expects_boundaries: false });
    }
    super::last_resort(event, Guard::Off, machine.as_ref(), Budget::starting_now(), print);
}

/// One answer for two stores. It stops the agent if either would.
pub(crate) fn joined(first: Option<Answer>, second: Option<Answer>) -> Option<Answer> {
    use Answer::{HoldBack, Inform, Notice, Refuse};
    Some(match (first, second) {
        (None, only) | (only, None | Some(Notice(_))) | (Some(Notice(_)), only) => only?,
        (Some(Refuse(a)), Some(Refuse(b) | HoldBack(b) | Inform(b)))
        | (Some(HoldBack(b) | Inform(b)), Some(Refuse(a))) => Refuse(a + "\n" + &b),
        (Some(HoldBack(a)), Some(HoldBack(b) | Inform(b))) | (Some(Inform(b)), Some(HoldBack(a))) => {
            HoldBack(a + "\n" + &b)
        }
        (Some(Inform(a)), Some(Inform(b))) => Inform(a + "\n" + &b),
    })
}
