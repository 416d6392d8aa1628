//! The lines of work, their conflicts and their merge order, as the page and `watch` get them.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
    time::{Duration, SystemTime},
};

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{Conflict, Refreshed};
use crate::{
    advice::words::lines as words,
    base::{time, time::Millis},
    forecast::{
        lines::Lines,
        report::{Incomplete, Role, Work},
    },
    library::TraceStore,
    project::config::Config,
};

/// Looking takes at most a quarter of the time of one core.
const PAUSE_FACTOR: u32 = 3;

#[derive(Default, Hash, Serialize)]
pub(crate) struct Forecast {
    /// False until the first look has ended. No conflict then means nothing.
    is_ready: bool,
    /// Whether git answered every question about the lines that can be merged at all.
    pub(crate) is_whole: bool,
    is_in_git: bool,
    /// The default branch, and then the others in the order in which to merge them.
    pub(super) lines: Vec<Line>,
    #[serde(skip)]
    pub(crate) conflicts: Vec<Conflict>,
    conflict_count: usize,
    pairs: Vec<Pair>,
    /// What could not be compared, in sentences.
    pub(crate) omissions: Vec<String>,
    /// The worktrees that were compared.
    #[serde(skip)]
    pub(super) places: Vec<String>,
}

#[derive(Hash, Serialize)]
pub(super) struct Line {
    pub(super) name: String,
    is_default: bool,
    pub(super) is_remote: bool,
    /// The host of a line in another clone.
    machine: Option<String>,
    has_worktree: bool,
    has_agent: bool,
    intent: Option<String>,
    is_committed: bool,
    changed_at: Millis,
    commits: usize,
    /// The nearest line whose commits it holds.
    builds_on: Option<String>,
    file_count: usize,
    #[serde(skip)]
    pub(super) files: Vec<String>,
}

/// Two lines that conflict.
#[derive(Hash, Serialize)]
struct Pair {
    between: [String; 2],
    /// The id of their first conflict, which may be told under other lines that hold the same changes.
    conflict: String,
    /// The files in which they conflict, if all of those are quiet.
    only_in: BTreeSet<String>,
}

impl Forecast {
    /// A look can take seconds, so nobody waits for one.
    pub(crate) fn follow(store: Arc<TraceStore>) -> Arc<Refreshed<Self>> {
        Refreshed::new(Self::default(), Duration::ZERO, PAUSE_FACTOR, move || Self::of(&store))
    }

    /// What a line is for. What has landed on the default branch is no longer anyone's intent.
    pub(crate) fn intent_of(&self, name: &str) -> Option<&str> {
        let line = self.lines.iter().find(|line| line.name == name)?;
        line.intent.as_deref().filter(|_| !(line.is_default && line.is_committed))
    }

    fn of(store: &TraceStore) -> Self {
        let Some(git) = store.workspace().git() else { return Self { is_ready: true, ..Self::default() } };
        let mut forecast = Self { is_ready: true, is_in_git: true, ..Self::default() };
        let config = Config::of(git).inspect_err(|error| forecast.omissions.push(error.to_string()));
        match Lines::for_person(git, config.unwrap_or_default(), time::from_system(SystemTime::now()), &[]) {
            Ok(mut lines) => {
                store.add_far_lines(&mut lines);
                forecast.fill(store, &lines);
            }
            Err(gap) => forecast.omissions.push(words::gap(&gap)),
        }
        forecast
    }

    fn fill(&mut self, store: &TraceStore, lines: &Lines) {
        let mut overview = lines.overview(&|_, _| {});
        let team = store.team(lines.config().read_plans);
        let turn = |work: &Work| overview.order.iter().position(|name| *name == work.by.name);
        overview.lines.sort_by_cached_key(turn);
        for Work { mut by, files } in overview.lines {
            by.introduce(&team);
            self.lines.push(Line {
                is_default: by.role == Role::Default,
                is_remote: by.role == Role::Remote,
                has_worktree: by.worktree.is_some(),
                machine: by.machine,
                has_agent: by.has_agent,
                intent: by.intent,
                is_committed: by.is_committed,
                changed_at: by.changed_at,
                commits: lines.commits_of(&by.name),
                builds_on: overview
                    .stacks
                    .iter()
                    .rfind(|[_, above]| *above == by.name)
                    .map(|it| it[0].clone()),
                file_count: files.len(),
                files,
                name: by.name,
            });
        }
        self.conflicts.extend(overview.conflicts.iter().map(|(name, it)| Conflict::in_text(lines, name, it)));
        self.conflicts.extend(overview.uses.iter().map(|broken| Conflict::of_use(lines, broken)));
        self.conflicts.sort_by(|a, b| a.rank().cmp(&b.rank()));
        let mut met: HashMap<String, usize> = HashMap::new();
        for conflict in &mut self.conflicts {
            let count = met.entry(conflict.subject()).and_modify(|count| *count += 1).or_default();
            conflict.id = format!("{:08x}-{count}", xxh3_64(conflict.subject().as_bytes()) as u32);
        }
        self.conflict_count = self.conflicts.len();
        self.pairs = pairs(&self.conflicts, &overview.repeats);
        self.is_whole = lines.gaps().iter().all(|gap| {
            matches!(
                gap,
                Incomplete::NoCommonCommit(_)
                    | Incomplete::UnknownBase { .. }
                    | Incomplete::PartlyShared(_)
                    | Incomplete::Unfetched
            )
        });
        self.places = lines.places();
        self.omissions.extend(words::omissions(&lines.gaps(), overview.unpaired, ""));
    }
}

fn pairs(conflicts: &[Conflict], repeats: &[([String; 2], String)]) -> Vec<Pair> {
    let repeated = repeats.iter().filter_map(|(between, path)| {
        Some((between, conflicts.iter().find(|conflict| conflict.concerns(path, between))?))
    });
    let mut by_lines: BTreeMap<[&String; 2], Vec<&Conflict>> = BTreeMap::new();
    for ([one, other], conflict) in conflicts.iter().map(|it| (&it.between, it)).chain(repeated) {
        by_lines.entry([one.min(other), one.max(other)]).or_default().push(conflict);
    }
    let pair = |(between, theirs): ([&String; 2], Vec<&Conflict>)| {
        let are_quiet = theirs.iter().all(|conflict| conflict.is_quiet);
        Pair {
            between: between.map(String::clone),
            conflict: theirs[0].id.clone(),
            only_in: theirs.iter().filter(|_| are_quiet).map(|conflict| conflict.path.clone()).collect(),
        }
    };
    by_lines.into_iter().map(pair).collect()
}
