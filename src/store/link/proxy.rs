//! Chooses a proxy as curl does. ureq alone takes whichever variable is set, whatever the scheme.

use std::env;

use ureq::{Proxy, ProxyProtocol, http::Uri};

pub(super) fn for_address(address: &Uri) -> Option<Proxy> {
    let given = variable(&format!("{}_proxy", address.scheme_str()?)).or_else(|| variable("all_proxy"))?;
    let exempt = variable("no_proxy").unwrap_or_default();
    // Only a proxy can be asked whether a list exempts an address.
    let judge = exempt
        .split(',')
        .fold(Proxy::builder(ProxyProtocol::Http), |judge, host| judge.no_proxy(host.trim()));
    Proxy::new(&given).ok().filter(|_| !judge.build().is_ok_and(|judge| judge.is_no_proxy(address)))
}

fn variable(name: &str) -> Option<String> {
    [name, &name.to_uppercase()].into_iter().find_map(|name| env::var(name).ok().filter(|it| !it.is_empty()))
}
