use crate::segment::Segment;

/// Merges the two neighbours that are cheapest to rewrite.
pub fn step(sealed: &mut Vec<Segment>) {
    let cheapest = (1..sealed.len()).min_by_key(|&at| sealed[at - 1].0.len() + sealed[at].0.len());
    if let Some(at) = cheapest {
        let newer = sealed.remove(at);
        sealed[at - 1].absorb(newer);
    }
}
