//! Reads lines of JSON in bounded memory.

use std::{
    io,
    io::{BufRead, Read},
};

use serde_json::Value;

use crate::base::{json::Nesting, limits::MESSAGE_BYTES};

pub(super) enum InputLine {
    Whole(Vec<u8>),
    /// A line over the limit was skipped. This is its message's id, so that the client can be answered.
    TooLong(Option<Value>),
}

pub(super) fn read_line(input: &mut impl BufRead) -> io::Result<Option<InputLine>> {
    let mut line = Vec::new();
    // The two extra bytes are for CR and LF after a message of the largest size.
    let mut next_piece =
        |piece: &mut Vec<u8>| input.by_ref().take(MESSAGE_BYTES as u64 + 2).read_until(b'\n', piece);
    if next_piece(&mut line)? == 0 {
        return Ok(None);
    }
    if line.trim_ascii_end().len() <= MESSAGE_BYTES
        && (line.ends_with(b"\n") || line.len() < MESSAGE_BYTES + 2)
    {
        return Ok(Some(InputLine::Whole(line)));
    }
    let mut outline = MessageOutline::default();
    loop {
        outline.feed(&line);
        let ended = line.ends_with(b"\n");
        line.clear();
        if ended || next_piece(&mut line)? == 0 {
            return Ok(Some(InputLine::TooLong(outline.id())));
        }
    }
}

/// The id of a message that cannot be parsed as a whole.
pub(super) fn id_of(line: &[u8]) -> Option<Value> {
    let mut outline = MessageOutline::default();
    outline.feed(line);
    outline.id()
}

/// A message with everything nested emptied out. Some clients put the id after the parameters.
#[derive(Default)]
struct MessageOutline {
    nesting: Nesting,
    text: Vec<u8>,
}

impl MessageOutline {
    const MAX_BYTES: usize = 4096;

    fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if self.text.len() == Self::MAX_BYTES {
                return;
            }
            let depth_before = self.nesting.depth;
            self.nesting.feed(byte);
            if depth_before.min(self.nesting.depth) <= 1 {
                self.text.push(byte);
            }
        }
    }

    fn id(&self) -> Option<Value> {
        serde_json::from_slice::<Value>(&self.text)
            .ok()?
            .get("id")
            .filter(|id| id.is_string() || id.is_number())
            .cloned()
    }
}
