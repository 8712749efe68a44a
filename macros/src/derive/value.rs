//! `#[derive(Item)]` and `#[derive(Value)]`: a type's mirror in C++.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Fields, Generics, Result, ext::IdentExt, parse_quote};

use super::{Case, bounded, cases, enumeration, implement, is_marker};
use crate::tokens::{field_name, refuse};

pub fn item(input: &DeriveInput) -> Result<TokenStream> {
    let mut generics = bounded(input, &quote!(anywarp::Item))?;
    let value = mirror(input, &generics, true)?;
    if !generics.params.is_empty() {
        let plain = parse_quote!(Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static);
        generics.make_where_clause().predicates.push(plain);
    }
    let declare = quote! {
        fn declare(source: &mut anywarp::__private::Source) -> ::std::string::String {
            <Self as anywarp::Value>::cpp_type(source)
        }
    };
    let param =
        implement(input, &generics, &quote!(unsafe), quote!(anywarp::__private::Param), declare);
    let item = implement(input, &generics, &quote!(unsafe), quote!(anywarp::Item), show(input)?);
    Ok(quote!(#value #param #item))
}

fn show(input: &DeriveInput) -> Result<TokenStream> {
    let names = match &input.data {
        Data::Enum(data) => data.variants.iter().map(|variant| &variant.ident).collect(),
        _ => vec![&input.ident],
    };
    let arms = cases(input)?.into_iter().zip(names).map(|(case, name)| {
        let ((pattern, values), name) = (case.pattern("field"), name.unraw().to_string());
        let fields = case.fields.iter().zip(values).enumerate().map(|(i, (field, value))| {
            let name = field.ident.as_ref().map_or(i.to_string(), |it| it.unraw().to_string());
            match is_marker(field) {
                true => quote!((#name, #value)),
                false => quote!((#name, &anywarp::__private::Shown(#value))),
            }
        });
        quote!(#pattern => anywarp::__private::show_record(__f, #name, &[#(#fields),*]))
    });
    Ok(quote! {
        fn show_item(__item: &Self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            match __item { #(#arms,)* }
        }
    })
}

pub fn value(input: &DeriveInput) -> Result<TokenStream> {
    if let Data::Enum(_) = input.data {
        return refuse(&input.ident, "an enum on a device is made of items: derive `Item`");
    }
    mirror(input, &bounded(input, &quote!(anywarp::Value))?, false)
}

/// Only an item needs Rust's layout. Any other struct has its fields in the order of declaration.
fn mirror(input: &DeriveInput, generics: &Generics, is_item: bool) -> Result<TokenStream> {
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        if attribute.meta.require_list()?.tokens.to_string().contains("packed") {
            return refuse(attribute, "a device needs aligned fields: remove `packed`");
        }
    }
    let cases = cases(input)?;
    let (members, record) = match &input.data {
        Data::Enum(data) => (enumeration::members(input, data, &cases)?, None),
        _ if is_item && cases[0].fields.iter().all(is_marker) => {
            return refuse(&input.ident, "an item takes memory: give the struct a field");
        }
        _ => (of_struct(&cases[0], is_item), Some(record(input, generics, cases[0].fields))),
    };
    let members = quote!(type Peeled = Self; #members);
    let value = implement(input, generics, &quote!(unsafe), quote!(anywarp::Value), members);
    Ok(quote!(#record #value))
}

fn of_struct(case: &Case<'_>, is_item: bool) -> TokenStream {
    let (members, types) = (case.members(), case.types());
    let offsets = members.iter().enumerate().map(|(i, member)| {
        if is_item { quote!(::core::mem::offset_of!(Self, #member)) } else { quote!(#i) }
    });
    let (offsets, names) = (Vec::from_iter(offsets), members.iter().map(field_name));
    let memory = is_item.then(|| quote! {
        const ANY_BITS: bool = #(<#types as anywarp::Value>::ANY_BITS)&&*;

        #[inline]
        unsafe fn is_valid(at: *const Self) -> bool {
            unsafe { #(anywarp::Value::is_valid(&raw const (*at).#members))&&* }
        }

        #[inline]
        unsafe fn load(from: *const Self) -> Self {
            unsafe { Self { #(#members: anywarp::Value::load(&raw const (*from).#members)),* } }
        }

        #[inline]
        unsafe fn load_relaxed(from: *mut Self) -> Self {
            unsafe { Self { #(#members: anywarp::Value::load_relaxed(&raw mut (*from).#members)),* } }
        }

        #[inline]
        unsafe fn store_relaxed(to: *mut Self, item: &Self) {
            unsafe { #(anywarp::Value::store_relaxed(&raw mut (*to).#members, &item.#members);)* }
        }
    });
    quote! {
        const SAME_LAYOUT: bool = #is_item;

        fn cpp_type(source: &mut anywarp::__private::Source) -> ::std::string::String {
            anywarp::__private::define_struct::<Self>(source, &[
                #(anywarp::__private::Field::of::<#types>(#names, #offsets)),*
            ])
        }

        fn cpp_value(&self, source: &mut anywarp::__private::Source) -> ::std::string::String {
            let mut fields = [#((#offsets, anywarp::__private::spell_field(&self.#members, source))),*];
            anywarp::__private::spell_struct(&<Self as anywarp::Value>::cpp_type(source), &mut fields)
        }

        #memory
    }
}

/// Gives the type a struct with the names and the visibility of its fields, and nothing in them.
fn record(input: &DeriveInput, generics: &Generics, fields: &Fields) -> TokenStream {
    let name = format_ident!("FieldsOf{}", input.ident, span = Span::call_site());
    let empty = fields.iter().map(|syn::Field { vis, ident, .. }| {
        // At the derive's own span, so that lints pass over it.
        let ident = ident.clone().map(|mut ident| {
            ident.set_span(Span::call_site());
            quote!(#ident:)
        });
        quote!(#vis #ident ())
    });
    let declaration = match fields {
        Fields::Named(_) => quote!(pub struct #name { #(#empty),* }),
        _ => quote!(pub struct #name(#(#empty),*);),
    };
    let record = implement(
        input,
        generics,
        &quote!(),
        quote!(anywarp::__private::Record),
        quote!(type Fields = #name;),
    );
    quote!(const _: () = { #declaration #record };)
}
