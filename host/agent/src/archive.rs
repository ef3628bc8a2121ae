//! Keeps the folders of ended tasks, within a bound and for a time.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::folder::TaskFolder;

/// A folder counts as at least this, which bounds their number too.
const LEAST_BYTES: u64 = 256 << 10;

#[derive(Default)]
pub struct Archive {
    /// Oldest first.
    kept: VecDeque<Kept>,
    bytes: u64,
}

struct Kept {
    folder: TaskFolder,
    ended: SystemTime,
    bytes: u64,
}

impl Archive {
    pub fn add(&mut self, folder: TaskFolder) {
        let Ok(files) = fs::read_dir(&folder.0) else { return };
        let bytes = files.filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum::<u64>().max(LEAST_BYTES);
        let ended = folder.0.metadata().and_then(|found| found.modified()).unwrap_or_else(|_| SystemTime::now());
        self.kept.insert(self.kept.partition_point(|kept| kept.ended <= ended), Kept { folder, ended, bytes });
        self.bytes += bytes;
    }

    /// Spares those that are being read.
    pub fn trim(&mut self, bound: u64, retention: Duration) {
        let mut next = 0;
        while let Some(kept) = self.kept.get(next)
            && (self.bytes > bound || kept.ended.elapsed().is_ok_and(|age| age > retention))
        {
            if File::open(&kept.folder.0).is_ok_and(|folder| folder.try_lock().is_err()) {
                next += 1;
                continue;
            }
            let _ = fs::remove_dir_all(&kept.folder.0);
            self.bytes -= kept.bytes;
            self.kept.remove(next);
        }
    }

    pub fn clear(&mut self) {
        std::mem::take(self).kept.into_iter().for_each(|kept| drop(fs::remove_dir_all(kept.folder.0)));
    }
}

/// Keeps `folder` from being trimmed until the result is dropped.
pub fn pin(folder: &TaskFolder) -> Option<File> {
    File::open(&folder.0).ok().filter(|folder| folder.try_lock_shared().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_go_first_unless_they_are_being_read() {
        let (top, mut archive, hour) = (tempfile::tempdir().unwrap(), Archive::default(), Duration::from_secs(3600));
        let folder = |age: u32| TaskFolder(top.path().join(age.to_string()));
        for age in [2, 4, 1, 3] {
            folder(age).create().unwrap();
            fs::write(folder(age).exit(), vec![0; 1 << 20]).unwrap();
            File::open(folder(age).0).unwrap().set_modified(SystemTime::now() - age * hour).unwrap();
            archive.add(folder(age));
        }
        let left = || Vec::from_iter((1..=4).filter(|&age| folder(age).0.exists()));

        let reading = pin(&folder(4));
        archive.trim(3 << 20, 9 * hour);
        assert_eq!(left(), [1, 2, 4]);
        drop(reading);
        archive.trim(3 << 20, 3 * hour / 2);
        assert_eq!(left(), [1]);
    }
}
