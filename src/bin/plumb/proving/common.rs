//! What the commands on `.rules` files share.

use plumb_commands::Status;
use std::path::PathBuf;

pub const BAD_INPUT: u8 = Status::BadInput as u8;

/// A command's exit status, or why it could not do its work.
pub type Exit = Result<u8, String>;

/// `paths`, or else the project's `rules` folder.
pub fn or_project_rules(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    if !paths.is_empty() {
        return Ok(paths.to_vec());
    }
    let missing = "there is no rules/ folder here; name the files, or start with `plumb new DIR`";
    Ok(vec![plumb_dsl::nearest_rules().ok_or(missing)?])
}
