//! `omr-wallet qr`

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use qrcode::render::{svg, unicode::Dense1x2};
use qrcode::{EcLevel, QrCode};
use serde_json::json;
use zcash_omr::{Address, PaymentRequest};

use super::{input::RequestText, terminal};

const SVG_MODULE_PIXELS: u32 = 4;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    request: RequestText,
    /// Write an SVG file instead of drawing in the terminal
    #[arg(long, value_name = "FILE", value_parser = crate::cli::input::path())]
    svg: Option<PathBuf>,
    /// Make a smaller code of a bare address, which wallets without zcash-omr may refuse
    #[arg(long)]
    upper_case: bool,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let text = canonical(&args.request.read()?, args.upper_case)?;
    // A screen is rarely damaged, so the least error correction gives the easiest code to scan.
    let code = QrCode::with_error_correction_level(&text, EcLevel::L)
        .map_err(|_| anyhow!("the text is too long for a QR code, at {} characters", text.len()))?;

    if let Some(path) = &args.svg {
        let image = (code.render::<svg::Color>())
            .module_dimensions(SVG_MODULE_PIXELS, SVG_MODULE_PIXELS)
            .build();
        std::fs::write(path, image).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if json {
        terminal::json(&json!({"text": text, "modules": code.width()}))?;
    } else if args.svg.is_none() {
        draw(&code)?;
    }
    Ok(())
}

/// The text in the form that every wallet reads: a bare address stays bare.
fn canonical(text: &str, upper_case: bool) -> Result<String> {
    let request = PaymentRequest::parse(text)?;
    if text.contains(':') {
        ensure!(!upper_case, "--upper-case takes a bare address: case matters in a URI");
        return Ok(request.to_uri());
    }
    let address = text.parse::<Address>()?.to_string();
    if !upper_case {
        return Ok(address);
    }
    ensure!(
        address == address.to_lowercase(),
        "--upper-case does not suit a transparent address: its case matters"
    );
    Ok(address.to_uppercase())
}

fn draw(code: &QrCode) -> Result<()> {
    // The ink is the light modules. A terminal is told the colours, whatever its theme.
    let drawing =
        (code.render::<Dense1x2>()).dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    let (start, end) = match stdout().is_terminal() {
        true => ("\x1b[97;40m", "\x1b[0m"),
        false => ("", ""),
    };
    for row in drawing.lines() {
        terminal::line(format_args!("{start}{row}{end}"))?;
    }
    let columns = drawing.lines().next().map_or(0, |row| row.chars().count());
    if stdout().is_terminal() && columns > 80 {
        terminal::note(&format!(
            "The code needs {columns} columns. If it wraps, widen the window or use --svg."
        ));
    }
    Ok(())
}
