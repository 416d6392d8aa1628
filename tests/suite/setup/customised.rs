//! Files that the user went on editing after `init`.

use std::fs;

use crate::support::{Dir, assert_has};

#[test]
fn a_hook_command_that_the_user_extended_is_kept() {
    let (repo, file) = (Dir::repo(), ".claude/settings.json");
    let read = || fs::read_to_string(repo.join(file)).unwrap();
    repo.run(&["init", "--client", "claude"]).ok();
    let edited = read()
        .replacen("; exit 0", "; ./mine.sh", 1)
        .replace("\"stigmergy-mcp hook", "\"X=1 stigmergy-mcp hook");
    repo.write(file, &edited);
    repo.run(&["init", "--client", "claude"]).ok();
    assert_eq!(read(), edited);
    repo.run(&["uninstall"]).ok();
    assert_eq!((read().matches("hook claude").count(), read().matches("./mine.sh").count()), (1, 1));
}

#[test]
fn personal_settings_stay_out_of_git_while_they_exist() {
    let (repo, file) = (Dir::repo(), ".claude/settings.local.json");
    repo.run(&["init", "--client", "claude"]).ok();
    repo.write(
        file,
        fs::read_to_string(repo.join(file)).unwrap().replacen('{', r#"{"env": {"MY": "secret"},"#, 1),
    );
    repo.run(&["init", "--client", "claude", "--guard", "always"]).ok();
    repo.run(&["uninstall"]).ok();
    assert_has(&fs::read_to_string(repo.join(file)).unwrap(), "secret");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn options_pipes_and_a_personal_path_are_kept() {
    let (repo, shared, personal) = (Dir::repo(), ".claude/settings.json", ".claude/settings.local.json");
    repo.run(&["init", "--client", "claude,codex"]).ok();
    repo.replace(shared, "hook claude", "hook claude --db team.db");
    repo.replace(".codex/hooks.json", "hook codex", "hook codex | tee log");
    repo.replace(personal, "stigmergy-mcp hook", "/opt/bin/stigmergy-mcp hook");
    repo.git(&["add", "--force", personal]);
    let before = repo.tree();
    assert_has(&repo.run(&["init", "--client", "claude,codex"]).ok(), &format!("{shared} {personal}"));
    assert_eq!(repo.tree(), before);
}

#[test]
fn a_dry_run_shows_no_key_of_another_server() {
    let (repo, key) = (Dir::repo(), format!("ghp_{}", "a1B2c3D4e5F6".repeat(3)));
    repo.write(
        ".mcp.json",
        format!("{{\n  \"mcpServers\": {{\n    \"other\": {{\"env\": {{\"T\": \"{key}\"}}}}\n  }}\n}}\n"),
    );
    let diff = repo.run(&["init", "--dry-run", "--client", "claude,codex,gemini"]).ok();
    assert!(!diff.contains(&key) && diff.contains("$STIGMERGY_TOKEN"), "{diff}");
    assert_has(&diff, "withheld");
}
