//! Guesses from its name and arguments what a tool that we do not know is about to do.

use serde_json::{Map, Value};

use super::{edit::Change, event::Work, shell::effects::Effects};

const EDITS: &str =
    "append copy create delete edit insert modify move patch remove rename replace save update write";

/// A subagent's calls have hooks of their own, so the call that starts it is among these.
const LOOKS: &str = "agent ask describe fetch find get glob grep list ls lsp query question read search show skill \
    status task think todoread tree view wait webfetch websearch";

const PATHS: &str = "path file_path filePath relative_path pathInProject";

/// With one of these among its arguments, a tool works on the copy on a forge.
const FORGE_ARGUMENTS: &str = "repo repository repo_slug project_id";

pub(super) fn work(tool: &str, arguments: impl FnOnce() -> Option<Map<String, Value>>) -> Work {
    let words = words_of(tool);
    let has_any = |list: &str| words.split(['_', '-', '.']).any(|word| list.split(' ').any(|it| it == word));
    // Every client joins a server's name to its tool's with one of these.
    let arguments = || {
        let given = tool.contains(['_', ':']).then(arguments).flatten();
        given
            .filter(|given| !FORGE_ARGUMENTS.split(' ').any(|name| given.contains_key(name)))
            .unwrap_or_default()
    };
    let is_edit = has_any(EDITS);
    if tool.is_empty() || (!is_edit && has_any(LOOKS)) {
        let reads_file = has_any("read") && has_any("file");
        return Work {
            read: if reads_file { texts(&arguments(), PATHS) } else { Vec::new() },
            ..Work::default()
        };
    }
    let mut work = Work { effects: Effects::of_unknown_tool(), ..Work::default() };
    // Making a folder changes nothing in it.
    if is_edit && !(has_any("create") && has_any("dir directory folder")) {
        let arguments = arguments();
        let ends = if has_any("move rename") {
            "source destination"
        } else if has_any("copy") {
            "destination"
        } else {
            ""
        };
        let named = if has_any("copy") { Vec::new() } else { texts(&arguments, PATHS) };
        named
            .into_iter()
            .chain(texts(&arguments, ends))
            .for_each(|path| work.add_edit(path, Change::Unknown));
    }
    work
}

/// The tool's own name in lower case, with an underscore before each capital.
pub(super) fn words_of(tool: &str) -> String {
    let mut words = String::new();
    for character in tool.rsplit("__").next().and_then(|name| name.rsplit(':').next()).unwrap_or(tool).chars()
    {
        words.extend(character.is_ascii_uppercase().then_some('_'));
        words.push(character.to_ascii_lowercase());
    }
    words
}

fn texts(arguments: &Map<String, Value>, names: &str) -> Vec<String> {
    names.split_whitespace().filter_map(|name| arguments.get(name)?.as_str()).map(str::to_owned).collect()
}
