//! The rules about branches, as facts in and an answer out.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::decide;
use crate::{
    advice::{
        facts::{BranchFacts, CommandFacts, Facts, NoteFacts, SharedFile},
        memory::Memory,
    },
    clients::event::Answer,
    forecast::{Incomplete, Party, Role, Update},
    git::{BranchName, RepoPath},
    notes::{
        actor::Actor,
        agent_id::AgentId,
        conversation::{Conversation, Record},
        event::{EventKind, TurnSignal},
        observation::{Guard, Observation, Touched},
    },
};

/// A conversation whose model has a turn after every answer.
struct Listener {
    conversation: Conversation,
    memory: Memory,
    guard: Guard,
}

impl Listener {
    fn new(guard: Guard) -> Self {
        Self { conversation: Conversation::default(), memory: Memory::default(), guard }
    }

    fn answer(&mut self, kind: EventKind<Touched>, branch: BranchFacts) -> Option<Answer> {
        let (holder, ancestors, name) = (AgentId::conversation(["a"]), Vec::new(), "a".to_owned());
        let observation = Observation {
            actor: Actor { holder, ancestors, name, branch: "ours".to_owned(), worktree: String::new() },
            can_inform: kind != EventKind::Finishing,
            kind,
            failed_on: Vec::new(),
            guard: self.guard,
            wants_team: false,
            wants_peers: None,
            conversation: Cow::Owned(self.conversation.clone()),
            unsaved: Vec::new(),
        };
        let decision = decide(&mut Facts {
            now: 0,
            observation,
            turn: TurnSignal::None,
            memory: self.memory.clone(),
            can_remember: true,
            notes: Some(NoteFacts::default()),
            branches: vec![branch],
            commands: CommandFacts::default(),
        });
        self.memory = decision.memory;
        self.conversation.apply(Record::Delivered(decision.delivery));
        self.conversation.apply(Record::Turn { is_boundary: true, message: None });
        decision.answer
    }

    /// The sort of the answer to each of some edits, each of which would cause one conflict.
    fn edits(&mut self, files: &[&SharedFile]) -> Vec<&'static str> {
        let mut edit =
            |file: &&SharedFile| sort(self.answer(EventKind::Before(Touched::default()), branch(&[file])));
        files.iter().map(&mut edit).collect()
    }
}

fn sort(answer: Option<Answer>) -> &'static str {
    match answer {
        None => "silent",
        Some(Answer::Refuse(_)) => "refused",
        Some(Answer::HoldBack(_)) => "held back",
        Some(Answer::Inform(_) | Answer::Notice(_)) => "told",
    }
}

fn branch(files: &[&SharedFile]) -> BranchFacts {
    BranchFacts {
        name: BranchName::new("ours"),
        update: Some(Update { trunk: "main".to_owned(), squashed_up_to: None }),
        shared_files: files.iter().copied().cloned().collect(),
        ..BranchFacts::default()
    }
}

/// A conflict in a file with the change of this number, which a branch has committed.
fn conflict(role: Role, name: &str, path: &str, change: u64) -> SharedFile {
    let (commit, changes) = ("1".repeat(40), json!([{"place": change, "text": change}]));
    let version = json!({"path": path, "entry": null, "inherited": []});
    let conflict: Value = json!({
        "kind": "Content",
        "file": {"base_commit": commit, "tips": [commit, commit], "base": version, "ours": version, "theirs": version},
        "regions": [{"in_base": {"start": 0, "end": 1}, "spans": null, "changes": [[], changes], "function": null}],
        "their_changes": changes, "removed": null, "may_be_resolved": false,
    });
    let (worktree, place, machine, intent) = Default::default();
    let (name, revision) = (BranchName::new(name), name.to_owned());
    SharedFile {
        theirs: Party {
            name,
            role,
            revision,
            worktree,
            place,
            machine,
            intent,
            is_committed: true,
            changed_at: 0,
            has_agent: false,
        },
        path: RepoPath::new(path).unwrap(),
        is_quiet: false,
        conflict: Some(serde_json::from_value(conflict).unwrap()),
        overlap: None,
        is_caused_by_edit: true,
        rows: Vec::new(),
        merge: None,
    }
}

#[test]
fn each_sort_of_branch_has_its_own_rule() {
    for (role, guard, expected) in [
        (Role::Default, Guard::Once, ["refused", "silent", "told", "silent"]),
        (Role::Default, Guard::Off, ["told", "silent", "told", "silent"]),
        (Role::Local, Guard::Once, ["told", "silent", "told", "silent"]),
        (Role::Peer, Guard::Once, ["told", "silent", "told", "silent"]),
        (Role::Local, Guard::Always, ["refused", "silent", "told", "silent"]),
        (Role::Remote, Guard::Always, ["told", "silent", "silent", "silent"]),
    ] {
        let (first, second) = (conflict(role, "other", "a.rs", 1), conflict(role, "other", "b.rs", 2));
        assert_eq!(
            Listener::new(guard).edits(&[&first, &first, &second, &second]),
            expected,
            "{role:?} {guard:?}"
        );
    }
}

#[test]
fn removed_code_refuses_once_for_each_branch() {
    let removed = |name, path, change| {
        let mut file = conflict(Role::Local, name, path, change);
        file.conflict.as_mut().unwrap().removed = serde_json::from_value(json!({"function": "f()"})).unwrap();
        file
    };
    let edits = [&removed("one", "a.rs", 1), &removed("one", "b.rs", 2), &removed("two", "c.rs", 3)];
    assert_eq!(Listener::new(Guard::Once).edits(&edits), ["refused", "told", "refused"]);
}

#[test]
fn one_change_is_told_under_one_branch_and_more_commits_once_more() {
    let [first, stacked, pushed, more, yet_more] = [
        (Role::Local, "one", 1),
        (Role::Local, "child", 1),
        (Role::Remote, "origin/one", 1),
        (Role::Local, "one", 2),
        (Role::Local, "one", 3),
    ]
    .map(|(role, name, change)| conflict(role, name, "a.rs", change));
    let mut uncommitted = more.clone();
    uncommitted.theirs.is_committed = false;
    assert_eq!(
        Listener::new(Guard::Once).edits(&[&first, &stacked, &pushed, &uncommitted, &more, &yet_more]),
        ["told", "silent", "silent", "silent", "told", "silent"]
    );
}

#[test]
fn only_a_conflict_that_was_never_told_is_worth_one_more_turn() {
    let finish = |listener: &mut Listener, file| sort(listener.answer(EventKind::Finishing, branch(&[file])));
    let (local, remote) =
        (conflict(Role::Local, "one", "a.rs", 1), conflict(Role::Remote, "origin/two", "a.rs", 2));
    let quiet = SharedFile { is_quiet: true, ..conflict(Role::Local, "one", "CHANGELOG.md", 3) };
    let mut listener = Listener::new(Guard::Once);
    assert_eq!(
        [&remote, &quiet, &local, &local].map(|file| finish(&mut listener, file)),
        ["silent", "silent", "held back", "silent"]
    );
    assert_eq!(finish(&mut Listener::new(Guard::Off), &local), "silent");
}

#[test]
fn news_that_finds_no_room_keeps_its_branch_owed() {
    let files =
        Vec::from_iter((0..10).map(|number| conflict(Role::Local, "one", &format!("{number}.rs"), number)));
    let (mut listener, mut kept) = (Listener::new(Guard::Once), Vec::new());
    for _ in 0..2 {
        let checked =
            Some(vec![(None, 1), (Some(BranchName::new("one")), 2), (Some(BranchName::new("two")), 3)]);
        listener.answer(EventKind::Other, BranchFacts { checked, ..branch(&Vec::from_iter(&files)) });
        kept.extend(listener.memory.worktrees.values().map(|memory| memory.checked.clone()));
    }
    assert_eq!(kept, [vec![1, 3], vec![1, 2, 3]]);
}

#[test]
fn running_out_of_time_is_admitted_again_after_each_recovery() {
    let mut listener = Listener::new(Guard::Once);
    let answers = [true, true, false, true].map(|is_late| {
        let (incomplete, compared) =
            (Vec::from_iter(is_late.then_some(Incomplete::OUT_OF_TIME)), vec![BranchName::new("main")]);
        sort(listener.answer(EventKind::Other, BranchFacts { incomplete, compared, ..branch(&[]) }))
    });
    assert_eq!(answers, ["told", "silent", "silent", "told"]);
}
