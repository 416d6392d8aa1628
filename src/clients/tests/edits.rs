use serde_json::{Value, json};

use super::work;
use crate::clients::edit::{Applied, Change};

/// `scripts/test-clients` checks that the real clients still write each case's `after`.
#[test]
fn an_edit_gives_what_the_real_client_wrote() {
    let mut wrong = Vec::new();
    for line in include_str!("../../../tests/fixtures/edits.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let [client, tool] = ["client", "tool"].map(|name| case[name].as_str().unwrap());
        let input = if client == "codex" { json!({"command": case["input"]}) } else { case["input"].clone() };
        let edit = work(client, tool, input).edits.pop();
        let moves = edit.as_ref().is_some_and(|edit| edit.moved_to.as_deref() == Some("FILE.moved"));
        let applied =
            edit.map_or(Applied::CannotTell, |edit| edit.apply(case["before"].as_str().map(str::as_bytes)));
        let was_rejected = case["after"] == case["before"] && case["moves"] != true;
        let expected = match case["after"].as_str() {
            _ if case["cannot_tell"] == true || was_rejected => Applied::CannotTell,
            Some(after) => Applied::Written(after.into()),
            None => Applied::Deleted,
        };
        if applied != expected || (!was_rejected && moves != (case["moves"] == true)) {
            wrong.push(format!("{client} {}: {applied:?}", case["name"]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_replacement_of_a_multi_edit_works_on_the_one_before() {
    let edits = json!([{"old_string": "a", "new_string": "b b"}, {"old_string": "b", "new_string": "c", "replace_all": true}]);
    let edit = work("claude", "MultiEdit", json!({"file_path": "f", "edits": edits})).edits.remove(0);
    assert_eq!(edit.apply(Some(b"a\n")), Applied::Written(b"c c\n".to_vec()));
    assert_eq!(edit.apply(Some(b"a\xff\n")), Applied::CannotTell);
}

#[test]
fn a_shell_command_gives_its_edits_in_order() {
    let command = "rm a; git mv b c; echo x > a; rm -r d";
    let edits = work("claude", "Bash", json!({"command": command})).edits;
    let edits: Vec<_> =
        edits.iter().map(|edit| (&*edit.path, edit.moved_to.as_deref(), &edit.change)).collect();
    let expected = [
        ("a", None, &Change::Delete),
        ("b", Some("c"), &Change::Keep),
        ("a", None, &Change::Unknown),
        ("d", None, &Change::Delete),
    ];
    assert_eq!(edits, expected);
}

#[test]
fn a_patch_that_would_take_long_to_place_is_given_up() {
    let patch = format!("*** Update File: f\n@@\n{}-b\n", " a\n".repeat(3000));
    let edit = work("codex", "apply_patch", json!({"command": patch})).edits.remove(0);
    let file = |lines| format!("{}b\n", "a\n".repeat(lines));
    assert_eq!(edit.apply(Some(file(3001).as_bytes())), Applied::Written("a\n".repeat(3001).into_bytes()));
    assert_eq!(edit.apply(Some(file(9000).as_bytes())), Applied::CannotTell);
}
