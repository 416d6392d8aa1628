//! Running git.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::output::excerpt;
use crate::program::isolate;

/// Runs git in `dir` and returns what it printed.
pub fn git(dir: &Path, args: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    isolate(&mut command).arg("--literal-pathspecs").arg("-C").arg(dir).args(args);
    let output = command.output().context("could not run git; install it and put it on PATH")?;
    ensure!(
        output.status.success(),
        "`git {}` failed in {}: {}",
        excerpt(&args.join(" ")),
        dir.display(),
        excerpt(&String::from_utf8_lossy(&output.stderr))
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
