//! Keeps the passwords in a job's URLs off the page, and puts them back into the file.

use flatmill_core::url::passwords;

#[derive(Default)]
pub(super) struct Passwords(Vec<String>);

fn stand_in(index: usize) -> String {
    format!("*hidden-{}*", index + 1)
}

impl Passwords {
    pub(super) fn hide(&mut self, text: &str) -> String {
        let mut shown = String::new();
        for line in text.split_inclusive('\n') {
            // A password may hold the kind of quote that its URL does not stand in.
            let before = line.split_once("://").map_or("", |(before, _)| before);
            let quote = before.chars().rfind(|c| "\"'".contains(*c)).unwrap_or(' ');
            for word in line.split_inclusive([quote, '\r', '\n']) {
                let url = word.trim_end_matches([quote, '\r', '\n']);
                shown += &self.hide_in(url);
                shown += &word[url.len()..];
            }
        }
        shown
    }

    fn hide_in(&mut self, url: &str) -> String {
        if !url.contains("://") {
            return url.into();
        }
        let mut shown = String::new();
        let mut done = 0;
        for password in passwords(url) {
            shown += &url[done..password.start];
            done = password.end;
            shown += &stand_in(self.remember(&url[password]));
        }
        shown + &url[done..]
    }

    fn remember(&mut self, password: &str) -> usize {
        self.0.iter().position(|known| known == password).unwrap_or_else(|| {
            self.0.push(password.into());
            self.0.len() - 1
        })
    }

    pub(super) fn restore(&self, text: &str) -> String {
        self.0.iter().enumerate().fold(text.into(), |text, (index, password)| text.replace(&stand_in(index), password))
    }
}
