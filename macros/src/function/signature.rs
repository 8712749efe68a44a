//! How the signature of a device form differs from the plain one.

use syn::{
    FnArg, GenericArgument, GenericParam, Generics, Ident, Path, PathArguments, Result, ReturnType,
    Signature, Token, Type, TypeParamBound, WherePredicate, parse_quote, parse_quote_spanned,
    punctuated::Punctuated, spanned::Spanned,
};

use crate::tokens::{lists, ours, refuse};

type Bounds = Punctuated<TypeParamBound, Token![+]>;

/// The standard traits that have a device form. Those with `Assign` after their name have one too.
const OPERATORS: &str = "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not \
                         PartialEq PartialOrd Ord Default From Sum Product";

/// These too. The library's iterators have only that form.
const ITERATORS: &str = "Iterator IntoIterator DoubleEndedIterator ExactSizeIterator";

/// Also returns whether each parameter takes a closure.
pub fn device_signature(plain: &Signature, name: Ident) -> Result<(Signature, Vec<bool>)> {
    if let Some(asyncness) = &plain.asyncness {
        return refuse(asyncness, "a device function cannot wait: remove `async`");
    }
    if let Some(unsafety) = &plain.unsafety {
        return refuse(unsafety, "a device function is safe code: remove `unsafe`");
    }
    let mut sig = Signature { constness: None, abi: None, ident: name, ..plain.clone() };
    let output: Type = match &plain.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, output) if matches!(**output, Type::ImplTrait(_)) => {
            return refuse(
                output,
                "a device function names its result: return a value, or take a closure to call",
            );
        }
        ReturnType::Type(_, output) => (**output).clone(),
    };
    sig.output = returning(&output);
    adapt_bounds(&mut sig.generics, false);

    let (mut takes_closure, mut values) = (Vec::new(), Vec::new());
    for input in &mut sig.inputs {
        takes_closure.push(match input {
            FnArg::Receiver(_) => false,
            FnArg::Typed(typed) => note_values(&mut typed.ty, &plain.generics, &mut values),
        });
    }
    note_values(&mut output.clone(), &plain.generics, &mut values);
    let bounds =
        values.iter().map(|name| -> WherePredicate { parse_quote!(#name: anywarp::Value) });
    sig.generics.make_where_clause().predicates.extend(bounds);
    Ok((sig, takes_closure))
}

pub fn returning(output: &Type) -> ReturnType {
    parse_quote_spanned!(ours(output.span())=> -> anywarp::__private::Called<#output, impl anywarp::__private::Callee>)
}

/// Lists the type parameters that a value of type `ty` plainly holds. Returns whether it is a closure.
fn note_values(ty: &mut Type, generics: &Generics, values: &mut Vec<Ident>) -> bool {
    match ty {
        Type::Reference(syn::TypeReference { elem, .. })
        | Type::Slice(syn::TypeSlice { elem, .. })
        | Type::Array(syn::TypeArray { elem, .. })
        | Type::Paren(syn::TypeParen { elem, .. })
        | Type::Group(syn::TypeGroup { elem, .. }) => return note_values(elem, generics, values),
        Type::Tuple(tuple) => {
            tuple.elems.iter_mut().for_each(|it| _ = note_values(it, generics, values))
        }
        Type::ImplTrait(it) => {
            adapt(&mut it.bounds, false);
            if it.bounds.iter().any(is_function) {
                return true;
            }
            it.bounds.push(parse_quote!(anywarp::Value));
            *ty = parse_quote!((#it));
        }
        Type::Path(path) => match generics.type_params().find(|it| path.path.is_ident(&it.ident)) {
            Some(parameter) => {
                let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
                let more = clauses.filter_map(|clause| match clause {
                    WherePredicate::Type(it) if matches!(&it.bounded_ty, Type::Path(it) if it.path.is_ident(&parameter.ident)) => {
                        Some(&it.bounds)
                    }
                    _ => None,
                });
                if parameter.bounds.iter().chain(more.flatten()).any(is_function) {
                    return true;
                }
                values.push(parameter.ident.clone());
            }
            None => {
                let option = path.path.segments.last_mut().filter(|last| last.ident == "Option");
                if let Some(PathArguments::AngleBracketed(it)) =
                    option.map(|last| &mut last.arguments)
                    && let Some(GenericArgument::Type(inner)) = it.args.first_mut()
                {
                    note_values(inner, generics, values);
                }
            }
        },
        _ => {}
    }
    false
}

fn is_function(bound: &TypeParamBound) -> bool {
    let TypeParamBound::Trait(bound) = bound else { return false };
    bound
        .path
        .segments
        .last()
        .is_some_and(|last| matches!(last.arguments, PathArguments::Parenthesized(_)))
}

pub fn adapt_bounds(generics: &mut Generics, is_device_only: bool) {
    for parameter in &mut generics.params {
        if let GenericParam::Type(parameter) = parameter {
            adapt(&mut parameter.bounds, is_device_only);
        }
    }
    for clause in generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates) {
        if let WherePredicate::Type(clause) = clause {
            adapt(&mut clause.bounds, is_device_only);
        }
    }
}

/// A closure returns a `Checked`, and a standard trait brings its device form.
fn adapt(bounds: &mut Bounds, is_device_only: bool) {
    let mut added = Vec::new();
    for bound in bounds.iter_mut() {
        let TypeParamBound::Trait(bound) = bound else { continue };
        let Some(last) = bound.path.segments.last_mut() else { continue };
        if let PathArguments::Parenthesized(signature) = &mut last.arguments {
            signature.output = match &signature.output {
                ReturnType::Default => parse_quote!(-> anywarp::__private::Checked<()>),
                ReturnType::Type(_, output) => {
                    parse_quote!(-> anywarp::__private::Checked<#output>)
                }
            };
        }
        let is_replaced = is_device_only || lists(ITERATORS, &last.ident.to_string());
        let mut form = bound.clone();
        match to_device_trait(&mut form.path) {
            true if is_replaced => *bound = form,
            true => added.push(TypeParamBound::Trait(form)),
            false => {}
        }
    }
    bounds.extend(added);
}

/// If `path` names a standard trait that has a device form, makes it name that.
pub fn to_device_trait(path: &mut Path) -> bool {
    let mut segments = path.segments.iter().rev();
    let Some(last) = segments.next() else { return false };
    let name = last.ident.to_string();
    let is_standard = (lists(OPERATORS, name.strip_suffix("Assign").unwrap_or(&name))
        || lists(ITERATORS, &name))
        && segments
            .next()
            .is_none_or(|module| lists("ops cmp default convert iter", &module.ident.to_string()));
    if is_standard {
        *path = parse_quote_spanned!(ours(last.span())=> anywarp::on_device::#last);
    }
    is_standard
}
