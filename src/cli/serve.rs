//! `serve`

use std::{env, io, io::IsTerminal, path::Path};

use super::{
    args::ServeArgs,
    context::{Context, unmade_file},
    failure::Outcome,
    interrupt, output,
};
use crate::{
    project::{PathStart, settings::Settings},
    serve::Server,
    setup::FOLDER_VARIABLE,
};

pub(super) fn run(context: &Context, args: ServeArgs) -> Outcome {
    #[cfg(feature = "http")]
    if let Some(address) = args.remote.http {
        return super::serve_http::run(context, address, args.remote, (args.replies, args.tools));
    }
    interrupt::end_input_on_interrupt()?;
    // A client that does not know the variable passes its placeholder on, which names no folder.
    if let Some(folder) = env::var_os(FOLDER_VARIABLE).filter(|folder| Path::new(folder).is_dir()) {
        env::set_current_dir(folder)?;
    }
    // A client does not start its server twice, so an outage now must not cost the session its tools.
    let mut options = context.options()?;
    options.database.may_be_down = true;
    let locator = context.nearest_locator(PathStart::Root)?;
    let settings = locator.workspace.git().filter(|_| locator.given.is_none()).map(Settings::path);
    let (context, neighbours) = (context.clone(), context.options()?);
    let open = move || {
        let mut options = options.clone();
        options.database.create = !args.no_create || unmade_file(&locator)?.is_none();
        let store = context.open_with(&locator, options)?;
        Ok(store.with_neighbours(locator.clone(), neighbours.clone()))
    };
    let server = match settings {
        Some(settings) => Server::following(settings, open)?,
        None => Server::new(open()?),
    };
    if io::stdin().is_terminal() {
        output::notice(&format!(
            "waiting for an MCP client on standard input, with the store {}. Ctrl-C stops; --help lists the commands.",
            server.store()?.engine.describe()
        ));
    }
    Ok(server.replies(args.replies).listing(args.tools).serve_stdio()?)
}
