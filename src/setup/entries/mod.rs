//! Adds our entries to the text of a client's file, and takes them out again.

pub(super) mod hooks;
pub(super) mod plugin;
pub(super) mod server;

use self::hooks::Guards;
use super::{
    document::{Document, Parsed},
    journal::UndoRecord,
};
use crate::clients::{Client, settings::FileContent};

impl FileContent {
    /// `text` is `None` where there is no file yet.
    pub(super) fn add(
        &self,
        text: Option<&str>,
        client: &Client,
        guards: &mut Guards,
        is_personal: bool,
    ) -> Parsed<String> {
        let (syntax, server, hooks) = match self {
            Self::Plugin(plugin) => return plugin.add(text, client, guards),
            Self::Entries { syntax, server, hooks } => (syntax, server, hooks),
        };
        let mut document = Document::parse(text.unwrap_or_default(), *syntax)?;
        if let Some(server) = server {
            server.add(&mut document, is_personal)?;
        }
        if let Some(hooks) = hooks {
            hooks.add(&mut document, guards, is_personal)?;
        }
        Ok(document.text())
    }

    /// Gives `None` if the file should go.
    pub(super) fn remove(&self, text: &str, record: Option<&UndoRecord>) -> Parsed<Option<String>> {
        let Self::Entries { syntax, server, hooks } = self else {
            return Ok((!plugin::is_ours(text)).then(|| text.to_owned()));
        };
        let mut document = Document::parse(text, *syntax)?;
        let original = record.and_then(|record| Document::parse(record.original.as_ref()?, *syntax).ok());
        if let Some(server) = server {
            server.remove(&mut document, original.as_ref(), record.is_some())?;
        }
        if let Some(hooks) = hooks {
            hooks.remove(&mut document, original.as_ref())?;
        }
        let rest = document.text();
        let held_only_ours = rest != text && original.is_none() && document.is_blank();
        Ok((!held_only_ours).then_some(rest))
    }
}
