//! Questions that only rustc can answer: whether a `#[cfg]` holds, and whether two names have the
//! same hygiene.
//!
//! A macro that needs an answer stops, and expands to code that makes rustc call `resume!` with the
//! macro's input and all the answers so far. That starts again from the input, meets the same
//! questions in the same order, and so gets one question further.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};

/// Why an expansion ended early.
pub enum Stop {
    Error(syn::Error),
    /// A block that asks the question, and has the value of the finished expansion.
    Question(TokenStream),
}

impl From<syn::Error> for Stop {
    fn from(error: syn::Error) -> Self {
        Self::Error(error)
    }
}

impl Stop {
    pub fn into_tokens(self) -> TokenStream {
        match self {
            Self::Error(error) => error.into_compile_error(),
            Self::Question(block) => block,
        }
    }
}

/// One call of a macro, and what rustc has told it.
pub struct Expansion {
    /// `op` or `function`.
    pub name: Ident,
    pub input: TokenStream,
    answers: Vec<Group>,
    used: usize,
}

/// The input of `resume!`: `(name {input} [answer] ..) [answer]`.
impl Parse for Expansion {
    fn parse(tokens: ParseStream<'_>) -> syn::Result<Self> {
        let earlier;
        syn::parenthesized!(earlier in tokens);
        let (name, input) = (earlier.parse()?, earlier.parse::<Group>()?.stream());
        let mut answers = Vec::new();
        while !earlier.is_empty() {
            answers.push(earlier.parse()?);
        }
        answers.push(tokens.parse()?);
        Ok(Self { name, input, answers, used: 0 })
    }
}

impl Expansion {
    pub fn new(name: &str, input: TokenStream) -> Self {
        Self { name: format_ident!("{name}"), input, answers: Vec::new(), used: 0 }
    }

    /// Whether `#[cfg(predicate)]` keeps what it is on.
    pub fn holds(&mut self, predicate: &TokenStream) -> Result<bool, Stop> {
        if let Some(answer) = self.next_answer() {
            return Ok(!answer.is_empty());
        }
        let state = self.state();
        Err(Stop::Question(quote!({
            #[cfg(#predicate)]
            {
                anywarp::__private::resume! { #state [=] }
            }
            #[cfg(not(#predicate))]
            {
                anywarp::__private::resume! { #state [] }
            }
        })))
    }

    /// For each first span, whether each of its others has the same hygiene, in one flat list.
    ///
    /// The parameters of `macro_rules!` are as hygienic as variables. So a parameter is declared at
    /// the first span and used at the others, and rustc replaces the uses that can see it.
    pub fn same_hygiene(&mut self, spans: &[(Span, Vec<Span>)]) -> Result<Vec<bool>, Stop> {
        if let Some(answer) = self.next_answer() {
            // A use is now `=`, or is still `$name`.
            let marks = answer.into_iter().filter_map(|token| match token {
                TokenTree::Punct(mark) => Some(mark.as_char() == '='),
                _ => None,
            });
            return Ok(marks.collect());
        }
        let (mut parameters, mut uses) = (Vec::new(), Vec::new());
        for (i, (first, others)) in spans.iter().enumerate() {
            let parameter = |&span: &Span| {
                let name = Ident::new(&format!("name{i}"), span);
                quote!($#name)
            };
            parameters.push(parameter(first));
            uses.extend(others.iter().map(parameter));
        }
        let (state, marks) = (self.state(), parameters.iter().map(|_| quote!(=)));
        Err(Stop::Question(quote!({
            macro_rules! __anywarp_hygiene {
                ($state:tt #(#parameters:tt)*) => {
                    anywarp::__private::resume! { $state [#(#uses)*] }
                };
            }
            __anywarp_hygiene! { #state #(#marks)* }
        })))
    }

    fn next_answer(&mut self) -> Option<TokenStream> {
        self.used += 1;
        self.answers.get(self.used - 1).map(Group::stream)
    }

    /// One token tree, which passes through `macro_rules!` unchanged.
    fn state(&self) -> TokenStream {
        let Self { name, input, answers, .. } = self;
        quote!((#name { #input } #(#answers)*))
    }
}
