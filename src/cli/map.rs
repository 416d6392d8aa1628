//! `map`

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, SocketAddr, TcpListener},
};

use clap::Args;
use serde_json::json;

use super::{
    context::{Context, user_name, variable},
    failure::{Failure, Outcome},
    interrupt::Interrupt,
    output,
};
use crate::{
    library::TraceStore,
    map,
    project::{PathStart, Workspace},
};

/// The same each time, so that a bookmark or an open tab finds the next map.
const USUAL_PORT: u16 = 7844;

#[derive(Args)]
#[group(id = "page")]
pub(super) struct MapArgs {
    /// A loopback address and port, or a port alone [default: 127.0.0.1:7844, or else a free port]
    #[arg(long, value_parser = loopback)]
    addr: Option<SocketAddr>,
    /// Print the page's address without opening a browser
    #[arg(long)]
    no_open: bool,
}

pub(super) fn run(context: &Context, args: &MapArgs) -> Outcome {
    // The page acts as the person, whoever's shell started it, and its paths start at the root.
    let mut locator = context.nearest_locator(PathStart::Root)?;
    if let Some(root) = locator.workspace.root() {
        locator.workspace = Workspace::at(root, PathStart::Root)?;
    }
    let store = context.open_to_follow(&locator)?;
    show(context, args, store, &Interrupt::catch()?)
}

/// Serves the map until an interrupt.
pub(super) fn show(context: &Context, args: &MapArgs, store: TraceStore, interrupt: &Interrupt) -> Outcome {
    let listener = listen(args.addr)?;
    let url = format!("http://{}/", listener.local_addr()?);
    context.show(&json!({"url": url}), || url.clone())?;
    output::notice(&format!("showing {}. Ctrl-C stops.", store.engine.describe()));
    if !args.no_open {
        let opened = match variable("BROWSER") {
            Some(browser) => open::with_detached(&url, browser),
            None => open::that_detached(&url),
        };
        if let Err(cause) = opened {
            output::notice(&format!("no browser could be started ({cause}): open the address yourself."));
        }
    }
    Ok(map::serve(listener, store, user_name(), &interrupt.0)?)
}

fn listen(given: Option<SocketAddr>) -> Outcome<TcpListener> {
    let address = given.unwrap_or((Ipv4Addr::LOCALHOST, USUAL_PORT).into());
    match TcpListener::bind(address) {
        Err(cause) if given.is_none() && cause.kind() == ErrorKind::AddrInUse => {
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        }
        bound => bound,
    }
    .map_err(|cause| {
        Failure::Failed(format!("cannot listen on {address} ({cause}): choose another with --addr"))
    })
}

fn loopback(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").or_else(|| text.strip_prefix(':')).unwrap_or(text);
    let address =
        port.parse::<u16>().map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    match address {
        Ok(address) if SocketAddr::ip(&address).is_loopback() => Ok(address),
        Ok(_) => {
            Err("the map has no login, so it listens on loopback only. Use 127.0.0.1, and `ssh -L` from afar")
        }
        Err(_) => Err("give a port, or an address such as 127.0.0.1:7844"),
    }
}
