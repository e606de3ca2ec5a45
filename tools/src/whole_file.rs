use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// A file that appears at its path only once it is whole and synced.
pub struct WholeFile<'a> {
    pub draft: NamedTempFile,
    path: &'a Path,
}

impl<'a> WholeFile<'a> {
    pub fn begin(path: &'a Path, mode: u32) -> Result<WholeFile<'a>> {
        let plain = path.metadata().map_or(true, |found| found.is_file());
        ensure!(plain && path != "-", "cannot write {}: name an ordinary file", path.display());
        let draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(path.with_file_name("."))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(WholeFile { draft, path })
    }

    pub fn finish(self) -> Result<()> {
        let WholeFile { draft, path } = self;
        let synced = draft.as_file().sync_all().and_then(|()| {
            draft.persist(path)?;
            File::open(path.with_file_name("."))?.sync_all()
        });
        synced.with_context(|| format!("cannot write {}", path.display()))
    }
}
