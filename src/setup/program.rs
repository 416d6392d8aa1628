//! Whether clients will find this program by its name, now and later.

use std::{
    env,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use super::{Project, SetupFinding, files};
use crate::{
    PROGRAM,
    base::{platform::IS_WINDOWS, text::shell_word},
};

pub(super) fn check(project: &Project) -> SetupFinding {
    let found = project.on_path(PROGRAM);
    // `uvx` and `npx` put their copy first only while they run.
    let lasting = found.iter().find(|path| !is_temporary(path));
    let fix = how_to_install(project);
    match (lasting, found.first()) {
        (Some(path), _) if starts_node(path) => {
            let message = format!(
                "{} is a launcher script, so every hook would wait for Node to start",
                path.display()
            );
            let folder = path.parent().unwrap_or(path).display();
            SetupFinding::warning("program", message, format!("{fix}, ahead of {folder}"))
        }
        (Some(path), _) => SetupFinding::ok("program", path.display().to_string()),
        (None, Some(path)) => {
            let message = format!(
                "PATH holds only a temporary copy, {}, which clients may not find later",
                path.display()
            );
            SetupFinding::warning("program", message, fix)
        }
        (None, None) => SetupFinding::fault(
            "program",
            format!("{PROGRAM} is not on PATH, so no client can start it"),
            fix,
        ),
    }
}

fn starts_node(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(1024).read_to_end(&mut start));
    let is_script =
        start.starts_with(b"#!") || path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("cmd"));
    is_script && memchr::memmem::find(&start, b"node").is_some()
}

fn is_temporary(path: &Path) -> bool {
    // Cargo and uv tag their caches. uv tags lasting environments too.
    let is_cache =
        |folder: &Path| folder.join("CACHEDIR.TAG").is_file() && !folder.join("pyvenv.cfg").is_file();
    let is_runners =
        |folder: &Path| ["_npx", "dlx", "node_modules/.bin"].iter().any(|name| folder.ends_with(name));
    path.ancestors().any(is_runners) || files::real(path).ancestors().any(is_cache)
}

/// Whatever started this process, it is the native binary, so a copy of it is all that is needed.
fn how_to_install(project: &Project) -> String {
    let home = project.locator.home.clone().unwrap_or_else(|| PathBuf::from("~"));
    let searched: Vec<PathBuf> = project.search_path.iter().flat_map(env::split_paths).collect();
    let usual = [".local/bin", ".cargo/bin", "bin"].map(|folder| home.join(folder));
    let folder = usual.iter().find(|folder| searched.contains(folder)).unwrap_or(&usual[0]);
    let binary = project.running_program.clone().unwrap_or_else(|| PROGRAM.into());
    let copy = if binary.parent() == Some(folder) {
        String::new()
    } else if IS_WINDOWS {
        format!("copy the native binary {} to {}, and ", binary.display(), folder.display())
    } else {
        let (binary, folder) = (shell_word(&binary), shell_word(folder));
        format!("copy the native binary with `mkdir -p {folder} && install {binary} {folder}`, and ")
    };
    format!("{copy}have {} on PATH", folder.display())
}

/// Only a shell's profile puts the user's own folders on PATH.
pub(super) fn short_path(project: &Project) -> Option<SetupFinding> {
    let found = project.on_path(PROGRAM);
    let is_systems =
        |path: &PathBuf| ["/usr/bin", "/usr/local/bin", "/bin"].iter().any(|it| path.starts_with(it));
    let path = found.first().filter(|_| !IS_WINDOWS && !found.iter().any(is_systems))?;
    let advice = format!(
        "a client started from a desktop icon may have a shorter PATH, and its hooks are then silent; \
         start it from a terminal, or run `sudo ln -s {} /usr/local/bin`",
        shell_word(path)
    );
    Some(SetupFinding::note("program", advice))
}
