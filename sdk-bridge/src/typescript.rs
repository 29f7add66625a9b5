//! Generates `ts/types.ts`, and fails if the committed file differs.

use std::{env, fs};

use ts_rs::{Config, TS};
use zcash_omr::{AddressKind, ErrorCode, Network, Phase, Pool, Server, vault::VaultPhase};

use crate::{
    carriers, directory, failure, http,
    json::{BigInt, Bytes},
    keys, requests,
    send::{pczt, proposal},
    vault,
    wallet::{history, outbox, settings, shown, steps},
};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/ts/types.ts");
const COMMAND: &str = "UPDATE_TYPES=1 cargo test --workspace --lib typescript && npx \
                       prettier --write sdk-bridge/ts/types.ts";

/// The errors that only the TypeScript raises.
const SCRIPT_CODES: [&str; 5] =
    ["aborted", "disposed", "storage_failed", "storage_in_use", "listener_failed"];
/// Those of the `client-backend` feature, which no binding has.
const RUST_ONLY_CODES: [ErrorCode; 2] =
    [ErrorCode::UnsupportedProposal, ErrorCode::UnsupportedBackend];

/// Has a type stand for one of JavaScript's own.
macro_rules! built_in {
    ($rust:ty => $name:literal) => {
        impl TS for $rust {
            type WithoutGenerics = Self;
            type OptionInnerType = Self;

            fn name(_: &Config) -> String {
                $name.into()
            }

            fn inline(config: &Config) -> String {
                Self::name(config)
            }
        }
    };
}
built_in!(BigInt => "bigint");
built_in!(Bytes => "Uint8Array");

/// A `u64` is a height, a count or a place, and so under 2^53. Amounts are [`BigInt`].
fn config() -> Config {
    Config::new().with_large_int("number")
}

/// A struct is an interface, which an app can extend.
fn declare<T: TS>() -> String {
    let (docs, name, body) = (T::docs(), T::ident(&config()), T::inline(&config()));
    let docs = docs.unwrap_or_default();
    if body.starts_with('{') && !body.contains("} | ") {
        format!("{docs}export interface {name} {body}")
    } else {
        format!("{docs}export type {name} = {body};")
    }
}

fn union(names: impl IntoIterator<Item = &'static str>) -> String {
    names.into_iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(" | ")
}

/// A type that holds the name of one of the core's variants.
fn declare_names<T: TS>(names: impl IntoIterator<Item = &'static str>) -> String {
    let docs = T::docs().unwrap_or_default();
    format!("{docs}export type {} = {};", T::ident(&config()), union(names))
}

fn error_codes() -> String {
    let core = ErrorCode::ALL.iter().filter(|code| !RUST_ONLY_CODES.contains(code));
    let names = core.map(|code| code.as_str()).chain(SCRIPT_CODES).chain([failure::INTERNAL]);
    let docs = "/**
 * The stable names of errors. {@link OmrError.code} explains each. Later releases may add more.
 *
 * @category Errors
 */";
    format!("{docs}\nexport type ErrorCode = {};", union(names))
}

fn generate() -> String {
    use Phase::{Checking, Detecting, Downloading, Fetching, Scanning, Uploading};
    use VaultPhase::{Accessing, Creating, Evicting, Opening};
    let networks = [Network::Main, Network::Test, Network::Regtest];
    let address_kinds =
        [AddressKind::Unified, AddressKind::Sapling, AddressKind::Transparent, AddressKind::Tex];
    let phases = [Checking, Downloading, Detecting, Fetching, Uploading, Scanning];
    let vault_phases = [Opening, Creating, Evicting, Accessing];
    let declarations = [
        format!("// Generated from the Rust types in ../src, by:\n// {COMMAND}"),
        error_codes(),
        declare_names::<keys::Network>(networks.map(Network::as_str)),
        declare::<keys::ViewingKeyKind>(),
        declare_names::<http::Server>([Server::Detector, Server::Lightwalletd].map(Server::as_str)),
        declare::<http::RequestHead>(),
        declare_names::<requests::AddressKind>(address_kinds.map(AddressKind::as_str)),
        declare::<requests::PaymentInput>(),
        declare::<requests::RequestedPayment>(),
        declare::<requests::PaymentRequest>(),
        declare::<carriers::Carrier>(),
        declare::<carriers::TransactionShape>(),
        declare::<carriers::RequirementsQuestion>(),
        declare::<carriers::Requirements>(),
        declare::<carriers::AttachOrder>(),
        declare::<carriers::ClueTarget>(),
        declare::<settings::Birthday>(),
        declare::<settings::Confirmations>(),
        declare::<settings::WalletSettings>(),
        declare::<settings::SyncSettings>(),
        declare::<steps::Step>(),
        declare::<steps::SaveHead>(),
        declare_names::<steps::Phase>(phases.map(Phase::as_str)),
        declare::<steps::ProgressPart>(),
        declare::<steps::SyncPlace>(),
        declare_names::<shown::Pool>(Pool::ALL.map(Pool::as_str)),
        declare::<shown::Payment>(),
        declare::<shown::SpendableNote>(),
        declare::<shown::Balance>(),
        declare::<history::TransactionStatus>(),
        declare::<history::Recipient>(),
        declare::<history::HistoryEntry>(),
        declare::<shown::Gap>(),
        declare::<shown::WalletEvent>(),
        declare::<shown::Snapshot>(),
        declare::<outbox::Broadcast>(),
        declare::<proposal::Amount>(),
        declare::<proposal::Payee>(),
        declare::<proposal::Payees>(),
        declare::<proposal::ProposeOrder>(),
        declare::<proposal::Reveal>(),
        declare::<proposal::ProposalTerms>(),
        declare::<pczt::ParameterFile>(),
        declare::<pczt::SignedPczt>(),
        declare::<directory::LookUpOrder>(),
        declare::<directory::LookUpStep>(),
        declare::<directory::Addresses>(),
        declare::<vault::VaultSettings>(),
        declare::<vault::VaultOperation>(),
        declare_names::<vault::VaultPhase>(vault_phases.map(VaultPhase::as_str)),
        declare::<vault::VaultProgress>(),
        declare::<vault::VaultStep>(),
    ];
    declarations.join("\n\n")
}

/// Without what Prettier changes: spaces, separators, quotes, and a union's first bar.
fn unformatted(source: &str) -> String {
    let bare = source.replace(|c: char| c.is_whitespace() || ",;\"".contains(c), "");
    bare.replace("=|", "=")
}

#[test]
fn the_committed_types_are_those_of_the_rust() {
    let generated = generate();
    if env::var_os("UPDATE_TYPES").is_some() {
        fs::write(PATH, &generated).unwrap();
    }
    let committed = fs::read_to_string(PATH).unwrap();
    assert!(unformatted(&committed) == unformatted(&generated), "{PATH} is stale. Run: {COMMAND}");
}
