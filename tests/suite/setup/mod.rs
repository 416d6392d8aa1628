//! `init`, `uninstall` and `doctor`, with a PATH that holds only what a test puts there.

mod cursor;
mod customised;
mod doctor;
mod guests;
mod init;
mod layouts;
mod review;
mod store;
mod switches;
mod teams;
mod tools;
mod uninstall;
mod upgrade;
mod user;

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::support::{BINARY, Dir, Run};

const ALL: &[&str] = &["init", "--client", "claude,codex,gemini,opencode,cursor,vscode,copilot,pi"];

/// Settings as people write them: comments, odd spacing, CRLF, a byte order mark, no last line end.
const THEIRS: [(&str, &str); 8] = [
    (".mcp.json", r#"{"mcpServers":{"zeta":{"command":"z"},"alpha":{"command":"a","env":{"N":1.50}}}}"#),
    (
        ".claude/settings.json",
        "{\r\n\t\"permissions\": {\"allow\": []},\r\n\t\"hooks\": {\r\n\t\t\"PreToolUse\": [\r\n\t\t\t\
         {\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"lint\"}]}\r\n\t\t]\r\n\t}\r\n}\r\n",
    ),
    (".claude/settings.local.json", "{}"),
    (
        ".codex/config.toml",
        "# mine\r\nfeatures.a = true\r\nmodel = 'x' # why\r\nfeatures.b = true\r\n\r\n[mcp_servers.other]\r\ncommand = 'o'\r\n# last",
    ),
    (".codex/hooks.json", "{\n    \"hooks\": {}\n}\n"),
    (
        ".gemini/settings.json",
        "\u{feff}{\n  // the theme\n  \"ui\": {\"theme\": \"caf\\u00e9\"} /* end */\n}\n",
    ),
    (
        "opencode.jsonc",
        "// top\n{\n  \"mcp\": {\n    \"other\": {\"type\": \"remote\"}, // theirs\n  },\n}\n",
    ),
    (".vscode/mcp.json", ""),
];

impl Dir {
    fn with_their_settings() -> Self {
        let repo = Self::repo();
        THEIRS.iter().for_each(|(path, text)| repo.write(path, text));
        repo
    }

    /// The only folder on PATH. It starts with git alone.
    fn bin(&self) -> PathBuf {
        let bin = self.home().join(".local/bin");
        if !bin.exists() {
            fs::create_dir_all(&bin).unwrap();
            let mut folders = env::split_paths(&env::var_os("PATH").unwrap()).collect::<Vec<_>>().into_iter();
            let git = folders.find_map(|folder| Some(folder.join("git")).filter(|git| git.is_file()));
            std::os::unix::fs::symlink(git.unwrap(), bin.join("git")).unwrap();
        }
        bin
    }

    fn script(&self, name: &str, body: &str) {
        // Written by another process, since a file that a thread here holds open cannot be run.
        let mut write = self.program("sh");
        write.args(["-c", r#"cat > "$0" && chmod +x "$0""#]).arg(self.bin().join(name));
        Run::of(&mut write, format!("#!/bin/sh\n{body}\n").as_bytes()).ok();
    }

    fn installed(self) -> Self {
        self.script("stigmergy-mcp", &format!("exec '{BINARY}' \"$@\""));
        self
    }

    fn setup(&self, args: &[&str]) -> Run {
        Run::of(self.command(args).env("PATH", self.bin()), b"")
    }

    /// A file of the user's own.
    fn write_at_home(&self, path: &str, text: &str) {
        self.write(self.home().join(path).to_str().unwrap(), text);
    }

    fn text(&self, path: &str) -> String {
        fs::read_to_string(self.join(path)).unwrap()
    }

    fn settings(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap()
    }

    fn replace(&self, path: &str, from: &str, to: &str) {
        let text = self.text(path);
        assert!(text.contains(from), "{from:?} is not in {text}");
        self.write(path, text.replace(from, to));
    }

    /// Every folder and file outside `.git`, and git's list of exclusions.
    fn tree(&self) -> BTreeMap<PathBuf, Option<String>> {
        fn visit(path: &Path, found: &mut BTreeMap<PathBuf, Option<String>>) {
            found.insert(
                path.to_owned(),
                fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into()),
            );
            let entries = fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
            entries.filter(|entry| !entry.ends_with(".git")).for_each(|entry| visit(&entry, found));
        }
        let mut found = BTreeMap::new();
        visit(&self.path, &mut found);
        visit(&self.join(".git/info/exclude"), &mut found);
        found
    }
}
