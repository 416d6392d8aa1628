//! What differs between Linux, macOS and Windows. No other module has code that only one of them compiles.

pub(crate) mod files;
pub(crate) mod locks;
pub(crate) mod paths;
pub(crate) mod process;
#[cfg(feature = "cli")]
pub(crate) mod signals;
#[cfg(feature = "postgres")]
pub(crate) mod sockets;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum System {
    /// Any other Unix counts as Linux.
    Linux,
    MacOs,
    Windows,
}

/// The system that this program is built for.
pub(crate) const SYSTEM: System = if cfg!(windows) {
    System::Windows
} else if cfg!(target_os = "macos") {
    System::MacOs
} else {
    System::Linux
};

pub(crate) const IS_WINDOWS: bool = matches!(SYSTEM, System::Windows);

#[cfg(test)]
mod tests {
    use std::fs;

    #[test]
    fn no_other_module_has_code_for_one_system() {
        let sources = glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/src/**/*.rs")).unwrap().flatten();
        for file in sources.filter(|file| !file.iter().any(|part| part == "platform" || part == "tests")) {
            let text = fs::read_to_string(&file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            for sign in ["(unix)", "(windows)", "target_os", "libc::"] {
                assert!(!code.contains(sign), "{} has {sign}", file.display());
            }
        }
    }
}
