//! Cuts a stream into JSON objects, whether they are a line each, spread over lines or in an array.

use std::io::{BufRead, Bytes};

use super::{
    error::{Error, Result},
    json::Nesting,
};

/// Larger than any trace that the original could receive.
const OBJECT_BYTES: usize = 32 * 1024 * 1024;

pub(crate) struct Objects<R> {
    bytes: Bytes<R>,
    line: u64,
    /// The line on which the array that we are in was opened.
    array: Option<u64>,
}

impl<R: BufRead> Objects<R> {
    pub(crate) fn new(input: R) -> Self {
        Self { bytes: input.bytes(), line: 1, array: None }
    }

    /// Puts the next object in `text`, and gives the line on which it starts.
    pub(crate) fn next_into(&mut self, text: &mut Vec<u8>) -> Result<Option<u64>> {
        loop {
            match (self.next_byte()?, self.array) {
                (Some(b'{'), _) => return self.rest_of_object(text).map(Some),
                (Some(b'['), None) => self.array = Some(self.line),
                (Some(b']'), Some(_)) => self.array = None,
                // Besides spaces: the byte order mark of each joined file, and the end-of-file mark of DOS.
                (Some(b',' | b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xbb | 0xbf | 0x1a), _) => {}
                (Some(_), _) => return Err(at_line(self.line, "expected a trace, as a JSON object")),
                (None, Some(opened)) => {
                    return Err(at_line(opened, "the array is never closed; the file may be cut short"));
                }
                (None, None) => return Ok(None),
            }
        }
    }

    fn rest_of_object(&mut self, text: &mut Vec<u8>) -> Result<u64> {
        let (start, mut nesting) = (self.line, Nesting::default());
        text.clear();
        text.push(b'{');
        nesting.feed(b'{');
        while nesting.depth > 0 {
            let byte = self
                .next_byte()?
                .filter(|byte| !(nesting.in_string && *byte == b'\n') && text.len() < OBJECT_BYTES);
            let byte = byte.ok_or_else(|| at_line(start, "not valid JSON (the object is never closed)"))?;
            nesting.feed(byte);
            text.push(byte);
        }
        Ok(start)
    }

    fn next_byte(&mut self) -> Result<Option<u8>> {
        let byte = self.bytes.next().transpose().map_err(|cause| at_line(self.line, cause))?;
        self.line += u64::from(byte == Some(b'\n'));
        Ok(byte)
    }
}

pub(crate) fn at_line(line: u64, problem: impl std::fmt::Display) -> Error {
    Error::invalid(format!("line {line}: {problem}"))
}
