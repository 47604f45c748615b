//! A segment is a batch of documents with postings of its own. It is written once and never changed.
//!
//! Its directory gives, for each document, the key, whether it is code, the number of chunks and the length of each.
//! A posting list gives, for each chunk with the term, the step from the previous such chunk and the count. All
//! numbers are LEB128.

use std::collections::HashMap;

use super::document::{Details, Document};
use super::fault::Fault;
use super::terms::Term;

#[derive(Default)]
pub(super) struct Segment {
    pub directory: Vec<u8>,
    /// For each term, the last chunk in its list, and the list.
    pub postings: HashMap<Term, (u64, Vec<u8>)>,
    pub details: Vec<Details>,
    /// Of the files that it was made from.
    pub bytes: usize,
    chunks: u64,
}

impl Segment {
    pub fn add(&mut self, document: Document) {
        let about = [document.key, document.is_code.into(), document.bags.len() as u64];
        about.into_iter().for_each(|number| put(&mut self.directory, number));
        for (length, bag) in document.bags {
            put(&mut self.directory, length.into());
            for (term, count) in bag {
                let (last, list) = self.postings.entry(term).or_default();
                put(list, self.chunks - *last);
                put(list, count.into());
                *last = self.chunks;
            }
            self.chunks += 1;
        }
        self.bytes += document.bytes;
        self.details.push(document.details);
    }
}

fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// Takes the next number off the front of `bytes`.
pub(super) fn take(bytes: &mut &[u8]) -> Result<u64, Fault> {
    let mut number = 0;
    let mut shift = 0;
    while let [byte, rest @ ..] = *bytes
        && shift < u64::BITS
    {
        *bytes = rest;
        number |= u64::from(byte & 0x7f) << shift;
        if *byte < 0x80 {
            return Ok(number);
        }
        shift += 7;
    }
    Err(Fault::Damaged)
}
