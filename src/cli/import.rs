//! `import`

use std::{
    collections::BTreeSet,
    fs::File,
    io,
    io::{BufReader, Read, Seek},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{
    context::Context,
    failure::{Failure, Outcome},
    output,
};
use crate::{
    base::{
        error::{Error, Result},
        text::{counted, excerpt},
    },
    library::TraceStore,
    notes::record,
    store::engine::Imported,
};

const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";
const MAX_UNKNOWN_FIELDS: usize = 10;

pub(super) fn run(context: &Context, path: &Path) -> Outcome {
    let name = if path == "-" { "standard input".to_owned() } else { path.display().to_string() };
    let unreadable = |cause: io::Error| Failure::Failed(format!("cannot read {name}: {cause}"));
    // A pipe is read to its end first, so that a slow writer never holds the store's lock.
    let spooled = spool(path).map_err(unreadable)?;
    let path = spooled.as_ref().map_or(path, |file| file.path());
    let mut file = File::open(path).map_err(unreadable)?;
    let is_database = starts_with_sqlite_header(&mut file).map_err(unreadable)?;
    // A database file is closed now. It may be the store itself, and closing it later would drop its locks.
    let text = (!is_database).then_some(file);

    let store = context.store()?;
    let imported = match text {
        Some(file) => import_text(&store, file),
        None => {
            let bar = output::progress("Importing", None);
            store.engine.import_database(
                path,
                &context.options()?.database_in(store.workspace()),
                store.caller.role,
                || bar.inc(1),
            )
        }
    };
    let counts = imported.map_err(|error| {
        let was_cut_off = error.kind() == crate::ErrorKind::Unavailable && store.engine.direct().is_err();
        let outcome = if was_cut_off {
            "A part may have arrived, and importing again completes it"
        } else {
            "Nothing was imported"
        };
        Failure::Failed(format!("{name}: {error}. {outcome}."))
    })?;
    let Imported { added, updated, unchanged, pins_left_out, met_damage } = counts;
    if pins_left_out > 0 {
        output::notice(&format!(
            "only a person can pin a note, so this import left out {}.",
            counted(pins_left_out, "pin")
        ));
    }
    if met_damage {
        output::notice(&format!("{name} is damaged: the notes in its unreadable parts were left out."));
    }
    context.show(&counts, || {
        format!("Added {}, updated {updated}, left {unchanged} unchanged", counted(added, "note"))
    })
}

/// Copies a pipe or a device to a temporary file. A regular file needs no copy.
fn spool(path: &Path) -> io::Result<Option<tempfile::NamedTempFile>> {
    let mut source: Box<dyn Read> = match path {
        _ if path == "-" => Box::new(io::stdin()),
        _ if path.is_file() => return Ok(None),
        _ => Box::new(File::open(path)?),
    };
    let mut copy = tempfile::NamedTempFile::new()?;
    io::copy(&mut source, &mut copy)?;
    Ok(Some(copy))
}

fn starts_with_sqlite_header(file: &mut File) -> io::Result<bool> {
    let mut start = Vec::new();
    file.take(SQLITE_HEADER.len() as u64).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(start == SQLITE_HEADER)
}

fn import_text(store: &TraceStore, file: File) -> Result<Imported> {
    let size =
        file.metadata().map_err(|cause| Error::unavailable(cause.to_string()).with_source(cause))?.len();
    let bar = output::progress("Importing", Some(size));
    // PowerShell's `>` writes UTF-16. UTF-8 passes through untouched, so that a bad byte is an error.
    let decoded =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bar.wrap_read(file));
    let (input, mut unknown) = (BufReader::with_capacity(1 << 16, decoded), BTreeSet::new());
    let counts = store.engine.import(store.caller.role, |sink| {
        record::read_all(input, &|area| store.workspace().stored_area(area), |trace, fields| {
            unknown.extend(fields.into_iter().take(MAX_UNKNOWN_FIELDS.saturating_sub(unknown.len())));
            sink(trace)
        })
    })?;
    bar.finish_and_clear();
    if !unknown.is_empty() {
        let names = unknown.into_iter().collect::<Vec<_>>().join(", ");
        output::notice(&format!(
            "these fields are not part of a note and were left out: {}",
            excerpt(&names, 200)
        ));
    }
    Ok(counts)
}
