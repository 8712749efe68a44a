//! `builtins!`: the device forms of functions that C++ has too. `src/op/rust/mod.rs` describes the input.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Block, FnArg, GenericArgument, Ident, ImplItem, Item, PathArguments, Result,
    ReturnType, Signature, Token, TraitItem, Type, Visibility, parse_quote, punctuated::Punctuated,
};

use super::{companion, signature::returning, with_members};
use crate::tokens::{on_device, refuse};

pub fn builtins(input: syn::File) -> Result<TokenStream> {
    input.items.into_iter().map(item).collect()
}

fn item(item: Item) -> Result<TokenStream> {
    let (mut members, inherited) = (TokenStream::new(), Visibility::Inherited);
    match item {
        Item::Fn(it) => {
            for (name, form) in
                forms(&it.attrs, &it.vis, &it.sig, &it.block, |_| parse_quote!(on_device))?
            {
                members.extend(companion(&it.vis, &name, &form));
            }
            Ok(members)
        }
        Item::Impl(mut block) => {
            for member in std::mem::take(&mut block.items) {
                match member {
                    ImplItem::Fn(it) => {
                        members.extend(
                            forms(&it.attrs, &it.vis, &it.sig, &it.block, on_device)?
                                .into_iter()
                                .map(|it| it.1),
                        );
                    }
                    other => other.to_tokens(&mut members),
                }
            }
            Ok(with_members(block.into_token_stream(), members))
        }
        Item::Trait(mut declaration) => {
            let mut names = Vec::new();
            for member in std::mem::take(&mut declaration.items) {
                let TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(body), .. }) =
                    member
                else {
                    return refuse(member, "give this a body");
                };
                for (name, form) in forms(&attrs, &inherited, &sig, &body, on_device)? {
                    names.extend(sig.receiver().map(|_| name));
                    members.extend(form);
                }
            }
            let is_listed = declaration.attrs.pop_if(|it| it.path().is_ident("untyped")).is_some();
            let dispatch = is_listed.then(|| untyped_call(&declaration.ident, &names));
            let declaration = with_members(declaration.into_token_stream(), members);
            Ok(quote!(#declaration #dispatch))
        }
        other => Ok(other.into_token_stream()),
    }
}

/// rustc cannot look up a method of a value whose type it does not know yet. So for such a value
/// the name decides: this trait's methods are called by their path.
fn untyped_call(owner: &Ident, names: &[Ident]) -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[macro_export]
        macro_rules! __untyped_call {
            #((#names ($($form:tt)+) $receiver:tt $($rest:tt)*) => {
                anywarp::__private::rust::#owner::$($form)+($receiver, $($rest)*)
            };)*
            ($name:ident ($($form:tt)+) $receiver:tt $($rest:tt)*) => { $receiver.$($form)+($($rest)*) };
        }
        pub use __untyped_call as untyped_call;
    }
}

/// The name and the device form of each function that an entry stands for.
fn forms(
    attributes: &[Attribute],
    vis: &Visibility,
    plain: &Signature,
    body: &Block,
    rename: impl Fn(&Ident) -> Ident,
) -> Result<Vec<(Ident, TokenStream)>> {
    let (mut names, mut settings) = (vec![plain.ident.clone()], TokenStream::new());
    for attribute in attributes.iter().filter(|it| !it.path().is_ident("doc")) {
        let (name, list) =
            (attribute.path(), attribute.meta.require_list().map(|it| it.tokens.clone()).ok());
        if name.is_ident("each") {
            names = Vec::from_iter(
                attribute.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)?,
            );
        } else {
            settings.extend(quote!(.#name(#list)));
        }
    }
    let output = match &plain.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, output) => (**output).clone(),
    };
    let (output, result, is_checked) = match inside_checked(&output) {
        Some(inner) => (inner.clone(), quote!(#body), true),
        None => (output, quote!(Ok(#body)), false),
    };
    let borrows_first = match plain.inputs.first() {
        Some(FnArg::Receiver(receiver)) => receiver.reference.is_some(),
        Some(FnArg::Typed(typed)) => matches!(*typed.ty, Type::Reference(_)),
        None => false,
    };
    let form = |name: Ident| {
        let sig = Signature { ident: rename(&name), output: returning(&output), ..plain.clone() };
        let (text, result) = (name.to_string(), substitute(result.clone(), &plain.ident, &name));
        let settings = substitute(settings.clone(), &plain.ident, &name);
        let form = quote! {
            #[doc(hidden)]
            #[inline(always)]
            #[allow(unused_braces, clippy::unit_arg, clippy::type_complexity)]
            #vis #sig {
                anywarp::__private::Called::of_builtin(#result, |source: &mut anywarp::__private::Source| {
                    anywarp::__private::Builtin::new(source, #text, #is_checked, #borrows_first) #settings .finish()
                })
            }
        };
        (name, form)
    };
    Ok(names.into_iter().map(form).collect())
}

fn inside_checked(ty: &Type) -> Option<&Type> {
    let path = match ty {
        Type::Group(group) => return inside_checked(&group.elem),
        Type::Path(path) => path,
        _ => return None,
    };
    let last = path.path.segments.last().filter(|last| last.ident == "Checked")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let GenericArgument::Type(inner) = arguments.args.first()? { Some(inner) } else { None }
}

fn substitute(tokens: TokenStream, old: &Ident, new: &Ident) -> TokenStream {
    let substituted = tokens.into_iter().map(|token| match token {
        TokenTree::Ident(name) if name == *old => new.clone().into(),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), substitute(group.stream(), old, new)).into()
        }
        other => other,
    });
    substituted.collect()
}
