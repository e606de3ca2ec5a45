//! The live tables: in memory, behind a file of their commits.
//!
//! Nearly every write here replaces a row that was written seconds ago. sled never gives that space
//! back, and takes several system calls to make it durable. This takes one write and one sync.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bincode::config::standard;
use parking_lot::RwLock;

use super::{Bytes, StoreError, Writes, failed};

const MARK: [u8; 4] = *b"\xf0liv";
const HEAD_BYTES: usize = 16;
/// The file is written afresh once it is this long, and four times the size of its rows.
const REWRITE_BYTES: u64 = 4 << 20;

pub(super) type LiveRows = BTreeMap<Bytes, Bytes>;

pub(super) struct LiveFile {
    path: PathBuf,
    file: File,
    length: u64,
    synced: u64,
    rewrite_at: u64,
    /// How many writes the archive had taken. If it ever holds fewer, it has lost some.
    pub(super) archive_count: u64,
}

/// How much of the file was synced before this frame, the archive's count, and the writes.
type Frame<W> = (u64, u64, W);

fn checksum(offset: u64, body: &[u8]) -> [u8; 8] {
    let mut sum = [0; 8];
    blake3::Hasher::new().update(body).update(&offset.to_be_bytes()).finalize_xof().fill(&mut sum);
    sum
}

/// The frame at `offset`, and where it ends.
fn frame_at(bytes: &[u8], offset: usize) -> Option<(Frame<Writes>, usize)> {
    let (length, rest) = bytes[offset..].strip_prefix(&MARK)?.split_first_chunk()?;
    let (sum, rest) = rest.split_first_chunk()?;
    let body = rest.get(..u32::from_be_bytes(*length) as usize)?;
    let body = Some(body).filter(|body| checksum(offset as u64, body) == *sum)?;
    Some((bincode::decode_from_slice(body, standard()).ok()?.0, offset + HEAD_BYTES + body.len()))
}

fn apply(rows: &mut LiveRows, writes: Writes) {
    for (key, value) in writes {
        match value {
            Some(value) => rows.insert(key, value),
            None => rows.remove(&key),
        };
    }
}

impl LiveFile {
    /// Makes the file only if `new`. A torn last frame was never acknowledged, and is dropped.
    pub(super) fn open(path: &Path, new: bool) -> Result<(LiveFile, LiveRows), StoreError> {
        let io = |error| failed(format!("cannot use {}: {error}", path.display()));
        let file =
            File::options().write(true).create(new).truncate(false).open(path).map_err(io)?;
        let bytes = fs::read(path).map_err(io)?;
        let (mut rows, mut end, mut archive_count) = (LiveRows::new(), 0, 0);
        while let Some(((_, count, writes), next)) = frame_at(&bytes, end) {
            apply(&mut rows, writes);
            (end, archive_count) = (next, count);
        }
        let vouched = |((synced, ..), _): (Frame<Writes>, usize)| synced > end as u64;
        if (end..bytes.len()).filter_map(|offset| frame_at(&bytes, offset)).any(vouched) {
            return Err(failed(format!(
                "{} is damaged at byte {end}: restore a backup, or empty that file to give up the matches in progress",
                path.display()
            )));
        }
        // What a killed process wrote but never synced is readable now, so it must become durable.
        let length = end as u64;
        file.set_len(length).and_then(|()| file.sync_all()).map_err(io)?;
        sync_parent(path).map_err(io)?;
        let (path, rewrite_at) = (path.to_owned(), REWRITE_BYTES);
        Ok((LiveFile { path, file, length, synced: length, rewrite_at, archive_count }, rows))
    }

    /// Makes `writes` durable, and only then shows them in `rows`.
    pub(super) fn write(&mut self, rows: &RwLock<LiveRows>, writes: Writes) -> io::Result<()> {
        if self.length >= self.rewrite_at {
            self.rewrite(&rows.read())?;
        }
        self.append(&writes)?;
        self.sync()?;
        apply(&mut rows.write(), writes);
        Ok(())
    }

    /// A frame with no writes. It is not synced, as it only helps to tell damage from a crash.
    pub(super) fn vouch(&mut self) -> io::Result<()> {
        self.append(Writes::new())
    }

    fn append(&mut self, writes: impl bincode::Encode) -> io::Result<()> {
        let (mut bytes, frame) = (vec![0; HEAD_BYTES], (self.synced, self.archive_count, writes));
        bincode::encode_into_std_write(frame, &mut bytes, standard()).map_err(io::Error::other)?;
        let (head, body) = bytes.split_at_mut(HEAD_BYTES);
        let length = u32::try_from(body.len()).map_err(io::Error::other)?.to_be_bytes();
        head.copy_from_slice(&[&MARK[..], &length, &checksum(self.length, body)].concat());
        self.file.write_all_at(&bytes, self.length)?;
        self.length += bytes.len() as u64;
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        self.file.sync_data().map(|()| self.synced = self.length)
    }

    fn rewrite(&mut self, rows: &LiveRows) -> io::Result<()> {
        let fresh = self.path.with_extension("new");
        (self.file, self.length, self.synced) = (File::create(&fresh)?, 0, 0);
        // A list of pairs has the same bytes as a map.
        let rows: Vec<_> = rows.iter().map(|(key, value)| (key, Some(value))).collect();
        rows.chunks(4096).try_for_each(|rows| self.append(rows))?;
        self.vouch()?;
        self.sync()?;
        self.rewrite_at = REWRITE_BYTES.max(4 * self.length);
        fs::rename(fresh, &self.path)?;
        sync_parent(&self.path)
    }
}

fn sync_parent(path: &Path) -> io::Result<()> {
    File::open(path.with_file_name("."))?.sync_all()
}
