//! A server so far away that a hook has time for its verdict alone.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    thread,
    time::Duration,
};

use super::remote::Team;
use crate::{
    hooks::Agent,
    support::{Dir, Run, assert_has, assert_lacks},
};

/// Gives the address of a relay that passes everything on but for requests to save.
fn relay_without_saves(server: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut server = TcpStream::connect(&server).unwrap();
            let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to));
            thread::spawn(move || {
                let mut buffer = vec![0; 1 << 16];
                while let Ok(count @ 1..) = client.read(&mut buffer)
                    && !buffer.starts_with(format!("POST {}/save", super::CALLS_AT).as_bytes())
                    && server.write_all(&buffer[..count]).is_ok()
                {}
                client.shutdown(Shutdown::Both)
            });
        }
    });
    url
}

#[test]
fn a_later_verdict_saves_the_edits_that_no_hook_had_time_to_send() {
    let (team, clone) = (Team::on(Dir::repo()), Dir::repo());
    let mut init = clone.command(&["init", "--db", &relay_without_saves(team.server.address.clone())]);
    Run::of(init.env("STIGMERGY_TOKEN", team.token(&["far"])), b"").ok();
    let agent = Agent::new(&clone, "far");
    agent.edited("src/a.rs");

    // Until then the report's own hook may still be at work.
    thread::sleep(Duration::from_millis(1100));
    agent.read("README.md");
    assert_has(&team.host.briefing("src/a.rs"), "EDITED");
    assert_lacks(&format!("{:?}", clone.files_in(".git/stigmergy/hooks")), "outbox");
}
