//! Works out which files `#include MACRO` can mean.
//!
//! Only the compiler knows which branches of an `#if` hold. So each macro is tried with every
//! definition that the program has for it, and with none.

use std::collections::{BTreeSet, HashMap};

use anywarp_core::tokens::Token;

use super::directives::{Mention, Spelling, definitions, joined, parenthesised};

/// The most bytes of tokens that the expansions of one name may yield, all together.
const BUDGET: usize = 1 << 20;
/// The most macros within macros.
const DEPTH: usize = 64;

struct Definition<'a> {
    /// `None` for a macro that takes no parentheses. The last is `__VA_ARGS__` if it takes any number.
    parameters: Option<Vec<String>>,
    body: Vec<Token<'a>>,
}

/// Every definition of every macro of a program.
#[derive(Default)]
pub struct Macros<'a>(HashMap<String, Vec<Definition<'a>>>);

impl<'a> Macros<'a> {
    /// The text that defines each `NAME` or `NAME=value`.
    pub fn directives(defines: &[String]) -> String {
        let directive = |define: &String| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            format!("#define {name} {value}\n")
        };
        defines.iter().map(directive).collect()
    }

    pub fn of(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut macros = Self::default();
        texts.for_each(|text| macros.add_from(text));
        macros
    }

    fn add_from(&mut self, text: &'a str) {
        for line in definitions(text) {
            let (name, rest) = (&line[0].text, &line[1..]);
            let length = parenthesised(rest).filter(|_| !rest[0].follows_space);
            let parameters = length.map(|length| {
                let list = joined(&rest[1..length - 1]).replace("...", "__VA_ARGS__");
                list.split(',').map(|name| name.trim().to_owned()).collect()
            });
            let body = rest[length.unwrap_or(0)..].to_vec();
            self.0.entry(name.to_string()).or_default().push(Definition { parameters, body });
        }
    }

    /// Each name that `mention` can have: none if there is no telling.
    pub fn spellings_of(&self, mention: &Mention<'a>) -> BTreeSet<Spelling> {
        let literal = Spelling::of(&mention.name).map(|it| [it].into());
        literal.or_else(|| self.spellings(&mention.name)).unwrap_or_default()
    }

    /// Each name that `tokens` can expand to. `None` if there is no telling.
    pub fn spellings(&self, tokens: &[Token<'a>]) -> Option<BTreeSet<Spelling>> {
        let (mut found, mut untried, mut budget) = (BTreeSet::new(), vec![Vec::new()], BUDGET);
        while let Some(choices) = untried.pop() {
            let mut expansion = Expansion {
                macros: self,
                choices: &choices,
                within: Vec::new(),
                budget: &mut budget,
            };
            match expansion.expand(tokens) {
                Ok(tokens) => found.extend(Spelling::of(&tokens)),
                Err(Stop::Unknowable) => return None,
                Err(Stop::Choose(name)) => {
                    let options = self.0[name].iter().map(Some).chain([None]);
                    untried.extend(options.map(|it| [&choices[..], &[(name, it)]].concat()));
                }
            }
        }
        Some(found)
    }
}

enum Stop<'m> {
    /// The expansion met this macro, for which no definition has been chosen yet.
    Choose(&'m str),
    Unknowable,
}

/// An expansion in which each macro has one definition, or none.
struct Expansion<'m, 'c, 'a> {
    macros: &'m Macros<'a>,
    choices: &'c [(&'m str, Option<&'m Definition<'a>>)],
    /// The macros that are being expanded, and so stand for themselves.
    within: Vec<&'m str>,
    budget: &'c mut usize,
}

impl<'m, 'a> Expansion<'m, '_, 'a> {
    fn expand(&mut self, tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>, Stop<'m>> {
        let (mut done, mut rest) = (Vec::<Token<'a>>::new(), tokens);
        while let Some((first, after)) = rest.split_first() {
            self.spend(first)?;
            // A call's name is sought in `done`, since it may come from expanding another macro.
            let call = parenthesised(rest).zip(done.last());
            if let Some((length, name)) = call
                && let Some((name, definition)) = self.definition(name)?
                && let Some(parameters) = &definition.parameters
            {
                let body = self.substitute(definition, parameters, &rest[1..length - 1])?;
                let follows_space = done.pop().is_some_and(|name| name.follows_space);
                done.extend(self.expand_body(name, &body, follows_space)?);
                rest = &rest[length..];
                continue;
            }
            match self.definition(first)? {
                Some((name, Definition { parameters: None, body })) => {
                    done.extend(self.expand_body(name, body, first.follows_space)?);
                }
                _ => done.push(first.clone()),
            }
            rest = after;
        }
        Ok(done)
    }

    fn spend(&mut self, token: &Token<'_>) -> Result<(), Stop<'m>> {
        *self.budget = self.budget.checked_sub(token.text.len() + 1).ok_or(Stop::Unknowable)?;
        Ok(())
    }

    fn definition(
        &self,
        token: &Token<'_>,
    ) -> Result<Option<(&'m str, &'m Definition<'a>)>, Stop<'m>> {
        let Some((name, _)) = self.macros.0.get_key_value(&*token.text) else {
            // These are the prefixes of the compiler's macros and of the library's.
            let is_foreign =
                token.is_word() && ["__", "AW_"].iter().any(|it| token.text.starts_with(it));
            return if is_foreign { Err(Stop::Unknowable) } else { Ok(None) };
        };
        if self.within.contains(&name.as_str()) {
            return Ok(None);
        }
        let choice = self.choices.iter().find(|(chosen, _)| chosen == name);
        Ok(choice.ok_or(Stop::Choose(name))?.1.map(|definition| (name.as_str(), definition)))
    }

    fn expand_body(
        &mut self,
        name: &'m str,
        body: &[Token<'a>],
        follows_space: bool,
    ) -> Result<Vec<Token<'a>>, Stop<'m>> {
        let mut tokens = self.expand_within(name, &pasted(body))?;
        tokens.iter_mut().take(1).for_each(|first| first.follows_space = follows_space);
        Ok(tokens)
    }

    fn expand_within(
        &mut self,
        name: &'m str,
        tokens: &[Token<'a>],
    ) -> Result<Vec<Token<'a>>, Stop<'m>> {
        if self.within.len() == DEPTH {
            return Err(Stop::Unknowable);
        }
        self.within.push(name);
        let tokens = self.expand(tokens);
        self.within.pop();
        tokens
    }

    /// The body of `definition`, with `arguments` in place of its `parameters`.
    fn substitute(
        &mut self,
        Definition { body, .. }: &Definition<'a>,
        parameters: &[String],
        arguments: &[Token<'a>],
    ) -> Result<Vec<Token<'a>>, Stop<'m>> {
        let mut depth = 0;
        let separates = |token: &Token<'_>| {
            depth += i64::from(token.text == "(") - i64::from(token.text == ")");
            depth == 0 && token.text == ","
        };
        let arguments: Vec<_> = arguments.splitn(parameters.len(), separates).collect();
        let is = |at: usize, mark| body.get(at).is_some_and(|token| token.text == mark);

        let mut out: Vec<Token<'a>> = Vec::new();
        for (at, token) in body.iter().enumerate() {
            let Some(index) = parameters.iter().position(|name| *name == token.text) else {
                out.push(token.clone());
                continue;
            };
            let (argument, before) =
                (*arguments.get(index).unwrap_or(&&[][..]), at.wrapping_sub(1));
            argument.iter().try_for_each(|token| self.spend(token))?;
            if let Some(hash) = out.last_mut().filter(|_| is(before, "#")) {
                hash.text = format!("\"{}\"", joined(argument)).into();
                continue;
            }
            let is_pasted = is(before, "##") || is(at + 1, "##");
            let mut tokens = match argument {
                // An empty token gives `##` something to join.
                [] if is_pasted => vec![Token { text: "".into(), ..token.clone() }],
                _ if is_pasted => argument.to_vec(),
                _ => self.expand_within("", argument)?,
            };
            tokens.iter_mut().take(1).for_each(|first| first.follows_space = token.follows_space);
            out.extend(tokens);
        }
        Ok(out)
    }
}

/// `tokens`, with the two sides of each `##` joined.
fn pasted<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let (mut out, mut tokens) = (Vec::<Token<'a>>::new(), tokens.iter());
    while let Some(token) = tokens.next() {
        match out.last_mut().filter(|_| token.text == "##") {
            Some(left) => left.text.to_mut().push_str(tokens.next().map_or("", |it| &it.text)),
            None => out.push(token.clone()),
        }
    }
    out
}
