//! A `pattern` as a small table, which takes one step for each ASCII byte.

use regex_automata::hybrid::dfa::DFA;
use regex_automata::{Anchored, Input};

use crate::value::Pattern;

/// A state's number is one byte.
const STATES: usize = 256;
/// The state that no text leaves. Either the pattern has failed, or only the general path can tell.
const GIVEN_UP: u8 = 0;
const START: u8 = 1;

pub(super) struct Automaton {
    /// The next state, for each byte and state. With the byte first, only one load has to wait for the step before.
    transitions: Box<[[u8; STATES]; 256]>,
    /// Whether a text that ends in a state matches.
    is_match: [bool; STATES],
}

impl Automaton {
    /// `pattern` is anchored at both ends. A text that needs more states than the table has is left to the general
    /// path.
    pub(super) fn new(pattern: &Pattern) -> Option<Automaton> {
        let dfa = DFA::builder().build_from_nfa(pattern.for_ascii()?).ok()?;
        let mut cache = dfa.create_cache();
        let transitions = vec![[GIVEN_UP; STATES]; 256].into_boxed_slice().try_into().ok()?;
        let mut automaton = Automaton { transitions, is_match: [false; STATES] };
        // The library's states that have been found so far. The first has the number `START` in the table.
        let mut found = vec![dfa.start_state_forward(&mut cache, &Input::new("").anchored(Anchored::Yes)).ok()?];
        let mut index = 0;
        while let Some(&state) = found.get(index) {
            let number = usize::from(START) + index;
            automaton.is_match[number] = dfa.next_eoi_state(&mut cache, state).ok()?.is_match();
            for byte in 0..=0x7F {
                let next = dfa.next_state(&mut cache, state, byte).ok()?;
                // When the library clears its cache it renames its states, and `found` no longer holds.
                if cache.clear_count() > 0 {
                    return None;
                }
                let has_room = usize::from(START) + found.len() < STATES;
                if !next.is_dead() && !next.is_quit() && has_room && !found.contains(&next) {
                    found.push(next);
                }
                let next_index = found.iter().position(|&known| known == next);
                automaton.transitions[usize::from(byte)][number] =
                    next_index.map_or(GIVEN_UP, |index| START + index as u8);
            }
            index += 1;
        }
        Some(automaton)
    }

    /// Whether the text surely matches.
    #[inline(always)]
    pub(super) fn accepts(&self, text: &[u8]) -> bool {
        let last = text.iter().fold(START, |state, &byte| self.transitions[usize::from(byte)][usize::from(state)]);
        self.is_match[usize::from(last)]
    }
}
