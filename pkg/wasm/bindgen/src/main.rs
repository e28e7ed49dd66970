//! `memo-bindgen MODULE FOLDER NAME` writes `NAME.js`, `NAME.d.ts` and `NAME_bg.wasm`.

use std::path::Path;
use std::{env, fs};

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

/// In place of the globals, which the glue would use as soon as it loads.
const TEXT_CODECS: &str = "import { TextDecoder, TextEncoder } from '../decoder/utf8.js';\n";

fn main() -> Result<()> {
    let [_, module, folder, name] = &env::args_os().collect::<Vec<_>>()[..] else {
        bail!("usage: memo-bindgen MODULE FOLDER NAME");
    };
    Bindgen::new()
        .input_path(module)
        .out_name(&name.to_string_lossy())
        .web(true)?
        .typescript(true)
        // Bundlers would follow a default path, and ship the module twice.
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(folder)?;
    let glue = Path::new(folder).join(name).with_extension("js");
    let code = fs::read_to_string(&glue)?;
    Ok(fs::write(glue, [TEXT_CODECS, &code].concat())?)
}
