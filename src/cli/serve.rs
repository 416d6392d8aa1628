//! `serve`

use std::{
    env, io,
    io::IsTerminal,
    path::{Path, PathBuf},
};

use super::{
    args::ServeArgs,
    context::{Context, unmade_file},
    failure::Outcome,
    interrupt, output,
};
use crate::{
    advice::stores,
    base::error::Result,
    git::checkout::canonical,
    library::TraceStore,
    project::{PathStart, Workspace, location::Locator, settings::Settings},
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
    let locator = context.nearest_locator(PathStart::Root)?;
    let settings = locator.workspace.git().filter(|_| locator.given.is_none()).map(Settings::path);
    let is_here = |home: &PathBuf| canonical(home).ok().as_deref() == locator.workspace.directory();
    let home = locator.home.clone().filter(|home| locator.given.is_none() && is_here(home));
    let own_context = context.clone();
    let open_own = move || open(&own_context, &locator, !args.no_create);
    let mut server = match settings {
        Some(settings) => Server::following(settings, open_own)?,
        None => Server::new(open_own()?),
    };
    // VS Code starts the user's own servers in the home folder, so its hook says where each call comes from.
    if let Some(home) = home {
        let context = context.clone();
        server =
            server.roaming(move |call| Some(open_at(&context, &stores::announced_directory(call, &home)?)));
    }
    if io::stdin().is_terminal() {
        output::notice(&format!(
            "waiting for an MCP client on standard input, with the store {}. Ctrl-C stops; --help lists the commands.",
            server.store()?.engine.describe()
        ));
    }
    Ok(server.replies(args.replies).listing(args.tools).serve_stdio()?)
}

fn open(context: &Context, locator: &Locator, may_create: bool) -> Result<TraceStore> {
    let mut options = context.options()?;
    // A client does not start its server twice, so an outage now must not cost the session its tools.
    options.database.may_be_down = true;
    options.database.create = may_create || unmade_file(locator)?.is_none();
    Ok(context.open_with(locator, options)?.with_neighbours(locator.clone(), context.options()?))
}

/// The store for work in a directory. A repository that has not joined gets none.
fn open_at(context: &Context, directory: &Path) -> Result<TraceStore> {
    let there = context.locator_in(Workspace::at(directory, PathStart::Root)?);
    open(context, &there.nearest_with_store()?.map_or(there, |(nearest, _)| nearest), false)
}
