//! Codex runs a hook only once its user has reviewed it, and keeps a hash of what was reviewed.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::clients::installed::HookHandler;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Review {
    Approved,
    /// The hook was never reviewed, or has changed since.
    Due,
    Disabled,
}

/// `config` is the user's own, and `written` is the handler's object in `file`.
pub(crate) fn of(config: &Value, file: &Path, event: &str, handler: &HookHandler, written: &Value) -> Review {
    let (event, position) = (in_snake_case(event), handler.inside.last().map_or("0", String::as_str));
    let state = &config["hooks"]["state"][format!("{}:{event}:{}:{position}", file.display(), handler.group)];
    if state["enabled"] == false {
        Review::Disabled
    } else if state["trusted_hash"] == hash(&event, handler, written) {
        Review::Approved
    } else {
        Review::Due
    }
}

/// Whether the user has answered Codex's first question in this project.
pub(crate) fn trusts(config: &Value, root: &Path) -> bool {
    config["projects"][&*root.to_string_lossy()]["trust_level"] == "trusted"
}

fn hash(event: &str, handler: &HookHandler, written: &Value) -> String {
    let mut fields = json!({"async": false, "timeout": 600});
    for (name, value) in written.as_object().into_iter().flatten() {
        fields[name] = value.clone();
    }
    let mut identity = json!({"event_name": event, "hooks": [fields]});
    if let Some(matcher) = &handler.matcher {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    Sha256::digest(identity.to_string())
        .iter()
        .fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

fn in_snake_case(event: &str) -> String {
    crate::clients::unknown::words_of(event).trim_start_matches('_').to_owned()
}
