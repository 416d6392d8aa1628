//! `serve`

use std::{
    env,
    io::{self, IsTerminal},
    path::Path,
    sync::{Arc, atomic::AtomicBool},
};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::{args::ServeArgs, context::Context, failure::Outcome, output};
use crate::{mcp::Server, repo::Anchor, setup::FOLDER_VARIABLE};

pub(super) fn run(context: &Context, args: ServeArgs) -> Outcome {
    #[cfg(feature = "http")]
    if let Some(address) = args.remote.http {
        return super::serve_http::run(context, address, args.remote, args.replies);
    }
    // Clients stop their servers with these. Every answered write is already committed, and one
    // that is under way rolls back, so there is nothing to wait for.
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 0, Arc::new(AtomicBool::new(true)))?;
    }
    // A client that does not know the variable passes its placeholder on, which names no folder.
    if let Some(folder) = env::var_os(FOLDER_VARIABLE).filter(|folder| Path::new(folder).is_dir()) {
        env::set_current_dir(folder)?;
    }
    // A client does not start its server twice, so an outage now must not cost the session its tools.
    let mut options = context.options()?;
    options.may_be_down = true;
    let store = context.open_with(&context.locator(Anchor::Root)?, options)?;
    if io::stdin().is_terminal() {
        output::notice(&format!(
            "waiting for an MCP client on standard input, with the store {}. Ctrl-C stops; --help lists the commands.",
            store.describe()
        ));
    }
    Ok(Server::new(store).replies(args.replies).serve_stdio()?)
}
