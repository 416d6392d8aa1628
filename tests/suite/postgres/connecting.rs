use std::{fs, thread};

use stigmergy_mcp::{Claim, Sense};

use super::{Cluster, PASSWORD, note, notes, open, psql};
use crate::support::{
    Dir, assert_has, assert_lacks,
    postgres::{new_name, shared_url},
};

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_and_logins_work_as_the_url_asks() {
    let cluster = Cluster::start();
    let (dir, file) = (Dir::plain(), |name| cluster.file(name));
    psql(
        &cluster.url,
        &format!(
            "CREATE USER by_certificate SUPERUSER; CREATE USER by_plain SUPERUSER PASSWORD 'p@ss/w?rd'; \
             CREATE USER without_tls SUPERUSER PASSWORD '{PASSWORD}'; \
             SET password_encryption = md5; CREATE USER by_md5 SUPERUSER PASSWORD '{PASSWORD}'"
        ),
    );
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let (ours, theirs) = (file("authority.pem"), file("stranger.pem"));
    let client = format!("sslcert={}&sslkey={}", file("by_certificate.pem"), file("by_certificate.key"));
    let status = |query: &str| dir.run(&["status", "--db", &format!("{}?{query}", cluster.url)]);
    for query in [
        "sslmode=disable".to_owned(),
        "sslmode=require&channel_binding=require".to_owned(),
        format!("sslmode=verify-full&sslrootcert={ours}"),
        format!("sslmode=verify-full&sslrootcert={}", file("server.pem")),
        format!("sslmode=verify-ca&sslrootcert={ours}&host=127.0.0.1"),
        format!("user=by_certificate&password=&{client}"),
        format!("host={}", file("")),
        "user=by_md5".to_owned(),
        "sslmode=require&channel_binding=disable".to_owned(),
        format!("host=localhost,localhost&port={},{}", closed.port(), cluster.port()),
        format!("sslmode=verify-full&sslrootcert={ours}&hostaddr=127.0.0.1"),
        "user=without_tls".to_owned(),
        "user=without_tls&sslmode=allow".to_owned(),
        "user=by_plain&password=p%40ss%2Fw%3Frd&pgbouncer=true&connect_timeout=5".to_owned(),
    ] {
        assert_has(&status(&query).ok(), &format!(":{}/postgres", cluster.port()));
    }
    for (query, cause) in [
        (format!("sslmode=verify-full&sslrootcert={theirs}"), "UnknownIssuer"),
        (format!("sslmode=require&sslrootcert={theirs}"), "UnknownIssuer"),
        (format!("sslmode=verify-full&sslrootcert={ours}&host=127.0.0.1"), "not valid for name"),
        ("sslmode=verify-full".to_owned(), "UnknownIssuer"),
        ("sslmode=verify-full&sslrootcert=missing.pem".to_owned(), "sslrootcert missing.pem"),
        ("sslmode=disable&channel_binding=require".to_owned(), "channel_binding"),
        ("user=by_md5&channel_binding=require".to_owned(), "channel_binding"),
        ("user=without_tls&sslmode=require".to_owned(), "pg_hba.conf"),
        // The cluster listens on 127.0.0.1 alone.
        ("hostaddr=::1".to_owned(), "[::1]"),
        ("password=wrong".to_owned(), "Check the user, the password"),
        ("dbname=missing".to_owned(), "Create that database"),
    ] {
        let run = status(&query);
        assert_lacks(&run.stderr, PASSWORD);
        run.fails(1, cause);
    }
    let mut trusting = dir.command(&["status", "--db", &format!("{}?sslrootcert=system", cluster.url)]);
    assert!(trusting.env("SSL_CERT_FILE", ours).output().unwrap().status.success());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn pgbouncer_in_transaction_mode_works_and_is_left_clean() {
    let cluster = Cluster::start();
    let url = cluster.run("pool");
    thread::scope(|scope| {
        for agent in 0..8 {
            let url = &url;
            scope.spawn(move || {
                let store = open(url, "p");
                for turn in 0..10 {
                    let trace = store.deposit(note(&format!("{agent} {turn}"))).unwrap();
                    store.reinforce(trace.id(), 0.1).unwrap();
                    assert!(store.resolve("unknown").is_err());
                    assert!(store.claim(&Claim::new(format!("work/{agent}"), "a")).unwrap().granted());
                    assert_has(&store.brief(&Sense::new("src/a.rs"), 300).unwrap(), "src/a.rs");
                }
            });
        }
    });
    assert_eq!(notes(&open(&url, "p")).len(), 80);
    let left = "SELECT current_setting('enable_seqscan'), (SELECT count(*) FROM pg_prepared_statements)";
    assert_eq!(psql(&url, left), "on|0");
    Dir::plain().run(&["status", "--db", &format!("{url}?sslmode=require")]).fails(1, "does not offer TLS");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_direct_connection_prepares_its_statements() {
    let url = super::empty_database();
    let _ready = open(&url, "p");
    // The trigger runs in the store's own session, and reports how many statements that has prepared.
    psql(
        &url,
        "CREATE FUNCTION count_prepared() RETURNS trigger LANGUAGE plpgsql AS \
         'BEGIN NEW.action := (SELECT count(*) FROM pg_prepared_statements); RETURN NEW; END'; \
         CREATE TRIGGER counted BEFORE INSERT ON stigmergy.notes FOR EACH ROW EXECUTE FUNCTION count_prepared()",
    );
    let store = open(&url, "p");
    store.deposit(note("Counted")).unwrap();
    assert!(notes(&store)[0].parse::<u32>().unwrap() > 0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn certificates_of_version_1_are_checked_like_any_other() {
    let cluster = Cluster::start();
    let (dir, file) = (Dir::plain(), |name| cluster.file(name));
    psql(&cluster.url, "CREATE USER by_certificate SUPERUSER");
    psql(&cluster.url, &format!("ALTER SYSTEM SET ssl_cert_file = '{}'", file("server-v1.pem")));
    let client = format!("sslcert={}&sslkey={}", file("by_certificate-v1.pem"), file("by_certificate.key"));
    for version in ["TLSv1.3", "TLSv1.2"] {
        psql(&cluster.url, &format!("ALTER SYSTEM SET ssl_max_protocol_version = '{version}'"));
        cluster.run("crash");
        cluster.run("start");
        let url = format!("{}?sslmode=verify-full&sslrootcert={}", cluster.url, file("authority.pem"));
        let status = |more: &str| dir.run(&["status", "--db", &format!("{url}&{more}")]);
        assert_eq!(psql(&url, "SELECT 1"), "1");
        status("channel_binding=require").ok();
        status(&format!("user=by_certificate&password=&{client}")).ok();
        status("host=127.0.0.1").fails(1, "NotValidForName");
        status(&format!("sslrootcert={}", file("stranger.pem"))).fails(1, "UnknownIssuer");
    }
}

/// Linux leads 0.0.0.0 to the test's own server on loopback, while the program takes it for another machine.
#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs PostgreSQL"]
fn off_loopback_the_password_goes_in_the_clear_only_where_the_url_allows() {
    let cluster = Cluster::start();
    psql(&cluster.url, &format!("CREATE USER by_plain SUPERUSER PASSWORD '{PASSWORD}'"));
    let status = |query: &str| Dir::plain().run(&["status", "--db", &format!("{}?{query}", cluster.url)]);
    status("host=0.0.0.0&user=by_plain").ok();

    psql(&cluster.url, "ALTER SYSTEM SET ssl = off");
    cluster.run("crash");
    cluster.run("start");
    for query in ["host=0.0.0.0", "hostaddr=0.0.0.0", "host=0.0.0.0&sslmode=prefer"] {
        status(&format!("{query}&user=by_plain")).fails(1, "password in the clear, and it was not sent");
    }
    for query in ["host=0.0.0.0&sslmode=disable", "host=0.0.0.0&sslmode=allow", "host=127.0.0.1"] {
        status(&format!("{query}&user=by_plain")).ok();
    }
    // SCRAM does not send the password.
    status("host=0.0.0.0").ok();
}

#[test]
fn connect_timeout_bounds_the_wait_for_a_silent_host() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://u@{}/db?connect_timeout=1", silent.local_addr().unwrap());
    Dir::plain().run(&["status", "--db", &url]).fails(1, "did not answer within 1 s");
}

#[test]
fn no_mistake_in_a_url_shows_its_password() {
    let repo = Dir::repo();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for url in [
        "postgres://u:hunter2@HOST/db",
        "postgres://u:hunter2/x@HOST/db",
        "postgres://u:hunter2?x@HOST/db",
        "postgres://u:hunter2%00@HOST/db",
        "postgres://u:hunter2",
        "postgres://u@HOST/db?password=hunter2",
        "postgres://u@HOST/db?sslmode=hunter2",
        "postgres://u:hunter2@HOST/db?sslmod=verify-full",
        "postgresql+asyncpg://u:hunter2@HOST/db",
    ] {
        let url = url.replace("HOST", &closed.to_string());
        for args in [&["status", "--db", &url][..], &["import", &url], &["status", &url]] {
            let run = repo.run(args);
            assert_ne!(run.code, Some(0), "{url}");
            assert_lacks(&(run.stdout + &run.stderr), "hunter2");
        }
    }
    assert_eq!(repo.git(&["status", "--short"]), "");
    assert_lacks(&fs::read_to_string(repo.join(".git/info/exclude")).unwrap(), "hunter2");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_first_host_that_answers_is_used() {
    let url = shared_url();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let store = open(&url.replace('@', &format!("@{closed},")), "two hosts");
    assert!(notes(&store).is_empty());
    assert_lacks(&format!("{store:?}"), PASSWORD);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_library_works_inside_a_runtime_of_the_callers() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let store = runtime.block_on(async {
        let store = open(&shared_url(), &new_name());
        // More than one task may do without yielding.
        (0..40).for_each(|turn| _ = store.deposit(note(&turn.to_string())).unwrap());
        store
    });
    drop(runtime);
    assert_eq!(notes(&store).len(), 40);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_full_server_is_asked_again() {
    let cluster = Cluster::start();
    let user = format!("CREATE USER few PASSWORD '{PASSWORD}' CONNECTION LIMIT 1");
    psql(&cluster.url, &format!("{user}; GRANT CREATE ON DATABASE postgres TO few"));
    let url = format!("{}?user=few", cluster.url);
    let first = open(&url, "p");
    first.deposit(note("First")).unwrap();
    thread::scope(|scope| {
        let second = scope.spawn(|| notes(&open(&url, "p")));
        let log = || fs::read_to_string(cluster.file("server.log")).unwrap();
        while !second.is_finished() && !log().contains("too many connections") {
            thread::sleep(std::time::Duration::from_millis(20));
        }
        drop(first);
        assert_eq!(second.join().unwrap(), ["First"]);
    });
}
