//! The listings that a store has made. A new one is worked out from the difference to a known one.

use std::path::Path;
use std::sync::{Arc, MutexGuard};

use super::store::Listings;
use super::{Store, TreeListing};
use crate::files::{make_private_folder, write_private};
use crate::types::threads::lock;
use crate::types::{Result, TreeId};

/// The first stays, since a run comes back to its base again and again.
const MOST_KEPT: usize = 3;
/// The version is in the name, so that two releases can share a cache.
const FILE: &str = "listing-1";

impl Store {
    pub fn listing(&self, tree: &TreeId) -> Result<Arc<TreeListing>> {
        let mut known = self.known_listings();
        if let Some((_, listing)) = known.iter().find(|(known, _)| known == tree) {
            return Ok(Arc::clone(listing));
        }
        let listing = Arc::new(self.list_from(known.last().map(|(tree, listing)| (tree, &**listing)), tree)?);
        if known.len() == MOST_KEPT {
            known.remove(1);
        }
        known.push((tree.clone(), Arc::clone(&listing)));
        Ok(listing)
    }

    /// The same, with the help of the one that an earlier run has left in the folder `cache`, which this replaces.
    pub fn cached_listing(&self, tree: &TreeId, cache: &Path) -> Result<Arc<TreeListing>> {
        let file = cache.join(FILE);
        let saved = std::fs::read_to_string(&file).ok().and_then(|text| {
            let (tree, rest) = text.split_once('\n')?;
            Some((TreeId::new(tree), TreeListing::from_text(rest, tree.len())?))
        });
        let listing = match saved {
            Some((saved, listing)) if saved == *tree => listing,
            saved => {
                let listing = self.list_from(saved.as_ref().map(|(tree, listing)| (tree, listing)), tree)?;
                if listing.is_large() && !listing.is_lossy {
                    // Without it, the next run only takes longer.
                    let _ = make_private_folder(cache)
                        .and_then(|()| write_private(&file, format!("{tree}\n{}", listing.to_text())));
                }
                listing
            }
        };
        let listing = Arc::new(listing);
        *self.known_listings() = vec![(tree.clone(), Arc::clone(&listing))];
        Ok(listing)
    }

    /// By its difference to a `known` tree, unless the objects of that one are gone.
    fn list_from(&self, known: Option<(&TreeId, &TreeListing)>, tree: &TreeId) -> Result<TreeListing> {
        match known.and_then(|(known, listing)| listing.after(&self.changes(known, tree).ok()?)) {
            Some(listing) => Ok(listing),
            None => self.list(&["-r", tree]),
        }
    }

    fn known_listings(&self) -> MutexGuard<'_, Listings> {
        lock(&self.listings)
    }
}
