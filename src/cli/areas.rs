//! The areas that read two ways when a command is given in a subfolder.

use super::{context::Context, output};
use crate::{
    base::{error::Result, text::one_line},
    notes::area,
    project::PathStart,
};

/// Says how each such area is taken. A word that names nothing in the folder is respelled as a topic, so that
/// it means the same from every folder. No area at all means the whole project.
pub(super) fn settle(context: &Context, areas: &mut Vec<String>) -> Result<()> {
    if areas.is_empty() {
        areas.push(".".to_owned());
        return Ok(());
    }
    let workspace = context.nearest_locator(PathStart::Directory)?.workspace;
    let places = workspace.root().zip(workspace.directory());
    let Some((root, directory)) = places.filter(|(root, directory)| root != directory) else { return Ok(()) };
    for text in areas {
        let word = text.trim();
        if word == "." {
            output::notice(". is the whole project. For this folder, write ./");
        } else if area::is_plain_word(word) && directory.join(word).symlink_metadata().is_err() {
            let shown = one_line(word);
            output::notice(&format!(
                "this folder has no {shown}, so it is taken as from the project's root, where it may be a topic. \
                 For a path in this folder, write ./{shown}"
            ));
            *text = root.join(word).display().to_string();
        }
    }
    Ok(())
}
