//! `#[call]`: marks a public function of the library as one that an application's line is named for.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

/// The body is not parsed, since there are hundreds of them in each build.
pub fn call(function: TokenStream) -> syn::Result<TokenStream> {
    let mut head = Vec::from_iter(function);
    let is_fn = |token: &&TokenTree| matches!(token, TokenTree::Ident(word) if word == "fn");
    let name = head.iter().skip_while(|token| !is_fn(token)).nth(1).map(ToString::to_string);
    match (name, head.pop()) {
        (Some(name), Some(TokenTree::Group(body))) if body.delimiter() == Delimiter::Brace => {
            let enter = quote_spanned! {Span::mixed_site()=>
                let _in_call = crate::runtime::Site::of_caller(#name).enter();
            };
            let statements = body.stream();
            let body = quote_spanned!(body.span()=> { #enter #statements });
            Ok(quote!(#[track_caller] #(#head)* #body))
        }
        _ => Err(syn::Error::new(Span::call_site(), "`call` is for a function that has a body")),
    }
}
