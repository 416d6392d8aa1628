//! The names under which a hook and the server, or a command, both recognise one call.

use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_128;

use crate::base::json;

/// The names of one call, the surest first. They are hashes, because arguments are the user's.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CallKey(pub(crate) Vec<String>);

impl CallKey {
    pub(crate) fn for_tool<'a>(
        call_id: Option<&str>,
        tool: &str,
        arguments: impl Iterator<Item = (&'a String, &'a Value)>,
    ) -> Self {
        let mut arguments = Value::Object(
            arguments.map(|(name, value)| (name.clone(), value.clone())).collect::<Map<_, _>>(),
        );
        arguments.sort_all_objects();
        let by_id = call_id.map(|id| hashed(&("id", id)));
        Self(by_id.into_iter().chain([hashed(&("tool", tool, arguments))]).collect())
    }

    /// Names a run of this program by the words after its name.
    pub(crate) fn for_command(arguments: &[String]) -> Self {
        Self(vec![hashed(&("command", arguments))])
    }

    /// Stands for any run of this program, for as long as one shell command of the agent's lasts.
    pub(crate) fn for_any_command() -> Self {
        Self(vec![hashed(&"any command")])
    }
}

fn hashed(parts: &impl serde::Serialize) -> String {
    format!("{:032x}", xxh3_128(json::to_text(parts).as_bytes()))
}
