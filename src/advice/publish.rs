//! Tells a shared store what this clone's branches change, after the answer and only what is new.

use std::rc::Rc;

use xxhash_rust::xxh3::xxh3_64;

use super::{Hook, state::State};
use crate::{
    base::{json, text::shorten},
    forecast::{Branch, Checked, Forecast},
    git::{Freshness, RepoPath, Repository},
    notes::{
        event::{EventKind, TurnSignal},
        observation::Touched,
        shared_branch::{BRANCHES_AT_ONCE, SharedBranch},
        team::Team,
    },
    project::{
        config::Config,
        sharing::{Sharing, clone_id},
    },
    store::Link,
};

/// Whatever fails or finds no time here is done by a later event.
pub(super) fn publish(hook: &Hook<'_>, engine: &Link, kind: &EventKind<Touched>) {
    // Before a call nothing has changed yet, and the call is waiting.
    let store = hook.caller.shared_store.as_ref().filter(|_| !matches!(kind, EventKind::Before(_)));
    let git = hook.caller.workspace.git().filter(|git| git.has_worktree());
    let (Some(store), Some(git), Some(state)) = (store, git, &hook.caller.state) else { return };
    let Some(sharing) = Sharing::with(git, store) else { return };
    // The defaults would publish the branches that a faulty file means to keep back.
    let Ok(config) = Config::checked(git) else { return };
    let repo = Rc::new(Repository::new(git, hook.budget.for_gathering()));
    // A branch that is missing from an incomplete list would be withdrawn.
    let Some(forecast) = Forecast::open(repo, config, hook.now).ok().filter(|it| it.incomplete().is_empty())
    else {
        return state.note_backlog();
    };
    let with_plans = sharing == Sharing::Lines && forecast.config.read_plans;
    let publisher = Publisher {
        team: Team { steps: if with_plans { state.steps() } else { Vec::new() }, ..Team::default() },
        clone: clone_id(git),
        forecast: &forecast,
        state,
        sharing,
    };

    let (mut edited, mut needs_scan) = (Vec::new(), hook.event.turn == TurnSignal::Prompt);
    if let Some(touched) = kind.work() {
        edited.extend(
            touched
                .edited
                .iter()
                .filter(|file| !file.is_folder)
                .filter_map(|it| RepoPath::new(it.area.path())),
        );
        needs_scan |= edited.len() < touched.edited.len() || touched.has_more_edits;
    }
    let catches_up = state.take_backlog() || kind.is_start();
    let is_turning_point = catches_up || kind.is_end() || *kind == EventKind::Finishing;
    let freshness = |needs_scan| if needs_scan { Freshness::Exact } else { Freshness::Known };
    let own = forecast.own_branches();
    let (here, others): (Vec<&Branch>, Vec<_>) = own.iter().partition(|it| it.worktree.as_ref() == Some(git));
    let mut news = Vec::from_iter(
        here.iter().map(|it| publisher.news_of(it, &edited, freshness(needs_scan || is_turning_point))),
    );

    // The mark comes first, so that hooks which run at once do not all look at every branch.
    let is_sweeping = is_turning_point || !state.is_swept(forecast.refs_stamp());
    if is_sweeping {
        state.note_sweep(forecast.refs_stamp());
        let gone = state.published_names().into_iter().filter(|name| own.iter().all(|it| *it.name != **name));
        // A branch without changes is withdrawn.
        news.extend(
            gone.map(|name| Ok(Some(publisher.signed(SharedBranch { name, ..SharedBranch::default() })))),
        );
        news.extend(others.iter().map(|branch| publisher.news_of(branch, &[], freshness(catches_up))));
    }
    let mut is_whole = news.iter().all(|found| !found.as_ref().is_err_and(|reason| reason.may_pass()));
    for batch in Vec::from_iter(news.into_iter().flatten().flatten()).chunks(BRANCHES_AT_ONCE) {
        let Ok(taken) = engine.publish(batch.to_vec(), hook.now, forecast.config.fade()) else {
            is_whole = false;
            break;
        };
        for branch in batch.iter().filter(|branch| taken.contains(&branch.name)) {
            state.note_published(&branch.name, is_worth_keeping(branch).then(|| digest(branch)));
        }
    }
    if !is_whole {
        state.note_backlog();
    }
}

struct Publisher<'a> {
    forecast: &'a Forecast,
    state: &'a State,
    clone: String,
    sharing: Sharing,
    team: Team,
}

impl Publisher<'_> {
    /// The branch, unless the store has it as it is.
    fn news_of(
        &self,
        branch: &Branch,
        edited: &[RepoPath],
        freshness: Freshness,
    ) -> Checked<Option<SharedBranch>> {
        let mut shared =
            self.signed(self.forecast.shared(branch, edited, freshness, self.sharing == Sharing::Lines)?);
        let step =
            self.team.intent_on(Some(&shared.place), &shared.name).filter(|_| !shared.changes.is_empty());
        shared.intent = step.map(|step| step.replace('\0', "")).or(shared.intent);
        let is_news = match is_worth_keeping(&shared) {
            true => !self.state.has_published(&shared.name, digest(&shared)),
            false => self.state.published_names().contains(&shared.name),
        };
        Ok((is_news && shared.check().is_ok()).then_some(shared))
    }

    fn signed(&self, branch: SharedBranch) -> SharedBranch {
        let machine = shorten(&gethostname::gethostname().to_string_lossy(), 60);
        SharedBranch { clone: self.clone.clone(), machine, ..branch }
    }
}

/// Even without changes, a worktree's branch tells others that its footprints need not stop them.
fn is_worth_keeping(branch: &SharedBranch) -> bool {
    !branch.changes.is_empty() || !branch.place.is_empty()
}

fn digest(branch: &SharedBranch) -> u64 {
    xxh3_64(json::to_text(branch).as_bytes())
}
