//! Settings in random layouts: `init` loses nothing of them, and `uninstall` leaves what was there.

use serde_json::{Value, json};

use crate::support::{Dir, assert_has, assert_lacks};

const PATH: &str = ".gemini/settings.json";

/// Puts spaces, line ends and numbered comments between any two tokens.
fn scatter(settings: &Value, random: &mut fastrand::Rng) -> String {
    let newline = if random.bool() { "\n" } else { "\r\n" };
    let mut text = String::new();
    for (number, token) in settings.to_string().split_inclusive(['{', '}', '[', ']', ',', ':']).enumerate() {
        text += token;
        text += &match random.u8(..8) {
            0 => format!(" /* note{number}. */"),
            1 => format!(" // note{number}.{newline}"),
            2 | 3 => format!("{newline}\t"),
            4 => " ".to_owned(),
            _ => String::new(),
        };
    }
    text
}

fn value_of(text: &str) -> Value {
    let parsed = jsonc_parser::cst::CstRootNode::parse(text, &jsonc_parser::ParseOptions::default());
    parsed.unwrap().to_serde_value().unwrap()
}

#[test]
fn every_comment_and_setting_survives_in_any_layout() {
    let group = json!({"matcher": "x", "hooks": [{"command": "lint"}]});
    let shapes = [
        json!({"theme": "dark"}),
        json!({"mcpServers": {}, "hooks": {"BeforeTool": []}, "theme": "dark"}),
        json!({"theme": "dark", "hooks": {"AfterTool": [group, group]}, "mcpServers": {"other": {"command": "o"}}}),
    ];
    let (repo, mut random) = (Dir::plain(), fastrand::Rng::with_seed(4));
    for settings in shapes.iter().cycle().take(45) {
        let before = scatter(settings, &mut random);
        repo.write(PATH, &before);
        repo.setup(&["init", "--client", "gemini"]).ok();
        // An edit, so that `uninstall` cannot simply put the earlier bytes back.
        repo.replace(PATH, "dark", "light");
        repo.setup(&["uninstall"]).ok();
        let after = repo.text(PATH);
        assert_lacks(&after, "stigmergy");
        assert_eq!(value_of(&after).to_string(), settings.to_string().replace("dark", "light"), "{before}");
        before
            .split_whitespace()
            .filter(|word| word.starts_with("note"))
            .for_each(|note| assert_has(&after, note));
    }
}
