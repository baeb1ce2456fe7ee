//! Splits a dictionary or a do-file into commands, without its comments.

use crate::layout::Layout;
use crate::tokens::Token;

pub fn split(layout: &Layout) -> Vec<Vec<Token<'_>>> {
    let word = pattern!(
        r#"(?x) `"[^\n]*?"' | "[^"\n]*" | (?s:/\*.*?(?:\*/|\z)) | ///[^\n]*\n? | \w+://[^\s{]* | //[^\n]*
           | \#d[a-z]*[\ \t]*(?:;|cr) | %[0-9.]*[a-zA-Z] | \w+ | \n | \S"#
    );
    let (mut commands, mut command, mut end) = (Vec::new(), Vec::<Token<'_>>::new(), "\n");
    for found in word.find_iter(&layout.text) {
        match found.as_str() {
            text if text == end => commands.push(std::mem::take(&mut command)),
            text if text.starts_with("#d") => end = if text.ends_with(';') { ";" } else { "\n" },
            text if text == "\n" || text.starts_with("//") || text.starts_with("/*") => {}
            text => command.push(Token { text, line: layout.line_at(found.start()) }),
        }
    }
    commands.push(command);
    for command in &mut commands {
        let prefixes = command.iter().take_while(|token| token.is("quietly qui capture cap noisily")).count();
        // In a dictionary these may be variables.
        if command.get(prefixes).is_some_and(|token| token.is("infix replace label")) {
            command.drain(..prefixes);
        }
    }
    commands.retain(|command| command.first().is_some_and(|first| !first.is("*")));
    commands
}
