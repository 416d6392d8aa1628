//! `serve --http`

use std::{
    io,
    io::Write,
    net::{Ipv4Addr, SocketAddr, ToSocketAddrs},
    time::SystemTime,
};

use clap::Args;
use serde_json::{Value, json};

use super::{context::Context, failure::Outcome, output};
use crate::{
    base::time,
    project::{PathStart, name as project_name},
    serve::{
        Replies, Server, ToolListing, http,
        http::HttpSettings,
        web::{guard, guard::AllowList},
    },
    store::engine::TokenReach,
};

#[derive(Args, Default)]
pub(super) struct HttpArgs {
    /// Serve Streamable HTTP at /mcp, on HOST:PORT or a port of 127.0.0.1
    #[arg(long, value_name = "ADDR", value_parser = address)]
    pub(super) http: Option<SocketAddr>,
    /// A name by which clients reach this server; may be repeated
    #[arg(long, value_name = "HOST", requires = "http", value_parser = host)]
    allow_host: Vec<String>,
    /// A web page's origin that may call this server; may be repeated
    #[arg(long, value_name = "ORIGIN", requires = "http", value_parser = origin)]
    allow_origin: Vec<String>,
}

pub(super) fn run(
    context: &Context,
    address: SocketAddr,
    args: HttpArgs,
    (replies, listing): (Replies, ToolListing),
) -> Outcome {
    let locator = context.locator(PathStart::Root)?;
    let mut options = context.options()?;
    options.database.on_notice = warn;
    let store = context.open_with(&locator, options)?;
    let serves_all = store.engine.project().is_some()
        && project_name::chosen(context.project.as_deref(), &locator.workspace)?.is_none();
    let reach = if serves_all { TokenReach::EveryProject } else { TokenReach::ThisProject };
    let allowed = AllowList { hosts: args.allow_host, origins: args.allow_origin };
    Ok(http::serve(
        Server::new(store).replies(replies).listing(listing),
        HttpSettings { address, reach, allowed, log },
    )?)
}

fn warn(message: &str) {
    log("warning", json!({"message": message}));
}

/// Writes an event to standard error, as one line of JSON.
fn log(event: &str, fields: Value) {
    let mut entry = json!({"time": time::format(time::from_system(SystemTime::now())), "event": event});
    if let (Some(entry), Value::Object(fields)) = (entry.as_object_mut(), fields) {
        entry.extend(fields);
    }
    // A log that cannot be written must not stop the service.
    let _ = io::stderr().write_all((output::terminal_safe_json(entry.to_string()) + "\n").as_bytes());
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("give a host and a port, such as 127.0.0.1:7077")
}

fn host(text: &str) -> Result<String, &'static str> {
    guard::host_name(text).ok_or("give a name alone, such as marks.example.com")
}

fn origin(text: &str) -> Result<String, &'static str> {
    guard::origin(text).ok_or("give a scheme and a host, such as https://app.example.com")
}
