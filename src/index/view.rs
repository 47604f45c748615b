//! The index at one moment, as far as it concerns one list of files.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use rusqlite::Connection;

use super::database::{self, row_id};
use super::document::Details;
use super::fault::Fault;
use super::files::File;
use super::segment::take;
use super::terms::Term;

pub(super) struct View<'f> {
    pub files: &'f [File],
    /// For each file, its place in `documents`, once it is indexed.
    pub places: Vec<Option<usize>>,
    pub documents: Vec<Stored>,
    pub segments: Vec<Extent>,
    /// The length of each chunk.
    pub lengths: Vec<u32>,
    /// For each chunk, its document, if one of the files has that content.
    owners: Vec<Option<u32>>,
    connection: Connection,
}

pub(super) struct Stored {
    pub chunks: Range<usize>,
    pub length: usize,
    pub is_code: bool,
    pub segment: i64,
    number: u64,
}

pub(super) struct Extent {
    pub id: i64,
    pub bytes: usize,
    /// How many documents it has, and how many of those are in view.
    pub stored: usize,
    pub live: usize,
    chunks: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Posting {
    pub document: usize,
    pub chunk: usize,
    pub count: f32,
}

impl<'f> View<'f> {
    pub fn open(folder: &Path, files: &'f [File]) -> Result<Self, Fault> {
        let connection = database::open(folder)?;
        connection.execute_batch("BEGIN")?;
        let keys: Vec<u64> = files.iter().map(File::key).collect();
        let mut places: HashMap<u64, Option<usize>> = keys.iter().map(|key| (*key, None)).collect();
        let mut documents = Vec::new();
        let mut segments = Vec::new();
        let mut lengths = Vec::new();
        let mut owners = Vec::new();
        let mut select = connection.prepare("SELECT id, bytes, directory FROM segments ORDER BY id")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let id: i64 = row.get(0)?;
            let bytes: u32 = row.get(1)?;
            let directory: Vec<u8> = row.get(2)?;
            let mut rest = &directory[..];
            let first = lengths.len();
            let known = documents.len();
            let mut stored = 0;
            while !rest.is_empty() {
                let key = take(&mut rest)?;
                let is_code = take(&mut rest)? == 1;
                let start = lengths.len();
                for _ in 0..take(&mut rest)? {
                    lengths.push(take(&mut rest)? as u32);
                }
                let place = places.get_mut(&key).filter(|place| place.is_none());
                let owner = if place.is_some() { Some(documents.len() as u32) } else { None };
                owners.resize(lengths.len(), owner);
                if let Some(place) = place {
                    *place = Some(documents.len());
                    let chunks = start..lengths.len();
                    let number = stored as u64;
                    let length = lengths[start..].iter().map(|length| *length as usize).sum();
                    documents.push(Stored { chunks, length, is_code, segment: id, number });
                }
                stored += 1;
            }
            let live = documents.len() - known;
            let chunks = first..lengths.len();
            segments.push(Extent { id, bytes: bytes as usize, stored, live, chunks });
        }
        drop(rows);
        drop(select);
        let places = keys.iter().map(|key| places[key]).collect();
        Ok(Self { files, places, documents, segments, lengths, owners, connection })
    }

    /// The files that are not indexed yet.
    pub fn pending(&self) -> impl Iterator<Item = &'f File> {
        self.files.iter().zip(&self.places).filter(|(_, place)| place.is_none()).map(|(file, _)| file)
    }

    /// The other files, each with its place in `documents`.
    pub fn indexed(&self) -> impl Iterator<Item = (&'f File, usize)> {
        self.files.iter().zip(&self.places).filter_map(|(file, place)| Some((file, (*place)?)))
    }

    /// The chunks that have `term`. Those of one document come together.
    pub fn postings(&self, term: Term) -> Result<Vec<Posting>, Fault> {
        let mut select = self.connection.prepare_cached("SELECT list FROM postings WHERE id = ?")?;
        let mut found = Vec::new();
        for segment in self.segments.iter().filter(|segment| segment.live > 0) {
            let mut rows = select.query([row_id(segment.id, term)])?;
            let Some(row) = rows.next()? else { continue };
            let mut list = row.get_ref(0)?.as_blob().map_err(|_| Fault::Damaged)?;
            let mut chunk = segment.chunks.start;
            while !list.is_empty() {
                chunk = chunk.saturating_add(take(&mut list)? as usize);
                let count = take(&mut list)? as f32;
                if chunk >= segment.chunks.end {
                    return Err(Fault::Damaged);
                }
                if let Some(document) = self.owners[chunk] {
                    found.push(Posting { document: document as usize, chunk, count });
                }
            }
        }
        Ok(found)
    }

    pub fn details(&self, document: usize) -> Result<Details, Fault> {
        let stored = &self.documents[document];
        let mut select = self.connection.prepare_cached("SELECT json FROM details WHERE id = ?")?;
        let json: Vec<u8> = select.query_row([row_id(stored.segment, stored.number)], |row| row.get(0))?;
        let details = serde_json::from_slice::<Details>(&json).ok();
        details.filter(|details| details.chunks.len() == stored.chunks.len()).ok_or(Fault::Damaged)
    }
}
