//! Reads the user's and the project's settings for those that turn our server or hooks off.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{
    PROGRAM,
    base::error::Result,
    clients::{
        Client, claude,
        settings::Syntax,
        switches::{NEAREST_FOLDER, Off, ROOT, Switch},
    },
    project::location::Locator,
    setup::{Project, SetupFinding, document::Document, files},
};

/// `scope` has our own files, whose faults are reported elsewhere.
pub(super) fn check(project: &Project, scope: &Project, client: &'static Client) -> Vec<SetupFinding> {
    let (mut layers, mut findings) = (Vec::new(), Vec::new());
    for path in layers_of(project, client) {
        match read(&path) {
            Ok(document) => layers.extend(document.map(|document| (project.shown(&path), document))),
            Err(_) if scope.files_of(client).iter().any(|(ours, _)| *ours == path) => {}
            Err(error) => findings.push(SetupFinding::warning(
                client.name,
                error.to_string(),
                "mend it, since it may turn us off",
            )),
        }
    }
    let fault = |Switch { key, off, stops }: &Switch| {
        let values = spellings(key, project).into_iter().flat_map(|key| {
            layers.iter().rev().filter_map(move |(name, document)| {
                let value = document.get(&Vec::from_iter(key.iter().map(String::as_str)))?;
                Some((name, key.join("."), document, value))
            })
        });
        let counted = if matches!(off, Off::Lists(_) | Off::ListsOurHook | Off::HasByteOrderMark) {
            usize::MAX
        } else {
            1
        };
        let (name, key, ..) =
            values.take(counted).find(|(.., document, value)| is_off(project, off, document, value))?;
        let fix = match off {
            Off::Is(_) | Off::Says(_) => format!("remove `{key}` from it"),
            Off::Lists(entry) => format!("remove `{entry}` from its `{key}`"),
            Off::ListsOurHook => format!("remove our command from its `{key}`"),
            Off::HasByteOrderMark => "save it as UTF-8 without a byte order mark".to_owned(),
            Off::OmitsUs | Off::IsEmpty => format!("add `stigmergy` to its `{key}`"),
            Off::HidesProgram => format!("add the folder of {PROGRAM} to its `{key}`"),
            Off::NamesAnotherStore => {
                format!("remove `{key}` from it; to keep that store, name it with `stigmergy-mcp init --db`")
            }
        };
        Some(SetupFinding::fault(client.name, format!("{name} turns {stops} off"), fix))
    };
    findings.extend(client.setup.switches.keys.iter().filter_map(fault));
    findings
}

/// Whether Claude Code's settings enable our plugin, from whichever marketplace.
pub(super) fn has_claudes_plugin(project: &Project) -> bool {
    let layers = layers_of(project, &claude::CLIENT).into_iter().filter_map(|path| read(&path).ok()?);
    let enabled = |document: Document| {
        let mut plugins = document.get(&["enabledPlugins"])?.as_object()?.iter();
        plugins.find(|(name, _)| name.starts_with("stigmergy@"))?.1.as_bool()
    };
    layers.filter_map(enabled).next_back() == Some(true)
}

fn is_off(project: &Project, off: &Off, document: &Document, value: &Value) -> bool {
    match off {
        Off::Is(off) => value == off,
        Off::Says(word) => value == word,
        Off::IsEmpty => value.as_array().is_some_and(Vec::is_empty),
        Off::HasByteOrderMark => document.has_byte_order_mark(),
        Off::Lists(name) => {
            value.as_array().into_iter().flatten().any(|item| item == name || item["serverName"] == *name)
        }
        Off::ListsOurHook => value.is_array() && value.to_string().contains(&format!("{PROGRAM} hook")),
        Off::OmitsUs => {
            value.as_array().is_some_and(|items| !items.is_empty())
                && !value.to_string().contains("stigmergy")
        }
        Off::HidesProgram => {
            value.as_str().is_some_and(|path| which::which_in(PROGRAM, Some(path), &project.root).is_err())
        }
        Off::NamesAnotherStore => value.as_str().is_some_and(|store| is_another_store(project, store)),
    }
}

pub(super) fn is_another_store(project: &Project, named: &str) -> bool {
    let store = |given| Locator { given, ..project.locator.clone() }.locate().ok();
    !named.is_empty() && store(Some(named.into())) != store(None)
}

pub(super) fn read(path: &Path) -> Result<Option<Document>> {
    let syntax = if path.extension().is_some_and(|it| it == "toml") { Syntax::Toml } else { Syntax::Jsonc };
    let parse = |text: String| Document::parse(&text, syntax).map_err(|why| files::unusable(path, &why));
    files::read(path)?.map(parse).transpose()
}

fn layers_of(project: &Project, client: &'static Client) -> Vec<PathBuf> {
    let switches = &client.setup.switches;
    let in_home = switches.user_files.iter().filter_map(|path| project.user_path(client, path));
    // A linked worktree has no personal settings of its own.
    let in_project = switches.project_files.iter().map(|path| {
        let own = project.root.join(path);
        if own.exists() || !path.contains(".local.") { own } else { project.main_root.join(path) }
    });
    in_home.chain(in_project).collect()
}

/// A key with each folder that it may name, in the order in which they count.
fn spellings(key: &[&str], project: &Project) -> Vec<Vec<String>> {
    let folders: Vec<&Path> = match key {
        _ if key.contains(&NEAREST_FOLDER) => project.root.ancestors().collect(),
        _ if key.contains(&ROOT) => vec![&project.root, &project.main_root],
        _ => vec![&project.root],
    };
    let spell = |folder: &Path| {
        let folder = folder.to_string_lossy();
        key.iter()
            .map(|part| if [ROOT, NEAREST_FOLDER].contains(part) { &*folder } else { part }.to_owned())
            .collect()
    };
    folders.into_iter().map(spell).collect()
}
