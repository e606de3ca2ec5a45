//! Telling JSON Lines from other JSON. Lines parse faster, and one broken line spares the rest.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Cursor, Read, Take};

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use sodtori_protocol::{MAX_MATCH_BYTES as MAX_DOCUMENT_BYTES, is_too_large_to_build};

use crate::firestore::{BIG_QUERY, BIG_QUERY_COLUMNS, has_only_times};
use crate::spool::{TOO_LARGE, digest};
use crate::{Spool, walk};

const CUT_OFF: &str = "it is cut off";
const BYTES_AT_ONCE: usize = 1 << 20;

/// Spools the documents of one file.
pub fn read(file: impl BufRead, spool: &mut Spool) -> Result<()> {
    read_lines(file.take(u64::MAX), spool)?;
    spool.end_file()
}

/// `Take` is there only to count.
fn read_lines(mut file: Take<impl BufRead>, spool: &mut Spool) -> Result<()> {
    let number = 1 + skip_space(&mut file)?;
    let line = next_line(&mut file)?;
    ensure!(!line.is_empty(), "it is empty");
    let is_column = |column: &&str| {
        line.trim_ascii().split(|&byte| byte == b',').any(|cell| cell == column.as_bytes())
    };
    ensure!(!BIG_QUERY_COLUMNS.iter().all(is_column), BIG_QUERY);
    let holds = |first: Value| spool.collection.holds(&first);
    if !keys_of(&line).is_some_and(holds) {
        let skipped = io::repeat(b'\n').take(number - 1);
        return read_stream(BufReader::new(skipped.chain(Cursor::new(line)).chain(file)), spool);
    }
    spool.check_source(offset_of(&line, &file), &line);
    let (heading, mut lines) = (spool.collection.heading, Lines { file, next: line, number });
    let (mut next, mut ready) = (lines.take_some()?, Vec::new());
    while !(next.is_empty() && ready.is_empty()) {
        let (mut some, spooled) = (std::mem::take(&mut next), std::mem::take(&mut ready));
        // The other cores look into these lines, while this one spools the last and reads the next.
        next = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                some.par_iter_mut().for_each(|line| line.plain = plain(&line.bytes, heading))
            });
            spooled.into_iter().try_for_each(|line| spool_line(line, spool))?;
            anyhow::Ok(lines.take_some()?)
        })?;
        ready = some;
    }
    Ok(())
}

fn offset_of<R>(last_read: &[u8], file: &Take<R>) -> u64 {
    u64::MAX - file.limit() - last_read.len() as u64
}

struct Lines<R> {
    file: Take<R>,
    /// Empty at the file's end.
    next: Vec<u8>,
    number: u64,
}

struct Line {
    number: u64,
    offset: u64,
    bytes: Vec<u8>,
    is_last: bool,
    /// The heading and the digest, if it can be spooled as it is.
    plain: Option<(Value, [u8; 8])>,
}

impl<R: BufRead> Lines<R> {
    fn take_some(&mut self) -> io::Result<Vec<Line>> {
        let (mut lines, mut length) = (Vec::new(), 0);
        while !self.next.is_empty() && length < BYTES_AT_ONCE {
            let (number, offset) = (self.number, offset_of(&self.next, &self.file));
            if self.next.len() > MAX_DOCUMENT_BYTES && !self.next.ends_with(b"\n") {
                self.file.skip_until(b'\n')?;
            }
            self.number += 1 + skip_space(&mut self.file)?;
            let bytes = std::mem::replace(&mut self.next, next_line(&mut self.file)?);
            length += size_of::<Line>() + bytes.len();
            lines.push(Line { number, offset, bytes, is_last: self.next.is_empty(), plain: None });
        }
        Ok(lines)
    }
}

fn plain(line: &[u8], heading: fn(&str) -> Option<Value>) -> Option<(Value, [u8; 8])> {
    // Every tag of an export tool has two underscores, which JSON could also spell as escapes.
    let untagged =
        |text: &&str| text.starts_with('{') && !text.contains("__") && !text.contains("\\u005");
    let line = Some(line.trim_ascii_end()).filter(|line| line.len() <= MAX_DOCUMENT_BYTES)?;
    Some((str::from_utf8(line).ok().filter(untagged).and_then(heading)?, digest(line)))
}

fn spool_line(
    Line { number, offset, bytes, is_last, plain }: Line,
    spool: &mut Spool,
) -> Result<()> {
    if let Some(plain) = plain {
        return Ok(spool.push_line(offset, bytes.trim_ascii_end(), plain)?);
    }
    let before = spool.len();
    if let Some(problem) = read_line(&bytes, spool)? {
        ensure!(problem != CUT_OFF || !is_last, "it is cut off in line {number}");
        spool.take_back(before..spool.len());
        spool.push_unreadable(leading_id(&bytes), format!("line {number}: {problem}"));
    }
    Ok(())
}

/// Gives what is wrong with the line, if anything.
fn read_line(line: &[u8], spool: &mut Spool) -> io::Result<Option<String>> {
    if line.trim_ascii_end().len() > MAX_DOCUMENT_BYTES {
        return Ok(Some(TOO_LARGE.to_owned()));
    }
    if is_too_large_to_build(line) {
        // This way builds no more than a document may hold.
        return Ok(read_stream(line, spool).err().map(|error| error.to_string()));
    }
    Ok(match serde_json::from_slice(line) {
        Ok(document) if has_only_times(&document) => None,
        Ok(document) => spool.push(document, None, false).map(|()| None)?,
        // Files that were joined with no line end between them.
        Err(_) if read_stream(line, spool).is_ok() => None,
        Err(error) if error.is_eof() => Some(CUT_OFF.to_owned()),
        Err(error) => Some(format!("it is not JSON in UTF-8, from column {}", error.column())),
    })
}

/// One JSON value after another, however they are laid out.
fn read_stream(mut file: impl BufRead, spool: &mut Spool) -> Result<()> {
    for value in 1.. {
        walk::read_value(&mut file, spool).map_err(|error| {
            let within = if value > 1 {
                format!(", counting from its JSON value number {value}")
            } else {
                String::new()
            };
            match error.classify() {
                serde_json::error::Category::Eof => anyhow!("it is cut off: {error}{within}"),
                serde_json::error::Category::Syntax => {
                    anyhow!("it is not JSON in UTF-8: {error}{within}")
                }
                _ => error.into(),
            }
        })?;
        skip_space(&mut file)?;
        if file.fill_buf()?.is_empty() {
            break;
        }
    }
    Ok(())
}

/// The object on a line, without its values.
fn keys_of(line: &[u8]) -> Option<Value> {
    let object: BTreeMap<String, IgnoredAny> = serde_json::from_slice(line).ok()?;
    Some(object.into_keys().map(|key| (key, Value::Null)).collect())
}

/// A line, or the start of one that is over the limit.
fn next_line(file: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    file.take(MAX_DOCUMENT_BYTES as u64 + 3).read_until(b'\n', &mut line)?;
    Ok(line)
}

/// Skips white space, and counts the line ends in it.
fn skip_space(file: &mut impl BufRead) -> io::Result<u64> {
    let mut lines = 0;
    while let Some(&byte) = file.fill_buf()?.first().filter(|byte| byte.is_ascii_whitespace()) {
        lines += u64::from(byte == b'\n');
        file.consume(1);
    }
    Ok(lines)
}

/// The `id` of a document that cannot be read to its end, if it comes early enough.
fn leading_id(line: &[u8]) -> Option<String> {
    struct Id<'a>(&'a mut Option<String>);

    impl<'de> Visitor<'de> for Id<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a document")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while map.next_key::<String>()?.is_some_and(|key| key != "id") {
                map.next_value::<IgnoredAny>()?;
            }
            map.next_value().map(|id| *self.0 = id)
        }
    }

    let mut id = None;
    let _ = serde_json::Deserializer::from_slice(line).deserialize_map(Id(&mut id));
    id
}
