//! Settings that an earlier version's `init` wrote.

use std::collections::BTreeMap;

use super::{ALL, doctor::findings};
use crate::support::{Dir, assert_has, assert_lacks};

#[test]
fn doctor_asks_for_init_which_rewrites_old_entries_in_place() {
    let (repo, fresh) = (Dir::repo().installed(), Dir::repo());
    [&repo, &fresh].iter().for_each(|dir| _ = dir.setup(ALL).ok());
    let files: BTreeMap<String, String> =
        serde_json::from_str(include_str!("../../fixtures/settings-0.2.0.json")).unwrap();
    files.iter().for_each(|(path, text)| repo.write(path, text));
    repo.replace(".cursor/hooks.json", "hook cursor", "hook cursor; exit 0");
    let faults = findings(&repo, "fault");
    for client in ["claude`", "codex`, then approve the hooks again", "gemini`", "opencode`"] {
        assert_has(&faults, &format!("run `stigmergy-mcp init --client {client}"));
    }
    assert_has(&findings(&repo, "warning"), "run `stigmergy-mcp init --client cursor`");

    assert_has(&repo.setup(ALL).ok(), "Codex: approve the hooks again");
    for file in [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json", ".cursor/hooks.json"]
    {
        assert_eq!(repo.settings(file)["hooks"], fresh.settings(file)["hooks"], "{file}");
    }
    assert_lacks(&repo.setup(ALL).ok(), "approve the hooks again");
    repo.commit();
    assert_has(&repo.setup(&["doctor"]).ok(), "0 faults, 0 warnings");
}

#[test]
fn a_timeout_that_is_too_short_is_raised_and_a_longer_one_kept() {
    let (repo, file) = (Dir::repo(), ".codex/hooks.json");
    for (written, expected) in [(3, 10), (45, 45)] {
        repo.setup(&["init", "--client", "codex"]).ok();
        repo.replace(file, "\"timeout\": 10", &format!("\"timeout\": {written}"));
        repo.setup(&["init", "--client", "codex"]).ok();
        let timeout = |event: &str| repo.settings(file)["hooks"][event][0]["hooks"][0]["timeout"].clone();
        assert_eq!([timeout("PreToolUse"), timeout("SessionEnd")], [expected, 3]);
    }
}
