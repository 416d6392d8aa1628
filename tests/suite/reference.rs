//! The reference pages end in a part that is generated from the binary. `INSTA_UPDATE=always` rewrites it.

use std::{env, fs, path::Path};

use serde_json::{Value, json};

use crate::support::Dir;

const MARKER: &str = "<!-- The rest is generated: INSTA_UPDATE=always cargo test reference -->\n";

fn check(page: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let text = fs::read_to_string(&path).unwrap();
    let current = format!("{}{MARKER}{generated}", text.split_once(MARKER).unwrap().0);
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        return fs::write(path, current).unwrap();
    }
    assert!(text == current, "{page} is out of date: run `INSTA_UPDATE=always cargo test reference`");
}

#[test]
fn the_tool_reference_is_current() {
    let listed = Dir::plain().server(&["--db", ":memory:"]).request("tools/list", json!({}));
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut page = String::new();
    for tool in listed["result"]["tools"].as_array().unwrap() {
        page += &format!("\n### `{}`\n\n{}\n\n", text(&tool["name"]), text(&tool["description"]));
        page += "| Argument | Type | Meaning |\n|---|---|---|\n";
        let schema = &tool["inputSchema"];
        for (name, property) in schema["properties"].as_object().unwrap() {
            let required =
                if schema["required"].as_array().unwrap().contains(&json!(name)) { ", required" } else { "" };
            let choices =
                property["enum"].as_array().into_iter().flatten().map(text).collect::<Vec<_>>().join(", ");
            page += &format!(
                "| `{name}` | {}{required} | {}{choices} |\n",
                text(&property["type"]),
                text(&property["description"])
            );
        }
    }
    check("docs/tools.md", &page);
}

fn describe_command(folder: &Dir, words: &[&str], page: &mut String) {
    let help = folder.run(&[words, &["-h"]].concat()).ok().replace("stigmergy-mcp.exe", "stigmergy-mcp");
    let is_repeat = |section: &&str| !words.is_empty() && section.starts_with("Options of every command");
    let sections: Vec<&str> = help.trim_end().split("\n\n").filter(|section| !is_repeat(section)).collect();
    let lines = sections.join("\n\n").lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    *page +=
        &format!("\n### `{}`\n\n```text\n{lines}\n```\n", [&["stigmergy-mcp"], words].concat().join(" "));
    assert!(lines.lines().all(|line| line.chars().count() <= 80), "too wide for a terminal:\n{lines}");
    // Arguments, options and comments start with a sign, and examples with the program's name.
    let first_words = lines.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let is_command = |word: &&str| !matches!(*word, "" | "help") && word.chars().all(char::is_lowercase);
    for command in first_words.filter(is_command) {
        describe_command(folder, &[words, &[command]].concat(), page);
    }
}

#[test]
fn the_command_reference_is_current() {
    let mut page = String::new();
    describe_command(&Dir::plain(), &[], &mut page);
    check("docs/commands.md", &page);
}
