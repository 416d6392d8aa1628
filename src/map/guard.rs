//! Keeps other sites out. The map has no login, so a browser must not be talked into using it.

use std::net::IpAddr;

use axum::{
    extract::Request,
    http::{HeaderValue, Method, StatusCode, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub(super) async fn guard(request: Request, next: Next) -> Response {
    let mut response = match check(&request) {
        Ok(()) => next.run(request).await,
        Err(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn check(request: &Request) -> Result<(), &'static str> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    // A site can point its own name at 127.0.0.1, but cannot change the name that the browser sends.
    let host = header("host").filter(|host| is_loopback(host)).ok_or(
        "the map answers only to localhost and loopback addresses: open the address that it printed",
    )?;
    let is_own_origin = match header("origin") {
        Some(origin) => origin.strip_prefix("http://") == Some(host),
        None => matches!(*request.method(), Method::GET | Method::HEAD),
    };
    // A link from anywhere may lead to the page, but only the page may ask for more.
    let is_own_fetch = request.uri().path() == "/"
        || matches!(header("sec-fetch-site"), None | Some("same-origin" | "none"));
    if is_own_origin && is_own_fetch { Ok(()) } else { Err("the map takes requests only from its own page") }
}

/// Any port will do, since a tunnel may change it.
fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host();
    let is_local_ip = name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
    !host.contains('@') && (is_local_ip || name.eq_ignore_ascii_case("localhost"))
}
