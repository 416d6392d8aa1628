//! Commits, trees and blobs, from one `git cat-file` that starts only when the cache lacks something.

use std::{
    cell::RefCell,
    collections::HashMap,
    io,
    io::{BufRead, BufReader, Read, Write},
    rc::Rc,
};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::{
    process::{Found, Process, is_past},
    source::{Memo, Source},
};
use crate::{
    base::{text::shorten, time::Millis},
    code::content::{Content, LARGEST_TEXT},
    forecast::report::Incomplete,
};

/// A look at more files than this is a sweep, whose answers would only crowd out the useful ones.
const MOST_KEPT: usize = 600;

#[derive(Default)]
pub(super) struct Objects {
    reader: RefCell<Option<Process>>,
    trees: Memo<String, Rc<HashMap<String, Entry>>>,
    entries: Memo<(String, String), Option<Entry>>,
    blobs: Memo<String, Content>,
    kept: RefCell<usize>,
}

/// What a tree holds under a name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) mode: u32,
    pub(super) id: String,
}

impl Entry {
    pub(super) fn new(mode: &str, id: String) -> Option<Self> {
        Some(Self { mode: u32::from_str_radix(mode, 8).ok().filter(|mode| *mode != 0)?, id })
    }

    pub(super) fn is_submodule(&self) -> bool {
        self.mode == 0o160000
    }

    pub(super) fn is_folder(&self) -> bool {
        self.mode == 0o040000
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Commit {
    pub(super) time: Millis,
    pub(super) subject: String,
}

impl Source {
    pub(super) fn commit(&self, id: &str) -> Found<Commit> {
        let bytes = self.object(id, read_all)?;
        let text = String::from_utf8_lossy(&bytes);
        let (header, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let committer = header.lines().find(|line| line.starts_with("committer "));
        let seconds = committer.and_then(|line| line.rsplit(' ').nth(1)?.parse::<Millis>().ok());
        let subject = shorten(message.trim_start().lines().next().unwrap_or_default(), 200);
        Ok(Commit { time: seconds.unwrap_or_default().saturating_mul(1000), subject })
    }

    /// A file as a commit has it.
    pub(super) fn committed(&self, commit: &str, path: &str) -> Found<Content> {
        self.content(self.entry(commit, path)?.filter(|entry| !entry.is_folder()).as_ref())
    }

    pub(super) fn has_file(&self, commit: &str, path: &str) -> Found<bool> {
        Ok(self.entry(commit, path)?.is_some_and(|entry| !entry.is_folder()))
    }

    pub(super) fn entry(&self, commit: &str, path: &str) -> Found<Option<Entry>> {
        self.objects.entries.remember((commit.to_owned(), path.to_owned()), || {
            let key = ("entry", commit, path);
            if let Some(kept) = self.cache.get(&key) {
                return Ok(kept);
            }
            let mut found = Some(Entry { mode: 0o040000, id: format!("{commit}^{{tree}}") });
            for name in path.split('/') {
                let folder = found.filter(Entry::is_folder).map(|it| self.tree(&it.id, commit.len() / 2));
                found = folder.transpose()?.and_then(|tree| tree.get(name).cloned());
            }
            if self.has_room_to_keep() {
                self.cache.put(&key, &found);
            }
            Ok(found)
        })
    }

    pub(super) fn content(&self, entry: Option<&Entry>) -> Found<Content> {
        let Some(Entry { mode, id }) = entry else { return Ok(Content::Absent) };
        match mode >> 12 {
            0o10 => self.blob(id),
            // A link, whose target is its blob.
            0o12 => Ok(Content::Opaque(self.blob(id)?.digest())),
            _ => Ok(Content::opaque(id.as_bytes())),
        }
    }

    fn blob(&self, id: &str) -> Found<Content> {
        self.objects.blobs.remember(id.to_owned(), || {
            if let Some(text) = self.cache.get_bytes(&("text", id)) {
                return Ok(Content::Text(text.into()));
            }
            if let Some(digest) = self.cache.get(&("opaque", id)) {
                return Ok(Content::Opaque(digest));
            }
            let content = self.object(id, read_content)?;
            match &content {
                Content::Text(text) if self.has_room_to_keep() => self.cache.put_bytes(&("text", id), text),
                Content::Opaque(digest) => self.cache.put(&("opaque", id), digest),
                _ => {}
            }
            Ok(content)
        })
    }

    fn has_room_to_keep(&self) -> bool {
        self.objects.kept.replace_with(|kept| *kept + 1) < MOST_KEPT
    }

    /// A tree is a run of `MODE NAME`, a NUL and a binary id.
    fn tree(&self, id: &str, id_bytes: usize) -> Found<Rc<HashMap<String, Entry>>> {
        self.objects.trees.remember(id.to_owned(), || {
            let bytes = self.object(id, read_all)?;
            let (mut rest, mut entries) = (&bytes[..], HashMap::new());
            while let Some(end) = memchr::memchr(0, rest) {
                let (id, after) =
                    rest[end + 1..].split_at_checked(id_bytes).ok_or(Incomplete::MissingObject)?;
                let digits = id.iter().flat_map(|byte| [byte >> 4, byte & 15]);
                let id = digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect();
                let label = String::from_utf8_lossy(&rest[..end]);
                let (mode, name) = label.split_once(' ').ok_or(Incomplete::MissingObject)?;
                entries.extend(Entry::new(mode, id).map(|entry| (name.to_owned(), entry)));
                rest = after;
            }
            Ok(Rc::new(entries))
        })
    }

    fn object<T>(&self, name: &str, read: fn(&mut dyn Read) -> io::Result<T>) -> Found<T> {
        if is_past(self.deadline.get()) {
            return Err(Incomplete::Unfinished);
        }
        let mut process = match self.objects.reader.take() {
            Some(process) => process,
            None => Process::start(&self.git.root, &["cat-file", "--batch"], self.deadline.get())?,
        };
        // git dies over an object that a partial clone lacks, so the next question starts another.
        let answer = exchange(&mut process, name, read).map_err(|_| match process.failure() {
            Incomplete::Unfinished => Incomplete::Unfinished,
            _ => Incomplete::MissingObject,
        })?;
        self.objects.reader.replace(Some(process));
        answer.ok_or(Incomplete::MissingObject)
    }

    /// Ends the reader, which was started under a deadline that no longer holds.
    pub(super) fn close_objects(&self) {
        self.objects.reader.take();
    }
}

fn exchange<T>(
    process: &mut Process,
    name: &str,
    read: fn(&mut dyn Read) -> io::Result<T>,
) -> io::Result<Option<T>> {
    process.input.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(format!("{name}\n").as_bytes())?;
    let (mut output, mut header) = (BufReader::new(&mut process.output), String::new());
    if output.read_line(&mut header)? == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse().ok()) else {
        return Ok(None);
    };
    let value = read(&mut output.by_ref().take(size))?;
    // The line end after the object also proves that all of it came.
    output.read_exact(&mut [0])?;
    Ok(Some(value))
}

fn read_all(input: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map(|_| bytes)
}

/// A huge file passes through the hasher and is never held whole.
pub(super) fn read_content(input: &mut dyn Read) -> io::Result<Content> {
    let mut piece = read_all(&mut input.take(LARGEST_TEXT as u64 + 1))?;
    if piece.len() <= LARGEST_TEXT {
        return Ok(Content::of(&piece));
    }
    let (mut hasher, mut length) = (Xxh3Default::new(), piece.len());
    while length > 0 {
        hasher.update(&piece[..length]);
        length = input.read(&mut piece)?;
    }
    Ok(Content::Opaque(hasher.digest()))
}
