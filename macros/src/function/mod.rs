//! `#[function]`: gives functions their *device forms*.
//!
//! The device form of a method `name` is a hidden method `name_on_device` beside it, so rustc resolves
//! a call of one as it would the other. That of a free function is `name::on_device`, in a type of
//! the function's name, which the same `use` imports. That of a standard trait such as `Add` is the
//! trait of that name in `anywarp::on_device`.

pub mod builtins;
mod signature;

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Attribute, Block, FnArg, Ident, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, Result,
    ReturnType, Signature, TraitItem, Visibility, parse_quote,
};

use crate::{
    ask::{Expansion, Stop},
    closure, derive,
    prepare::function_lints,
    tokens::{hidden, on_device, ours, refuse},
};

/// An `impl` of a trait that has no other, and that trait's declaration.
pub fn extension(input: TokenStream) -> Result<TokenStream> {
    let block: ItemImpl = syn::parse2(input.clone())?;
    let mut forms = TokenStream::new();
    for item in &block.items {
        if let ImplItem::Fn(it) = item {
            forms.extend(device_form(
                &[],
                &it.vis,
                &it.sig,
                None,
                on_device(&it.sig.ident),
                false,
            )?);
        }
    }
    let name = block.trait_.iter().map(|(_, path, _)| &path.segments[0].ident);
    let sized = (!matches!(*block.self_ty, syn::Type::Slice(_))).then(|| quote!(: Sized));
    let (generics, implementation) = (&block.generics, function(input, true)?);
    Ok(quote!(pub trait #(#name)* #generics #sized { #forms } #implementation))
}

/// The library's own device code `is_device_only`: it has no plain form.
pub fn function(input: TokenStream, is_device_only: bool) -> Result<TokenStream> {
    // The item is passed on unparsed, which keeps the precedence of a macro's `$expr` in it.
    let plain =
        (!is_device_only).then(|| quote!(#[allow(dead_code, clippy::needless_range_loop)] #input));
    match syn::parse2(input.clone())? {
        Item::Fn(ItemFn { attrs, vis, sig, block }) => {
            let is_member = sig.receiver().is_some() || mentions_self(sig.to_token_stream());
            let name = if is_member { on_device(&sig.ident) } else { parse_quote!(on_device) };
            let form = device_form(&attrs, &vis, &sig, Some(&block), name, !is_member)?;
            let form = if is_member { form } else { companion(&vis, &sig.ident, &form) };
            Ok(quote!(#plain #form))
        }
        Item::Impl(block) => implementation(block, input, is_device_only),
        Item::Trait(declaration) => declare_trait(declaration, input, is_device_only),
        Item::Struct(_) | Item::Enum(_) => {
            let derived = derive::derived_traits(&syn::parse2(input.clone())?)?;
            Ok(quote!(#input #derived))
        }
        other => refuse(other, "mark a function, an `impl`, a trait, a struct or an enum"),
    }
}

/// The type that holds a free function's device form.
fn companion(vis: &Visibility, name: &Ident, form: &TokenStream) -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #vis struct #name {}
        impl #name { #form }
    }
}

fn implementation(
    mut block: ItemImpl,
    input: TokenStream,
    is_device_only: bool,
) -> Result<TokenStream> {
    add_two_steps(&mut block);
    let (mut forms, mut others) = (TokenStream::new(), TokenStream::new());
    for item in &block.items {
        match item {
            ImplItem::Fn(it) => {
                forms.extend(device_form(
                    &it.attrs,
                    &it.vis,
                    &it.sig,
                    Some(&it.block),
                    on_device(&it.sig.ident),
                    false,
                )?);
            }
            _ => item.to_tokens(&mut others),
        }
    }
    let is_standard =
        block.trait_.as_mut().is_some_and(|(_, path, _)| signature::to_device_trait(path));
    if block.trait_.is_some() && !is_standard && !is_device_only {
        return Ok(with_members(input, forms));
    }
    signature::adapt_bounds(&mut block.generics, is_device_only);
    let (generics, _, bounds) = block.generics.split_for_impl();
    let (ty, owner) = (&block.self_ty, block.trait_.iter().map(|(_, path, _)| path));
    let plain = (!is_device_only).then(|| quote!(#[allow(dead_code)] #input));
    let others = (is_standard || is_device_only).then_some(others);
    let lints = function_lints(&block.attrs)?;
    let summand = is_standard.then(|| summand(&block));
    Ok(quote!(#plain #lints impl #generics #(#owner for)* #ty #bounds { #others #forms } #summand))
}

/// An iterator that has only `next` gets the two steps that loops take: see `src/op/rust/iterator.rs`.
fn add_two_steps(block: &mut ItemImpl) {
    let owner = block.trait_.as_ref().and_then(|(_, path, _)| path.segments.last());
    let has_next =
        block.items.iter().any(|it| matches!(it, ImplItem::Fn(it) if it.sig.ident == "next"));
    if owner.is_some_and(|owner| owner.ident == "Iterator") && has_next {
        let item = quote!(<Self as anywarp::on_device::Iterator>::Item);
        let steps: ItemImpl = parse_quote! {
            impl _ {
                type Found = #item;
                fn look(&mut self) -> ::core::option::Option<#item> { self.next() }
                fn advance(&mut self, found: #item) -> #item { found }
            }
        };
        block.items.extend(steps.items);
    }
}

/// An item that adds to itself can be summed.
fn summand(block: &ItemImpl) -> Option<TokenStream> {
    let (ty, last) = (&block.self_ty, block.trait_.as_ref()?.1.segments.last()?);
    let is_own = [quote!(), quote!(<Self>), quote!(<#ty>)]
        .iter()
        .any(|own| own.to_string() == last.arguments.to_token_stream().to_string());
    if last.ident != "Add" || !is_own || matches!(**ty, syn::Type::Reference(_)) {
        return None;
    }
    // With `for`, a bound that does not hold leaves the `impl` out, and is no error.
    let mut generics = block.generics.clone();
    let bound =
        parse_quote!(for<'any> Self: anywarp::Item + anywarp::on_device::Add<Output = Self>);
    generics.make_where_clause().predicates.push(bound);
    let (generics, _, bounds) = generics.split_for_impl();
    Some(quote! {
        impl #generics anywarp::Summand for #ty #bounds {
            fn adding() -> impl anywarp::Op<(Self, Self), Output = Self> {
                anywarp::__private::by_add::<Self>()
            }
        }
    })
}

fn declare_trait(
    mut declaration: ItemTrait,
    input: TokenStream,
    is_device_only: bool,
) -> Result<TokenStream> {
    let mut forms = TokenStream::new();
    for item in &declaration.items {
        let TraitItem::Fn(method) = item else { continue };
        let mut sig = method.sig.clone();
        if !is_device_only {
            // The first bound keeps the trait usable with `dyn`.
            let bounds = &mut sig.generics.make_where_clause().predicates;
            bounds.push(parse_quote!(Self: ::core::marker::Sized));
            bounds.extend(
                method
                    .default
                    .as_ref()
                    .and(method.sig.receiver())
                    .map(|_| -> syn::WherePredicate { parse_quote!(Self: anywarp::Value) }),
            );
        }
        let name = on_device(&sig.ident);
        forms.extend(device_form(
            &method.attrs,
            &Visibility::Inherited,
            &sig,
            method.default.as_ref(),
            name,
            false,
        )?);
    }
    if !is_device_only {
        return Ok(with_members(quote!(#[allow(dead_code)] #input), forms));
    }
    declaration.items.retain(|item| !matches!(item, TraitItem::Fn(_)));
    Ok(with_members(declaration.into_token_stream(), forms))
}

/// Adds to the braces that end `item`.
fn with_members(item: TokenStream, members: TokenStream) -> TokenStream {
    let mut tokens = Vec::from_iter(item);
    match tokens.pop() {
        Some(TokenTree::Group(last)) => {
            let stream = match last.delimiter() {
                Delimiter::Brace => last.stream().into_iter().chain(members).collect(),
                _ => with_members(last.stream(), members),
            };
            let mut extended = Group::new(last.delimiter(), stream);
            extended.set_span(last.span());
            quote!(#(#tokens)* #extended)
        }
        _ => unreachable!("an `impl` or a trait ends in braces"),
    }
}

fn device_form(
    attributes: &[Attribute],
    vis: &Visibility,
    plain: &Signature,
    body: Option<&Block>,
    name: Ident,
    is_free: bool,
) -> Result<TokenStream> {
    let lints = function_lints(attributes)?;
    let (mut sig, takes_closure) = signature::device_signature(plain, name)?;
    let (mut arguments, mut parameters) = (Vec::new(), Vec::new());
    for (i, (input, takes_closure)) in sig.inputs.iter_mut().zip(takes_closure).enumerate() {
        match input {
            FnArg::Receiver(receiver) => {
                let name = receiver.self_token;
                let mutability =
                    if receiver.reference.is_some() { None } else { receiver.mutability.take() };
                arguments.push(quote!(#name));
                parameters.push(quote!(#mutability #name));
            }
            FnArg::Typed(typed) => {
                let name = hidden(&format!("argument{i}"), Span::call_site());
                let pattern = std::mem::replace(&mut *typed.pat, parse_quote!(#name));
                let (all, conditions) = (&typed.attrs, conditions(&typed.attrs));
                let marker = takes_closure.then(|| quote!(: impl Fn()));
                arguments.push(quote!(#conditions #name));
                parameters.push(quote!(#(#all)* #pattern #marker));
            }
        }
    }
    let conditions = conditions(attributes);
    let head = quote!(#conditions #[doc(hidden)] #[allow(dead_code, unused_parens)] #[allow(clippy::type_complexity, clippy::multiple_bound_locations, clippy::wrong_self_convention)] #lints #vis #sig);
    let Some(body) = body else { return Ok(quote!(#head;)) };
    let output = match &plain.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, output) => quote!(#output),
    };
    let closure = rename_self(quote!(|#(#parameters),*| -> #output #body));
    let name = if is_free { plain.ident.to_string() } else { String::new() };
    let mut expansion = Expansion::new("function", quote!(#name (#(#arguments,)*) #closure));
    let body = closure::function_body(&mut expansion).unwrap_or_else(Stop::into_tokens);
    Ok(quote_spanned!(ours(plain.ident.span())=> #[inline] #head { #body }))
}

/// The `#[cfg]` attributes.
fn conditions(attributes: &[Attribute]) -> TokenStream {
    attributes
        .iter()
        .filter(|it| it.path().is_ident("cfg"))
        .map(ToTokens::to_token_stream)
        .collect()
}

/// A closure's parameter cannot be called `self`. `self::` is a module.
fn rename_self(tokens: TokenStream) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let renamed = tokens.iter().enumerate().map(|(i, token)| match (token, tokens.get(i + 1)) {
        (_, Some(TokenTree::Punct(next)))
            if next.as_char() == ':' && matches!(token, TokenTree::Ident(_)) =>
        {
            token.clone()
        }
        (TokenTree::Ident(name), _) if name == "self" => Ident::new("__self", name.span()).into(),
        (TokenTree::Group(group), _) => {
            let mut renamed = Group::new(group.delimiter(), rename_self(group.stream()));
            renamed.set_span(group.span());
            renamed.into()
        }
        _ => token.clone(),
    });
    renamed.collect()
}

fn mentions_self(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions_self(group.stream()),
        other => other.to_string() == "Self",
    })
}
