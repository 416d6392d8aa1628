//! What PostgreSQL manages alone: pgbench repeats the statements that a server sent for the fleet's mix of calls.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};

use super::Bench;
use super::fleet::MIX;
use super::population::Population;
use super::replica::{Connection, Replica};
use super::store::Store;
use crate::output::excerpt;
use crate::summary::mean;

/// Each call becomes a script, and pgbench takes at most 128.
const CALLS: usize = 40;
const CLIENTS: &str = "8";
/// A server does not wait for the end of a read, so the log may be a moment behind.
const LOG_DELAY: Duration = Duration::from_millis(20);

/// Gives calls a second. It leaves the project unfit for use, so it comes last.
pub fn measure(bench: &Bench, store: Store, url: &str, log: &Path, population: &Population) -> Result<f64> {
    let mut log = File::open(log).context("could not read --db-log")?;
    log.seek(SeekFrom::End(0))?;
    let separator = if url.contains('?') { '&' } else { '?' };
    let store = store.through(&format!("{url}{separator}options=-c%20log_statement%3Dall"));
    let (replica, connection) = (Replica::start(&store)?, Connection::new());
    let mut logged = || {
        thread::sleep(LOG_DELAY);
        io::read_to_string(&mut log)
    };
    let (opening, setting) = (logged()?, Regex::new(r"\('(\w+)', '(\w+)'\)")?);
    let settings = setting.captures_iter(&opening).map(|it| format!("-c {}={} ", &it[1], &it[2]));

    let mut pgbench = Command::new("pgbench");
    pgbench.env("PGOPTIONS", String::from_iter(settings));
    let seconds = bench.args.seconds.as_secs().saturating_mul(2).max(4).to_string();
    pgbench.args(["--no-vacuum", "--protocol", "prepared", "--client", CLIENTS, "--time", &seconds]);
    pgbench.args(["--progress", "1"]);
    for turn in 0..CALLS {
        let (tool, arguments) = MIX[turn % MIX.len()].request(population, turn);
        connection.call(&replica.url, tool, &arguments)?;
        let file = store.root().join(format!("call-{turn}.sql"));
        fs::write(&file, script(&logged()?)?)?;
        pgbench.arg("--file").arg(file);
    }
    let output = pgbench.arg(url).output().context("could not run pgbench")?;
    ensure!(output.status.success(), "pgbench failed: {}", excerpt(&String::from_utf8_lossy(&output.stderr)));
    let (said, progress) =
        (String::from_utf8_lossy(&output.stderr), Regex::new(r"progress: .* s, ([\d.]+) tps")?);
    let rates = Vec::from_iter(progress.captures_iter(&said).filter_map(|it| it[1].parse::<f64>().ok()));
    // The first half goes to planning each statement once for each client.
    mean(&rates[rates.len() / 2..]).context("pgbench gave no rate")
}

/// The logged statements, with their parameters filled in.
fn script(logged: &str) -> Result<String> {
    let statement =
        Regex::new(r"LOG:  (?:execute [^:]+|statement): (.*)\n(?:.*DETAIL:  parameters: (.*)\n)?")?;
    let (parameter, place) = (Regex::new(r"\$\d+ = ('(?:[^']|'')*')")?, Regex::new(r"\$(\d+)")?);
    ensure!(statement.is_match(logged), "--db-log holds none of the server's statements");
    let mut script = "\\set new random(1000000000, 9000000000000000)\n".to_owned();
    for found in statement.captures_iter(logged) {
        let given = found.get(2).map_or("", |list| list.as_str());
        let mut values = Vec::from_iter(parameter.captures_iter(given).map(|it| typed(&it[1])));
        // A note's number and id follow its project, and must be new each time.
        if found[1].starts_with("INSERT INTO notes") {
            values.splice(1..3, [":new".to_owned(), ":new".to_owned()]);
        }
        let value = |at: &Captures| at[1].parse::<usize>().ok().and_then(|it| values.get(it - 1)).cloned();
        script +=
            &format!("{};\n", place.replace_all(&found[1], |at: &Captures| value(at).unwrap_or_default()));
    }
    Ok(script)
}

/// The log quotes every value, and PostgreSQL would take some large numbers for 32-bit integers.
fn typed(quoted: &str) -> String {
    let is_large =
        quoted.trim_matches('\'').parse::<i64>().is_ok_and(|number| i32::try_from(number).is_err());
    format!("{quoted}{}", if is_large { "::bigint" } else { "" })
}
