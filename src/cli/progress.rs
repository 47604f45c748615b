//! A run as it happens, on standard error.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::footer;
use super::screen::{Input, Screen, Size};
use super::style::Paint;
use crate::types::secrets::redact;
use crate::types::threads::lock;
use crate::types::{Event, Observer};

const FRAME: Duration = Duration::from_millis(100);

pub(super) struct Progress(Arc<Mutex<Screen>>);

impl Progress {
    pub fn new() -> Self {
        let paint = Paint::stderr();
        let screen = Arc::new(Mutex::new(Screen::new(paint)));
        if std::io::stderr().is_terminal() {
            let screen = Arc::downgrade(&screen);
            std::thread::spawn(move || {
                while screen.upgrade().inspect(|screen| draw(screen, Screen::tick)).is_some() {
                    std::thread::sleep(FRAME);
                }
            });
        }
        Self(screen)
    }

    /// Leaves the screen to `ask`. What a check in the background reports meanwhile is shown afterwards.
    pub fn pause<T>(&self, ask: impl FnOnce() -> T) -> T {
        draw(&self.0, Screen::hold);
        let answer = ask();
        draw(&self.0, Screen::release);
        answer
    }

    /// Uses the footer though colours are declined, as a chat's line editor uses the cursor anyway.
    pub fn go_live(&self) {
        draw(&self.0, Screen::go_live);
    }

    /// `None` takes the input's rows away.
    pub fn show_input(&self, input: Option<Input>) {
        draw(&self.0, |screen| screen.show_input(input));
    }
}

fn draw(screen: &Mutex<Screen>, change: impl FnOnce(&mut Screen) -> String) {
    let mut screen = lock(screen);
    if screen.is_live()
        && let Ok(size) = rustix::termios::tcgetwinsize(std::io::stderr())
        && size.ws_col > 0
    {
        screen.size = Size { columns: size.ws_col.into(), rows: size.ws_row.into() };
    }
    let text = change(&mut screen);
    footer::draw(&redact(&text), screen.footer());
}

impl Observer for Progress {
    fn see(&self, event: Event<'_>) {
        match event {
            // It may come faster than anyone can read, so it waits for the next frame.
            Event::Output(bytes) => lock(&self.0).take_output(bytes),
            _ => draw(&self.0, |screen| screen.show(event)),
        }
    }
}

/// What follows a run starts on a clean line.
impl Drop for Progress {
    fn drop(&mut self) {
        draw(&self.0, |screen| screen.show_input(None) + &screen.show(Event::Note("")));
    }
}
