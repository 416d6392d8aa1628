//! Tells a shared store what this clone's lines of work change, after the answer and only what is new.

use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use crate::{
    advice::{Hook, state::State},
    base::{json, text::shorten, time_limit::allowed},
    forecast::lines::{Line, Lines, Recent},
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

/// For git, however long the store has taken.
const LEAST_TIME: Duration = Duration::from_millis(150);

/// Whatever fails or finds no time here is done by a later event.
pub(in crate::advice) fn publish(
    hook: &Hook<'_>,
    engine: &Link,
    kind: &EventKind<Touched>,
    deadline: Instant,
) {
    // Before a call nothing has changed yet, and the call is waiting.
    let store = hook.caller.shared_store.as_ref().filter(|_| !matches!(kind, EventKind::Before(_)));
    let git = hook.caller.workspace.git().filter(|git| git.has_worktree());
    let (Some(store), Some(git), Some(state)) = (store, git, &hook.caller.state) else { return };
    let Some(sharing) = Sharing::with(git, store) else { return };
    // The defaults would publish the branches that a faulty file means to keep back.
    let Ok(config) = Config::of(git) else { return };
    let deadline = deadline.max(Instant::now() + allowed(LEAST_TIME));
    let Ok(lines) = Lines::for_agent(git, config, hook.now, deadline) else { return };
    let with_plans = sharing == Sharing::Lines && lines.config().read_plans;
    let publisher = Publisher {
        team: Team { steps: if with_plans { state.steps() } else { Vec::new() }, ..Team::default() },
        clone: clone_id(git),
        lines: &lines,
        state,
        sharing,
    };

    let (mut edited, mut needs_scan) = (Vec::new(), hook.event.turn == TurnSignal::Prompt);
    if let Some(touched) = kind.work() {
        let files = touched.edited.iter().filter(|file| !file.is_folder);
        edited.extend(files.map(|file| file.area.path().to_owned()));
        needs_scan |= edited.len() < touched.edited.len() || !touched.also_edited.is_empty();
    }
    let catches_up = state.take_backlog() || kind.is_start();
    let is_turning_point = catches_up || kind.is_end() || *kind == EventKind::Finishing;
    let recent = Recent { edited: &edited, needs_scan: needs_scan || is_turning_point };
    let reader = lines.reader().filter(|reader| lines.is_published(reader));
    let mut news = Vec::from_iter(reader.and_then(|reader| publisher.news_of(reader, &recent)));

    // The mark comes first, so that hooks which run at once do not all look at every line.
    let is_sweeping = is_turning_point || !state.is_swept(lines.refs_stamp());
    let mut is_whole = true;
    if is_sweeping {
        state.note_sweep(lines.refs_stamp());
        let (others, is_done) = lines.in_full(|| publisher.news_of_others(reader, catches_up));
        is_whole = is_done && others.is_some();
        news.extend(others.into_iter().flatten());
    }
    for batch in news.chunks(BRANCHES_AT_ONCE) {
        let Ok(taken) = engine.publish(batch.to_vec(), hook.now, lines.config().fade()) else {
            is_whole = false;
            break;
        };
        for line in batch.iter().filter(|line| taken.contains(&line.name)) {
            state.note_published(&line.name, is_worth_keeping(line).then(|| digest(line)));
        }
    }
    if is_sweeping && !is_whole {
        state.note_sweep(None);
    }
}

struct Publisher<'a> {
    lines: &'a Lines,
    state: &'a State,
    clone: String,
    sharing: Sharing,
    team: Team,
}

impl Publisher<'_> {
    /// The line, unless the store has it as it is.
    fn news_of(&self, line: &Line, recent: &Recent<'_>) -> Option<SharedBranch> {
        let mut shared = self.signed(self.lines.outline(line, recent, self.sharing == Sharing::Lines)?);
        let step =
            self.team.intent_on(Some(&shared.place), &shared.name).filter(|_| !shared.changes.is_empty());
        shared.intent = step.map(|step| step.replace('\0', "")).or(shared.intent);
        let is_news = match is_worth_keeping(&shared) {
            true => !self.state.has_published(&shared.name, digest(&shared)),
            false => self.state.published_names().contains(&shared.name),
        };
        (is_news && shared.check().is_ok()).then_some(shared)
    }

    /// Of every line but the reader's. Those that are gone come without changes, which withdraws them.
    fn news_of_others(&self, reader: Option<&Line>, needs_scan: bool) -> Option<Vec<SharedBranch>> {
        let own = self.lines.own_lines()?;
        let mut gone = self.state.published_names();
        gone.retain(|name| own.iter().all(|line| line.name != *name));
        let withdrawn =
            gone.into_iter().map(|name| self.signed(SharedBranch { name, ..SharedBranch::default() }));
        let others = own.iter().filter(|line| reader.is_none_or(|reader| reader.name != line.name));
        let recent = Recent { needs_scan, ..Recent::default() };
        // A line that time cut short would replace a whole one.
        let whole_news = |line: &&Line| match self.lines.in_full(|| self.news_of(line, &recent)) {
            (news, true) => news,
            (_, false) => None,
        };
        Some(withdrawn.chain(others.filter_map(whole_news)).collect())
    }

    fn signed(&self, line: SharedBranch) -> SharedBranch {
        let machine = shorten(&gethostname::gethostname().to_string_lossy(), 60);
        SharedBranch { clone: self.clone.clone(), machine, ..line }
    }
}

/// Even without changes, a worktree's line tells others that its footprints need not stop them.
fn is_worth_keeping(line: &SharedBranch) -> bool {
    !line.changes.is_empty() || !line.place.is_empty()
}

fn digest(line: &SharedBranch) -> u64 {
    xxh3_64(json::to_text(line).as_bytes())
}
