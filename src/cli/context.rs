//! What a command learns from its flags and environment: which store, and who is asking.

use std::{
    env,
    ffi::OsString,
    io::ErrorKind,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use super::{
    args::{Author, Global},
    failure::Outcome,
    output,
};
use crate::{
    advice::{Via, state::State},
    base::{
        error::{Error, Result},
        text::shell_word,
    },
    clients::{conversation_in_environment, is_agents_shell, subagents::SubagentTable},
    library::{OVERRIDDEN_TOKEN, OpenOptions, TraceStore},
    notes::{agent_id::AgentId, call_key::CallKey},
    project::{
        PathStart, Workspace, location,
        location::{Location, Locator},
    },
};

#[derive(Clone)]
pub(super) struct Context {
    pub(super) json: bool,
    pub(super) db: Option<PathBuf>,
    pub(super) project: Option<String>,
}

impl Context {
    pub(super) fn new(global: Global) -> Self {
        let from_environment = || os_variable("STIGMERGY_DB_PATH").map(PathBuf::from);
        let project = global.project.or_else(|| variable("STIGMERGY_PROJECT"));
        Self { json: global.json, db: global.db.or_else(from_environment), project }
    }

    pub(super) fn locator(&self, anchor: PathStart) -> Result<Locator> {
        let directory = env::current_dir().map_err(|cause| {
            Error::unavailable(format!("the current directory cannot be used ({cause})"))
                .with_hint("change to another")
        })?;
        Ok(self.locator_in(Workspace::at(&directory, anchor)?))
    }

    pub(super) fn locator_in(&self, workspace: Workspace) -> Locator {
        Locator { workspace, given: self.db.clone(), home: env::home_dir() }
    }

    pub(super) fn options(&self) -> Result<OpenOptions> {
        let sync_every_write = match variable("STIGMERGY_SYNC")
            .map(|value| value.to_ascii_lowercase())
            .as_deref()
        {
            None | Some("normal") => false,
            Some("full") => true,
            Some(other) => {
                return Err(Error::invalid(format!("STIGMERGY_SYNC must be normal or full, not {other}")));
            }
        };
        let mut options = OpenOptions::new().sync_every_write(sync_every_write);
        options.database.token = variable("STIGMERGY_TOKEN");
        options.home = env::home_dir();
        options.project.clone_from(&self.project);
        options.database.on_notice = output::notice;
        Ok(options)
    }

    /// Where the store is for work in this directory, which may be that of the project around it.
    pub(super) fn nearest_locator(&self, anchor: PathStart) -> Result<Locator> {
        let here = self.locator(anchor)?;
        let nearest = if here.around().is_some() { here.nearest_with_store()? } else { None };
        Ok(nearest.map_or(here, |(locator, _)| locator))
    }

    /// The store, for a person or an agent at a shell.
    pub(super) fn store(&self) -> Result<TraceStore> {
        let locator = self.nearest_locator(PathStart::Directory)?;
        Ok(at_shell(self.open(&locator)?.with_neighbours(locator, self.options()?)))
    }

    /// The store that these areas belong to, for a command that writes. They are respelled for it.
    pub(super) fn store_for(&self, areas: &mut Vec<String>) -> Result<TraceStore> {
        let locator = self.nearest_locator(PathStart::Directory)?;
        if unmade_file(&locator)?.is_none() {
            return self.store()?.for_areas(areas)?.whole();
        }
        // Work on a clone's files must not leave a store in the folder around it.
        let unmade = self.stand_in(locator)?;
        let owner = unmade.for_areas(areas)?.whole()?;
        if owner.workspace().root() == unmade.workspace().root() { self.store() } else { Ok(owner) }
    }

    /// An empty store in the place of one that is not there.
    fn stand_in(&self, locator: Locator) -> Result<TraceStore> {
        let store = self.options()?.open_at(Location::Memory, locator.workspace.clone())?;
        Ok(at_shell(store.with_neighbours(locator, self.options()?)))
    }

    /// The store, for a command that only asks. Where there is no file yet it makes none, and finds nothing.
    pub(super) fn store_to_read(&self) -> Result<TraceStore> {
        let locator = self.nearest_locator(PathStart::Directory)?;
        let Some(path) = unmade_file(&locator)? else { return self.store() };
        notice_strays(&locator, &Location::File(path), output::notice);
        self.stand_in(locator)
    }

    /// What hooks keep on this machine, which needs no store to be reached.
    pub(super) fn hook_state(&self) -> Result<Option<State>> {
        let locator = self.nearest_locator(PathStart::Directory)?;
        Ok(self.options()?.caller_at(&locator.locate()?, locator.workspace.clone()).state)
    }

    pub(super) fn open(&self, locator: &Locator) -> Result<TraceStore> {
        self.open_with(locator, self.options()?)
    }

    /// For a command that keeps looking. It makes no store until it writes, and finds one that is made later.
    pub(super) fn open_to_follow(&self, locator: &Locator) -> Result<TraceStore> {
        let mut options = self.options()?;
        options.database.awaits_file = unmade_file(locator)?.is_some();
        self.open_with(locator, options)
    }

    pub(super) fn open_with(&self, locator: &Locator, mut options: OpenOptions) -> Result<TraceStore> {
        // A project that has not joined is left untouched.
        let may_create = options.database.create && !options.database.awaits_file;
        let find = move |locator: &Locator| {
            if may_create || unmade_file(locator)?.is_none() { locator.prepare() } else { locator.locate() }
        };
        let location = find(locator)?;
        notice_strays(locator, &location, options.database.on_notice);
        if options.overrides_saved_token(locator, &location) {
            (options.database.on_notice)(OVERRIDDEN_TOKEN);
        }
        options.use_saved_token(locator, &location);
        let relocator = locator.clone();
        options.database.relocate = Some(Arc::new(move || match find(&relocator)? {
            Location::File(path) => Ok(path),
            _ => Err(Error::unavailable("the repository now uses another kind of store")
                .with_hint("try again, or restart this program")),
        }));
        let bar = Mutex::new(None);
        options.database.on_migration = Arc::new(move |done, total| {
            let Ok(mut bar) = bar.lock() else { return };
            bar.get_or_insert_with(|| output::progress("Migrating the original's database", Some(total)))
                .set_position(done);
            bar.take_if(|_| done == total);
        });
        options.open_at(location, locator.workspace.clone())
    }

    /// Prints a result as JSON or, for a person, as `text` gives it.
    pub(super) fn show(&self, result: &impl serde::Serialize, text: impl FnOnce() -> String) -> Outcome {
        if self.json { output::print_json(result) } else { output::print(text()) }
    }
}

/// The repository's own file, if neither it nor anything left of it is there. A store that is named
/// is made by any command, which scripts rely on.
pub(super) fn unmade_file(locator: &Locator) -> Result<Option<PathBuf>> {
    let (None, Location::File(path)) = (&locator.given, locator.locate()?) else { return Ok(None) };
    let is_missing = |suffix: &&str| {
        location::companion(&path, suffix)
            .symlink_metadata()
            .is_err_and(|cause| cause.kind() == ErrorKind::NotFound)
    };
    Ok(location::FILE_SUFFIXES.iter().all(is_missing).then_some(path))
}

fn at_shell(store: TraceStore) -> TraceStore {
    let arguments = Vec::from_iter(env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
    let in_full = |id: AgentId| {
        let whole = env::home_dir().and_then(|home| State::of_machine(&home).conversation_of(&id));
        whole.map_or(id, |ids| AgentId::conversation(ids.iter().map(String::as_str)))
    };
    let via = Via::Shell {
        session: conversation_in_environment(variable).map(in_full),
        is_agents: is_agents_shell(variable),
    };
    store.for_call(&CallKey::for_command(&arguments), via).unwrap_or(store)
}

fn notice_strays(locator: &Locator, in_use: &Location, notice: fn(&str)) {
    // Someone who named a store knows that others are passed over.
    if locator.given.is_some() {
        return;
    }
    for stray in locator.strays(in_use) {
        let quoted = shell_word(&stray);
        notice(&format!(
            "{quoted} is not the store in use. Merge it with `stigmergy-mcp import {quoted}`, then delete it."
        ));
    }
}

impl Author {
    pub(super) fn name(self) -> String {
        self.agent.unwrap_or_else(user_name)
    }
}

pub(super) fn user_name() -> String {
    variable("USER").or_else(|| variable("USERNAME")).unwrap_or_else(|| "user".to_owned())
}

pub(super) fn variable(name: &str) -> Option<String> {
    os_variable(name)?.into_string().ok()
}

/// A client that is asked to pass on a variable which is not set may give `$NAME` itself.
fn os_variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty() && *value != *format!("${name}"))
}
