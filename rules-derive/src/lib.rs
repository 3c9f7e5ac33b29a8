//! The macro that compiles proved rules into Rust. Use it as `plumb::rules!`.

use plumb_dsl::{Example, Lock, Program, Unproved};
use plumb_ir::Claim;
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use std::path::{Path, PathBuf};
use syn::LitStr;

/// Compiles a `.rules` file, or a folder of them, into a `plumb::Rules`. The path is relative to the crate's
/// `Cargo.toml`. Every rule must have a current proof in `rules.lock`, which `plumb verify` writes.
///
/// Cargo rebuilds the crate when one of the files changes. To notice a new file in a folder too, print
/// `cargo::rerun-if-changed=rules` from a build script.
#[proc_macro]
pub fn rules(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let path = syn::parse_macro_input!(input as LitStr);
    let root = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    expand(&root, &path.value())
        .unwrap_or_else(|message| {
            syn::Error::new(path.span(), message.trim_end()).to_compile_error()
        })
        .into()
}

fn expand(root: &Path, written: &str) -> Result<TokenStream, String> {
    let path = root.join(written);
    let mut program = plumb_dsl::load(std::slice::from_ref(&path));
    let files = program.sources.0.iter().filter(|file| !file.is_embedded);
    let mut watched: Vec<_> = files.map(|file| file.path.clone()).collect();
    for file in &mut program.sources.0 {
        file.path = file.path.strip_prefix(root).unwrap_or(&file.path).to_owned();
    }

    let lock_path = Lock::path_for(&path);
    let lock = Lock::read(&lock_path).map_err(|error| error.to_string())?;
    let claims = program.claims(&lock).map_err(|unproved| explain(&program, &unproved, written))?;
    let native = plumb_codegen::rust::source(&program, &claims)?;
    let native: TokenStream = native.parse().map_err(|error| format!("{error}"))?;
    let claims = claims.iter().map(|Claim { relation, reach }| {
        let [relation, reach] =
            [format!("{relation:?}"), format!("{reach:?}")].map(|it| quote::format_ident!("{it}"));
        quote!(Claim { relation: Relation::#relation, reach: Reach::#reach })
    });
    watched.extend(lock_path.is_file().then_some(lock_path));
    let watched = watched.iter().map(|path| path.to_string_lossy());
    let tables = Literal::byte_string(&program.library.to_bytes());
    let examples = program.examples.iter().map(|Example { rule, input, output, span }| {
        let place = program.sources.place(*span);
        let output = output.as_ref().map_or(quote!(None), |output| quote!(Some(#output)));
        quote!((#place, Example { rule: #rule, input: #input, output: ::core::option::Option::#output }))
    });
    Ok(quote! {{
        use ::plumb::__private::*;
        #(const _: &[u8] = ::core::include_bytes!(#watched);)*
        #[allow(warnings, clippy::all)]
        mod generated {
            use ::plumb::__private::prelude::*;
            #native
        }
        compiled(#tables, &[#(#claims),*], generated::NATIVE, &[#(#examples),*])
    }})
}

fn explain(program: &Program, unproved: &Unproved, written: &str) -> String {
    // Plumb's own binary cannot be built until its rules are proved.
    let is_plumb = std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "plumb-rules");
    let advice = match (unproved.needs_proofs, is_plumb) {
        (false, _) => String::new(),
        (true, true) => ": run `cargo xtask prove`".into(),
        (true, false) => format!(": run `plumb verify {written}`"),
    };
    format!("{}{advice}\n\n{}", unproved.summary, program.render(&unproved.diagnostics, false))
}
