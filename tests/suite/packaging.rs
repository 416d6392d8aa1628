//! The files that describe the product to others agree with the product.

use std::{fs, path::Path};

use serde_json::Value;

use crate::support::Dir;

fn read_json(path: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

fn shipped(path: &str) -> Value {
    read_json(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path))
}

#[test]
fn the_plugin_holds_what_init_writes() {
    let repo = Dir::repo();
    repo.run(&["init", "--client", "claude"]).ok();
    assert_eq!(shipped("packaging/claude-plugin/.mcp.json"), read_json(&repo.join(".mcp.json")));
    assert_eq!(
        shipped("packaging/claude-plugin/hooks/hooks.json"),
        read_json(&repo.join(".claude/settings.json"))
    );
}

#[test]
fn every_manifest_has_the_crates_version() {
    let (registry, plugin) =
        (shipped("server.json"), shipped("packaging/claude-plugin/.claude-plugin/plugin.json"));
    for version in [&registry["version"], &registry["packages"][0]["version"], &plugin["version"]] {
        assert_eq!(version, env!("CARGO_PKG_VERSION"));
    }
}
