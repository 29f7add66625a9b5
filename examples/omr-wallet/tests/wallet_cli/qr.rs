//! `qr`, read back by an independent decoder.

use crate::support::{Folder, address, assert_refused, json, printed};

/// Decodes a code from whether each module, quiet zone included, is dark.
fn scan(width: usize, dark: impl Fn(usize, usize) -> bool) -> String {
    const SCALE: usize = 4;
    let side = width * SCALE;
    let mut image =
        rqrr::PreparedImage::prepare_from_bitmap(side, side, |x, y| dark(x / SCALE, y / SCALE));
    image.detect_grids()[0].decode().unwrap().1
}

/// Decodes a code that is drawn in half blocks, whose ink is light.
fn scan_drawing(drawing: &str) -> String {
    let rows: Vec<Vec<char>> = drawing.lines().map(|line| line.chars().collect()).collect();
    scan(rows[0].len(), |x, y| !matches!((rows[y / 2][x], y % 2), ('█', _) | ('▀', 0) | ('▄', 1)))
}

#[test]
fn the_terminal_code_scans_in_lower_case_unless_asked() {
    let address = address(&[]);
    let upper = address.to_uppercase();
    let (large, small) = (printed(&["qr", &upper]), printed(&["qr", &address, "--upper-case"]));
    assert_eq!(scan_drawing(&large), address);
    assert_eq!(scan_drawing(&small), upper);
    assert!(small.lines().count() < large.lines().count());

    let uri = format!("zcash:{address}?amount=1.5&memo=aGk&unknown=Kept");
    assert_eq!(scan_drawing(&printed(&["qr", &format!(" {uri}\r\n")])), uri);
    assert_refused(&["qr", &uri, "--upper-case"], "bare address");
}

#[test]
fn the_svg_scans() {
    let (address, folder) = (address(&[]), Folder::new());
    let path = folder.path("code.svg");
    assert_eq!(json(&["qr", &address, "--svg", &path])["text"], address);

    // Each dark module is a square of 4 units that starts with `Mx y`.
    let svg = std::fs::read_to_string(path).unwrap();
    let attribute = |name| svg.split_once(name).unwrap().1.split('"').next().unwrap();
    let squares: std::collections::HashSet<&str> =
        attribute("#000\" d=\"").split(['M', 'h']).collect();
    let width = attribute("width=\"").parse::<usize>().unwrap() / 4;
    let dark = |x, y| squares.contains(format!("{} {}", x * 4, y * 4).as_str());
    assert_eq!(scan(width, dark), address);
}

#[test]
fn what_cannot_be_paid_or_does_not_fit_is_refused() {
    let address = address(&[]);
    assert_refused(&["qr", &address[..200]], "address");
    let uri = format!("zcash:{address}?address.1={address}&address.2={address}");
    assert_refused(&["qr", &uri], "too long");
}
