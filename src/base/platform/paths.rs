//! The spellings of a path that only one platform has.

use std::borrow::Cow;

/// A path from a client or a shell, as this platform's own programs spell it.
pub(crate) fn native(path: &str) -> Cow<'_, str> {
    if cfg!(windows) { for_windows(path) } else { Cow::Borrowed(path) }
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
