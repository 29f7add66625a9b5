//! Takes each page's program out of its code blocks, as `tests/docs/programs.mjs` does.

use std::path::Path;
use std::{env, fs};

/// Each page, and the file in `OUT_DIR` that gets its program.
const PAGES: [(&str, &str); 2] = [
    ("../../../docs/guides/own-builder.md", "own-builder.rs"),
    ("../../../docs/rust.md", "receive.rs"),
];

fn main() {
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    for (page, file) in PAGES {
        println!("cargo::rerun-if-changed={page}");
        let text = fs::read_to_string(page).unwrap_or_else(|cause| panic!("{page}: {cause}"));
        let program = program_of(&text);
        assert!(!program.trim().is_empty(), "{page} has no program");
        fs::write(Path::new(&out).join(file), program).expect("OUT_DIR can be written");
    }
}

/// Prose becomes empty lines, so that the compiler's line numbers are the page's.
fn program_of(page: &str) -> String {
    let (mut program, mut is_inside) = (String::new(), false);
    for line in page.lines() {
        if line.starts_with("```") {
            is_inside = line == "```rust file=src/main.rs";
        } else if is_inside {
            program.push_str(line);
        }
        program.push('\n');
    }
    program
}
