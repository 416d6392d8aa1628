mod any_text;
mod copies;
mod duplicates;
mod functions;
mod records;
mod summary;
mod uses;

use super::{content::Content, *};

fn revision<'a>(path: &'a str, before: &str, after: &str) -> Revision<'a> {
    Revision { path, before: Content::of(before.as_bytes()), after: Content::of(after.as_bytes()) }
}

/// The answer for some texts, which must be the same when they are saved with a BOM and CRLF.
fn in_each_form<const N: usize, T: PartialEq + std::fmt::Debug>(
    texts: [&str; N],
    ask: impl Fn([String; N]) -> T,
) -> T {
    let in_form =
        |start: &str, end: &str| ask(texts.map(|text| format!("{start}{text}\n").replace('\n', end)));
    assert_eq!(in_form("", "\n"), in_form("\u{feff}", "\r\n"), "{texts:?}");
    in_form("", "\n")
}

/// A summary as it comes back from the cache.
fn summary(file: &Revision<'_>) -> Summary {
    postcard::from_bytes(&postcard::to_stdvec(&Summary::of(file)).unwrap()).unwrap()
}
