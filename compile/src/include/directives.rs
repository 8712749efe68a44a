//! Finds the places where C++ text names a file or defines a macro. Conditionals are not evaluated,
//! so it also finds those that a compiler would skip.

use std::ops::Range;

use anywarp_core::{
    Result,
    tokens::{Token, tokens},
};

/// A place that names a file.
pub struct Mention<'a> {
    pub purpose: Purpose,
    /// The whole directive, or the whole `__has_include(...)`.
    pub range: Range<usize>,
    /// The file's name, or macros that expand to it.
    pub name: Vec<Token<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Include,
    /// `__has_include`.
    Test,
    /// A directive that has no meaning without a file system, such as `#embed`.
    Unsupported,
}

/// The tokens of each directive, from its `#`.
fn directives(text: &str) -> impl Iterator<Item = Vec<Token<'_>>> {
    let mut tokens = tokens(text).peekable();
    std::iter::from_fn(move || {
        let hash = tokens.find(|token| token.starts_line && token.text == "#")?;
        let rest = std::iter::from_fn(|| tokens.next_if(|token| !token.starts_line));
        Some([hash].into_iter().chain(rest).collect())
    })
}

/// The mentions of `text`, in order.
pub fn mentions(text: &str) -> impl Iterator<Item = Mention<'_>> {
    directives(text).flat_map(|line| {
        let purpose = match line.get(1).map(|token| &*token.text) {
            Some("include") => Purpose::Include,
            Some("include_next" | "import" | "embed") => Purpose::Unsupported,
            _ => return tests_in(&line),
        };
        vec![Mention { purpose, range: span(&line), name: line[2..].to_vec() }]
    })
}

/// `text` with what `replacement` gives in place of each mention, or `None` if it gives nothing.
pub fn replace(
    text: &str,
    mut replacement: impl FnMut(&Mention<'_>) -> Result<Option<String>>,
) -> Result<Option<String>> {
    let (mut new, mut copied) = (String::new(), 0);
    for mention in mentions(text) {
        let Some(replacement) = replacement(&mention)? else { continue };
        // Joined lines keep the numbers of those that follow.
        let lines = "\\\n".repeat(text[mention.range.clone()].matches('\n').count());
        new.extend([&text[copied..mention.range.start], &lines, &replacement]);
        copied = mention.range.end;
    }
    Ok((copied > 0).then(|| new + &text[copied..]))
}

fn tests_in<'a>(mut line: &[Token<'a>]) -> Vec<Mention<'a>> {
    let is_test = |pair: &[Token<'_>]| pair[0].text == "__has_include" && pair[1].text == "(";
    let mut tests = Vec::new();
    while let Some(start) = line.windows(2).position(is_test) {
        let Some(length) = parenthesised(&line[start + 1..]) else { break };
        let (test, rest) = line[start..].split_at(1 + length);
        let name = test[2..test.len() - 1].to_vec();
        tests.push(Mention { purpose: Purpose::Test, range: span(test), name });
        line = rest;
    }
    tests
}

/// How many tokens reach from the `(` that `tokens` starts with to its `)`.
pub fn parenthesised(tokens: &[Token<'_>]) -> Option<usize> {
    tokens.first().filter(|first| first.text == "(")?;
    let mut depth = 0;
    let closes = |token: &Token<'_>| {
        depth += i64::from(token.text == "(") - i64::from(token.text == ")");
        depth == 0
    };
    Some(tokens.iter().position(closes)? + 1)
}

fn span(tokens: &[Token<'_>]) -> Range<usize> {
    tokens[0].range.start..tokens[tokens.len() - 1].range.end
}

/// The tokens after each `#define`.
pub fn definitions(text: &str) -> impl Iterator<Item = Vec<Token<'_>>> {
    let is_definition = |line: &Vec<Token<'_>>| line.len() > 2 && line[1].text == "define";
    directives(text).filter(is_definition).map(|mut line| line.split_off(2))
}

/// A file's name as it was written.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spelling {
    pub name: String,
    /// In quotes, a name is first looked for beside the file that mentions it.
    pub is_quoted: bool,
}

impl Spelling {
    /// The name that `tokens` start with, in quotes or in angle brackets.
    pub fn of(tokens: &[Token<'_>]) -> Option<Self> {
        let text = joined(tokens);
        let is_quoted = text.starts_with('"');
        let (name, _) =
            text.strip_prefix(['"', '<'])?.split_once(if is_quoted { '"' } else { '>' })?;
        Some(Self { name: name.to_owned(), is_quoted })
    }
}

/// The text of `tokens`, with one space wherever there was any.
pub fn joined(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        text.extend([if token.follows_space && !text.is_empty() { " " } else { "" }, &token.text]);
    }
    text
}
