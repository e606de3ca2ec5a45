//! The signing key on disk. A rotation writes the next key beside it, then journals the handover,
//! and only then replaces the file, so a crash at any point leaves the right key to be found.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::{PublicKey, SecretKey, write_private};

#[derive(Clone, Debug)]
pub(crate) struct KeyFile(pub PathBuf);

fn read(path: &Path) -> Option<SecretKey> {
    const_hex::decode_to_array(fs::read_to_string(path).ok()?.trim()).ok().map(SecretKey::from_seed)
}

fn write(path: &Path, seed: [u8; 32]) -> io::Result<()> {
    write_private(path, &format!("{}\n", const_hex::encode(seed)))
}

impl KeyFile {
    pub(crate) fn create(&self) -> io::Result<()> {
        write(&self.0, rand::random())
    }

    /// Finishes a rotation that was cut short, if the journal has moved on to the next key.
    pub(crate) fn load(self, journalled: Option<PublicKey>) -> io::Result<Option<SecretKey>> {
        if read(&self.next()).is_some_and(|next| Some(next.public()) == journalled) {
            self.promote()?;
        }
        Ok(read(&self.0).map(|key| key.kept_in(Some(self))))
    }

    pub(crate) fn stage(&self, seed: [u8; 32]) -> io::Result<()> {
        write(&self.next(), seed)
    }

    pub(crate) fn promote(&self) -> io::Result<()> {
        fs::rename(self.next(), &self.0)?;
        File::open(self.0.parent().unwrap_or(Path::new(".")))?.sync_all()
    }

    fn next(&self) -> PathBuf {
        self.0.with_extension("key.next")
    }
}
