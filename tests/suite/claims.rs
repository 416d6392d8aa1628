//! Claims between real processes.

use std::{sync::Barrier, thread};

use serde_json::json;

use crate::support::{Dir, assert_has};

#[test]
fn eight_racing_processes_have_exactly_one_winner() {
    let main = Dir::repo();
    let other = main.worktree("other");
    let (absolute, uri) =
        (other.absolute("src/auth/session.ts"), format!("file://{}", main.absolute("src/auth")));
    let spellings = [
        "src/auth/session.ts",
        "./SRC//auth/",
        "src\\auth\\session.ts:4",
        "src/*",
        ".",
        "src/db/../auth",
        &absolute,
        &uri,
    ];
    let barrier = Barrier::new(spellings.len());
    let wins: Vec<Vec<bool>> = thread::scope(|scope| {
        let racers: Vec<_> = (spellings.iter().enumerate())
            .map(|(number, area)| {
                let (mut server, barrier) = ([&main, &other][number % 2].server(&[]), &barrier);
                let claim = json!({"area": area, "agent_id": format!("agent{}", number / 2)});
                let mut release = claim.clone();
                release["release"] = json!(true);
                let race = move |_| {
                    barrier.wait();
                    let granted = server.call("claim_area", claim.clone())["granted"] == true;
                    barrier.wait();
                    server.call("claim_area", release.clone());
                    granted
                };
                scope.spawn(|| (0..40).map(race).collect())
            })
            .collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    assert_eq!(
        (0..40).map(|round| wins.iter().filter(|racer| racer[round]).count()).collect::<Vec<_>>(),
        [1; 40]
    );
}

#[test]
fn a_holder_is_a_name_in_a_worktree_whether_by_tool_or_command() {
    let main = Dir::repo();
    let other = main.worktree("other");
    let granted =
        main.server(&[]).call("claim_area", json!({"area": "src/", "agent_id": "claude", "action": "Tidy"}));
    assert_eq!(granted, json!({"granted": true, "expires_at": granted["expires_at"].as_str().unwrap()}));
    main.dir("src").run(&["claim", "a.rs", "--agent", "claude"]).ok();

    let refused = other.run(&["claim", "src/b.rs", "--agent", "claude", "--json"]);
    let held =
        json!({"area": "src/", "agent_id": "claude", "action": "Tidy", "expires_at": granted["expires_at"]});
    assert_eq!(
        (refused.code, refused.stdout),
        (Some(1), format!("{}\n", json!({"granted": false, "held_by": [held]})))
    );
    assert_eq!(other.json(&["status"])["claims"][0], held);
    assert_eq!(other.json(&["release", "--agent", "claude"]), json!({"released": []}));
    assert_eq!(main.json(&["release", "--agent", "claude"]), json!({"released": ["src/", "src/a.rs"]}));
}

#[test]
fn a_forced_release_is_reported_to_the_holder() {
    let repo = Dir::repo();
    let mut server = repo.server(&[]);
    let claim = json!({"area": "src/a.rs", "agent_id": "stuck"});
    server.call("claim_area", claim.clone());
    assert_has(&repo.run(&["release", "src/a.rs"]).stderr, "--force");
    assert_eq!(repo.run(&["release", "src/a.rs", "--force"]).ok(), "Released src/a.rs\n");
    assert_has(&server.try_call("claim_area", claim).unwrap()[1], "taken by tester");
}
