//! Splits C++ text into tokens, as a preprocessor does, for code that must find or edit a construct
//! in it. Comments are dropped, and a backslash at the end of a line joins it to the next.

use std::{borrow::Cow, ops::Range};

/// A word, a number, a literal, a header's name in angle brackets, `##`, or any other single mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// Its spelling, with lines joined and with `#` for the digraph `%:`.
    pub text: Cow<'a, str>,
    /// Where it is in the text.
    pub range: Range<usize>,
    /// Whether it is the first of its line, where a `#` begins a directive.
    pub starts_line: bool,
    /// Whether a space or a comment comes before it.
    pub follows_space: bool,
}

impl Token<'_> {
    /// Whether it is a keyword or an identifier.
    pub fn is_word(&self) -> bool {
        !self.text.starts_with(|c: char| c.is_ascii_digit()) && self.text.bytes().all(is_in_word)
    }
}

/// The tokens of `text`. Any text has some: a literal that is never closed ends with its line.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let at = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    let mut cursor = Cursor { bytes: text.as_bytes(), at };
    let (mut is_first, mut ends_directive_name, mut ends_hash) = (true, false, false);
    std::iter::from_fn(move || {
        let (follows_space, follows_line_end) = cursor.skip_space();
        let starts_line = std::mem::take(&mut is_first) || follows_line_end;
        cursor.skip_joins();
        let start = cursor.at;
        cursor.skip_token(ends_directive_name && !starts_line)?;
        let range = start..cursor.at;
        let text = spelling(&text[range.clone()]);
        ends_directive_name = ends_hash && text == "include";
        ends_hash = starts_line && text == "#";
        Some(Token { text, range, starts_line, follows_space })
    })
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn spelling(token: &str) -> Cow<'_, str> {
    if !token.contains('\\') && !token.starts_with("%:") {
        return token.into();
    }
    let mut cursor = Cursor { bytes: token.as_bytes(), at: 0 };
    let joined: Vec<u8> = std::iter::from_fn(|| cursor.next()).collect();
    match &*String::from_utf8_lossy(&joined) {
        "%:" => "#".into(),
        other => other.to_owned().into(),
    }
}

/// Reads bytes as if joined lines were one.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    fn skip_joins(&mut self) {
        while let [b'\\', rest @ ..] = &self.bytes[self.at..] {
            // Compilers forgive spaces after the backslash.
            let spaces = rest.iter().take_while(|byte| b" \t".contains(byte)).count();
            self.at += match rest[spaces..] {
                [b'\r', b'\n', ..] => spaces + 3,
                [b'\r' | b'\n', ..] => spaces + 2,
                _ => return,
            };
        }
    }

    fn next(&mut self) -> Option<u8> {
        self.next_if(|_| true)
    }

    fn next_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let mut ahead = *self;
        ahead.skip_joins();
        let byte = *ahead.bytes.get(ahead.at).filter(|&&byte| is_wanted(byte))?;
        self.at = ahead.at + 1;
        Some(byte)
    }

    /// Passes `word` if that comes next.
    fn eat(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let matches = word.bytes().all(|byte| ahead.next() == Some(byte));
        if matches {
            *self = ahead;
        }
        matches
    }

    fn next_in_line(&mut self) -> Option<u8> {
        self.next_if(|byte| !matches!(byte, b'\n' | b'\r'))
    }

    /// Passes spaces and comments. Says whether there were any, and whether a line ended.
    fn skip_space(&mut self) -> (bool, bool) {
        let (start, mut line_ended) = (self.at, false);
        loop {
            if let Some(byte) = self.next_if(|byte| byte <= b' ') {
                line_ended |= matches!(byte, b'\n' | b'\r');
            } else if self.eat("//") {
                while self.next_in_line().is_some() {}
            } else if self.eat("/*") {
                while !self.eat("*/") && self.next().is_some() {}
            } else {
                return (self.at > start, line_ended);
            }
        }
    }

    /// `None` at the end of the text.
    fn skip_token(&mut self, expects_header: bool) -> Option<()> {
        let start = self.at;
        match self.next()? {
            b'<' if expects_header => while self.next_in_line().is_some_and(|it| it != b'>') {},
            quote @ (b'"' | b'\'') => self.skip_literal(quote),
            b'#' => _ = self.eat("#"),
            b'%' => _ = self.eat(":"),
            first if is_in_word(first) => {
                self.skip_word(first.is_ascii_digit());
                let word = &self.bytes[start..self.at];
                if matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") && self.eat("\"") {
                    self.skip_raw_string();
                }
            }
            _ => {}
        }
        Some(())
    }

    fn skip_word(&mut self, is_number: bool) {
        loop {
            let mut ahead = *self;
            // An apostrophe separates digits, as in `1'000`.
            _ = is_number && ahead.eat("'");
            if ahead.next_if(is_in_word).is_none() {
                return;
            }
            *self = ahead;
        }
    }

    fn skip_literal(&mut self, quote: u8) {
        while let Some(byte) = self.next_in_line().filter(|&byte| byte != quote) {
            if byte == b'\\' {
                self.next_in_line();
            }
        }
    }

    /// Passes `delimiter(text)delimiter"`, in which no lines are joined.
    fn skip_raw_string(&mut self) {
        const LONGEST_DELIMITER: usize = 16;
        let rest = &self.bytes[self.at..];
        let Some(open) = rest.iter().take(LONGEST_DELIMITER + 1).position(|&it| it == b'(') else {
            return self.skip_literal(b'"');
        };
        let end = [b")", &rest[..open], b"\""].concat();
        let found = rest.windows(end.len()).position(|window| window == end);
        self.at += found.map_or(rest.len(), |at| at + end.len());
    }
}

#[cfg(test)]
mod tests {
    use super::tokens;

    #[test]
    fn text_is_split_as_a_compiler_splits_it() {
        for (text, expected) in [
            ("a/* b\n*/c // d \\\n e\nf", "^a c ^f"),
            ("\u{feff}%:inc\\\r\nlude <a//b.h>\ra<b", "^# include <a//b.h> ^a < b"),
            ("1'000 'a' '\\'' \"/*\\\"\" x##é", "^1'000 'a' '\\'' \"/*\\\"\" x ## é"),
            ("R\"x(\n#if )\" )x\" y", "^R\"x(\n#if )\" )x\" y"),
            ("don't\n# /*", "^don 't ^#"),
        ] {
            let show =
                |it: super::Token<'_>| ["", "^"][it.starts_line as usize].to_owned() + &it.text;
            assert_eq!(tokens(text).map(show).collect::<Vec<_>>().join(" "), expected);
        }
    }
}
