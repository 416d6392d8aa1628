//! Keeps web pages from using a server that their visitor's browser can reach.

use std::net::IpAddr;

use hyper::{
    HeaderMap, Uri,
    header::{HOST, ORIGIN},
    http::uri::Authority,
};

/// Beyond the server's own address, as `host_name` and `origin` give them.
pub(crate) struct Allowed {
    pub(crate) hosts: Vec<String>,
    pub(crate) origins: Vec<String>,
}

impl Allowed {
    /// `own` is the address at which the request arrived. A refusal says why.
    pub(super) fn check(&self, headers: &HeaderMap, own: IpAddr) -> Result<(), &'static str> {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let is_own = |name: &str| match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || address == own.to_canonical(),
            Err(_) => name == "localhost",
        };
        let is_known = host_name(host).is_some_and(|name| is_own(&name) || self.hosts.contains(&name));
        if !is_known || headers.get_all(HOST).iter().count() > 1 {
            return Err("This Host is not allowed. If it is yours, start the server with --allow-host.");
        }
        let is_welcome = |given: String| {
            let is_same = |scheme| origin(&format!("{scheme}://{host}")).as_ref() == Some(&given);
            self.origins.contains(&given) || is_same("http") || is_same("https")
        };
        let mut origins = headers.get_all(ORIGIN).iter();
        if !origins.all(|given| given.to_str().ok().and_then(origin).is_some_and(is_welcome)) {
            return Err("This Origin is not allowed. If it is yours, start the server with --allow-origin.");
        }
        Ok(())
    }
}

/// In lower case and without a port.
pub(crate) fn host_name(text: &str) -> Option<String> {
    let authority: Authority = text.parse().ok().filter(|_| !text.contains(['@', '*']))?;
    Some(authority.host().to_ascii_lowercase())
}

/// As a browser writes it: in lower case, and without the scheme's usual port.
pub(crate) fn origin(text: &str) -> Option<String> {
    let uri = text.to_ascii_lowercase().parse::<Uri>().ok().filter(|uri| uri.path() == "/")?;
    let (scheme, host) = (uri.scheme_str()?, host_name(uri.authority()?.as_str())?);
    Some(match (scheme, uri.port_u16()) {
        (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
        (_, Some(port)) => format!("{scheme}://{host}:{port}"),
    })
}
