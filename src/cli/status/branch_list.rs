//! The branches that `status` opens with.

use std::collections::{BTreeMap, BTreeSet};

use anstyle::Style;
use serde_json::{Value, json};

use crate::{
    advice::words::report,
    base::{
        text::{counted, excerpt, one_line},
        time,
    },
    cli::{
        branches, conflicts, output,
        output::{BLUE, BOLD, DIM, GREEN, RED, YELLOW, joined, paint, section},
        table,
    },
    forecast::{
        Branch, BranchState, Checked, Comparison, Finding, Forecast, Incomplete, Question, Role, Work,
    },
    git::{BranchName, Freshness},
    library::{
        TraceStore,
        branch_table::{self, BranchRow},
    },
    notes::team::Team,
    project::config::Config,
};

/// These keep a busy day within one screen. The rest are a count.
const MOST_REMOTE_BESIDE_LOCAL_WORK: usize = 4;
const MOST_REMOTE_ALONE: usize = 15;
const MOST_LANDED_WITHOUT_A_WORKTREE: usize = 3;

#[derive(Default)]
pub(super) struct BranchList {
    /// The local branches, and then those from elsewhere that are worth a row.
    rows: Vec<BranchRow>,
    /// Every branch that holds work, local or not.
    works: Vec<Work>,
    /// For each branch from elsewhere, the local work that it conflicts with.
    meets: BTreeMap<BranchName, BTreeSet<BranchName>>,
    /// The branches of worktrees whose work is too old to be forecast.
    faded: Vec<BranchName>,
    pub(super) omissions: Vec<String>,
}

impl BranchList {
    /// Outside git there are none. What cannot be looked at is said, and costs `status` none of its other parts.
    pub(super) fn of(store: &TraceStore, lists_all: bool) -> Self {
        let Some(git) = store.workspace().git() else { return Self::default() };
        let config = Config::of(git);
        config.fault.as_ref().inspect(|fault| output::notice(&fault.to_string()));
        let team = store.team(config.read_plans);
        let list = branches::forecast_of(git, config).and_then(|mut forecast| {
            report::missing_default(&forecast).inspect(|sentence| output::notice(sentence));
            branches::add_remote_branches(&mut forecast);
            store.add_peers(&mut forecast);
            Self::from_forecast(&forecast, &team, lists_all)
        });
        let list =
            list.unwrap_or_else(|reason| Self { omissions: report::omissions([&reason]), ..Self::default() });
        list.omissions.iter().for_each(|omission| output::notice(omission));
        list
    }

    fn from_forecast(forecast: &Forecast, team: &Team, lists_all: bool) -> Checked<Self> {
        let (mut list, mut found) = (Self::default(), Comparison::default());
        let (mut local, mut elsewhere) = (Vec::new(), Vec::new());
        for branch in forecast.branches() {
            if let Some(mut work) = found.unless_incomplete(forecast.work(branch, Freshness::Exact)).flatten()
            {
                work.by.introduce(team);
                let group = if branches::is_local(&work.by) { &mut local } else { &mut elsewhere };
                group.push(branch);
                list.works.push(work);
            }
        }
        found.append(list.find_meetings(forecast, &local, &elsewhere));

        elsewhere.retain(|branch| lists_all || local.is_empty() || list.meets.contains_key(&branch.name));
        for group in [Vec::from_iter(forecast.local_branches()), elsewhere] {
            let progress = branches::progress("Checking branches");
            list.rows.extend(branch_table::rows(forecast, &group, team, &progress)?);
        }
        let has_row = |name: &&BranchName| list.rows.iter().any(|row| row.party.name == **name);
        let in_worktrees = forecast.local_branches().filter(|branch| branch.worktree.is_some());
        let others =
            in_worktrees.map(|branch| &branch.name).filter(|name| Some(*name) != forecast.default_branch());
        let is_trunk = |name: &&BranchName| forecast.trunks().any(|trunk| trunk.name == **name);
        list.faded = others.filter(|name| !has_row(name) && !is_trunk(name)).cloned().collect();

        let in_rows = list.rows.iter().flat_map(|row| &row.found.incomplete);
        let reasons = forecast.incomplete().iter().chain(&found.incomplete).chain(in_rows);
        // A branch whose history is unrelated has that said in its own row.
        list.omissions = report::omissions(reasons.filter(|it| !matches!(it, Incomplete::NoCommonCommit(_))));
        list.omissions.extend(branches::lacks_history(forecast).then(branches::shallow_clone));
        Ok(list)
    }

    /// Records which branches from elsewhere conflict with local work, other than in quiet files.
    fn find_meetings(&mut self, forecast: &Forecast, local: &[&Branch], elsewhere: &[&Branch]) -> Comparison {
        let mut pairs = Vec::new();
        for &here in local {
            // A comparison takes the default branch as its second side.
            pairs.extend(
                elsewhere.iter().map(|&there| if here.is_trunk { [there, here] } else { [here, there] }),
            );
        }
        let question = Question::new(&conflicts::KINDS, Freshness::Exact);
        let found = forecast.compare_pairs(&pairs, &question, &branches::progress("Comparing branches"));
        for Finding { ours, theirs, .. } in found.findings.iter().filter(|finding| !finding.is_quiet) {
            if let Some([here, there]) =
                [[ours, theirs], [theirs, ours]].iter().find(|it| branches::is_local(it[0]))
            {
                self.meets.entry(there.name.clone()).or_default().insert(here.name.clone());
            }
        }
        found
    }

    pub(super) fn works_as_json(&self) -> Value {
        self.works.iter().map(branches::work_as_json).collect()
    }

    pub(super) fn rows_as_json(&self) -> Value {
        let as_json = |row: &BranchRow| {
            let worktree = row.party.worktree.as_ref().map(|root| root.to_string_lossy());
            json!({
                "name": row.party.name,
                "state": row.state,
                "behind": row.behind,
                "next": row.next,
                "worktree": worktree,
            })
        };
        self.rows.iter().map(as_json).collect()
    }

    pub(super) fn text(&self, shows_all: bool) -> String {
        let limit = |most: usize| if shows_all { usize::MAX } else { most };
        let has_local_work = self.works.iter().any(|work| branches::is_local(&work.by));
        let (local, elsewhere): (Vec<_>, Vec<_>) =
            self.rows.iter().partition(|row| row.party.role == Role::Local);
        let (mut shown, leftovers): (Vec<_>, Vec<_>) = local
            .into_iter()
            .partition(|row| row.state != BranchState::Landed || row.party.worktree.is_some());
        let most_leftovers = limit(MOST_LANDED_WITHOUT_A_WORKTREE);
        let most_remote =
            limit(if has_local_work { MOST_REMOTE_BESIDE_LOCAL_WORK } else { MOST_REMOTE_ALONE });
        shown.extend(leftovers.iter().take(most_leftovers).chain(elsewhere.iter().take(most_remote)));

        let cells = table::aligned_rows(shown.iter().map(|row| self.cells(row)));
        let rows = cells.into_iter().zip(&shown).flat_map(|(cells, row)| [cells, second_line(row)]);
        let remote_count = self.works.iter().filter(|work| !branches::is_local(&work.by)).count();
        let rest = rest_as_count(
            leftovers.len().saturating_sub(most_leftovers),
            remote_count.saturating_sub(elsewhere.len().min(most_remote)),
            elsewhere.iter().skip(most_remote).filter(|row| self.meets.contains_key(&row.party.name)).count(),
        );
        let remarks = self.work_on_the_default_branch().chain([self.faded_line(), rest]);
        section("Branches", &joined(rows.chain(remarks), "\n"))
    }

    fn cells(&self, row: &BranchRow) -> Vec<(Style, String)> {
        let says = match self.meets.get(&row.party.name) {
            Some(local) => {
                format!("conflicts with {}", report::listed(local.iter().map(|name| one_line(name))))
            }
            None => excerpt(row.party.intent.as_deref().unwrap_or_default(), 60),
        };
        let machine =
            row.party.machine.as_ref().map_or_else(String::new, |host| format!("on {}", excerpt(host, 30)));
        let age = if row.is_fresh { String::new() } else { time::ago(time::now() - row.party.changed_at) };
        let when = if row.party.has_agent { "agent active".to_owned() } else { age };
        vec![
            (BOLD, one_line(&row.party.name)),
            state_cell(row),
            (DIM, if row.behind > 0 { format!("{} behind", row.behind) } else { String::new() }),
            (DIM, joined([when, machine], " ")),
            (Style::new(), says),
        ]
    }

    fn faded_line(&self) -> String {
        match report::listed(self.faded.iter().map(|name| one_line(name))) {
            names if names.is_empty() => names,
            names => paint(DIM, format!("Not landed, and idle for longer than fade_days: {names}")),
        }
    }

    /// The default branch has no state, but its worktree may hold work too.
    fn work_on_the_default_branch(&self) -> impl Iterator<Item = String> {
        let has_no_row = |work: &&Work| self.rows.iter().all(|row| row.party.name != work.by.name);
        self.works.iter().filter(|work| branches::is_local(&work.by)).filter(has_no_row).map(|work| {
            let (name, files) = (paint(BOLD, one_line(&work.by.name)), report::first_file(&work.files));
            format!("{name} has uncommitted changes in {files}")
        })
    }
}

fn state_cell(row: &BranchRow) -> (Style, String) {
    let (style, word) = match row.state {
        BranchState::Landed if row.is_fresh && !row.is_dirty => (DIM, "no work yet"),
        BranchState::Landed => (DIM, "landed"),
        BranchState::Uncommitted => (YELLOW, "uncommitted"),
        BranchState::Conflicts => (RED, "conflicts"),
        BranchState::Breaks => (RED, "breaks"),
        BranchState::Stacked => (BLUE, "stacked"),
        BranchState::Ready => (GREEN, "ready"),
    };
    (style, word.to_owned())
}

/// Why a local branch is in its state, and its next step. The command comes last and is never wrapped, so that it
/// can be pasted.
fn second_line(row: &BranchRow) -> String {
    let notes = (!row.merge_notes.is_empty())
        .then(|| format!("{}.", counted(row.merge_notes.len() as u64, "merge note")));
    let next = row.next.as_ref().map(|command| format!("{} {command}", paint(DIM, "Next:")));
    match joined([row.reason(), notes, next].into_iter().flatten(), " ") {
        line if line.is_empty() || (row.party.role != Role::Local && !row.is_unrelated()) => String::new(),
        line => format!("    {line}"),
    }
}

fn rest_as_count(landed: usize, remote: usize, meeting: usize) -> String {
    let branches = |count: usize, sort: &str| match count {
        0 => String::new(),
        1 => format!("1 {sort} branch"),
        _ => format!("{count} {sort} branches"),
    };
    let meeting =
        if meeting > 0 { format!("({meeting} in conflict with local work)") } else { String::new() };
    match joined([branches(landed, "landed"), joined([branches(remote, "remote"), meeting], " ")], " and ") {
        counts if counts.is_empty() => counts,
        counts => paint(DIM, format!("Not shown: {counts}. --all lists everything.")),
    }
}
