use std::{borrow::Cow, fs};

use serde_json::json;

use super::{Agent, World, assert_has, edit, on_each_database, text_of};
use crate::{
    Claim, Deposit, Error, Sense, TraceType,
    notes::{
        agent_id::AgentId,
        area::Area,
        conversation::Conversation,
        event::{Ancestor, EventKind},
        observation::{File, Guard, Observation, Report, Touched, Verdict},
    },
};

const HELD: &str = "DENY Not applied yet: read the warning on a.rs above, then repeat this edit.";

fn thirty_files() -> String {
    (0..30).map(|number| format!(" f{number}.rs")).collect()
}

fn long(number: usize) -> String {
    format!("Trap {number}: {}", "a long story ".repeat(9))
}

on_each_database!(every_edit_of_a_message_is_held_until_the_model_has_had_a_turn, |world| {
    world.danger("a.rs", "Trap");
    let agent = world.agent("editor");
    assert_has(&agent.before_edit("a.rs", 0), "Trap");
    for change in [1, 2, 3, 4, 0] {
        assert_eq!(agent.before_edit("a.rs", change), HELD);
    }
    assert_eq!(agent.before_edit("b.rs", 5), "");
    agent.turn();
    assert_eq!(agent.before_edit("a.rs", 0) + &agent.before_edit("a.rs", 6), "");

    let reader = world.agent("reader");
    assert_has(&reader.shell("PostToolUse", "cat a.rs"), "Trap");
    assert_eq!(reader.shell("PreToolUse", "sed -i s/a/b/ a.rs"), HELD);
    reader.event("UserPromptSubmit");
    assert_eq!(reader.shell("PreToolUse", "sed -i s/a/c/ a.rs"), "");
});

on_each_database!(without_boundaries_a_repeat_or_three_refusals_stand_for_a_turn, |world| {
    world.danger("a.rs", "Trap");
    let [repeater, varier, reader] =
        ["repeater", "varier", "reader"].map(|name| world.agent_without_boundaries(name));
    let refusals = |agent: &Agent<'_>, changes: &[u64]| {
        Vec::from_iter(changes.iter().map(|change| agent.before_edit("a.rs", *change).starts_with("DENY")))
    };
    assert_eq!(refusals(&repeater, &[0, 1, 1, 2]), [true, true, false, false]);
    assert_eq!(refusals(&varier, &[0, 1, 2, 3]), [true, true, true, false]);
    assert_has(&reader.read("a.rs"), "Trap");
    assert_eq!(refusals(&reader, &[0]), [false]);
});

on_each_database!(a_second_hook_on_the_same_call_is_no_repeat, |world| {
    world.danger("a.rs", "Trap");
    let (agent, mut call) = (world.agent_without_boundaries("twice"), edit("a.rs", 0));
    call["tool_use_id"] = json!("one");
    assert_has(&agent.send("PreToolUse", call.clone()), "Trap");
    assert_eq!(agent.send("PreToolUse", call), "");
    assert_eq!(agent.before_edit("a.rs", 1), HELD);
});

on_each_database!(nobody_is_refused_for_good, |world| {
    world.danger("a.rs", "Trap");
    let agent = world.agent("boundaries stop");
    assert_has(&agent.before_edit("a.rs", 0), "DENY");
    world.pass_minutes(11);
    assert_eq!(agent.before_edit("a.rs", 0), "");

    fs::remove_dir_all(world.folder.path().join("state")).unwrap();
    fs::write(world.folder.path().join("state"), "in the way").unwrap();
    let told = world.agent("nothing is remembered").before_edit("a.rs", 0);
    assert!(told.contains("Trap") && !told.contains("Not applied"), "{told}");
});

on_each_database!(what_found_no_room_is_met_again_at_its_file, |world| {
    for number in 0..30 {
        world.danger(&format!("f{number}.rs"), &long(number));
    }
    let (agent, command) = (world.agent("sed"), format!("sed -i s/a/b/{}", thirty_files()));
    let mut told = agent.shell("PreToolUse", &command);
    let unlisted = (0..30).find(|number| !told.contains(&format!("Trap {number}:"))).unwrap();
    agent.turn();
    told += &agent.before_edit(&format!("f{unlisted}.rs"), 0);
    assert_has(&told, &format!("Trap {unlisted}:"));
    for _ in 0..3 {
        agent.turn();
        told += &agent.shell("PreToolUse", &command);
    }
    assert_eq!((told.matches("Trap").count(), agent.shell("PreToolUse", &command)), (30, String::new()));
});

on_each_database!(notes_that_a_read_of_many_files_left_out_come_with_their_own, |world| {
    for number in 0..30 {
        world
            .store
            .deposit(Deposit::new(format!("f{number}.rs"), long(number), "a", TraceType::Info))
            .unwrap();
    }
    let agent = world.agent("head");
    let first = agent.shell("PostToolUse", &format!("head{}", thirty_files()));
    let later: String = (0..30).map(|number| agent.read(&format!("f{number}.rs"))).collect();
    assert!(first.matches("Trap").count() < 30);
    assert_eq!((first + &later).matches("Trap").count(), 30);
});

on_each_database!(every_danger_of_a_crowded_file_arrives_in_the_end, |world| {
    (0..150).for_each(|number| world.danger("a.rs", &format!("Trap {number}.")));
    let agent = world.agent("editor");
    let mut told = agent.before_edit("a.rs", 0);
    assert_eq!(agent.before_edit("a.rs", 1), HELD);
    agent.turn();
    assert_eq!(agent.before_edit("a.rs", 0) + &agent.before_edit("a.rs", 1), "", "the repeat was promised");
    for change in 2..12 {
        told += &agent.before_edit("a.rs", change);
        agent.turn();
    }
    assert_eq!(told.matches("Trap").count(), 150);
});

on_each_database!(an_agents_own_marks_in_a_folder_hide_no_others, |world| {
    fs::create_dir(world.folder.path().join("lib")).unwrap();
    world.agent("other-0001").edited("lib/y.rs");
    assert!(world.store.claim(&Claim::new("lib/z.rs", "tester")).unwrap().granted());
    let agent = world.agent("busy");
    for file in (0..70).map(|number| format!("lib/f{number}.rs")) {
        agent.claim(&file);
        agent.edited(&file);
    }
    let told = agent.shell("PreToolUse", "mv lib moved");
    assert_has(&told, "EDITED by claude-0001");
    assert_has(&told, "CLAIMED by tester");
});

on_each_database!(an_agents_own_dangers_in_a_folder_hide_no_weaker_one, |world| {
    fs::create_dir(world.folder.path().join("lib")).unwrap();
    world.danger("lib/z.rs", "Trap");
    let agent = world.agent("auditor");
    for number in 0..70 {
        let danger = Deposit::new(format!("lib/f{number}.rs"), "Mine", "me", TraceType::Danger);
        agent.tools().deposit(danger.intensity(1.0)).unwrap();
    }
    assert_has(&agent.shell("PreToolUse", "mv lib moved"), "Trap");
});

on_each_database!(an_answer_that_was_not_printed_is_not_seen, |world| {
    world.danger("a.rs", "Trap");
    let agent = world.agent("cut off");
    agent.handle("PreToolUse", edit("a.rs", 0), || Ok(world.store.engine.clone()), |_| false);
    agent.turn();
    assert_has(&agent.before_edit("a.rs", 0), "Trap");
});

on_each_database!(a_held_lock_changes_no_verdict_and_a_later_event_catches_up, |world| {
    world.danger("a.rs", "Trap");
    let [compacted, leaving, author, other] =
        ["compacted", "leaving", "author-0001", "other"].map(|name| world.agent(name));
    let strict = Agent { guard: Guard::Always, ..world.agent("strict") };
    compacted.read("a.rs");
    leaving.claim("docs/");
    world.while_locked(|| {
        assert_has(&compacted.send("SessionStart", json!({"source": "compact"})), "Trap");
        for _ in 0..2 {
            assert_has(&strict.before_edit("docs/x", 0), "DENY Not applied: another agent has claimed");
            strict.turn();
        }
        leaving.event("SessionEnd");
        author.edited("b.rs");
        assert_eq!(strict.before_edit("docs/x", 0), "");
        assert_has(&other.before_edit("b.rs", 0), "EDITED by claude-0001");
        assert_eq!(world.claimed(), ["docs/"]);
    });
    assert_has(&compacted.before_edit("a.rs", 0), "Trap");
    assert!(world.claimed().is_empty());
    assert_eq!(world.store.engine.presence().unwrap().footprints.len(), 1);
    other.turn();
    assert_eq!(other.before_edit("b.rs", 0), "");
});

on_each_database!(an_outage_is_admitted_once_and_loses_no_edit, |world| {
    let (agent, mut told) = (world.agent("author-0001"), Vec::new());
    for file in ["a.rs", "b.rs"] {
        agent.handle(
            "PostToolUse",
            edit(file, 0),
            || Err(Error::unavailable("down")),
            |answer| {
                told.push(text_of(answer).contains("could not check"));
                true
            },
        );
    }
    assert_eq!(told, [true, false]);
    assert_has(&world.agent("other").before_edit("b.rs", 0), "EDITED by claude-0001");
});

on_each_database!(a_second_outage_is_admitted_though_the_store_did_not_change_in_between, |world| {
    let agent = world.agent("editor");
    agent.read("a.rs");
    for _ in 0..2 {
        let mut told = String::new();
        agent.handle(
            "PreToolUse",
            edit("a.rs", 0),
            || Err(Error::unavailable("down")),
            |answer| {
                told = text_of(answer);
                true
            },
        );
        assert_has(&told, "could not check");
        assert_eq!(agent.read("a.rs"), "");
    }
});

on_each_database!(reading_again_arms_the_news_again, |world| {
    let (reader, writer) = (world.agent("reader"), world.agent("writer-0001"));
    reader.read("a.rs");
    for _ in 0..2 {
        writer.edited("a.rs");
        assert_has(&reader.event("UserPromptSubmit"), "EDITED by claude-0001");
        writer.edited("a.rs");
        assert_eq!(reader.event("UserPromptSubmit") + &reader.before_edit("a.rs", 0), "");
        reader.read("a.rs");
        assert_eq!(reader.event("UserPromptSubmit"), "");
    }
});

on_each_database!(news_is_not_crowded_out_by_other_files, |world| {
    let (reader, writer) = (world.agent("reader"), world.agent("writer"));
    reader.read("a.rs");
    writer.edited("a.rs");
    let others: String = (0..600).map(|number| format!(" f{number}.rs")).collect();
    writer.shell("PostToolUse", &format!("sed -i s/a/b/{others}"));
    assert_has(&reader.event("UserPromptSubmit"), "# a.rs\nEDITED");
});

on_each_database!(a_subagents_edits_become_its_parents, |world| {
    let parent = world.agent("parent-0001");
    parent.read("a.rs");
    let child = parent.subagent("child");
    child.edited("a.rs");
    child.edited("b.rs");
    child.event("SubagentStop");
    assert_eq!(parent.event("UserPromptSubmit") + &parent.before_edit("a.rs", 0), "");
    assert_has(&world.agent("other").before_edit("b.rs", 0), "EDITED by claude-0001 just now, still active");
    parent.event("SessionEnd");
    assert_eq!(world.agent("later").before_edit("b.rs", 0), "");
});

on_each_database!(an_edit_that_passes_to_a_parent_stops_nobody_a_second_time, |world| {
    let (parent, other) = (world.agent("parent-0001"), world.agent("other"));
    let child = parent.subagent("child");
    child.edited("a.rs");
    assert_has(&other.before_edit("a.rs", 0), "DENY");
    other.turn();
    child.event("SubagentStop");
    assert_eq!(other.before_edit("a.rs", 1), "");
    parent.edited("a.rs");
    assert_has(&other.before_edit("a.rs", 2), "EDITED by claude-0001");
});

on_each_database!(after_compaction_an_agent_is_shown_its_own_dangers, |world| {
    let agent = world.agent("author");
    let leave = |area: &str| {
        agent.tools().deposit(Deposit::new(area, format!("Mine on {area}"), "me", TraceType::Danger)).unwrap()
    };
    leave("a.rs");
    leave("b.rs");
    assert_eq!(agent.read("a.rs"), "");
    assert_has(&agent.send("SessionStart", json!({"source": "compact"})), "Mine on a.rs");
    leave("c.rs");
    assert_has(&agent.read("a.rs"), "Mine on a.rs");
    let before_edit = agent.before_edit("b.rs", 0);
    assert!(before_edit.contains("Mine on b.rs") && !before_edit.starts_with("DENY"), "{before_edit}");
    assert_eq!(agent.read("c.rs"), "");
});

on_each_database!(the_conversation_after_a_clear_hears_of_the_released_claims, |world| {
    let agent = world.agent("before");
    agent.claim("src/");
    agent.send("SessionEnd", json!({"reason": "clear"}));
    let start = |name| world.agent(name).send("SessionStart", json!({"source": "clear"}));
    assert_has(&start("after"), "released its claims on src/.");
    assert!(world.claimed().is_empty() && !start("another").contains("released"));
});

on_each_database!(an_active_holder_keeps_its_claims_and_a_killed_one_loses_them, |world| {
    let agent = world.agent("holder");
    agent.claim("src/");
    agent.edited("README.md");
    for worker in [agent.clone(), agent.subagent("child"), agent.clone()] {
        world.pass_minutes(20);
        worker.event("Stop");
    }
    let take = || world.store.claim(&Claim::new("src/a.rs", "tester")).unwrap().granted();
    assert!(!take());

    world.pass_minutes(31);
    assert_eq!(world.agent("next").before_edit("README.md", 0), "");
    assert!(take());
    assert_has(&agent.event("UserPromptSubmit"), "Your claim on src/ ended and was taken by tester");
    assert_eq!(
        (agent.event("UserPromptSubmit"), world.claimed()),
        (String::new(), vec!["src/a.rs".to_owned()])
    );
    assert!(agent.tools().claim(&Claim::new("docs/", "holder")).unwrap().lost().is_empty());
});

on_each_database!(asking_about_a_folder_or_claiming_it_shows_who_edits_there, |world| {
    world.agent("author-0001").edited("src/deep/a.rs");
    for area in [".", "src/", "src"] {
        assert_has(
            &world.store.brief(&Sense::new(area), 600).unwrap(),
            "# src/deep/a.rs\nEDITED by claude-0001",
        );
    }
    let outcome = world.store.claim(&Claim::new("src/", "late")).unwrap();
    assert_has(&crate::advice::words::receipt::claimed(&outcome), "lately: src/deep/a.rs by claude-0001");
    assert_eq!(
        (outcome.granted(), &json!(outcome)["edited_by"][0]["agent_id"]),
        (true, &json!("claude-0001"))
    );
});

on_each_database!(a_conversations_state_is_bounded_and_rows_expire_in_batches, |world| {
    let agent = world.agent("busy");
    for batch in 0..40 {
        agent.shell(
            "PostToolUse",
            &(0..250).fold("cat".to_owned(), |line, file| format!("{line} f{batch}-{file}")),
        );
    }
    let log = world.store.caller.state.as_ref().unwrap().conversation(&AgentId::conversation(["busy"]));
    assert!((1500..7000).contains(&log.conversation().viewed().count()));

    let names = Vec::from_iter((0..40).map(|number| format!("old-{number}")));
    names.iter().for_each(|name| drop(world.agent(name).edited(name)));
    let left_after_an_event = |name| {
        world.pass_minutes(25 * 60);
        world.agent(name).event("UserPromptSubmit");
        world.pass_minutes(-25 * 60);
        world.store.engine.presence().unwrap().footprints.len()
    };
    assert_eq!(["first", "second"].map(left_after_an_event), [8, 0]);
    assert_eq!(world.store.engine.presence().unwrap().agents.len(), 2);
});

on_each_database!(a_fork_passes_its_originals_marks_only_up_to_their_parting, |world| {
    let original = world.agent("original");
    original.claim("early.rs");
    let parted_at = world.store.engine.now().unwrap();
    original.claim("late.rs");
    let ancestors = vec![Ancestor { holder: AgentId::conversation(["original"]), until: Some(parted_at) }];
    let actor = world.store.caller.acting_as(AgentId::conversation(["fork"]), ancestors, "fork".to_owned());
    let file = |name| File {
        area: Area::clean(name),
        content: None,
        is_folder: false,
        focus: None,
        renamed_from: Vec::new(),
    };
    let observation = Observation {
        wants_peers: None,
        wants_team: true,
        failed_on: Vec::new(),
        kind: EventKind::Before(Touched {
            edited: vec![file("early.rs"), file("late.rs")],
            ..Touched::default()
        }),
        can_inform: true,
        guard: Guard::Once,
        conversation: Cow::Owned(Conversation::default()),
        unsaved: vec![Report::sign_of_life(actor.clone(), 0)],
        actor,
    };
    world.danger("late.rs", "Trap");

    // Both ends of the engine survive a journey as JSON.
    let sent: Observation<'_> = serde_json::from_value(json!(observation)).unwrap();
    let verdict: Verdict = serde_json::from_value(json!(world.store.engine.decide(&sent).unwrap())).unwrap();
    let found = Vec::from_iter(
        verdict.warnings.entries.iter().map(|entry| (entry.area().shown(), entry.mark.text())),
    );
    assert_eq!(found, [("late.rs", "Trap"), ("late.rs", "")]);
});
