//! The little that must be known of a language to tell its names from its comments and strings.

use serde::{Deserialize, Serialize};

/// Languages that can call each other's definitions are one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Language {
    C,
    CSharp,
    Dart,
    Elixir,
    Go,
    JavaScript,
    Jvm,
    Lua,
    Perl,
    Php,
    Python,
    Ruby,
    Rust,
    Shell,
    Swift,
    Zig,
}

use Language::*;

impl Language {
    /// Prose, data and minified files have none.
    pub(crate) fn of(path: &str) -> Option<Self> {
        let (stem, ending) = path.rsplit_once('.')?;
        Some(match ending {
            _ if stem.ends_with(".min") => return None,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "cu" | "m" | "mm" => C,
            "cs" => CSharp,
            "dart" => Dart,
            "ex" | "exs" => Elixir,
            "go" => Go,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => JavaScript,
            "java" | "kt" | "kts" | "scala" | "groovy" => Jvm,
            "lua" => Lua,
            "pl" | "pm" => Perl,
            "php" => Php,
            "py" | "pyi" | "pyx" => Python,
            "rb" | "rake" => Ruby,
            "rs" => Rust,
            "sh" | "bash" | "zsh" => Shell,
            "swift" => Swift,
            "zig" => Zig,
            _ => return None,
        })
    }

    pub(super) fn line_comment(self) -> &'static str {
        match self {
            Elixir | Perl | Python | Ruby | Shell => "#",
            Lua => "--",
            _ => "//",
        }
    }

    pub(super) fn block_comment(self) -> Option<(&'static str, &'static str)> {
        match self {
            Elixir | Python | Shell | Zig => None,
            Lua => Some(("--[[", "]]")),
            Perl => Some(("\n=", "\n=cut")),
            Ruby => Some(("\n=begin", "\n=end")),
            _ => Some(("/*", "*/")),
        }
    }

    /// What opens code inside a string, given the string's quote and the letters before it.
    pub(super) fn interpolation(self, prefix: &str, quote: &str) -> Option<&'static str> {
        match (self, quote) {
            (Python, _) if prefix.len() <= 2 && prefix.contains(['f', 'F']) => Some("{"),
            (CSharp, _) if prefix == "$" => Some("{"),
            (JavaScript, "`") | (Dart, _) => Some("${"),
            (Ruby | Elixir, "\"") => Some("#{"),
            (Shell, "\"") => Some("$("),
            (Swift, _) => Some("\\("),
            _ => None,
        }
    }

    /// The words that start the definition of a function.
    pub(super) fn function_words(self) -> &'static [&'static str] {
        match self {
            C | CSharp | Dart => &[],
            Elixir => &["def", "defp", "defmacro"],
            Go | Swift => &["func"],
            JavaScript | Lua | Php | Shell => &["function"],
            Jvm => &["fun", "def"],
            Perl => &["sub"],
            Python | Ruby => &["def"],
            Rust | Zig => &["fn"],
        }
    }

    /// Whether a parameter is written `int count`, and a function starts with its type.
    pub(super) fn puts_types_first(self) -> bool {
        matches!(self, C | CSharp | Dart | Jvm)
    }

    /// Whether an argument of another type is an error.
    pub(super) fn checks_types(self) -> bool {
        !matches!(self, Elixir | Lua | Perl | Python | Ruby | Shell)
    }

    /// Whether a method is reached only through an object or its type, even from its own class.
    pub(super) fn needs_receiver(self) -> bool {
        matches!(self, Go | JavaScript | Php | Python | Rust)
    }

    /// Whether a body is told by its indentation, since no braces hold it.
    pub(super) fn indents_bodies(self) -> bool {
        matches!(self, Elixir | Lua | Python | Ruby)
    }

    /// Whether a bare word can be a call.
    pub(super) fn calls_without_brackets(self) -> bool {
        matches!(self, Perl | Ruby | Shell)
    }
}
