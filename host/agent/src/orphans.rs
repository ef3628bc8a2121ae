//! The tasks that earlier agents have left in the folder.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;

use crate::folder::TaskFolder;
use crate::format;
use crate::protocol::Task;
use crate::site::Site;

/// A task that runs, or whose exit the host may not have.
pub struct Orphan {
    pub container: String,
    pub folder: TaskFolder,
    /// None if a power cut has damaged the order.
    pub task: Option<Task>,
}

/// Archives the folders of all other tasks.
pub fn find(site: &Site) -> io::Result<Vec<Orphan>> {
    let mut orphans = Vec::new();
    for (container, folder) in site.folder.tasks()? {
        // In this order, since a supervisor may come and go between the two looks.
        if folder.with_socket(UnixStream::connect).is_err() && !folder.was_used() {
            // Its command never ran, and the host will order it again.
            let _ = fs::remove_dir_all(&folder.0);
            continue;
        }
        match format::load(&folder.order()) {
            Err(error) if error.kind() == ErrorKind::NotFound => site.archive().add(folder),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                orphans.push(Orphan { container, folder, task: None })
            }
            task => orphans.push(Orphan { container, folder, task: Some(task?) }),
        }
    }
    Ok(orphans)
}
