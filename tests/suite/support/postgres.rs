//! Tests that need PostgreSQL run where `STIGMERGY_TEST_POSTGRES` names a scratch database.

use serde_json::json;

use super::Dir;

pub fn shared_url() -> Option<String> {
    std::env::var("STIGMERGY_TEST_POSTGRES").ok().filter(|_| cfg!(feature = "postgres"))
}

/// For a project or a database that no other test has.
pub fn new_name() -> String {
    format!("test_{}", uuid::Uuid::new_v4().simple())
}

impl Dir {
    /// Makes a new project there the repository's setting, and gives its name.
    pub fn use_postgres(&self, url: &str) -> String {
        let project = new_name();
        self.write(".git/stigmergy/settings.json", json!({"db": url, "project": project}).to_string());
        project
    }
}
