//! The table of tokens. A revoked one stays, as proof that the project is not open to all.

use super::Tx;
use crate::{
    base::{error::Result, time::Millis},
    store::db::{Param, params, tables::TOKENS},
};

pub(crate) struct AccessToken {
    pub(crate) hash: String,
    pub(crate) name: String,
    pub(crate) read_only: bool,
    pub(crate) created_at: Millis,
    pub(crate) revoked: bool,
}

impl Tx<'_> {
    fn tokens(&mut self, condition: &str, params: &[Param<'_>]) -> Result<Vec<AccessToken>> {
        let sql = format!("SELECT hash, name, read_only, created_at, revoked FROM tokens WHERE {condition}");
        self.all(&sql, params, |row| AccessToken {
            hash: row.string(0),
            name: row.string(1),
            read_only: row.int(2) != 0,
            created_at: row.int(3),
            revoked: row.int(4) != 0,
        })
    }

    pub(crate) fn live_tokens(&mut self) -> Result<Vec<AccessToken>> {
        self.tokens("revoked = 0 ORDER BY name", &[])
    }

    pub(crate) fn live_and_revoked_tokens(&mut self) -> Result<Vec<AccessToken>> {
        self.tokens("revoked >= 0", &[])
    }

    pub(crate) fn live_token(&mut self, hash: &str) -> Result<Option<AccessToken>> {
        Ok(self.tokens("revoked = 0 AND hash = ?1", params![hash])?.pop())
    }

    pub(crate) fn has_token(&mut self, in_any_project: bool, even_revoked: bool) -> Result<bool> {
        let (sql, revoked) =
            ("SELECT 1 FROM tokens WHERE revoked <= ?1 LIMIT 1", params![i64::from(even_revoked)]);
        if in_any_project {
            self.exists_in_any_project(sql, revoked)
        } else {
            Ok(self.number(sql, revoked)? == 1)
        }
    }

    pub(crate) fn insert_token(&mut self, token: &AccessToken) -> Result<()> {
        self.submit(
            TOKENS.insert_or("hash, name, read_only, created_at, revoked", "NOTHING"),
            params![
                &token.hash,
                &token.name,
                i64::from(token.read_only),
                token.created_at,
                i64::from(token.revoked)
            ],
        )
    }

    /// Gives whether there was one of that name.
    pub(crate) fn revoke_token(&mut self, name: &str) -> Result<bool> {
        Ok(self.change(TOKENS.update("revoked = 1", "name = ?1 AND revoked = 0"), params![name])? > 0)
    }
}
