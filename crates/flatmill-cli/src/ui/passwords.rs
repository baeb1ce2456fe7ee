//! Keeps the passwords in a job's URLs off the page, and puts them back into the file.

use flatmill_core::job::without_password;

#[derive(Default)]
pub struct Passwords(Vec<String>);

fn stand_in(index: usize) -> String {
    format!("*hidden-{}*", index + 1)
}

impl Passwords {
    pub fn hide(&mut self, text: &str) -> String {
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
        let starred = if url.contains("://") { without_password(url) } else { url.into() };
        let mut hidden = url.bytes().zip(starred.bytes()).enumerate().filter(|(_, (own, shown))| own != shown);
        let Some((start, _)) = hidden.next() else { return starred };
        let end = hidden.next_back().map_or(start, |(last, _)| last) + 1;
        let password = &url[start..end];
        if password.strip_prefix("${").is_some_and(|rest| rest.find('}').is_some_and(|at| at + 1 == rest.len())) {
            return url.into();
        }
        let index = self.0.iter().position(|known| known == password).unwrap_or_else(|| {
            self.0.push(password.into());
            self.0.len() - 1
        });
        [&url[..start], &stand_in(index), &url[end..]].concat()
    }

    pub fn restore(&self, text: &str) -> String {
        self.0.iter().enumerate().fold(text.into(), |text, (index, password)| text.replace(&stand_in(index), password))
    }
}
