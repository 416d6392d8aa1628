//! The way to an engine, which is in this process or behind a server's `/v1/` routes.

mod calls;
#[cfg(feature = "remote")]
mod client;
#[cfg(feature = "http")]
mod dispatch;
#[cfg_attr(not(all(feature = "remote", feature = "http")), allow(dead_code))]
pub(crate) mod protocol;
#[cfg(feature = "remote")]
mod proxy;
mod streams;

use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

use super::engine::{Engine, Options};
use crate::{
    base::{
        error::{Error, Result},
        json,
    },
    notes::{
        conversation::Status,
        mark::Entry,
        observation::{Observation, Verdict},
    },
    project::location::Location,
};

#[derive(Clone)]
pub(crate) enum Link {
    Local(Engine),
    #[cfg_attr(not(feature = "remote"), allow(dead_code))]
    Remote(Arc<dyn RemoteStore>),
}

/// A `serve --http` server.
pub(crate) trait RemoteStore: Send + Sync {
    fn address(&self) -> &str;

    /// The arguments and the reply are JSON.
    fn call(&self, name: &str, arguments: &str) -> Result<Vec<u8>>;
}

impl Link {
    /// `project` is asked for only by a database that holds many. A server knows it by the token.
    pub(crate) fn open(
        location: Location,
        project: impl FnOnce() -> Result<String>,
        options: &Options,
    ) -> Result<Self> {
        match location {
            #[cfg(feature = "remote")]
            Location::Server(address) => {
                Ok(Self::Remote(Arc::new(client::HttpClient::new(address, options)?)))
            }
            #[cfg(not(feature = "remote"))]
            Location::Server(_) => Err(Error::refused("this build cannot reach a server")
                .with_hint("build it with the feature `remote`")),
            database => Engine::open(database, project, options).map(Self::Local),
        }
    }

    /// Where the store is, fit to print.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Local(engine) => engine.describe(),
            Self::Remote(server) => server.address().to_owned(),
        }
    }

    /// The engine itself, for work that needs the database and cannot go through a server.
    pub(crate) fn direct(&self) -> Result<&Engine> {
        match self {
            Self::Local(engine) => Ok(engine),
            Self::Remote(server) => {
                Err(Error::refused(format!("{} is a server, and this needs its database", server.address()))
                    .with_hint("run it where the server runs, or name the database with --db"))
            }
        }
    }

    /// Says, once, that the store's contents were lost while it was open.
    pub(crate) fn take_notice(&self) -> Option<String> {
        self.direct().ok()?.take_notice()
    }

    /// Its name in a database that holds many.
    pub(crate) fn project(&self) -> Option<&str> {
        self.direct().ok()?.project()
    }

    pub(crate) fn decide(&self, observation: &Observation<'_>) -> Result<Verdict> {
        let server = match self {
            Self::Local(engine) => return engine.decide(observation),
            Self::Remote(server) => server,
        };
        // A long request takes further round trips, so the server hears only the latest of the conversation.
        let conversation = &observation.conversation;
        let sent = Observation {
            conversation: std::borrow::Cow::Owned(conversation.latest_part()),
            ..observation.clone()
        };
        let mut verdict: Verdict = ask(&**server, "decide", &sent)?;
        verdict.warnings.entries.retain(|Entry { mark, .. }| {
            observation.guard.insists_on(mark) || conversation.status_of(mark) != Status::Seen
        });
        for gathered in [&mut verdict.briefing, &mut verdict.news] {
            gathered.entries.retain(|entry| conversation.status_of(&entry.mark) == Status::Unseen);
        }
        Ok(verdict)
    }
}

fn ask<T: DeserializeOwned>(server: &dyn RemoteStore, name: &str, arguments: &impl Serialize) -> Result<T> {
    serde_json::from_slice(&server.call(name, &json::to_text(arguments))?).map_err(|cause| {
        Error::refused(format!(
            "{} answered {name} in a form that this program does not know",
            server.address()
        ))
        .with_hint("give it and the server the same version of stigmergy-mcp")
        .with_source(cause)
    })
}
