//! The tokens that let a caller in over HTTP. Only their hashes are kept.
//!
//! A token is `stig_`, its project's number in the database, `_` and 244 random bits. So it can be
//! looked up inside its project, and is too long to guess however fast the hash is.

use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::Engine;
use crate::{
    base::{
        error::{Error, ErrorKind, Result},
        limits,
        text::excerpt,
    },
    store::db::{TxKind, rows::AccessToken},
};

const PREFIX: &str = "stig_";
const NAME_BYTES: usize = 128;

/// Whose tokens a server accepts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TokenReach {
    ThisProject,
    /// Each token leads to its own.
    EveryProject,
}

impl Engine {
    /// Gives the token, which cannot be had again.
    pub(crate) fn create_token(&self, name: &str, read_only: bool) -> Result<String> {
        limits::check_required_text("the token's name", name.trim(), NAME_BYTES)?;
        let created = self.write(|tx| {
            if tx.live_tokens()?.iter().any(|token| token.name == name) {
                return Ok(None);
            }
            let (first, second) = (Uuid::new_v4().simple(), Uuid::new_v4().simple());
            let secret = format!("{PREFIX}{}_{first}{second}", self.project_number());
            tx.insert_token(&AccessToken {
                hash: hash(&secret),
                name: name.to_owned(),
                read_only,
                created_at: tx.now,
                revoked: false,
            })?;
            Ok(Some(secret))
        })?;
        let name = excerpt(name, 60);
        created.ok_or_else(|| {
            Error::refused(format!("a token named {name} exists"))
                .with_hint("revoke it, or choose another name")
        })
    }

    pub(crate) fn tokens(&self) -> Result<Vec<AccessToken>> {
        self.read(|tx| tx.live_tokens())
    }

    pub(crate) fn revoke_token(&self, name: &str) -> Result<()> {
        // The name is not repeated, since it may be the token itself, given by mistake.
        let unknown = || Error::refused("no token has that name").with_hint("see `stigmergy-mcp token list`");
        self.write(|tx| tx.revoke_token(name))?.then_some(()).ok_or_else(unknown)
    }

    pub(crate) fn has_live_token(&self, reach: TokenReach) -> Result<bool> {
        self.read(|tx| tx.has_token(reach == TokenReach::EveryProject, false))
    }

    pub(crate) fn ever_had_token(&self, reach: TokenReach) -> Result<bool> {
        self.transact(TxKind::SingleQuery, |tx| tx.has_token(reach == TokenReach::EveryProject, true))
    }

    /// The store as a token's bearer may use it. It asks the database each time, so that a
    /// revocation holds at once on every server.
    pub(crate) fn admit(&self, secret: &str, reach: TokenReach) -> Result<Option<(Self, AccessToken)>> {
        let number = secret.strip_prefix(PREFIX).and_then(|rest| rest.split_once('_')?.0.parse().ok());
        let Some(number) = number else { return Ok(None) };
        let mut engine = self.for_remote_caller();
        if reach == TokenReach::EveryProject {
            engine.database = self.database.project_numbered(number).unwrap_or(engine.database);
        }
        let token = match engine.transact(TxKind::SingleQuery, |tx| tx.live_token(&hash(secret))) {
            Err(unknown_project) if unknown_project.kind() == ErrorKind::Invalid => None,
            found => found?,
        };
        Ok(token.map(|token| (Self { is_read_only: token.read_only, ..engine }, token)))
    }

    pub(crate) fn for_remote_caller(&self) -> Self {
        Self { has_remote_caller: true, ..self.clone() }
    }

    pub(crate) fn project_number(&self) -> i64 {
        self.database.project().map_or(0, |project| project.number)
    }
}

fn hash(secret: &str) -> String {
    Sha256::digest(secret).iter().map(|byte| format!("{byte:02x}")).collect()
}
