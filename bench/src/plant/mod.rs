//! Plants faults in real code. Universal Ctags says what is a definition, so the product has no say in it.

pub mod functions;
pub mod uses;

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::play::judge::Judge;

/// Each with the way to write a parameter.
const ENDINGS: [(&str, &str); 10] = [
    (".c", "int planted"),
    (".go", "planted int"),
    (".h", "int planted"),
    (".java", "int planted"),
    (".js", "planted"),
    (".php", "$planted"),
    (".py", "planted"),
    (".rb", "planted"),
    (".rs", "planted: u8"),
    (".ts", "planted: number"),
];
const KINDS: [&str; 6] = ["class", "func", "function", "member", "method", "singletonMethod"];

pub struct Tag {
    pub name: String,
    pub path: String,
    /// Counted from 0.
    pub line: usize,
    pub kind: String,
    /// The class, type or package that holds it.
    scope: String,
}

/// The source files of a repository's newest commit.
pub struct Tree {
    pub files: BTreeMap<String, String>,
    tags: BTreeMap<String, Vec<Tag>>,
}

impl Tree {
    pub fn read(judge: &Judge) -> Result<Self> {
        let listed = judge.readable_files(&judge.head)?;
        let sources = listed.iter().filter(|file| parameter_in(&file.path).is_some());
        let (ids, paths): (Vec<&str>, Vec<&str>) = sources.map(|file| (&*file.blob, &*file.path)).unzip();
        let texts = paths.into_iter().zip(judge.read(&ids)?);
        let files: BTreeMap<_, _> =
            texts.filter_map(|(path, text)| Some((path.to_owned(), String::from_utf8(text).ok()?))).collect();

        // Numbers stand in for the paths, which could be anything.
        let (folder, paths) = (tempfile::tempdir()?, Vec::from_iter(files.keys()));
        for (number, (path, text)) in files.iter().enumerate() {
            fs::write(
                folder.path().join(format!("{number}.{}", path.rsplit('.').next().unwrap_or_default())),
                text,
            )?;
        }
        let arguments =
            ["--options=NONE", "-R", "-x", "--kinds-C=+p", "--kinds-C++=+p", "--_xformat=%N\t%F\t%n\t%K\t%s"];
        let output = Command::new("ctags").args(arguments).current_dir(&folder).output();
        let output = output.context("could not run ctags; install Universal Ctags, or pass --plants 0")?;
        ensure!(output.status.success(), "ctags failed; it must be Universal Ctags");
        let tag = |line: &str| {
            let [name, file, line, kind, scope] = line.split('\t').collect::<Vec<_>>()[..] else {
                return None;
            };
            let path = (*paths.get(file.split('.').next()?.parse::<usize>().ok()?)?).clone();
            Some(Tag {
                name: name.to_owned(),
                path,
                line: line.parse::<usize>().ok()?.checked_sub(1)?,
                kind: kind.to_owned(),
                scope: scope.to_owned(),
            })
        };
        let mut tags: BTreeMap<String, Vec<Tag>> = BTreeMap::new();
        for tag in String::from_utf8_lossy(&output.stdout).lines().filter_map(tag) {
            tags.entry(tag.name.clone()).or_default().push(tag);
        }
        Ok(Self { files, tags })
    }

    pub fn tags(&self) -> impl Iterator<Item = &Tag> {
        self.tags.values().flatten()
    }

    /// The functions, methods and classes whose name is defined once, so that a rename must break its calls.
    pub fn candidates(&self, random: &mut fastrand::Rng) -> Vec<&Tag> {
        let mut found = Vec::new();
        for tags in self.tags.values() {
            if let [tag] = tags.iter().filter(|tag| tag.kind != "prototype").collect::<Vec<_>>()[..] {
                found.extend(
                    Some(tag)
                        .filter(|tag| KINDS.contains(&tag.kind.as_str()) && tag.name.chars().all(is_word)),
                );
            }
        }
        random.shuffle(&mut found);
        found
    }
}

fn parameter_in(path: &str) -> Option<&'static str> {
    ENDINGS.iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, parameter)| *parameter)
}

/// Where a text has a whole word.
pub fn places<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_whole =
        move |at: &usize| !text[..*at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word);
    text.match_indices(word).map(|(at, _)| at).filter(is_whole)
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}
