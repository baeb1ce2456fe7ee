//! Finds the name of a month, weekday or half of the day at the start of a text, in any letter case.

/// A trie of names. A name's meaning is a number from 0 to 15, such as 0 for January, and a set of meanings has a bit
/// for each.
#[derive(Clone)]
pub(super) struct NameTrie {
    nodes: Vec<TrieNode>,
    /// The fewest letters that a name may be cut to.
    shortest_cut: usize,
}

#[derive(Clone, Default)]
struct TrieNode {
    next: Vec<(char, usize)>,
    /// The meanings of the names that end here.
    ending: u16,
    /// The meanings of the names that start with these letters.
    starting: u16,
}

impl NameTrie {
    pub(super) fn new(shortest_cut: usize) -> NameTrie {
        NameTrie { nodes: vec![TrieNode::default()], shortest_cut }
    }

    pub(super) fn add(&mut self, name: &str, meaning: usize) {
        let mut at = 0;
        for letter in name.trim().trim_end_matches('.').chars().map(fold) {
            at = self.child(at, letter).unwrap_or_else(|| {
                let new = self.nodes.len();
                self.nodes[at].next.push((letter, new));
                self.nodes.push(TrieNode::default());
                new
            });
            self.nodes[at].starting |= 1 << meaning;
        }
        self.nodes[at].ending |= 1 << meaning;
    }

    fn child(&self, at: usize, letter: char) -> Option<usize> {
        self.nodes[at].next.iter().find(|next| next.0 == letter).map(|next| next.1)
    }

    /// The meaning of the longest name that starts `text`, and the text after it.
    ///
    /// `then` is the text that must follow the name. If its start could also be the last letters or the dot of the
    /// name, a shorter name is taken, but only one with the same meaning.
    pub(super) fn find<'a>(&self, text: &'a str, then: &str) -> Option<(u32, &'a str)> {
        let mut at = 0;
        let mut meanings = 0;
        let mut after = None;
        for (depth, (start, letter)) in text.char_indices().enumerate() {
            let Some(child) = self.child(at, fold(letter)) else { break };
            at = child;
            let node = &self.nodes[at];
            let rest = &text[start + letter.len_utf8()..];
            let is_cut =
                || depth + 1 >= self.shortest_cut && letter.is_alphabetic() && !rest.starts_with(char::is_alphabetic);
            let here = match node.ending {
                0 if is_cut() => node.starting,
                0 => continue,
                ending => ending,
            };
            if here != meanings {
                meanings = here;
                after = None;
            }
            let mut with_and_without_dot = [rest.strip_prefix('.'), Some(rest)].into_iter().flatten();
            after = with_and_without_dot.find(|rest| rest.starts_with(then)).or(after);
        }
        // A name that is cut so short that it has two meanings is not found.
        Some((meanings.trailing_zeros(), after?)).filter(|_| meanings.is_power_of_two())
    }
}

fn fold(letter: char) -> char {
    match letter {
        _ if letter.is_ascii() => letter.to_ascii_lowercase(),
        // These have a capital in common with another small letter.
        'ς' => 'σ',
        'ı' => 'i',
        '\u{a0}' | '\u{202f}' => ' ',
        '’' => '\'',
        _ => letter.to_lowercase().next().unwrap_or(letter),
    }
}
