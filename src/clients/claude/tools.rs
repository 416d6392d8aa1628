//! Claude Code's tools for files, commands and plans.

use super::{events::command, teams::stored_plan};
use crate::clients::{
    edit::{CellAction, CellEdit, Change, CrlfRule, ReplaceStyle},
    event::Work,
    payload::Payload,
    plan::Plan,
    shell::Dialect,
    tools::{editing, planning, reading_from_offset, replacement, replacing},
};

const STYLE: ReplaceStyle =
    ReplaceStyle { line_ends: CrlfRule::OfMostLines, deletes_line_end: true, keeps_final_newline: false };

pub(super) fn work(tool: &str, input: &Payload<'_>, payload: &Payload<'_>) -> Option<Work> {
    let path = || input.text("file_path");
    Some(match tool {
        "Read" => reading_from_offset(path(), input),
        "Edit" | "MultiEdit" => editing(
            path(),
            replacing(input, STYLE, |edit| replacement(edit, ["old_string", "new_string", "replace_all"])),
        ),
        "Write" => editing(
            path(),
            input.get("content").map(|content| Change::Write { content, keeps_bom: true, keeps_crlf: false }),
        ),
        "NotebookEdit" => editing(input.text("notebook_path"), cell_edit(input).map(Change::Cell)),
        "Bash" => command(Dialect::Posix, input, payload),
        "PowerShell" => command(Dialect::PowerShell, input, payload),
        "TodoWrite" => planning(Some(Plan::given(input, "todos", "content"))),
        "TaskUpdate" => planning(stored_plan(input, payload)),
        "SendMessage" => Work::default(),
        _ => return None,
    })
}

fn cell_edit(input: &Payload<'_>) -> Option<CellEdit> {
    let action = match input.text("edit_mode").as_deref() {
        None | Some("replace") => CellAction::Replace,
        Some("insert") => CellAction::InsertAfter,
        Some("delete") => CellAction::Delete,
        Some(_) => return None,
    };
    let source = input.get("new_source").unwrap_or_default();
    Some(CellEdit { action, cell: input.text("cell_id"), cell_type: input.text("cell_type"), source })
}
