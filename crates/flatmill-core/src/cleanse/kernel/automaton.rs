//! A `pattern` as a small table, which takes one step for each ASCII byte.

use regex_automata::hybrid::dfa::DFA;
use regex_automata::{Anchored, Input};

use crate::value::Pattern;

/// State 0 is the one that no text leaves: the pattern fails, or only the general path can tell.
pub(super) struct Automaton {
    steps: Box<[[u8; 256]; 256]>,
    accepts: [bool; 256],
}

impl Automaton {
    /// `pattern` is anchored at both ends. States past the table's room are left to the general path.
    pub(super) fn new(pattern: &Pattern) -> Option<Automaton> {
        let dfa = DFA::builder().build_from_nfa(pattern.for_ascii()?).ok()?;
        let mut cache = dfa.create_cache();
        let mut states = vec![dfa.start_state_forward(&mut cache, &Input::new("").anchored(Anchored::Yes)).ok()?];
        let steps = vec![[0; 256]; 256].into_boxed_slice().try_into().ok()?;
        let mut automaton = Automaton { steps, accepts: [false; 256] };
        let mut number = 1;
        while let Some(&state) = states.get(number - 1) {
            automaton.accepts[number] = dfa.next_eoi_state(&mut cache, state).ok()?.is_match();
            for byte in 0..128 {
                let next = dfa.next_state(&mut cache, state, byte).ok()?;
                // Clearing the cache renames the states.
                if cache.clear_count() > 0 {
                    return None;
                }
                if !next.is_dead() && !next.is_quit() && states.len() < 255 && !states.contains(&next) {
                    states.push(next);
                }
                let found = states.iter().position(|&known| known == next);
                automaton.steps[number][usize::from(byte)] = found.map_or(0, |at| at as u8 + 1);
            }
            number += 1;
        }
        Some(automaton)
    }

    /// Whether the text surely matches.
    #[inline(always)]
    pub(super) fn accepts(&self, text: &[u8]) -> bool {
        self.accepts
            [usize::from(text.iter().fold(1u8, |state, &byte| self.steps[usize::from(state)][usize::from(byte)]))]
    }
}
