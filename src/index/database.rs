//! The SQLite file. A segment arrives in one transaction, so a reader or a crash never meets half of one.

use std::fs;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, params};

use super::fault::Fault;
use super::segment::Segment;
use super::terms::TERM_BITS;
use crate::types::Cancel;

/// The version is in the name, so that two releases can share a cache. It changes whenever terms or chunks do.
const FILE: &str = "v2.sqlite";
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// A row of `postings` or `details` has its segment in the high bits of its id, so writing one only appends.
const SCHEMA: &str = "
    PRAGMA page_size = 8192;
    PRAGMA journal_mode = WAL;
    CREATE TABLE segments (id INTEGER PRIMARY KEY, bytes INTEGER NOT NULL, directory BLOB NOT NULL);
    CREATE TABLE postings (id INTEGER PRIMARY KEY, list BLOB NOT NULL);
    CREATE TABLE details (id INTEGER PRIMARY KEY, json BLOB NOT NULL);";

pub(super) fn row_id(segment: i64, within: u64) -> i64 {
    (segment << TERM_BITS) | within as i64
}

pub(super) fn open(folder: &Path) -> Result<Connection, Fault> {
    let file = folder.join(FILE);
    if !file.exists() {
        create(folder)?;
    }
    let connection = Connection::open(file)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.execute_batch("PRAGMA synchronous = NORMAL")?;
    Ok(connection)
}

/// The file appears with its tables, whoever else is creating it.
fn create(folder: &Path) -> Result<(), Fault> {
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    Connection::open(&draft)?.execute_batch(&format!("PRAGMA synchronous = OFF; {SCHEMA}"))?;
    match draft.persist_noclobber(folder.join(FILE)) {
        Err(failure) if failure.error.kind() != std::io::ErrorKind::AlreadyExists => Err(failure.error.into()),
        _ => Ok(()),
    }
}

pub(super) fn discard(folder: &Path) -> Result<(), Fault> {
    for suffix in ["-wal", "-shm", ""] {
        crate::git::remove(&folder.join(format!("{FILE}{suffix}")))?;
    }
    Ok(())
}

/// Held while indexing, so that two runs do not both read the same files. The system frees it when its owner dies.
pub(super) fn lock(folder: &Path, cancel: &Cancel) -> Result<fs::File, Fault> {
    fs::create_dir_all(folder)?;
    let file = fs::File::create(folder.join("lock"))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(fs::TryLockError::WouldBlock) => cancel.sleep(Cancel::POLL)?,
            Err(fs::TryLockError::Error(error)) => return Err(error.into()),
        }
    }
}

/// Adds `segment`, and removes the segments that it replaces.
pub(super) fn write(connection: &mut Connection, segment: Segment, replaced: &[i64]) -> Result<(), Fault> {
    let batch = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
    for old in replaced {
        batch.execute("DELETE FROM segments WHERE id = ?", [old])?;
        for table in ["postings", "details"] {
            let all = [row_id(*old, 0), row_id(*old, (1 << TERM_BITS) - 1)];
            batch.execute(&format!("DELETE FROM {table} WHERE id BETWEEN ? AND ?"), all)?;
        }
    }
    let about = params![segment.bytes as i64, segment.directory];
    batch.execute("INSERT INTO segments (bytes, directory) VALUES (?, ?)", about)?;
    let id = batch.last_insert_rowid();
    let mut postings: Vec<_> = segment.postings.into_iter().collect();
    postings.sort_unstable_by_key(|(term, _)| *term);
    let mut insert = batch.prepare("INSERT INTO postings VALUES (?, ?)")?;
    for (term, (_, list)) in postings {
        insert.execute(params![row_id(id, term), list])?;
    }
    insert = batch.prepare("INSERT INTO details VALUES (?, ?)")?;
    for (number, details) in (0..).zip(&segment.details) {
        insert.execute(params![row_id(id, number), serde_json::to_vec(details).map_err(std::io::Error::from)?])?;
    }
    drop(insert);
    Ok(batch.commit()?)
}
