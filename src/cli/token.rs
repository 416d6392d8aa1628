//! `token`

use anstyle::Style;
use clap::Subcommand;
use serde_json::json;

use super::{
    context::Context,
    failure::Outcome,
    output,
    output::{BOLD, DIM},
    table,
};
use crate::{
    base::{text::one_line, time},
    store::engine::AccessToken,
};

#[derive(Subcommand)]
pub(super) enum TokenCommand {
    /// Make a token for this project, and print it this once
    Create {
        /// Who or what it is for
        name: String,
        /// Let it sense, but not deposit, reinforce or claim
        #[arg(long)]
        read_only: bool,
    },
    /// List the project's tokens by name
    List,
    /// Make a token stop working, at once and on every server
    Revoke {
        /// The name that it was created with
        name: String,
    },
}

pub(super) fn run(context: &Context, command: TokenCommand) -> Outcome {
    let store = if matches!(command, TokenCommand::Create { .. }) {
        context.store()
    } else {
        context.store_to_read()
    }?;
    if let Some(project) = store.engine.project() {
        output::notice(&format!("this concerns the project {}. --project names another.", one_line(project)));
    }
    match command {
        TokenCommand::Create { name, read_only } => {
            let token = store.engine.direct()?.create_token(&name, read_only)?;
            context.show(&json!({"name": name, "read_only": read_only, "token": token}), || token.clone())?;
            output::notice("it will not be shown again. Clients send it as `Authorization: Bearer TOKEN`.");
            Ok(())
        }
        TokenCommand::List => {
            let tokens = store.engine.direct()?.tokens()?;
            let as_json = |token: &AccessToken| json!({"name": token.name, "read_only": token.read_only, "created_at": time::format(token.created_at)});
            context.show(&tokens.iter().map(as_json).collect::<Vec<_>>(), || list(&tokens))
        }
        TokenCommand::Revoke { name } => {
            store.engine.direct()?.revoke_token(&name)?;
            context.show(&json!({"revoked": name}), || format!("Revoked {}.", one_line(&name)))
        }
    }
}

fn list(tokens: &[AccessToken]) -> String {
    if tokens.is_empty() {
        return "No tokens.".to_owned();
    }
    table::aligned(tokens.iter().map(|token| {
        let rights = if token.read_only { "read-only" } else { "read and write" };
        vec![
            (BOLD, one_line(&token.name)),
            (Style::new(), rights.to_owned()),
            (DIM, time::format(token.created_at)),
        ]
    }))
}
