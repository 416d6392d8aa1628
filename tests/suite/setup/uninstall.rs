use serde_json::json;

use super::ALL;
use crate::support::{Dir, assert_has, assert_lacks};

#[test]
fn gives_back_the_same_bytes_and_keeps_the_store() {
    for repo in [Dir::repo(), Dir::with_their_settings()] {
        repo.dir(".opencode");
        let before = repo.tree();
        repo.setup(&["init", "--client", "codex"]).ok();
        repo.setup(ALL).ok();
        repo.setup(&[ALL, &["--guard", "off"]].concat()).ok();
        repo.run(&["deposit", "src/a.rs", "Kept"]).ok();
        let installed = repo.tree();
        assert_has(&repo.setup(&["uninstall", "--dry-run"]).ok(), "\n-[mcp_servers.stigmergy]");
        assert_eq!(repo.tree(), installed);
        assert_has(&repo.dir("src").setup(&["uninstall"]).ok(), "The store stays");
        assert_eq!(repo.tree(), before);
        assert_eq!(repo.export().len(), 1);
        assert_has(&repo.setup(&["uninstall"]).ok(), "No client is set up");
    }
}

#[test]
fn removes_only_our_entries_from_files_that_changed_meanwhile() {
    let repo = Dir::with_their_settings();
    repo.setup(ALL).ok();
    let edits = [
        (".claude/settings.json", "\"allow\": []", "\"allow\": [\"Bash\"]"),
        (".codex/config.toml", "'x' # why", "'y' # why"),
        (".gemini/settings.json", "the theme", "my theme"),
        ("opencode.jsonc", "// top", "// first"),
    ];
    edits.iter().for_each(|(path, from, to)| repo.replace(path, from, to));
    repo.replace(".cursor/mcp.json", "\"mcpServers\": {", "\"mcpServers\": {\"new\": {},");
    repo.setup(&["uninstall"]).ok();
    let untouched = Dir::with_their_settings();
    for (path, from, to) in edits {
        assert_eq!(repo.text(path).trim_end(), untouched.text(path).replace(from, to).trim_end());
    }
    assert_eq!(repo.settings(".cursor/mcp.json"), json!({"mcpServers": {"new": {}}}));
}

#[test]
fn a_personal_file_that_gained_settings_stays_out_of_git() {
    let repo = Dir::repo();
    repo.setup(ALL).ok();
    repo.replace(".claude/settings.local.json", "\"hooks\": {", "\"model\": \"x\", \"hooks\": {");
    repo.setup(&["uninstall"]).ok();
    assert_eq!(repo.settings(".claude/settings.local.json"), json!({"model": "x"}));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn works_in_a_clone_that_never_ran_init() {
    let origin = Dir::repo();
    origin.setup(ALL).ok();
    origin.commit();
    origin.git(&["clone", "-q", ".", "../clone"]);
    let clone = origin.dir("../clone");
    clone.setup(&["uninstall"]).ok();
    clone.commit();
    assert_eq!(clone.git(&["diff", "HEAD~2"]), "");
    assert!(!clone.join(".opencode").exists());
}

#[test]
fn every_way_to_write_servers_in_toml_comes_back_even_after_an_edit() {
    let spellings = [
        "mcp_servers = {}\n",
        "mcp_servers = { other = { command = 'o' } }\n",
        "mcp_servers.other.command = 'o'\n",
        "[mcp_servers]\nother = { command = 'o' }\n",
        "mcp_servers.stigmergy.command = \"old\" # theirs\nmodel = 'x'\n",
        "[mcp_servers]\nstigmergy = { command = \"old\" }\n",
        "[mcp_servers.stigmergy]\ncommand = \"node\"\nargs = [\"dist/index.js\"]\n\n[mcp_servers.stigmergy.env]\nA = 'b'\n",
    ];
    for before in spellings {
        let repo = Dir::repo();
        repo.write(".codex/config.toml", before);
        repo.setup(&["init", "--client", "codex"]).ok();
        let after = repo.text(".codex/config.toml");
        assert_has(&after, r#""--replies", "brief"]"#);
        assert_lacks(&after, "dist/index.js");
        repo.write(".codex/config.toml", format!("# new\n{after}"));
        repo.setup(&["uninstall"]).ok();
        assert_eq!(repo.text(".codex/config.toml").replace("{ }", "{}"), format!("# new\n{before}"));
    }
}

#[test]
fn outside_git_it_leaves_only_the_store() {
    let folder = Dir::plain();
    folder.write(".mcp.json", "{ }");
    folder.setup(ALL).ok();
    folder.setup(&["uninstall"]).ok();
    std::fs::remove_file(folder.join("stigmergy.db")).unwrap();
    assert_eq!(folder.tree().into_values().flatten().collect::<Vec<_>>(), ["{ }"]);
    folder.setup(&["init", "--db", "marks.db"]).fails(1, "git init");
}

#[test]
fn one_client_goes_and_the_others_keep_what_they_read() {
    let repo = Dir::with_their_settings();
    let before = repo.tree();
    repo.setup(&["init", "--client", "claude,codex,copilot"]).ok();
    assert_has(&repo.setup(&["uninstall", "--client", "claude"]).ok(), ".mcp.json stays");
    assert_lacks(&repo.text(".claude/settings.json"), "stigmergy");
    for file in [".mcp.json", ".codex/hooks.json", ".github/hooks/stigmergy.json"] {
        assert_has(&repo.text(file), "stigmergy-mcp");
    }
    assert_has(&repo.setup(&["uninstall", "--client", "pi"]).ok(), "No file was changed");
    repo.setup(&["uninstall", "--client", "copilot"]).ok();
    repo.setup(&["uninstall", "--client", "codex"]).ok();
    assert_eq!(repo.tree(), before);
}

#[test]
fn the_advice_to_merge_can_be_turned_off_again() {
    let repo = Dir::repo();
    repo.setup(&["init", "--no-suggest-merge"]).ok();
    assert!(!repo.join(".stigmergy.toml").exists());
    repo.write(".stigmergy.toml", "# ours\r\n");
    assert_has(&repo.setup(&["init", "--suggest-merge"]).ok(), "--no-suggest-merge");
    repo.setup(&["init", "--no-suggest-merge"]).ok();
    assert_eq!(repo.text(".stigmergy.toml"), "# ours\r\nsuggest_merge = false\r\n");
}
