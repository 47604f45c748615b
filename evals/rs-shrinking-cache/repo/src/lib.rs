mod budget;
mod shelf;

use shelf::Shelf;

pub struct Thumbnails {
    shelf: Shelf,
    pub renders: usize,
}

impl Thumbnails {
    pub fn new(bytes: usize) -> Self {
        Self { shelf: Shelf::new(bytes), renders: 0 }
    }

    pub fn get(&mut self, name: &str, picture: &[u8]) -> Vec<u8> {
        self.shelf.get(name).unwrap_or_else(|| self.edited(name, picture))
    }

    pub fn edited(&mut self, name: &str, picture: &[u8]) -> Vec<u8> {
        self.renders += 1;
        let small: Vec<u8> = picture.iter().step_by(2).copied().collect();
        self.shelf.put(name, small.clone());
        small
    }

    pub fn deleted(&mut self, name: &str) {
        self.shelf.take(name);
    }
}
