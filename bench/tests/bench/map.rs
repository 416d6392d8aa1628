use crate::support::{Sandbox, failure};

#[test]
fn a_missing_browser_is_named() {
    let complaint = failure(&mut Sandbox::new().bench("map --browser no-such-browser"));
    assert!(complaint.contains("no-such-browser did not start; install Chromium"), "{complaint}");
}
