//! Seeded properties of the parser and the fold, on a real journal that is cut, damaged and rewound.

use super::record::{Fault, parse};
use super::{Entry, Record, State, standing};
use crate::types::fuzz;

const JOURNAL: &[u8] = include_bytes!("../../tests/fixtures/journal-v1.jsonl");

fn line_ends(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte == b'\n').count()
}

#[test]
fn a_journal_cut_anywhere_gives_exactly_its_whole_lines() {
    let (all, _) = parse(JOURNAL).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let around_line_ends = (0..JOURNAL.len()).filter(|at| JOURNAL[*at] == b'\n').flat_map(|at| [at, at + 1]);
    for cut in around_line_ends.chain(std::iter::repeat_with(|| random.usize(..JOURNAL.len())).take(300)) {
        let lines = line_ends(&JOURNAL[..cut]);
        match parse(&JOURNAL[..cut]) {
            Ok((entries, length)) => {
                assert_eq!(entries, all[..lines], "cut at {cut}");
                assert_eq!((line_ends(&JOURNAL[..length]), JOURNAL[length - 1]), (lines, b'\n'), "cut at {cut}");
            }
            Err(fault) => assert_eq!(lines, 0, "cut at {cut}: {fault:?}"),
        }
    }
}

#[test]
fn damage_is_named_by_its_line_or_leaves_the_other_lines_as_they_were() {
    const JUNK: [&[u8]; 9] = [b"", b"\0\0\0", b"\xff", b"\"", b"\\", b"}", b"-", b"99999999999999999999", b"\\ud800"];
    let (all, _) = parse(JOURNAL).unwrap();
    for seed in 0..1500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut lines: Vec<_> = JOURNAL.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::to_vec).collect();
        let hit = random.usize(..lines.len());
        let end = lines[hit].len() - 1;
        let from = random.usize(..end);
        lines[hit].splice(from..end.min(from + random.usize(..8)), JUNK[random.usize(..JUNK.len())].iter().copied());
        match parse(&lines.concat()) {
            Ok((mut entries, _)) => {
                State::of(&entries).unwrap();
                entries[hit] = all[hit].clone();
                assert_eq!(entries, all, "seed {seed}");
            }
            Err(Fault::Damaged { line, .. }) => assert_eq!(line, hit + 1, "seed {seed}"),
            Err(Fault::Newer(_)) => assert_eq!(hit, 0, "seed {seed}"),
        }
    }
}

#[test]
fn any_series_of_rewinds_keeps_the_start_of_the_conversation_and_all_that_was_spent() {
    let (mut all, _) = parse(JOURNAL).unwrap();
    for entry in &mut all {
        if let Record::Reply(reply) = &mut entry.record {
            reply.usage.input_tokens = 100;
        }
    }
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut entries = all.clone();
        for _ in 0..3 {
            let before = State::of(&entries).unwrap();
            let steps = random.u32(..=before.spent.steps);
            let line = format!(r#"{{"at":"2026-12-25T08:00:00Z","type":"rewound","steps":{steps}}}"#);
            entries.push(serde_json::from_str::<Entry>(&line).unwrap());

            let after = State::of(&entries).unwrap();
            let replies = standing(&entries).into_iter().filter(|record| matches!(record, Record::Reply(_)));
            assert_eq!((after.spent.steps, replies.count()), (steps, steps as usize), "seed {seed}");
            assert!(
                before.conversation.messages.starts_with(&after.conversation.messages)
                    && after.conversation.open_calls().is_empty(),
                "seed {seed}"
            );
            assert_eq!((after.spent.usage, &after.options), (before.spent.usage, &before.options), "seed {seed}");
            assert!(
                after.publication.commit.is_none() && after.publication.branch.is_none() && after.outcome.is_none(),
                "seed {seed}"
            );

            let mut replies = (0..all.len()).filter(|at| matches!(all[*at].record, Record::Reply(_)));
            let next = if steps == 0 { Some(1) } else { replies.nth(steps as usize) };
            entries.extend_from_slice(&all[next.unwrap_or(all.len())..]);
        }
    }
}

#[test]
fn property_a_mutated_journal_is_refused_or_gives_a_state() {
    let corpus = [JOURNAL];
    for (seed, mut rng) in fuzz::rounds(500) {
        let bytes = fuzz::bytes(&mut rng, &corpus);
        if let Ok((entries, whole)) = parse(&bytes) {
            assert!(!bytes[whole..].contains(&b'\n') && State::of(&entries).is_ok(), "seed {seed}");
        }
    }
}

#[test]
fn a_briefing_after_a_compaction_starts_the_context_anew() {
    let (mut entries, _) = parse(JOURNAL).unwrap();
    for record in [r#""type":"compacted","text":"So far","notes":"""#, r#""type":"briefed","system":"","text":"Anew""#]
    {
        entries.push(serde_json::from_str(&format!(r#"{{"at":"2026-12-25T08:00:00Z",{record}}}"#)).unwrap());
    }
    assert_eq!(State::of(&entries).unwrap().conversation.context().len(), 1);
}
