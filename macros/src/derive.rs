//! `#[derive(Item)]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Fields, Result, parse_quote_spanned, spanned::Spanned};

use crate::lower::{field_name, refuse};

pub fn item(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return refuse(name, "only a struct can be an item: store a tag as an integer");
    };
    if data.fields.is_empty() {
        return refuse(name, "an item takes memory: give the struct a field");
    }
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        if attribute.meta.require_list()?.tokens.to_string().contains("packed") {
            return refuse(attribute, "a device needs aligned fields: remove `packed`");
        }
    }

    let members: Vec<_> = data.fields.members().collect();
    let names = members.iter().map(field_name);
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let mut generics = input.generics.clone();
    for field in &types {
        let bound = parse_quote_spanned!(field.span()=> #field: ::anywarp::Item);
        generics.make_where_clause().predicates.push(bound);
    }
    if !generics.params.is_empty() {
        let plain = syn::parse_quote! {
            Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static
        };
        generics.make_where_clause().predicates.push(plain);
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let private = quote!(::anywarp::__private);
    let signature = quote!((source: &mut #private::Source) -> ::std::string::String);
    let mirror_name = format_ident!("FieldsOf{name}", span = Span::call_site());
    let mirror = mirror(&mirror_name, &data.fields);

    Ok(quote! {
        const _: () = {
            #mirror

            #[automatically_derived]
            impl #parameters #private::Record for #name #arguments #bounds {
                type Fields = #mirror_name;
            }
        };

        #[automatically_derived]
        unsafe impl #parameters #private::Value for #name #arguments #bounds {
            fn cpp_type #signature {
                #private::define_struct::<Self>(source, &[#(#private::Field {
                    name: #names,
                    offset: ::core::mem::offset_of!(Self, #members),
                    cpp_type: <#types as #private::Value>::cpp_type,
                }),*])
            }

            fn cpp_value(&self, source: &mut #private::Source) -> ::std::string::String {
                let mut fields = [#((
                    ::core::mem::offset_of!(Self, #members),
                    #private::Value::cpp_value(&self.#members, source),
                )),*];
                #private::spell_struct(&<Self as #private::Value>::cpp_type(source), &mut fields)
            }
        }

        #[automatically_derived]
        unsafe impl #parameters #private::Param for #name #arguments #bounds {
            fn declare #signature {
                <Self as #private::Value>::cpp_type(source)
            }
        }

        #[automatically_derived]
        unsafe impl #parameters ::anywarp::Item for #name #arguments #bounds {
            const ANY_BITS: bool = #(<#types as ::anywarp::Item>::ANY_BITS)&&*;

            #[inline]
            unsafe fn load(from: *const Self) -> Self {
                Self { #(#members: unsafe { ::anywarp::Item::load(&raw const (*from).#members) }),* }
            }

            #[inline]
            unsafe fn load_relaxed(from: *mut Self) -> Self {
                Self {
                    #(#members: unsafe { ::anywarp::Item::load_relaxed(&raw mut (*from).#members) }),*
                }
            }

            #[inline]
            unsafe fn store_relaxed(to: *mut Self, item: Self) {
                #(unsafe { ::anywarp::Item::store_relaxed(&raw mut (*to).#members, item.#members) };)*
            }
        }
    })
}

/// A struct with the names and the visibility of `fields`, and nothing in them.
fn mirror(name: &Ident, fields: &Fields) -> TokenStream {
    let empty = fields.iter().map(|syn::Field { vis, ident, .. }| {
        // At the derive's own span, so that lints pass over it.
        let ident = ident.clone().map(|mut ident| {
            ident.set_span(Span::call_site());
            quote!(#ident:)
        });
        quote!(#vis #ident ())
    });
    match fields {
        Fields::Named(_) => quote!(pub struct #name { #(#empty),* }),
        _ => quote!(pub struct #name(#(#empty),*);),
    }
}
