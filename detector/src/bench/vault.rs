//! `bench vault`: a vault on disk at real parameters, through a whole cycle of accesses and an eviction.

use std::{collections::HashMap, num::NonZero, sync::atomic::AtomicBool};

use anyhow::Result;
use omr_ring::Xof;
use onion_oram::Shape;
use serde_json::{Value, json};
use zcash_omr::{
    Network,
    vault::{Vault, VaultOptions},
};
use zcash_omr_protocol::vault::Route;

use super::{Cost, on_threads};
use crate::{Config, SourceConfig, memory, vaults::Vaults};

/// The options of `bench vault`.
#[derive(clap::Args)]
pub struct VaultArgs {
    /// The levels of the tree.
    #[arg(long, default_value_t = 4)]
    levels: u8,
    /// The size of every value.
    #[arg(long, default_value_t = VaultOptions::default().max_value_bytes)]
    block_bytes: usize,
    /// The detector's threads [default: every core].
    #[arg(long)]
    threads: Option<NonZero<usize>>,
}

/// What one phase of some operations cost.
#[derive(Clone, Copy, Default)]
struct Phase {
    bytes: usize,
    client: Cost,
    server: Cost,
}

type Phases = HashMap<&'static str, Phase>;

/// Answers the operation under way.
fn finish(vault: &mut Vault, vaults: &Vaults, phases: &mut Phases) -> Result<()> {
    while let Some((request, progress)) = vault.request().zip(vault.progress()) {
        let route = Route::ALL.into_iter().find(|route| route.path() == request.path);
        let route = route.expect("one of the routes");
        let phase = phases.entry(progress.phase.as_str()).or_default();
        let reply = phase.server.measure(|| {
            vaults.respond(vaults.verify(route, &request.body)?, None, &AtomicBool::new(false))
        })?;
        phase.bytes += request.body.len() + reply.len();
        phase.client.measure(|| vault.respond(200, &reply))?;
    }
    Ok(())
}

/// Runs the benchmark.
pub fn vault(args: &VaultArgs) -> Result<Value> {
    on_threads(args.threads, || cycle(args))
}

fn cycle(args: &VaultArgs) -> Result<Value> {
    let (shape, folder) = (Shape::new(args.levels, args.block_bytes)?, tempfile::tempdir()?);
    let source = SourceConfig::Node { url: String::new(), cookie_file: None };
    let mut config = Config::new(Network::Main, folder.path().into(), source);
    (config.max_vaults, config.vault_bytes) = (1, u64::MAX);
    let mut options = VaultOptions::default();
    (options.capacity, options.max_value_bytes) = (shape.capacity(), args.block_bytes);
    options.original_url = Some("http://localhost".into());
    let (vaults, seed) = (Vaults::new(&config), rand::random::<[u8; 32]>());
    let open = || Vault::new(&seed, Network::Main, 0, options.clone());
    let value =
        |name: &str| Xof::new("bench/value", &[&seed, name.as_bytes()]).bytes(args.block_bytes);
    let names: Vec<String> = (0..shape.accesses_per_eviction()).map(|i| i.to_string()).collect();

    let (mut vault, mut writes, mut restore) = (open()?, Phases::new(), Phases::new());
    for name in &names {
        vault.start_put(name, &value(name), &mut rand::rng())?;
        finish(&mut vault, &vaults, &mut writes)?;
    }
    // From the seed alone. The eviction runs, and every value is read.
    let (mut vault, mut reads, mut wrong) = (open()?, Phases::new(), 0);
    vault.start_list(&mut rand::rng())?;
    finish(&mut vault, &vaults, &mut Phases::new())?;
    for name in &names {
        vault.start_get(name, &mut rand::rng())?;
        finish(&mut vault, &vaults, &mut reads)?;
        wrong += usize::from(vault.value() != Some(&value(name)[..]));
    }

    // The log is now at its longest: a checkpoint, and a full cycle of accesses.
    vault = open()?;
    vault.start_list(&mut rand::rng())?;
    finish(&mut vault, &vaults, &mut restore)?;

    let (eviction, count) = (reads["evicting"], names.len() as f64);
    let access =
        |part: fn(&Phase) -> f64| (part(&reads["opening"]) + part(&reads["accessing"])) / count;
    let amortised = access(|phase| phase.bytes as f64) + eviction.bytes as f64 / count;
    Ok(json!({
        "levels": args.levels,
        "block_bytes": args.block_bytes,
        "capacity": shape.capacity(),
        "wrong": wrong,
        "bandwidth_ratio": amortised / args.block_bytes as f64,
        "amortised_bytes": amortised,
        "access_bytes": access(|phase| phase.bytes as f64),
        "access_client_cpu_s": access(|phase| phase.client.cpu),
        "access_server_cpu_s": access(|phase| phase.server.cpu),
        "eviction_bytes": eviction.bytes,
        "eviction_client_cpu_s": eviction.client.cpu,
        "eviction_server_cpu_s": eviction.server.cpu,
        "eviction_wall_s": eviction.client.wall + eviction.server.wall,
        "create_bytes": writes["creating"].bytes,
        "open_bytes": restore["opening"].bytes,
        "quota_bytes": onion_oram::server::disk_bytes(&shape),
        "peak_memory_bytes": memory::peak(),
    }))
}
