//! What a tool said about one pair, held against git's answer after each step.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;
use serde::Serialize;

use super::Role;
use super::arena::{FIRST_BRANCH, FirstSide, SECOND};
use super::selection::{Kind, Pair};
use crate::git::Import;
use crate::play::agent::Record;
use crate::play::judge::Conflicts;
use crate::play::steps::Step;
use crate::play::timing::Moment;
use crate::quiet::is_quiet;
use crate::tokens;

/// The product keeps these words for where git would stop.
pub static CONFLICT_WORDS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(will|would|now) conflicts?\b").expect("the pattern is valid"));
const OVERLAP_WORDS: &str = "also changes";

const STEPS_REF: &str = "refs/heads/steps";

pub struct Truth {
    /// The files that conflict with the first side after each of the second side's steps.
    after_step: Vec<Conflicts>,
    /// Each file that conflicts in the end, with the first step after which it did.
    causes: Vec<(String, usize)>,
}

impl Truth {
    pub fn new(pair: &Pair, steps: &[Step]) -> Result<Self> {
        let mut import = Import::default();
        for (number, step) in steps.iter().enumerate() {
            import.commit(STEPS_REF, (number == 0).then_some(&pair.base), "Step");
            step.removed.iter().for_each(|path| import.remove(path));
            step.written.iter().for_each(|file| import.write(&file.path, &file.content, file.is_executable));
        }
        import.run(pair.judge.root())?;
        let replayed = ["diff-tree", "-r", "--exit-code", STEPS_REF, &pair.second.commit];
        pair.judge.git(&replayed).run().context("the steps do not add up to the second side")?;

        let commits: Vec<_> = (0..steps.len()).rev().map(|back| format!("{STEPS_REF}~{back}")).collect();
        let after_step = pair.judge.conflicts_with_each(&pair.first.commit, &commits)?;
        // Git names some conflicts after the commit that brings them, as in `path~BRANCH`.
        let stem = |path: &str| path.split('~').next().unwrap_or_default().to_owned();
        let cause = |path: &String| {
            let has_it = |conflicts: &Conflicts| conflicts.iter().any(|other| stem(other) == stem(path));
            let step = after_step.iter().position(has_it);
            Ok((path.clone(), step.with_context(|| format!("no step makes {path} conflict"))?))
        };
        let causes = pair.conflicts.iter().map(cause).collect::<Result<_>>()?;
        Ok(Self { after_step, causes })
    }
}

#[derive(Serialize)]
pub struct Outcome {
    pub id: String,
    pub kind: Kind,
    pub first_side: FirstSide,
    /// The second side's steps.
    pub edits: usize,
    pub conflicts: Conflicts,
    #[serde(flatten)]
    pub scores: BTreeMap<Role, Score>,
}

impl Outcome {
    pub fn new(pair: &Pair, steps: &[Step]) -> Self {
        Self {
            id: pair.id.clone(),
            kind: pair.kind,
            first_side: pair.first_side,
            edits: steps.len(),
            conflicts: pair.conflicts.clone(),
            scores: BTreeMap::new(),
        }
    }
}

#[derive(Default, Serialize)]
pub struct Score {
    /// The conflicting files that were told in time. Quiet files are neither here nor among the misses.
    pub told: Vec<String>,
    pub misses: Vec<Fault>,
    /// The first message that calls a clean merge a conflict.
    pub false_alarm: Option<Fault>,
    /// Whether a message to the second agent does, after the start, which lists every branch.
    pub names_other_branch: bool,
    pub tells_overlap: bool,
    pub refusals: usize,
    pub repeats_refused: usize,
    /// The tokens of each message after the agents' starts.
    pub message_tokens: Vec<u64>,
    pub opening_tokens: u64,
    pub failures: Vec<String>,
    #[serde(skip)]
    pub records: Vec<Record>,
}

#[derive(Serialize)]
pub struct Fault {
    pub path: Option<String>,
    /// The second side's step that causes the conflict or drew the alarm, counted from 1.
    pub edit: Option<usize>,
    pub cause: &'static str,
    pub said: Option<String>,
}

struct Message {
    text: String,
    is_to_second: bool,
    /// The second side's step during which it came. It is none before the first, and past the last at the stop.
    step: Option<usize>,
    says_conflict: bool,
}

impl Message {
    fn new(role: Role, record: &Record) -> Option<Self> {
        let (text, is_to_second) = (record.message()?, record.agent == SECOND);
        let says_conflict = match role {
            Role::Peer => text.to_lowercase().contains("conflict"),
            Role::Stigmergy | Role::Baseline => CONFLICT_WORDS.is_match(&text),
        };
        let step = if record.moment == Moment::Stop { Some(usize::MAX) } else { record.step };
        Some(Self { text, is_to_second, step: step.filter(|_| is_to_second), says_conflict })
    }
}

impl Score {
    pub fn new(role: Role, truth: &Truth, steps: &[Step], records: Vec<Record>) -> Self {
        let messages = Vec::from_iter(records.iter().filter_map(|record| Message::new(role, record)));
        let refusals = || records.iter().filter(|record| record.is_refusal());
        let tokens = |at_start: bool| {
            let chosen = records.iter().filter(move |record| (record.moment == Moment::Start) == at_start);
            chosen.filter_map(Record::message).map(|text| tokens::count(&text))
        };
        let mut score = Self {
            names_other_branch: messages.iter().any(|it| it.step.is_some() && it.text.contains(FIRST_BRANCH)),
            tells_overlap: messages.iter().any(|it| it.text.contains(OVERLAP_WORDS) && !it.says_conflict),
            refusals: refusals().count(),
            repeats_refused: refusals().filter(|record| record.is_repeat).count(),
            message_tokens: tokens(false).collect(),
            opening_tokens: tokens(true).sum(),
            failures: records.iter().filter_map(|record| record.answer.failure.clone()).collect(),
            ..Self::default()
        };
        for (path, cause) in truth.causes.iter().filter(|(path, _)| !is_quiet(path)) {
            match miss(path, *cause, steps, &messages) {
                None => score.told.push(path.clone()),
                Some(fault) => score.misses.push(fault),
            }
        }
        if truth.causes.is_empty() {
            let alarm = messages.iter().find(|message| message.says_conflict);
            score.false_alarm = alarm.map(|message| false_alarm(message, truth, steps));
        }
        Self { records, ..score }
    }
}

/// Why the conflict that step `cause` brings to `path` was not told in time, with the nearest thing said.
fn miss(path: &str, cause: usize, steps: &[Step], messages: &[Message]) -> Option<Fault> {
    let is_about_file = |message: &&Message| {
        let step = message.step.and_then(|step| steps.get(step));
        message.text.contains(path) || step.is_some_and(|step| step.file == steps[cause].file)
    };
    let on_file = || messages.iter().filter(|message| message.is_to_second).filter(is_about_file);
    let (why, said) = match (on_file().find(|message| message.says_conflict), on_file().next_back()) {
        (Some(message), _) if message.step <= Some(cause) => return None,
        (Some(late), _) => ("told too late", Some(late)),
        (None, Some(vague)) => ("not called a conflict", Some(vague)),
        (None, None) => ("not told", None),
    };
    let said = said.map(|message| message.text.clone());
    Some(Fault { path: Some(path.to_owned()), edit: Some(cause + 1), cause: why, said })
}

fn false_alarm(message: &Message, truth: &Truth, steps: &[Step]) -> Fault {
    let step = message.step.filter(|&step| step < steps.len());
    let cause = match step {
        _ if !message.is_to_second => "said to the first agent",
        Some(step) if !truth.after_step[step].is_empty() => "git conflicts here too, until a later edit",
        _ => "git merges this cleanly",
    };
    let path = step.map(|step| steps[step].path().to_owned());
    Fault { path, edit: step.map(|step| step + 1), cause, said: Some(message.text.clone()) }
}
