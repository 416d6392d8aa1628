//! Tells a command's flags from its operands.

/// `None` stands for a word that only the shell can work out.
pub(super) type Argument = Option<String>;

#[derive(Default)]
pub(super) struct Arguments<'a> {
    /// Each with its value, if it takes one. A group such as `-am` is taken apart.
    flags: Vec<(String, Option<&'a str>)>,
    pub(super) operands: Vec<Option<&'a str>>,
    /// How many operands came before `--`.
    pub(super) before_dashes: Option<usize>,
}

impl<'a> Arguments<'a> {
    /// `valued` names the flags that take a value, with spaces between them.
    pub(super) fn parse(words: &'a [Argument], valued: &str) -> Self {
        let (mut parsed, mut words) = (Self::default(), words.iter().map(Option::as_deref));
        while let Some(word) = words.next() {
            match word {
                Some("--") => {
                    parsed.before_dashes = Some(parsed.operands.len());
                    parsed.operands.extend(words.by_ref());
                }
                Some(flag) if flag.starts_with("--") => parsed.flags.push(match flag.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(value)),
                    None => {
                        (flag.to_owned(), is_among(flag, valued).then(|| words.next()).flatten().flatten())
                    }
                }),
                Some(group) if group.len() > 1 && group.starts_with('-') => {
                    for (at, letter) in group.char_indices().skip(1) {
                        let (flag, rest) = (format!("-{letter}"), &group[at + letter.len_utf8()..]);
                        if is_among(&flag, valued) {
                            let value = if rest.is_empty() { words.next().flatten() } else { Some(rest) };
                            parsed.flags.push((flag, value));
                            break;
                        }
                        parsed.flags.push((flag, None));
                    }
                }
                _ => parsed.operands.push(word),
            }
        }
        parsed
    }

    /// Whether any of these flags was given.
    pub(super) fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(flag, _)| is_among(flag, names))
    }

    pub(super) fn values(&self, names: &str) -> Vec<&'a str> {
        self.flags.iter().filter(|(flag, _)| is_among(flag, names)).filter_map(|(_, value)| *value).collect()
    }
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
