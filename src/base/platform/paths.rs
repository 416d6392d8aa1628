//! The spellings of a path that only one platform has.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use unicode_normalization::UnicodeNormalization;

use super::{SYSTEM, System};

/// A path from a client or a shell, as this system's own programs spell it.
pub(crate) fn native(path: &str) -> Cow<'_, str> {
    if SYSTEM == System::Windows { for_windows(path) } else { Cow::Borrowed(path) }
}

/// A relative path from the disk, as git lists it. On macOS git joins accents to their letters, and the disk may not.
pub(crate) fn as_in_git(path: &str, system: System) -> String {
    match system {
        System::Linux => path.to_owned(),
        System::MacOs => path.nfc().collect(),
        System::Windows => path.replace('\\', "/"),
    }
}

/// Whether a path with forward slashes means a file below its start. Windows also reads `\` and `:` in it.
pub(crate) fn stays_below(path: &str, system: System) -> bool {
    !path.contains('\0')
        && path.split('/').all(|name| !["", ".", "..", ".git"].contains(&name))
        && !(system == System::Windows && path.contains(['\\', ':']))
}

/// The entry that a removal or a move takes, in the disk's own letter case. A link at the end is not followed.
pub(crate) fn real_entry(path: &Path) -> PathBuf {
    let followed = (!path.is_symlink()).then(|| dunce::canonicalize(path).ok()).flatten();
    followed.unwrap_or_else(|| in_real_folder(path))
}

/// A path with its folder as the disk spells it. Its last name stays, since a move may change only letter case.
pub(crate) fn in_real_folder(path: &Path) -> PathBuf {
    let real = || Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
    real().unwrap_or_else(|| path.to_owned())
}

/// Git Bash writes `/c/x`, Cygwin `/cygdrive/c/x`, a file URL `/c:/x` and Windows itself `\\?\C:\x`. All mean `C:/x`.
fn for_windows(path: &str) -> Cow<'_, str> {
    if let Some(rest) = [r"\\?\", "//?/"].into_iter().find_map(|prefix| path.strip_prefix(prefix)) {
        return match rest.strip_prefix("UNC") {
            Some(share) => Cow::Owned(format!("/{}", share.replace('\\', "/"))),
            None => Cow::Borrowed(rest),
        };
    }
    let Some(from_root) = path.strip_prefix("/cygdrive/").or_else(|| path.strip_prefix('/')) else {
        return Cow::Borrowed(path);
    };
    let (drive, rest) = from_root.split_once('/').unwrap_or((from_root, ""));
    match drive.as_bytes() {
        [letter] | [letter, b':'] if letter.is_ascii_alphabetic() => {
            Cow::Owned(format!("{}:/{rest}", char::from(letter.to_ascii_uppercase())))
        }
        _ => Cow::Borrowed(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_from_the_disk_is_spelled_as_git_does_on_each_system() {
        let spelled = |system| as_in_git("cafe\u{301}\\a", system);
        assert_eq!(spelled(System::Linux), "cafe\u{301}\\a");
        assert_eq!(spelled(System::MacOs), "caf\u{e9}\\a");
        assert_eq!(spelled(System::Windows), "cafe\u{301}/a");
    }

    #[test]
    fn only_windows_leaves_a_folder_by_a_backslash_or_a_drive() {
        for path in [r"..\a", "c:a"] {
            assert!(stays_below(path, System::MacOs) && !stays_below(path, System::Windows), "{path}");
        }
        assert!(["../a", "/a", "a/.git/b"].iter().all(|path| !stays_below(path, System::Linux)));
    }

    #[cfg(unix)]
    #[test]
    fn a_removal_follows_a_link_to_its_folder_but_not_one_at_its_end() {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        std::fs::create_dir(root.join("real")).unwrap();
        std::fs::write(root.join("real/file"), "").unwrap();
        std::os::unix::fs::symlink("real", root.join("other")).unwrap();
        std::os::unix::fs::symlink("file", root.join("real/link")).unwrap();
        for name in ["file", "link", "missing"] {
            assert_eq!(real_entry(&root.join("other").join(name)), root.join("real").join(name));
        }
    }

    #[test]
    fn each_spelling_of_a_windows_path_names_its_drive() {
        for (given, expected) in [
            ("/c/app/a.rs", "C:/app/a.rs"),
            ("/c:/app", "C:/app"),
            ("/cygdrive/d/app", "D:/app"),
            ("/c", "C:/"),
            (r"\\?\C:\app", r"C:\app"),
            ("//?/C:/app", "C:/app"),
            (r"\\?\UNC\host\share\a.rs", "//host/share/a.rs"),
        ] {
            assert_eq!(for_windows(given), expected);
        }
        for unchanged in ["c/app", "/cd/app", "/é/app", "//host/share", r"C:\app", "/", ""] {
            assert_eq!(for_windows(unchanged), unchanged);
        }
    }
}
