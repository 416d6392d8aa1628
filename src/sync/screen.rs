//! Decides what of a note may leave this machine.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::format;
use crate::{
    base::{credential, time::Millis},
    notes::trace::{Origin, Trace},
    project::config::Config,
};

const SOME_PATH: &str = "<path>/";
const SOME_HOST: &str = "<host>";

/// A path below one of these is a machine's, even if this one has no such folder.
const TOP_FOLDERS: [&str; 12] =
    ["home", "Users", "root", "tmp", "var", "etc", "usr", "opt", "mnt", "srv", "private", "Volumes"];

pub(crate) struct NoteScreen {
    root: PathBuf,
    /// Each folder whose path has a form that holds anywhere, the longest first.
    folders: Vec<(String, &'static str)>,
    /// In lower case, the longest first.
    hosts: Vec<String>,
    config: Config,
}

impl NoteScreen {
    pub(crate) fn new(root: &Path, worktrees: &[PathBuf], home: Option<&Path>, host: &str) -> Self {
        let named = worktrees.iter().map(|root| (root.as_path(), ".")).chain(home.map(|home| (home, "~")));
        let spelled =
            |path: &Path| path.to_string_lossy().replace('\\', "/").trim_end_matches('/').to_owned();
        let mut folders = Vec::from_iter(named.map(|(path, short)| (spelled(path), short)));
        folders.retain(|(path, _)| !path.is_empty());
        folders.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
        let host = host.to_ascii_lowercase();
        let names = [&host, host.split('.').next().unwrap_or_default()].into_iter();
        let hosts = names.filter(|name| !["", "localhost"].contains(name)).map(str::to_owned).collect();
        Self { root: root.to_owned(), folders, hosts, config: Config::default() }
    }

    /// The name of a branch that the project's settings ignore stays on this machine.
    pub(crate) fn with_config(self, config: Config) -> Self {
        Self { config, ..self }
    }

    /// The note as others get it, and whether its text was edited; or why it is held back.
    pub(super) fn note(&self, note: &Trace, now: Millis) -> Result<(Trace, bool), String> {
        if let Some(sort) = note.credential() {
            return Err(format!("it seems to hold a credential ({sort})"));
        }
        if format::is_in_future(note.created_at.max(note.decay.since), now) {
            return Err(format::IN_FUTURE.to_owned());
        }
        // A host may well be called `api` or `web`, like a folder of the project.
        let is_in_project = note.area.is_inside() && self.root.join(note.area.path()).exists();
        let is_area_private = !is_in_project && self.text(note.area()) != note.area();
        let Origin { fingerprint, branch, holder: _, head, anchor } = &note.origin;
        let if_clean = |text: &String| if self.text(text) == *text { text.clone() } else { String::new() };
        let sent = Trace {
            action: self.text(&note.action),
            agent_id: self.text(&note.agent_id),
            tags: note.tags.iter().map(|tag| self.text(tag)).collect(),
            metadata: self.metadata(&note.metadata),
            origin: Origin {
                fingerprint: *fingerprint,
                branch: if self.config.ignores_branch(branch) { String::new() } else { if_clean(branch) },
                holder: String::new(),
                head: head.clone(),
                anchor: if anchor.len() <= format::ANCHOR_BYTES { if_clean(anchor) } else { String::new() },
            },
            ..note.clone()
        };
        format::check_note(&sent).map_err(|error| error.message().to_owned())?;
        if is_area_private || !self.allows_id(&note.id) {
            return Err("its area or id names this machine or a path on it".to_owned());
        }
        let is_edited = (&sent.action, &sent.agent_id, &sent.tags, &sent.metadata)
            != (&note.action, &note.agent_id, &note.tags, &note.metadata);
        Ok((sent, is_edited))
    }

    pub(super) fn allows_id(&self, id: &str) -> bool {
        format::check_id(id).is_ok() && credential::in_text(id).is_none() && self.without_hosts(id) == id
    }

    /// Metadata that does not parse is left for the limits to refuse.
    fn metadata(&self, json: &str) -> String {
        let Ok(value) = serde_json::from_str(json) else { return json.to_owned() };
        let screened = self.value(&value);
        if screened == value { json.to_owned() } else { screened.to_string() }
    }

    fn value(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(entries) => {
                entries.iter().map(|(name, item)| (self.text(name), self.value(item))).collect()
            }
            other => other.clone(),
        }
    }

    fn text(&self, text: &str) -> String {
        self.without_hosts(&self.without_paths(&text.replace("file:///", "/")))
    }

    fn without_hosts(&self, text: &str) -> String {
        self.hosts.iter().fold(text.to_owned(), |mut text, host| {
            let lower = text.to_ascii_lowercase();
            for (at, _) in lower.rmatch_indices(host.as_str()) {
                let (before, after) = (&lower[..at], &lower[at + host.len()..]);
                let is_word =
                    !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
                if is_word && !self.is_in_project_path(&text, at) {
                    text.replace_range(at..at + host.len(), SOME_HOST);
                }
            }
            text
        })
    }

    /// Whether the word at a position is a path that the project has, such as `src/vm/exec.py`.
    fn is_in_project_path(&self, text: &str, at: usize) -> bool {
        let is_in_path = |it: char| it.is_alphanumeric() || "_-./".contains(it);
        let start = text[..at].trim_end_matches(is_in_path).len();
        let path = text[start..].split(|it| !is_in_path(it)).next().unwrap_or_default().trim_end_matches('.');
        path.contains('/') && !path.starts_with('/') && !path.contains("..") && self.root.join(path).exists()
    }

    fn without_paths(&self, text: &str) -> String {
        let (slashed, mut screened, mut copied) = (text.replace('\\', "/"), String::new(), 0);
        for (at, _) in text.char_indices() {
            if at >= copied
                && let Some((length, replacement)) = self.path_at(&text[..at], &text[at..], &slashed[at..])
            {
                screened += &text[copied..at];
                screened += replacement;
                copied = at + length;
            }
        }
        screened + &text[copied..]
    }

    /// If an absolute path starts here: how much of it to replace, and with what. `slashed` is `rest`
    /// with forward slashes.
    fn path_at(&self, before: &str, rest: &str, slashed: &str) -> Option<(usize, &'static str)> {
        let is_in_name = |it: char| it.is_alphanumeric() || "_-".contains(it);
        let is_windows = matches!(slashed.as_bytes(), [drive, b':', b'/', ..] if drive.is_ascii_alphabetic())
            || rest.strip_prefix(r"\\").is_some_and(|share| share.starts_with(char::is_alphanumeric));
        if !is_windows && !rest.starts_with('/') {
            return None;
        }
        let stands_alone =
            before.ends_with("://file") || !before.ends_with(|it| is_in_name(it) || "/\\.~*})]".contains(it));
        for (folder, short) in &self.folders {
            // `-I/home/me/lib` holds a path, but `src/app/` says nothing of a project in `/app`.
            if let Some(below) =
                slashed.strip_prefix(folder.as_str()).filter(|below| !below.starts_with(is_in_name))
                && (stands_alone || folder.matches('/').count() > 1)
            {
                let is_plain_relative =
                    *short == "." && below.strip_prefix('/').is_some_and(|it| it.starts_with(is_in_name));
                return Some(if is_plain_relative { (folder.len() + 1, "") } else { (folder.len(), short) });
            }
        }
        if !stands_alone {
            return None;
        }
        let (folders, name) = path_starting(slashed).trim_end_matches('/').rsplit_once('/')?;
        // `/api/users` is a route, and `/dev/null` and `/usr/bin/env` are the same everywhere.
        let is_on_a_machine = |top: &str| {
            !["", "dev"].contains(&top) && (TOP_FOLDERS.contains(&top) || Path::new("/").join(top).is_dir())
        };
        let is_outside_file = || {
            let is_local = |top: &str| ["", "dev"].contains(&top) || self.root.join(top).exists();
            name.trim_end_matches('.').contains('.')
                && folders.matches('/').count() > 1
                && !folders.split('/').nth(1).is_some_and(is_local)
        };
        let is_path = if is_windows {
            folders.len() > 1
        } else {
            !["/bin", "/usr/bin"].contains(&folders)
                && (folders.split('/').nth(1).is_some_and(is_on_a_machine) || is_outside_file())
        };
        is_path.then_some((folders.len() + 1, SOME_PATH))
    }
}

/// A path ends at a space, unless a folder's name plainly goes on, as in `/Users/Alice Smith/notes`.
fn path_starting(text: &str) -> &str {
    let is_break = |it: char| it.is_whitespace() || "\"'`,;()<>|".contains(it);
    let goes_on = |rest: &str| {
        let word = rest.strip_prefix(' ').and_then(|it| it.split(is_break).next()).unwrap_or_default();
        word.starts_with(char::is_uppercase) && word.contains('/') && !word.contains(':')
    };
    let is_end = |&(at, it): &(usize, char)| {
        // The colon of a drive comes second, and a later one parts a list of paths.
        (is_break(it) && !goes_on(&text[at..])) || (at > 1 && text[at..].starts_with(":/"))
    };
    &text[..text.char_indices().find(is_end).map_or(text.len(), |(at, _)| at)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_the_hosts_name_are_taken_out_and_the_rest_stays() {
        let worktrees = ["/home/me/my app", "/app"].map(PathBuf::from);
        let screen =
            NoteScreen::new(&worktrees[0], &worktrees, Some(Path::new("/home/me")), "Otter.example.net");
        for (text, expected) in [
            ("See /home/me/my app/src/a.rs:4, in /app.", "See src/a.rs:4, in .."),
            ("cc -I/home/me/lib file:///home/me/x /home/meg/x", "cc -I~/lib ~/x <path>/x"),
            (
                r"(/var/log/app/out.log) C:\Users\me\é.txt \\nas\share\f",
                r"(<path>/out.log) <path>/é.txt <path>/f",
            ),
            ("/nfs/team/cfg.yml and /no-such/a/out.log.", "<path>/cfg.yml and <path>/out.log."),
            ("PATH=/opt/a/bin:/home/me/bin", "PATH=<path>/bin:~/bin"),
            ("/Users/Alice Smith/Acme Corp/notes.txt Is long", "<path>/notes.txt Is long"),
            ("vscode://file/home/meg/secret/x.py", "vscode://file<path>/x.py"),
            ("#!/usr/bin/env python3", "#!/usr/bin/env python3"),
            ("me@OTTER, otter.example.net:22 and otters", "me@<host>, <host>:22 and otters"),
        ] {
            assert_eq!(screen.text(text), expected);
        }
        let kept =
            r"GET /v9/users, src/app/x, a/b, 2>/dev/null, https://example.com/var/x, ./etc/x, // and \\d+";
        assert_eq!(screen.text(kept), kept);
    }

    #[test]
    fn a_folder_of_the_project_may_have_the_hosts_name() {
        let screen = NoteScreen::new(Path::new(env!("CARGO_MANIFEST_DIR")), &[], None, "sync");
        assert_eq!(screen.text("src/sync/mod.rs:4, logs/sync/a"), "src/sync/mod.rs:4, logs/<host>/a");
    }
}
