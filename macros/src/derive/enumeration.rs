//! Enums as items. With `#[repr(u8)]` or its kin, Rust lays each variant out as a C struct that starts
//! with the tag. Device memory can hold any bytes, so a tag that no variant has stands for the first.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DataEnum, DeriveInput, Ident, Result};

use super::{Case, is_marker};
use crate::tokens::{field_name, lists, refuse};

/// The members of its `impl Value`.
pub fn members(input: &DeriveInput, data: &DataEnum, cases: &[Case<'_>]) -> Result<TokenStream> {
    let tag = tag_type(input)?;
    let (mut tags, mut start, mut steps) = (Vec::new(), quote!(0), 0i128);
    for variant in &data.variants {
        if let Some((_, written)) = &variant.discriminant {
            (start, steps) = (quote!(#written), 0);
        }
        tags.push(quote!((const { <#tag>::wrapping_add(#start, #steps as #tag) })));
        steps += 1;
    }
    let value = quote!(anywarp::Value);
    let (mut layouts, mut spellings, mut samples) = (Vec::new(), Vec::new(), Vec::new());
    let (mut checks, mut stores, mut loads) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
    for (index, (case, own_tag)) in cases.iter().zip(&tags).enumerate() {
        let (path, members, types, (pattern, names)) =
            (&case.path, case.members(), case.types(), case.pattern("field"));
        let shapes = quote!(&[#(::core::alloc::Layout::new::<#types>()),*]);
        let offsets: Vec<_> = (0..types.len())
            .map(|i| quote!(const { anywarp::__private::offset_after::<#tag>(#shapes, #i) }))
            .collect();
        let places: Vec<_> = offsets
            .iter()
            .zip(&types)
            .map(|(at, ty)| quote!(at.byte_add(#at).cast::<#ty>()))
            .collect();
        let cpp_names = members.iter().map(field_name);
        layouts.push(quote! {
            (#value::cpp_value(&#own_tag, source), &[#(anywarp::__private::Field::of::<#types>(#cpp_names, #offsets)),*])
        });
        spellings.push(quote!(#pattern => (#index, ::std::vec![
            anywarp::__private::spell_field(&#own_tag, source) #(, anywarp::__private::spell_field(#names, source))*
        ])));
        let zeros = case.fields.iter().map(|field| match is_marker(field) {
            true => quote!(::core::marker::PhantomData),
            false => quote!(anywarp::__private::zeroed()),
        });
        samples.push(quote!(#path { #(#members: #zeros),* }));
        checks.push(quote!(tag == #own_tag #(&& #value::is_valid(#places))*));
        stores.push(quote!(#pattern => {
            #value::store_relaxed(at.cast::<#tag>(), &#own_tag);
            #(#value::store_relaxed(#places, #names);)*
        }));
        for (loads, load) in loads.iter_mut().zip([quote!(load), quote!(load_relaxed)]) {
            loads.push(quote!(#path { #(#members: #value::#load(#places)),* }));
        }
    }
    let others = &tags[1..];
    let [load, load_relaxed] = loads.map(|loads| {
        let (first, rest) = (&loads[0], &loads[1..]);
        quote!(#(if tag == #others { #rest } else)* { #first })
    });
    Ok(quote! {
        const ANY_BITS: bool = false;

        fn cpp_type(source: &mut anywarp::__private::Source) -> ::std::string::String {
            let variants: &[(_, &[_])] = &[#(#layouts),*];
            anywarp::__private::define_enum::<Self, #tag>(source, variants)
        }

        fn cpp_value(&self, source: &mut anywarp::__private::Source) -> ::std::string::String {
            let (index, values) = match self { #(#spellings),* };
            anywarp::__private::spell_variant(&<Self as #value>::cpp_type(source), index, &values)
        }

        fn variant(source: &mut anywarp::__private::Source, is_it: &dyn Fn(&Self) -> bool) -> ::std::string::String {
            anywarp::__private::name_variant(source, &[#(#samples),*], is_it)
        }

        #[inline]
        unsafe fn is_valid(at: *const Self) -> bool {
            unsafe {
                let tag = at.cast::<#tag>().read();
                #((#checks))||*
            }
        }

        #[inline]
        unsafe fn load(at: *const Self) -> Self {
            unsafe {
                let tag = at.cast::<#tag>().read();
                #load
            }
        }

        #[inline]
        unsafe fn load_relaxed(at: *mut Self) -> Self {
            unsafe {
                let tag = <#tag as #value>::load_relaxed(at.cast());
                #load_relaxed
            }
        }

        #[inline]
        unsafe fn store_relaxed(at: *mut Self, item: &Self) {
            unsafe { match item { #(#stores)* } }
        }
    })
}

fn tag_type(input: &DeriveInput) -> Result<Ident> {
    let mut tag = None;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        for token in attribute.meta.require_list()?.tokens.clone() {
            if token.to_string() == "C" {
                return refuse(
                    token,
                    "a device enum has an integer's `repr` alone: write `#[repr(u8)]`",
                );
            } else if lists("u8 u16 u32 u64 usize i8 i16 i32 i64 isize", &token.to_string()) {
                tag = Some(syn::parse2(token.into())?);
            }
        }
    }
    tag.map_or_else(
        || refuse(&input.ident, "a device must know this enum's layout: add `#[repr(u8)]`"),
        Ok,
    )
}
