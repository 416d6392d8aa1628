//! `demo`: scripted agents play out a story through real hooks and git, and all that they are told is printed.

mod agent;
pub(super) mod map;
mod scratch;

use self::{agent::Agent, scratch::Scratch};
use super::{
    failure::Outcome,
    output::{BOLD, DIM, GREEN, paint, print},
};
use crate::PROGRAM;

const LOGIN: &str = "src/auth/login.ts";
const SESSION: &str = "src/auth/session.ts";

const LOGIN_CODE: &str = "\
export function login(
  user: string,
  password: string,
) {
  return session.start(user);
}

export async function logout() {
  session.end();
}
";

const FILES: [(&str, &str); 4] = [
    (LOGIN, LOGIN_CODE),
    (SESSION, "export function refresh() {}\n"),
    ("migrations/000_schema.sql", "create schema shop;\n"),
    ("migrations/001_users.sql", "create table users (name text);\n"),
];

pub(super) fn run() -> Outcome {
    let scratch = Scratch::of("shop", &["main", "remember-me", "passkeys"], FILES)?;
    let (mut first, second) = (Agent::start(&scratch, "remember-me")?, Agent::start(&scratch, "passkeys")?);
    print(
        "Two scripted agents, each in its own worktree. The lines after │ are what the real hooks tell them.",
    )?;

    scene("The first agent builds a feature. Nobody is in its way, so it hears nothing.")?;
    let password = "  password: string,\n";
    first.edit(LOGIN, password, &format!("{password}  remember: boolean,\n"))?;
    first.edit(LOGIN, "  session.end();\n", "  await session.forget();\n")?;
    first.write("migrations/002_cookies.sql", "create table cookies (name text);\n")?;
    first.commit(&["Remember me on the login form"])?;

    scene("The second changes the same function. It is told once, and its edits go through.")?;
    second.edit(LOGIN, password, "  passkey: Passkey,\n")?;
    second.edit(LOGIN, "  return session.start(user);\n", "  return session.start(user, passkey);\n")?;

    scene("git would merge two migrations with one number in silence, so this edit is refused.")?;
    let migration = "create table passkeys (name text);\n";
    second.write("migrations/002_passkeys.sql", migration)?;
    second.write("migrations/003_passkeys.sql", migration)?;

    scene("The first agent finds a trap and leaves a note. It stops the second one's edit, once.")?;
    first.warn(SESSION, "refresh() races with logout: hold the session lock first")?;
    second.edit(SESSION, "refresh() {}\n", "refresh() { renew(); }\n")?;

    scene("The second agent commits, and says what the two features will need once they meet.")?;
    second.commit(&[
        "Sign in with a passkey",
        "Merge-note: remember-me: a passkey login must honour remember too",
    ])?;

    scene("You land the first branch, and ask what is left to do.")?;
    first.end()?;
    let merge = ["merge", "--quiet", "remember-me"];
    scratch.git("main").args(merge).output()?;
    show("you", &format!("git {}", merge.join(" ")), "")?;
    let status = scratch.command("main")?.arg("status").output()?;
    let status = String::from_utf8_lossy(&status.stdout);
    show("you", &format!("{PROGRAM} status"), status.split("\n\n").next().unwrap_or_default())?;

    scene("Whoever merges is shown the merge note.")?;
    second.git(&["merge", "main"])?;

    scene(
        "Keeping one side's whole file loses a change that was not in conflict. git says nothing of that.",
    )?;
    second.git(&["checkout", "--ours", LOGIN])?;

    scene("The scratch repository is now deleted. Next, in a repository of your own:")?;
    print(format!("  {PROGRAM} init --dry-run   # see what would change\n  {PROGRAM} init"))
}

fn scene(caption: &str) -> Outcome {
    print(format!("\n{}", paint(BOLD, caption)))
}

fn show(who: &str, deed: &str, answer: &str) -> Outcome {
    print(format!("  {} {deed}", paint(GREEN, format!("[{who}]"))))?;
    answer.lines().try_for_each(|line| print(format!("    {} {line}", paint(DIM, "│"))))
}
