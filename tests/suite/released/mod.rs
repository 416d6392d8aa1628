//! What the manual of the last release shows, which later versions may add to.
//!
//! Each line of a list is a subject, a colon and its names. Taking a name out needs a gain for users, and an
//! upgrade step in the changelog.

mod json;
mod library;
mod variables;

use serde_json::json;

use crate::support::Dir;

fn listed(list: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    let subjects = list.lines().map(|line| line.split_once(':').unwrap());
    subjects.map(|(subject, names)| (subject, names.split_whitespace().collect()))
}

#[test]
fn commands_keep_their_flags() {
    let dir = Dir::plain();
    for (command, flags) in listed(include_str!("flags.txt")) {
        let help = dir.run(&Vec::from_iter(command.split_whitespace().chain(["--help"]))).ok();
        for flag in flags {
            assert!(help.split_whitespace().any(|word| word == flag), "`{command}` has lost {flag}");
        }
    }
}

/// A new required argument fails `json::replies_and_outputs_keep_their_keys`, which gives only the released ones.
#[test]
fn tools_keep_their_arguments() {
    let reply = Dir::plain().server(&["--db", ":memory:"]).request("tools/list", json!({}));
    for (name, arguments) in listed(include_str!("arguments.txt")) {
        let tool = reply["result"]["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name);
        let properties = &tool.expect(name)["inputSchema"]["properties"];
        for argument in arguments {
            assert!(properties.get(argument).is_some(), "{name} has lost {argument}");
        }
    }
}

#[test]
fn cargo_features_stay() {
    let manifest: toml_edit::DocumentMut = include_str!("../../../Cargo.toml").parse().unwrap();
    for feature in ["cli", "http", "postgres", "remote"] {
        assert!(
            manifest["features"]["default"].as_array().unwrap().iter().any(|it| it.as_str() == Some(feature))
        );
    }
}
