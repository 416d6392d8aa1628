//! Creates the store, saves where it is, and moves the default file's notes into it.

use std::path::{Path, PathBuf};

use super::{Project, SetupFinding, files};
use crate::{
    base::{
        error::{Error, ErrorKind, Result},
        platform::IS_WINDOWS,
        text::shell_word,
    },
    library::{OpenOptions, TraceStore},
    project::{
        location,
        location::{DEFAULT_FILE, Location, Locator},
        settings::Settings,
        sharing::Sharing,
    },
};

pub(crate) struct StorePlan<'a> {
    project: &'a Project,
    /// `None` outside git, where there is nowhere to keep it.
    settings: Option<Settings>,
    target: Locator,
    location: Location,
    /// The default file, if its notes are to move.
    pub(crate) merges: Option<PathBuf>,
    ends_sharing_code: bool,
}

pub(crate) struct StoreReady {
    pub(crate) place: String,
    /// How many notes came from the default file.
    pub(crate) merged: Option<u64>,
    pub(crate) findings: Vec<SetupFinding>,
}

impl<'a> StorePlan<'a> {
    /// An earlier choice of store stays unless `--db` is given, and what is sent to it stays unless `sharing` is.
    pub(crate) fn new(project: &'a Project, sharing: Option<Sharing>) -> Result<Self> {
        let given = project.locator.given.as_deref().map(|given| savable(project, given)).transpose()?;
        let (mut settings, mut target, mut merges) = (None, project.locator.clone(), None);
        if let Some(git) = project.git() {
            let saved = Settings::read(git)?.unwrap_or_default();
            let db = given.or(saved.db.clone());
            if db.is_none() {
                let path = git.main_root().join(DEFAULT_FILE);
                merges = (path.is_file() && location::vet(git, &path).is_ok()).then_some(path);
            }
            target.given = Some(db.as_ref().map_or_else(|| git.own_dir().join(DEFAULT_FILE), PathBuf::from));
            let [old, new] = [&saved.db, &db].map(|db| db.as_ref().map(|db| Location::parse(db.as_ref())));
            let sharing = sharing.or(saved.publishes.filter(|_| old == new)).unwrap_or(Sharing::Ranges);
            settings = Some(Settings { db, publishes: Some(sharing), ..saved });
        }
        let ends_sharing_code = sharing == Some(Sharing::Ranges);
        let plan = Self { project, settings, location: target.locate()?, target, merges, ends_sharing_code };
        if sharing == Some(Sharing::Lines) && plan.sharing().is_none() {
            return Err(Error::invalid("--share-lines needs a store that other machines share")
                .with_hint("name a server or PostgreSQL with --db"));
        }
        Ok(plan)
    }

    /// What hooks will publish, if the store is shared.
    pub(crate) fn sharing(&self) -> Option<Sharing> {
        self.settings.as_ref().filter(|_| self.location.is_shared())?.publishes
    }

    pub(crate) fn place(&self) -> String {
        describe(&self.location)
    }

    /// The setting is saved only once the store has opened.
    pub(crate) fn apply(&self, options: &OpenOptions) -> Result<StoreReady> {
        let so_far = Locator { given: None, ..self.target.clone() };
        let earlier = so_far.locate()?;
        let outer = so_far.nearest_with_store().ok().flatten().map(|(outer, _)| outer.workspace);
        // The default file is deleted afterwards, so its notes must be on the disk by then.
        let mut options = options.clone().sync_every_write(true);
        let replaces_token = options.overrides_saved_token(&self.target, &self.location);
        options.use_saved_token(&self.target, &self.location);
        let open = |location| options.open_at(location, self.target.workspace.clone());
        if let (Location::File(path), Some(git)) = (&self.location, self.project.git()) {
            location::vet(git, path)?;
        }
        let store = open(self.location.clone())?;
        let is_server = matches!(self.location, Location::Server(_));
        if is_server {
            store.engine.now()?;
        }
        if self.ends_sharing_code {
            store.withdraw_branches()?;
        }
        let token = options.database.token.clone().filter(|_| is_server);
        let merged = match self.merges.as_ref().map(|path| (path, open(Location::File(path.clone())))) {
            Some((path, Ok(default))) => Some(self.merge(&store, default, path)?),
            Some((_, Err(error))) if error.kind() != ErrorKind::Refused => return Err(error),
            _ => self.save_setting(&store, token).map(|()| None)?,
        };
        let mut findings = strays(self.project, &self.location);
        if let Some(root) =
            outer.as_ref().and_then(|it| it.root()).filter(|it| Some(*it) != self.target.workspace.root())
        {
            let message =
                format!("notes on these files in the store of {} no longer reach agents", root.display());
            findings.push(SetupFinding::warning(
                "store",
                message,
                "leave those that still hold again, from here",
            ));
        }
        if replaces_token {
            let message = "STIGMERGY_TOKEN has replaced the token that this clone had saved";
            let fix = "if it is another project's, run `stigmergy-mcp init` again with this one's";
            findings.push(SetupFinding::warning("store", message, fix));
        }
        if let Location::File(path) = &earlier
            && earlier != self.location
            && path.is_file()
            && !self.target.strays(&self.location).contains(path)
        {
            findings.push(passed_over(self.project, path));
        }
        let project = store.engine.project().map(|name| format!(", project {name}")).unwrap_or_default();
        Ok(StoreReady { place: store.engine.describe() + &project, merged, findings })
    }

    /// This step comes last, because the clients' plan may also edit git's list of exclusions.
    pub(crate) fn keep_out_of_git(&self) -> Result<()> {
        self.target.prepare().map(drop)
    }

    /// A server that was waiting to write finds the file gone, reads the setting and writes there.
    fn merge(&self, store: &TraceStore, default: TraceStore, path: &Path) -> Result<u64> {
        let counts = store.engine.direct()?.absorb(default.engine.direct()?, || {
            self.save_setting(store, None).map(|()| location::delete(path))
        })?;
        // Windows deletes no file that is open.
        if IS_WINDOWS {
            drop(default);
            location::delete(path);
        }
        Ok(counts.added + counts.updated + counts.unchanged)
    }

    /// The setting includes the project's name, so that a change of remote does not move the repository to another.
    fn save_setting(&self, store: &TraceStore, token: Option<String>) -> Result<()> {
        let Some((git, mut settings)) = self.project.git().zip(self.settings.clone()) else { return Ok(()) };
        settings.token = token;
        settings.project = store.engine.project().map(str::to_owned).or(settings.project);
        if Settings::read(git)?.as_ref() == Some(&settings) { Ok(()) } else { settings.write(git) }
    }
}

fn savable(project: &Project, given: &Path) -> Result<String> {
    if Location::parse(given) == Location::Memory {
        return Err(Error::invalid(
            "agents cannot share :memory: so name a file or a URL, or leave --db out",
        ));
    }
    #[cfg(feature = "postgres")]
    if let Location::Postgres(url) = Location::parse(given)
        && let Some(name) = crate::store::engine::relative_file_in(&url)
    {
        return Err(Error::invalid(format!(
            "{name} must be a full path, because agents start in any folder"
        )));
    }
    if project.git().is_none() {
        return Err(Error::refused(
            "the choice of a store is saved in the git directory, and there is none here",
        )
        .with_hint("run `git init` first, or leave out --db and STIGMERGY_DB_PATH"));
    }
    given.to_str().map(str::to_owned).ok_or_else(|| Error::invalid("the store's path must be valid UTF-8"))
}

pub(crate) fn store_in_use(project: &Project) -> Option<String> {
    project.locator.existing().ok()?.as_ref().map(describe)
}

fn describe(location: &Location) -> String {
    match location {
        Location::File(path) => path.display().to_string(),
        Location::Memory => ":memory:".to_owned(),
        Location::Server(address) if !address.contains(['@', '?']) => address.clone(),
        Location::Server(_) => "a server".to_owned(),
        Location::Postgres(_) => "PostgreSQL".to_owned(),
    }
}

pub(super) fn strays(project: &Project, in_use: &Location) -> Vec<SetupFinding> {
    project.locator.strays(in_use).iter().map(|path| passed_over(project, path)).collect()
}

pub(super) fn passed_over(project: &Project, path: &Path) -> SetupFinding {
    let import = format!("`stigmergy-mcp import {}`", shell_word(path));
    let is_foreign =
        files::real(path) != path || project.git().is_some_and(|git| location::vet(git, path).is_err());
    let fix = if is_foreign {
        format!(
            "it is a link or came with the repository; only if you trust its notes, merge them with {import}"
        )
    } else {
        format!("restart the agents that use it, merge it with {import}, then delete it")
    };
    SetupFinding::warning("store", format!("{} is not the store in use", path.display()), fix)
}
