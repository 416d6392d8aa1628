//! The one short-lived process for each repository that works out remote branches, so that hooks need not.

use std::{env, fs::File, process::Command, rc::Rc, time::Duration};

use crate::{
    base::{budget::Deadline, platform::process, time},
    forecast::{Checked, Forecast, Role},
    git::{Git, Repository},
    project::config::Config,
};

/// The hidden subcommand that runs [`work`].
pub(crate) const COMMAND: &str = "prepare";
const LOCK_FILE: &str = "background.lock";
/// What a process does not finish by then, the next one continues.
const LONGEST_LIFE: Duration = Duration::from_mins(2);
/// A process that fails at once must not be started again by every event.
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);

/// Starts the process, unless one is running. It holds none of the client's pipes.
pub(super) fn start(git: &Git) {
    let path = git.own_dir().join(LOCK_FILE);
    let last_start = path.metadata().and_then(|found| found.modified()).ok();
    if last_start.is_some_and(|time| time.elapsed().is_ok_and(|age| age < SHORTEST_PAUSE)) {
        return;
    }
    let is_free = File::create(&path).is_ok_and(|lock| lock.try_lock().is_ok() && lock.unlock().is_ok());
    if let Some(program) = env::current_exe().ok().filter(|_| is_free) {
        let _ = process::start_detached(Command::new(program).arg(COMMAND).current_dir(&git.root));
    }
}

pub(crate) fn work(git: &Git) -> Checked<()> {
    let Some(_lock) = File::create(git.own_dir().join(LOCK_FILE)).ok().filter(|lock| lock.try_lock().is_ok())
    else {
        return Ok(());
    };
    let repo = Rc::new(Repository::new(git, Deadline::after(LONGEST_LIFE)));
    let mut forecast = Forecast::open(repo, Config::of(git), time::now())?;
    forecast.add_remote_branches(&|_, _| {})?;
    for branch in forecast.branches().filter(|branch| branch.role == Role::Remote) {
        // A branch that a partial clone cannot read must not cost the others their turn.
        let _ = forecast.prepare(&forecast.snapshot(branch));
    }
    Ok(())
}
