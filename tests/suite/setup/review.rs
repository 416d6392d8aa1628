//! Codex skips the hooks that its user has not approved.

use super::doctor::findings;
use crate::support::{Dir, assert_has, assert_lacks};

/// As Codex 0.177.3 gives it for our `PreToolUse` entry.
const HASH: &str = "sha256:52468ff169aae02ea8bc7bd978267622a8cfe87d5adf0cef6b9730fce96ccc5a";

#[test]
fn doctor_names_the_hooks_that_are_unapproved_changed_or_turned_off() {
    let repo = Dir::repo().installed();
    repo.setup(&["init", "--client", "codex"]).ok();
    repo.commit();
    let later = repo.worktree("later");
    assert_has(&findings(&later, "note"), "review the hooks");

    let config = |state: &str| {
        let (root, file) = (repo.path.display(), repo.absolute(".codex/hooks.json"));
        let text = format!(
            "projects.'{root}'.trust_level = 'trusted'\n[hooks.state.'{file}:pre_tool_use:0:0']\n{state}"
        );
        repo.write_at_home(".codex/config.toml", &text);
    };
    config("");
    assert_has(&findings(&later, "warning"), "Codex skips our hooks, because");
    config(&format!("trusted_hash = '{HASH}'"));
    let warning = findings(&later, "warning");
    assert_has(&warning, "skips our hooks for SessionStart");
    assert_lacks(&warning, "PreToolUse");

    repo.setup(&["init", "--guard", "always"]).ok();
    assert_has(&findings(&repo, "warning"), "Codex skips our hooks, because");
    config("enabled = false");
    assert_has(&findings(&repo, "fault"), "turned off for PreToolUse");
}
